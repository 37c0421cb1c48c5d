"""A collect command for `tidemark measure`. site.json in the working directory has each page's added LCP and bytes.

LAB_LCP_OFFSET is added to every run, as by another machine, and FIRST_LCP_OFFSET to those of a job's first call.
CHROME_VERSION replaces the browser's major version. While the file HOLD exists, it waits.
STALL_MS slows a job's first two runs. It logs each load in LOAD_LOG.
"""
import json
import os
import random
import time
from datetime import datetime, timezone
from pathlib import Path
from urllib.parse import urlsplit

variables = os.environ
log_path = Path(variables["LOAD_LOG"])
earlier_loads = log_path.read_text()
noise = random.Random(variables["SEED"] + earlier_loads)
lcp_offset = int(variables.get("LAB_LCP_OFFSET", 0)) + (
    0 if earlier_loads else int(variables.get("FIRST_LCP_OFFSET", 0))
)
form_factor = variables["TIDEMARK_FORM_FACTOR"] or "phone"
template = (
    Path(variables["HOME"], f"{form_factor}.json").read_text().replace("http://shop.test/", "https://shop.example/")
)
template = template.replace("/156.", f"/{variables.get('CHROME_VERSION', 156)}.")
side = "candidate" if Path.cwd() == Path(variables["TIDEMARK_CHECKOUT"]) else "other"

for page_index, (path, added) in enumerate(json.loads(Path("site.json").read_text()).items()):
    url = path if urlsplit(path).scheme else "https://shop.example" + path
    if variables["TIDEMARK_URLS"] and url not in variables["TIDEMARK_URLS"].split("\n"):
        continue
    added = added | added.get(form_factor, {})
    for run_index in range(int(variables["TIDEMARK_RUN_COUNT"])):
        report = json.loads(template) | {"fetchTime": datetime.now(timezone.utc).isoformat(timespec="milliseconds")}
        report |= dict.fromkeys(["requestedUrl", "finalUrl", "mainDocumentUrl", "finalDisplayedUrl"], url)
        audits = report["audits"]
        audits["largest-contentful-paint"]["numericValue"] = (
            2400 + added.get("lcp", 0) + lcp_offset + noise.uniform(-60, 60)
        )
        if len(log_path.read_text().splitlines()) < 2:
            audits["largest-contentful-paint"]["numericValue"] += int(variables.get("STALL_MS", 0))
        audits["total-byte-weight"]["numericValue"] += added.get("bytes", 0)
        audits["network-requests"]["details"]["items"][0]["transferSize"] += added.get("bytes", 0)
        Path(variables["TIDEMARK_OUTPUT_DIRECTORY"], f"{page_index}-{run_index}.json").write_text(json.dumps(report))
        with log_path.open("a") as log:
            print(side, form_factor, path, file=log)

while os.path.exists(variables.get("HOLD", "")):
    time.sleep(0.01)
