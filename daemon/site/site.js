/* tidemark: sorting, search, a chart cursor, and the site's age. Every page can be read without them. */
"use strict";

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

// Called by written.js. The daemon writes that at least once an hour.
function showAge(written) {
  const hours = Math.floor((Date.now() - written) / 3600e3);
  if (hours < 3) return;
  const age = hours < 48 ? `${hours} hours` : `${Math.floor(hours / 24)} days`;
  const textContent = `This site was last written ${age} ago, and shows nothing newer. Is the daemon running?`;
  document.querySelector("main").prepend(element("p", { className: "card alert", id: "age", textContent }));
}

function makeSortable(table) {
  const body = table.tBodies[0];
  const headers = [...table.tHead.rows[0].cells];
  headers.forEach((header, column) => {
    const key = ({ cells }) => (cells[column].dataset.sort ? Number(cells[column].dataset.sort) : cells[column].textContent);
    const button = element("button", { textContent: header.textContent });
    header.replaceChildren(button);
    button.onclick = () => {
      const sign = header.ariaSort === "descending" ? 1 : -1;
      for (const other of headers) other.ariaSort = null;
      header.ariaSort = sign < 0 ? "descending" : "ascending";
      body.append(...[...body.rows].sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b)))));
    };
  });
  if (body.rows.length <= 10) return;
  const search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search this table" });
  table.parentElement.before(search);
  search.oninput = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const row of body.rows) {
      const text = `${row.textContent} ${row.querySelector("a").getAttribute("href")}`.toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  };
}

// One cursor for a metric's charts. It is one stop for the keyboard, and its buttons reach any build by touch.
function addCursor(charts, builds) {
  const readings = charts.dataset.readings.split("|");
  const reading = element("span", { ariaLive: "polite" });
  const link = element("a");
  const back = element("button", { textContent: "‹", ariaLabel: "Earlier build", tabIndex: -1 });
  const on = element("button", { textContent: "›", ariaLabel: "Later build", tabIndex: -1 });
  link.tabIndex = -1;
  const line = element("p", { className: "reading" });
  line.append(back, on, link, reading);
  charts.after(line);
  const figures = [...charts.children].map((figure) => {
    const svg = figure.querySelector("svg");
    const cursor = svg.appendChild(document.createElementNS(svg.namespaceURI, "line"));
    cursor.setAttribute("class", "cursor");
    cursor.setAttribute("y2", "100%");
    return { svg, cursor, first: Number(figure.dataset.first) };
  });

  let at;
  const show = (index) => {
    at = Math.max(0, Math.min(index, builds.length - 1));
    const [address, name, time] = builds[at].split(",");
    link.href = `../builds/${address}.html`;
    link.textContent = name;
    reading.textContent = `${time}: ${readings[at] || "no value"}`;
    for (const { cursor, first } of figures) {
      const x = `${(100 * (at - first + 0.5)) / (builds.length - first)}%`;
      for (const end of ["x1", "x2"]) cursor.setAttribute(end, x);
      cursor.style.display = at < first ? "none" : "";
    }
  };
  show(builds.length - 1);
  back.onclick = () => show(at - 1);
  on.onclick = () => show(at + 1);
  for (const { svg, first } of figures) {
    svg.onpointerdown = svg.onpointermove = ({ clientX }) => {
      const { left, width } = svg.getBoundingClientRect();
      show(first + Math.max(0, Math.floor(((clientX - left) / width) * (builds.length - first))));
    };
    // A finger only moves the cursor, since it may have missed.
    svg.onclick = (event) => {
      event.preventDefault();
      if (event.pointerType === "mouse") link.click();
    };
  }
  Object.assign(charts, { tabIndex: 0, role: "group", ariaLabel: "Arrow keys choose a build, and Enter opens it" });
  charts.onkeydown = (event) => {
    const leap = Math.ceil(builds.length / 20);
    const step = { ArrowLeft: -1, ArrowRight: 1, PageUp: -leap, PageDown: leap, Home: -Infinity, End: Infinity }[event.key];
    if (event.key === "Enter") link.click();
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    show(at + step);
  };
}

document.querySelectorAll("table.sortable").forEach(makeSortable);
for (const history of document.querySelectorAll("[data-builds]")) {
  const builds = history.dataset.builds.split("|").slice(0, -1);
  for (const charts of history.querySelectorAll(".charts")) addCursor(charts, builds);
}
