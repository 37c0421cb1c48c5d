"""The scripts that teams copied from version 0.2.0, as they are, in a real repository."""
import json
import os
import shutil
import subprocess
import time
import zipfile

import pytest
from harness import wait_until
from reports import DATA, make_lighthouse_report
from repository import Repository
from team import FAIL, PASS, UNJUDGED

# Stand-ins. The page weighs what the file `weight` says. $STALL slows the first attempt, and $HOLD keeps a job waiting.
PROGRAMS = {
    "lhci": """echo "$*" >> "$HOME/measured"; rm -rf .lighthouseci; mkdir .lighthouseci
      while [ -e "${HOLD:-}" ]; do sleep 0.01; done
      [ $# -gt 1 ] && STALL=0
      jq --arg now "$(date -u +%FT%T.%3NZ)" --argjson weight "$(cat weight)" --argjson stall "${STALL:-0}" \\
        --argjson noise "$(($(wc -l < "$HOME/measured") % 3 * 40))" \\
        '.fetchTime = $now | .audits["total-byte-weight"].numericValue = $weight
         | .audits["network-requests"].details.items[0].transferSize = $weight - 300000
         | .audits["largest-contentful-paint"].numericValue += $stall + $noise' \\
        "$HOME/template.json" > .lighthouseci/lhr-1.json""",
    "ssh": 'shift; cd; exec sh -c "$*"',
    "gh": """for word; do case $word in repos/*) path=$word ;; esac; last=$word; done; id=${path#*/artifacts/}
      case $* in
        *DELETE*) rm "$HOME/store/$id.json" ;;
        */zip) cat "$HOME/store/${id%/zip}.zip" ;;
        *) cat /dev/null $(ls "$HOME"/store/*.json 2>/dev/null) | jq -s '{artifacts: .}' | jq -r "$last" ;;
      esac""",
}


class Runner:
    def __init__(self, lab, way):
        self.lab, self.way, self.repository, self.jobs = lab, way, Repository(lab), 0
        for name, script in PROGRAMS.items():
            lab.write(f"../bin/{name}", f"#!/bin/sh\n{script}\n".encode()).chmod(0o755)
        lab.write("../template.json", make_lighthouse_report())
        self.store = lab.directory / "store"
        self.store.mkdir()
        shutil.copytree(DATA / "scripts-0.2.0", self.repository.path / ".tidemark/ci")
        self.repository.git("add", ".")
        self.repository.commit({"weight": "640000"})
        self.variables = {
            "directory": {"TIDEMARK_STORE": str(self.store)},
            "artifacts": {"TIDEMARK_STORE": "artifacts", "GITHUB_REPOSITORY": "team/shop"},
            "daemon": {"TIDEMARK_HOST": "tidemark.example", "TIDEMARK_DROP": str(lab.drop)},
        }[way]
        if way == "daemon":
            lab.watch()

    def start(self, **variables):
        self.jobs += 1
        clone = Repository(self.lab, f"job{self.jobs}", self.repository, "--depth=100")
        env = self.lab.env | self.variables | {"RUNNER_TEMP": str(clone.path)} | variables
        env["PATH"] = f"{self.lab.directory}/bin:{env['PATH']}"
        job = subprocess.Popen(
            [".tidemark/ci/performance.sh"], cwd=clone.path, env=env, stdout=subprocess.PIPE, text=True
        )
        job.directory = clone.path
        return job

    def finish(self, job):
        self.output = job.communicate(timeout=120)[0]
        print(self.output)
        for archive in job.directory.glob("tidemark/*"):
            self.upload_artifact(job.directory.name, archive)
        return job.returncode

    def upload_artifact(self, name, archive, repository=1):
        with zipfile.ZipFile(self.store / f"{name}.zip", "w") as artifact:
            artifact.write(archive, archive.name)
        run = {"head_branch": "main", "head_repository_id": repository, "repository_id": 1}
        about = {
            "id": name,
            "expired": False,
            "created_at": time.strftime("%FT%TZ", time.gmtime()),
            "workflow_run": run,
        }
        (self.store / f"{name}.json").write_text(json.dumps(about))

    def run(self, **variables):
        return self.finish(self.start(**variables))


