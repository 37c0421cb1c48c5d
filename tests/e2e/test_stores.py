"""The stores of `tidemark measure`: job files, snapshots, and what concurrent or killed jobs leave."""
import gzip
import json
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import wait_until
from reports import DATA
from repository import Repository
from team import FAIL, PASS, UNJUDGED, USAGE_ERROR

STORE_KINDS = ["directory", "git", "rclone"]


def list_files(checkout, pattern="*.gz"):
    return sorted(Path(checkout.store).rglob(pattern), key=lambda path: path.name)


def add_snapshot(checkout):
    """Adds 25 base builds, most by copying a job file. The last job writes a snapshot. Returns the commits."""
    shas = checkout.add_history(1)
    (original,) = list_files(checkout)
    document = json.loads(gzip.decompress(original.read_bytes()))
    for index in range(1, 24):
        shas.append(checkout.commit())
        document["build.json"] = json.dumps({"sha": shas[-1], "branch": "main", "base": shas[-2]})
        for run in document["runs"]:
            run |= {"identity": str(int(run["identity"]) ^ index << 8 * (index % 7)), "time": run["time"] + 1}
        name = f"{original.name[:19]}{index:02}-{shas[-1][:12]}.tidemark.json.gz"
        original.with_name(name).write_bytes(gzip.compress(json.dumps(document).encode()))
    shas += checkout.add_history(1)
    assert len(list_files(checkout, ".snapshots/*")) == 1
    return shas


@pytest.mark.parametrize("kind", STORE_KINDS)
def test_concurrent_jobs_lose_nothing(checkout, lab, kind):
    checkout.use_store(kind)
    checkout.add_history(1)
    hold, jobs, shas = lab.write("../hold"), [], []
    for index in range(4):
        shas.append(checkout.commit())
        clone = Repository(lab, f"clone{index}", checkout)
        clone.git("remote", "set-url", "origin", f"file://{checkout.remote}")
        jobs.append(checkout.start_job(directory=clone.path, HOLD=hold))
    wait_until(lambda: all(job.load_log.read_text() for job in jobs), 120)
    hold.unlink()
    assert [checkout.finish_job(job) for job in jobs] == [PASS] * 4
    checkout.run_store("download", lab.db)
    assert lab.query_column("SELECT DISTINCT sha FROM builds ORDER BY time")[0] not in shas
    assert set(lab.query_column("SELECT sha FROM builds")) > set(shas)


@pytest.mark.parametrize("kind, program", [("git", "git"), ("rclone", "rclone")])
def test_a_job_that_is_killed_after_any_command_damages_nothing(checkout, lab, kind, program):
    checkout.use_store(kind)
    checkout.add_history(1)
    # The wrapper kills the job after the program's nth call, counting from the end of the collection.
    script = f"""{shutil.which(program)} "$@"; status=$?
      [ -s "$LOAD_LOG" ] && echo >> "$LOAD_LOG.calls" && [ $(wc -l < "$LOAD_LOG.calls") = "$KILL_AFTER" ] && kill -9 0
      exit $status"""
    lab.write(f"../bin/{program}", f"#!/bin/sh\n{script}\n".encode()).chmod(0o755)
    exit_codes = []
    while PASS not in exit_codes:
        names = checkout.list_job_files()
        checkout.commit()
        path = f"{lab.directory}/bin:{lab.env['PATH']}"
        exit_codes.append(checkout.measure(PATH=path, KILL_AFTER=str(len(exit_codes) + 1)))
        assert exit_codes[-1] in (PASS, -signal.SIGKILL) and "skipping" not in checkout.output
        assert set(checkout.list_job_files()) >= set(names)
    assert len(exit_codes) > 3


def test_the_git_store_touches_no_branch_and_keeps_no_removed_file(checkout):
    checkout.use_store("git")
    shas = checkout.add_history(3)
    assert checkout.git("ls-remote", "origin").split()[1:] == ["refs/tidemark/history"]
    assert checkout.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert checkout.git("rev-parse", "--is-shallow-repository") == "false"
    (removed,) = checkout.run_store("remove", shas[1][:7]).splitlines()
    objects = checkout.git("-C", checkout.remote, "rev-list", "--objects", "--all")
    assert removed not in objects and objects.count(".tidemark.json.gz") == 2
    checkout.git("-C", checkout.remote, "fsck", "--strict")
    checkout.store = "git:refs/heads/main"
    assert checkout.measure() == USAGE_ERROR


