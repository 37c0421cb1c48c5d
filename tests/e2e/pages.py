"""Reads the site as a browser would, without and with one."""
import html.parser
import json
import os
import re
import shutil
import subprocess
from urllib.parse import unquote


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.markup = path.read_text()
        self.tags, self.links, self.ids, self.text = [], set(), set(), ""
        self.feed(self.markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links |= {value for name, value in attributes if name in ("href", "src")}
        self.ids |= {value for name, value in attributes if name == "id"}

    def handle_data(self, data):
        self.text += data

    @property
    def headline(self):
        return re.sub("<.*?>", "", re.search("<h1>(.*?)</h1>", self.markup)[1])

    def chart(self, metric):
        return self.markup.split(f'<section id="{metric}">')[1].split("</section>")[0]


def follow_every_link(site):
    """Returns those that leave the site. Every page must be reached from the overview."""
    pages = {path: Page(path) for path in site.rglob("*.html")}
    reached, outside = [site / "index.html"], set()
    for path in reached:
        for link in pages[path].links:
            if re.match("[a-z]+:", link):
                outside.add(link)
                continue
            file, _, fragment = link.partition("#")
            target = (path.parent / unquote(file)).resolve() if file else path
            assert target.exists() and (not fragment or fragment in pages[target].ids), (path, link)
            if target in pages and target not in reached:
                reached.append(target)
    assert set(reached) == set(pages)
    return outside


def open_on_phone(site, paths, script):
    """What the JavaScript function `script` returns of each page's document."""
    frames = "".join(f'<iframe width="360" src="{path.relative_to(site)}"></iframe>' for path in paths)
    (site / "probe.html").write_text(
        f"""<meta charset="utf-8">{frames}<script>onload = () => document.title = JSON.stringify(
        [...document.querySelectorAll("iframe")].map(frame => ({script})(frame.contentDocument)))</script>"""
    )
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync allow-file-access-from-files dump-dom" + (" no-sandbox" if os.geteuid() == 0 else "")
    command = [
        shutil.which("chromium"),
        *(f"--{flag}" for flag in flags.split()),
        f"--user-data-dir={site}/../chromium",
    ]
    done = subprocess.run([*command, (site / "probe.html").as_uri()], capture_output=True, text=True, timeout=120)
    return json.loads(re.search("<title>(.*?)</title>", done.stdout)[1])