@pytest.mark.parametrize("way", ["directory", "artifacts", "daemon"])
def test_a_change_goes_from_its_branch_to_main_with_one_file(lab, way):
    runner = Runner(lab, way)
    repository = runner.repository
    assert runner.run() == PASS
    repository.git("checkout", "-b", "r&d;touch${IFS}owned")
    repository.commit({"weight": "740000"})
    assert runner.run() == FAIL
    assert "```toml" in (lab.directory / "job2/tidemark.md").read_text()
    repository.commit({".tidemark/accept/hero.toml": runner.output[runner.output.index("reason = ") :]})
    assert runner.run() == PASS
    repository.git("checkout", "main")
    repository.git("merge", "--squash", "@{-1}")
    repository.commit()
    assert runner.run() == PASS
    repository.commit({"weight": "840000"})
    assert runner.run() == FAIL and not list(lab.directory.rglob("owned"))


def test_a_suspect_page_is_measured_again(lab):
    runner = Runner(lab, "directory")
    for _ in range(5):
        runner.repository.commit()
        assert runner.run() == PASS
    runner.repository.commit()
    (lab.directory / "measured").unlink()
    assert runner.run(STALL="3000") == PASS
    first, *again = (lab.directory / "measured").read_text().splitlines()
    assert (first, set(again)) == ("collect", {"collect --url=https://shop.example/"})


@pytest.mark.parametrize("way", ["directory", "artifacts"])
def test_two_jobs_of_main_at_once_lose_nothing(lab, way):
    runner = Runner(lab, way)
    assert runner.run() == PASS
    hold = lab.write("../hold")
    runner.repository.commit()
    slow = runner.start(HOLD=str(hold))
    wait_until(lambda: len((lab.directory / "measured").read_text().splitlines()) == 2)
    regression = runner.repository.commit({"weight": "740000"})
    assert runner.run() == FAIL
    second = int(time.time())
    wait_until(lambda: int(time.time()) > second)
    hold.unlink()
    assert runner.finish(slow) == PASS
    runner.repository.commit()
    assert runner.run() == FAIL and f"since {regression[:7]}" in runner.output


def test_only_an_old_archive_that_another_holds_is_deleted(lab):
    runner = Runner(lab, "directory")
    for day in (1, 2, 3):
        runner.repository.commit()
        assert runner.run() == PASS
        newest = max(runner.store.iterdir(), key=os.path.getmtime)
        if day < 3:
            newest.rename(runner.store / f"tidemark-{day}-old.tar.gz")
    assert sorted(path.name for path in runner.store.iterdir()) == sorted([newest.name, "tidemark-2-old.tar.gz"])


def test_a_forks_artifact_is_no_history(lab):
    runner = Runner(lab, "artifacts")
    runner.upload_artifact("forged", lab.write("../forged.tar.gz", b"not even an archive"), repository=2)
    assert runner.run() == PASS


def test_nothing_passes_without_its_history_or_its_runs(lab):
    runner = Runner(lab, "directory")
    assert runner.run(TIDEMARK_STORE=str(lab.directory / "absent")) != PASS
    assert runner.run(TIDEMARK_STORE="", TIDEMARK_BASELINE_URL=f"file://{lab.directory}/absent.db") != PASS
    assert runner.run(STALL="not a number") == UNJUDGED
    (runner.store / "tidemark-1-cut.tar.gz").write_bytes(b"\x1f\x8b")
    assert runner.run() != PASS


def test_the_upgrade_step_brings_the_history_along(lab):
    runner = Runner(lab, "directory")
    assert runner.run() == PASS
    regression = runner.repository.commit({"weight": "740000"})
    assert runner.run() == FAIL
    subprocess.run(["tar", "-xzf", max(runner.store.iterdir(), key=os.path.getmtime)], cwd=lab.directory, check=True)
    options = {"cwd": runner.repository.path, "env": {"PATH": f"{lab.directory}/bin:{lab.env['PATH']}", "CI": "true"}}
    store = ["--store", lab.directory / "new store"]
    assert "2 job files" in lab.run("store", "upload", lab.directory / "history.db", *store, **options)
    runner.repository.commit()
    assert f"since {regression[:7]}" in lab.run("measure", *store, code=FAIL, **options)
    assert not (runner.repository.path / ".lighthouseci").exists()