def test_a_push_sends_only_the_new_file(checkout, lab):
    def count_packed_objects():
        return int(checkout.git("-C", checkout.remote, "count-objects", "-v").split("in-pack: ")[1].split()[0])

    checkout.use_store("git")
    checkout.git("-C", checkout.remote, "config", "receive.unpackLimit", "1")
    subprocess.run(["tar", "-xf", DATA / "shop.tar.xz", "-C", lab.drop], check=True)
    lab.ingest()
    checkout.run_store("upload", lab.db)
    object_count = count_packed_objects()
    checkout.start_branch()
    checkout.commit_site()
    checkout.measure()
    assert object_count > 32 and 0 < count_packed_objects() - object_count < 12


def test_a_read_only_remote_fails_only_the_base_branch_and_after_its_verdict(checkout, lab):
    checkout.use_store("git")
    checkout.add_history(1)
    lab.write("../remote.git/hooks/pre-receive", b"#!/bin/sh\necho no permission; exit 1\n").chmod(0o755)
    checkout.commit_site(bytes=100_000)
    assert checkout.measure() == USAGE_ERROR
    assert checkout.stdout.startswith("fail") and "no permission" in checkout.output
    checkout.git("checkout", "-b", "pr-1", "HEAD~")
    checkout.commit_site()
    assert checkout.measure() == PASS and "not saved" in checkout.output


@pytest.mark.parametrize("kind", STORE_KINDS)
def test_an_unusable_store_is_not_a_regression(checkout, kind):
    checkout.use_store(kind)
    if kind == "directory":
        Path(checkout.store).write_text("This is no directory.")
    elif kind == "git":
        shutil.rmtree(checkout.remote)
    else:
        checkout.store = "misspelled:bucket"
    assert checkout.measure() == USAGE_ERROR and "store" in checkout.output and checkout.loads == []


@pytest.mark.parametrize("lose_file", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_lost_history_is_not_a_first_build(checkout, lose_file):
    checkout.add_history(2)
    for path in list_files(checkout):
        lose_file(path)
    checkout.commit_site(bytes=100_000)
    assert [checkout.measure(), checkout.measure()] == [UNJUDGED, UNJUDGED] and checkout.store in checkout.stdout
    checkout.commit()
    assert checkout.measure() == PASS


@pytest.mark.parametrize("added_bytes, expected", [(0, PASS), (100_000, FAIL)])
def test_control_runs_decide_a_base_build_whose_history_is_lost(checkout, added_bytes, expected):
    checkout.commit_site()
    checkout.commit_site(bytes=added_bytes)
    assert checkout.measure("--build", "true") == expected
    assert all("/base/" in name for name in checkout.list_job_files())
    checkout.commit()
    assert checkout.measure() == PASS


def test_a_damaged_file_is_named_and_skipped(checkout):
    add_snapshot(checkout)
    damaged = [list_files(checkout, ".snapshots/*")[0], list_files(checkout, "*.json.gz")[-1]]
    for path in damaged:
        path.write_bytes(path.read_bytes()[:100])
    checkout.commit()
    assert checkout.measure() == PASS and all(path.name in checkout.output for path in damaged)


def test_the_store_holds_no_secret_and_nothing_that_a_rewrite_rule_removes(checkout, lab):
    rules = "[[pages.rewrite]]\nmatch = '/orders/[a-z]+'\nreplace = '/orders/id'\n"
    rules += "[[pages.rewrite]]\nmatch = 'example/'\nreplace = 'example/en/'\n"
    checkout.write_settings(rules + "[measure]\nbuild = 'TOKEN=command-secret true'\n")
    pages = {"/account?token=Zx81kQm2Vb77TtYpLw9a": {}, "/orders/privatename": {}}
    checkout.add_history(2, pages)
    for path in list_files(checkout, "*.*"):
        assert not any(word in gzip.decompress(path.read_bytes()) for word in (b"Zx81kQm2", b"privatename", b"secret"))
    # A later rule applies to the stored runs, and the earlier ones do not apply twice.
    checkout.write_settings(rules + "[[pages.rewrite]]\nmatch = 'account'\nreplace = 'profile'\n")
    checkout.add_history(1, pages)
    checkout.run_store("download", lab.db)
    assert lab.query_rows("SELECT page, count(*) FROM runs GROUP BY page") == [
        ("https://shop.example/en/orders/id", 9),
        ("https://shop.example/en/profile", 9),
    ]


def test_a_snapshot_gives_the_verdicts_of_the_job_files(checkout, lab):
    shas = add_snapshot(checkout)
    for path in list_files(checkout, "*.json.gz")[:20]:
        shutil.copy(path, lab.directory)
        path.write_bytes(b"A job that starts from the snapshot does not read this.")
    regression = checkout.commit_site(bytes=100_000)
    assert checkout.measure() == FAIL and "skipping" not in checkout.output
    checkout.commit()
    assert checkout.measure("--format", "json") == FAIL and f"since {regression[:7]}" in checkout.stdout
    verdict = json.loads(checkout.stdout)
    for path in list_files(checkout, "*.json.gz")[:20]:
        shutil.copy(lab.directory / path.name, path)
    checkout.run_store("download", lab.db)
    assert verdict["checks"] == lab.run_json("gate", verdict["sha"], code=FAIL)["checks"]
    # A re-run of a commit that precedes the snapshot's builds needs the job files.
    checkout.git("checkout", "-B", "main", shas[5])
    assert checkout.measure() == PASS


def test_a_removed_job_file_does_not_count_through_a_snapshot(checkout):
    shas = add_snapshot(checkout)
    list_files(checkout, "*.json.gz")[-1].unlink()
    checkout.start_branch()
    checkout.commit()
    assert checkout.measure("--format", "json") == PASS
    assert shas[-2].startswith(json.loads(checkout.stdout)["base_sha"])
    checkout.run_store("remove", shas[3])
    assert list_files(checkout, ".snapshots/*") == []


def test_an_empty_listing_deletes_nothing(checkout, lab):
    checkout.use_store("rclone")
    checkout.add_history(2)
    names = checkout.list_job_files()
    script = f'#!/bin/sh\n[ "$1" = lsf ] || exec {shutil.which("rclone")} "$@"\n'
    lab.write("../bin/rclone", script.encode()).chmod(0o755)
    checkout.commit()
    assert checkout.measure(PATH=f"{lab.directory}/bin:{lab.env['PATH']}") == UNJUDGED
    assert checkout.list_job_files()[:-1] == names


def test_a_synced_store_feeds_the_daemon(checkout, lab):
    checkout.add_history()
    checkout.start_branch()
    sha = checkout.commit_site()
    assert checkout.measure("--build", "true", CHROME_VERSION="158", LAB_LCP_OFFSET="700") == PASS
    shutil.copytree(checkout.store, lab.drop, dirs_exist_ok=True)
    lab.watch()
    assert "control runs" in lab.gate(sha, PASS, "--wait") and lab.count("builds WHERE branch = 'main'") == 5


def test_a_database_survives_upload_and_download(checkout, lab):
    subprocess.run(["tar", "-xf", DATA / "shop.tar.xz", "-C", lab.drop], check=True)
    lab.ingest()
    for _ in range(2):
        checkout.run_store("upload", lab.db)
    assert len(checkout.list_job_files()) == 32
    checkout.run_store("download", lab.directory / "copy.db")
    for query in (
        "SELECT sha, page, metric, value, status, reason FROM checks",
        "SELECT sha, page, outcome, reason, time, lcp, cls, bytes FROM runs",
        "SELECT page, metric, first_sha, state FROM regressions",
    ):
        original = sorted(lab.query_rows(query), key=repr)
        assert original and sorted(lab.query_rows(query, db=lab.directory / "copy.db"), key=repr) == original


@pytest.mark.parametrize(
    "edit, expected",
    [
        (lambda document: document.update(version=2), "later version"),
        (lambda document: document["runs"][0]["metrics"].update(lcp=-5), "invalid lcp"),
        (lambda document: document["runs"][0].update(outcome="control"), "invalid outcome"),
        (lambda document: document["runs"][0]["details"].update(work=[1] * 50), "invalid list"),
        (lambda document: document.update(runs="none"), "invalid list"),
    ],
)
def test_an_invalid_job_file_is_rejected_by_name(checkout, lab, edit, expected):
    checkout.add_history(1)
    document = json.loads(gzip.decompress(list_files(checkout)[0].read_bytes()))
    edit(document)
    lab.write("a.tidemark.json", document)
    lab.ingest()
    assert expected in lab.query_column("SELECT reason FROM artifacts WHERE status = 'rejected'")[0]
    assert lab.count("runs") == 0
