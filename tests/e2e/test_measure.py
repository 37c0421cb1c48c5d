"""`tidemark measure` and `bisect`: the loop, control runs, and what a job is told."""
import json
import os
import shutil
import signal

import pytest
from checkout import COLLECT, SETTINGS_PATH
from harness import serve_directory, wait_until
from repository import Repository
from team import FAIL, PASS, UNJUDGED, USAGE_ERROR

BUILD = ("--build", "true")
BOTH_FORM_FACTORS = '[measure]\nform_factors = ["phone", "desktop"]\n'


def test_a_pull_request_is_gated_on_the_history_without_building_its_base(checkout):
    checkout.add_history()
    checkout.start_branch()
    checkout.commit_site()
    assert checkout.measure("--build", f"touch {checkout.path}/built") == PASS
    assert checkout.loads == ["candidate phone /"] * 3
    checkout.commit_site(lcp=900)
    assert checkout.measure("--build", f"touch {checkout.path}/built") == FAIL
    assert checkout.git("status", "--porcelain") == ""


def test_control_runs_decide_the_first_pull_request(checkout):
    checkout.start_branch()
    checkout.commit_site()
    assert checkout.measure() == UNJUDGED and "measure.build" in checkout.output
    checkout.commit_site({"/": {}, "/new": {}})
    assert checkout.measure(*BUILD) == PASS
    checkout.commit_site(lcp=900)
    assert checkout.measure(*BUILD) == FAIL and "latest level" not in checkout.output
    turns = [sorted(checkout.loads[index : index + 2]) for index in range(3, len(checkout.loads), 2)]
    assert len(turns) >= 3 and all(turn == ["candidate phone /", "other phone /"] for turn in turns)
    assert len(checkout.git("worktree", "list").splitlines()) == 1
    assert list(checkout.temporary_directory.iterdir()) == []


@pytest.mark.parametrize("branch", ["main", "pr-1"])
def test_control_runs_tell_a_browser_upgrade_from_a_regression(checkout, branch):
    checkout.add_history()
    checkout.git("checkout", "-B", branch)
    checkout.commit_site()
    assert checkout.measure(*BUILD, CHROME_VERSION="158", LAB_LCP_OFFSET="700") == PASS
    checkout.commit_site(lcp=900)
    assert checkout.measure(*BUILD, CHROME_VERSION="159", LAB_LCP_OFFSET="700") == FAIL


def test_control_runs_stand_in_for_an_unmeasured_base(checkout):
    checkout.add_history()
    checkout.commit_site(lcp=900)
    checkout.start_branch()
    checkout.commit_site(lcp=900)
    assert checkout.measure("--build", "exit 1") == UNJUDGED and "cannot build" in checkout.output
    assert checkout.measure(*BUILD) == PASS


def test_a_base_that_is_saved_during_the_job_needs_no_control_runs(checkout, lab):
    checkout.add_history()
    checkout.commit_site(bytes=100_000)
    clone = Repository(lab, "clone", checkout)
    clone.git("checkout", "-b", "pr-1")
    clone.commit()
    hold = lab.write("../hold")
    job = checkout.start_job(*BUILD, directory=clone.path, HOLD=hold)
    wait_until(job.load_log.read_text)
    assert checkout.measure() == FAIL
    hold.unlink()
    assert checkout.finish_job(job) == PASS and len(checkout.loads) == 3


def test_control_runs_of_the_candidate_itself_do_not_clear_it(checkout):
    checkout.add_history()
    checkout.start_branch()
    checkout.commit_site(bytes=5_000, lcp=900)
    assert checkout.measure("--build", f"cp {checkout.path}/site.json .", CHROME_VERSION="158") == UNJUDGED
    assert "Control runs were refused" in checkout.output


@pytest.mark.parametrize("has_history", [True, False])
def test_a_laptop_compares_uncommitted_edits_with_main_and_leaves_nothing(checkout, has_history):
    checkout.add_history() if has_history else checkout.commit_site()
    stored_names = checkout.list_job_files()
    checkout.write_site(bytes=100)
    assert checkout.measure(*BUILD, CI="", STALL_MS="3000") == PASS and "attempt 2" in checkout.output
    checkout.write_site(lcp=900)
    assert checkout.measure(*BUILD, CI="") == FAIL
    assert checkout.list_job_files() == stored_names and checkout.git("status", "--porcelain") == "M site.json"


def test_only_a_suspect_page_is_measured_again_with_its_secret(checkout):
    pages = {"/": {}, "/account?token=Zx81kQm2Vb77TtYpLw9a": {}}
    checkout.add_history(pages=pages)
    checkout.commit_site({"/account?token=Zx81kQm2Vb77TtYpLw9a": {}, "/": {}})
    assert checkout.measure(STALL_MS="3000") == PASS
    assert set(checkout.loads[6:]) == {"candidate phone /account?token=Zx81kQm2Vb77TtYpLw9a"}


def test_a_certain_failure_is_printed_at_once_and_the_loop_goes_on(checkout):
    checkout.add_history(pages={"/": {}, "/cart": {}})
    checkout.start_branch()
    checkout.commit_site({"/cart": {}, "/": {"bytes": 100_000}})
    assert checkout.measure("--fail-fast", STALL_MS="3000") == FAIL and len(checkout.loads) == 6
    checkout.commit()
    assert checkout.measure(STALL_MS="3000") == FAIL
    assert checkout.output.index("fail: https://shop.example/ bytes") < checkout.output.index("attempt 2")


@pytest.mark.parametrize("has_cache", [False, True])
def test_a_rerun_keeps_the_failed_attempts(checkout, lab, has_cache):
    flags = ["--cache", lab.directory / "cache"] if has_cache else []
    checkout.add_history()
    checkout.start_branch()
    checkout.commit_site(lcp=900)
    assert checkout.measure(*flags) == FAIL
    assert checkout.measure(*flags, FIRST_LCP_OFFSET="-900") == FAIL
    assert any("/branch/" in name for name in checkout.list_job_files()) != has_cache


def test_an_accept_file_carries_a_change_to_main_once(checkout):
    checkout.add_history()
    checkout.start_branch()
    checkout.commit_site(bytes=200_000)
    assert checkout.measure() == FAIL
    checkout.commit({".tidemark/accept/a.toml": checkout.stdout[checkout.stdout.index("reason = ") :]})
    assert checkout.measure() == PASS
    checkout.git("checkout", "-B", "main")
    assert checkout.measure() == PASS
    checkout.start_branch("pr-2")
    checkout.git("mv", ".tidemark/accept/a.toml", ".tidemark/accept/b.toml")
    checkout.commit_site(bytes=400_000)
    assert checkout.measure() == FAIL


@pytest.mark.parametrize("settings", ['metrics.bytes.floor = "1 MB"', "measure.report_only = true"])
def test_the_output_starts_with_the_worse_verdict_of_the_base_settings(checkout, lab, settings):
    checkout.add_history()
    checkout.start_branch()
    checkout.write_settings(settings)
    checkout.commit_site()
    assert checkout.measure() == PASS and SETTINGS_PATH not in checkout.stdout
    checkout.commit_site(bytes=100_000)
    assert checkout.measure("--markdown", lab.directory / "a.md", GITHUB_STEP_SUMMARY=lab.directory / "b.md") == PASS
    assert checkout.stdout.startswith(f"This branch changes {SETTINGS_PATH}") and "it fails" in checkout.stdout
    assert (lab.directory / "a.md").read_text() == (lab.directory / "b.md").read_text()
    assert (lab.directory / "a.md").read_text().startswith("**This branch changes")


def test_report_only_hides_a_verdict_from_the_exit_code_but_no_set_up_failure(checkout):
    checkout.add_history(1)
    checkout.commit_site(bytes=100_000)
    assert checkout.measure("--report-only") == PASS and checkout.stdout.startswith("fail")
    (checkout.path / "site.json").unlink()
    assert checkout.measure("--report-only") == UNJUDGED and "no usable" in checkout.output
    checkout.lab.run("measure", "--store", checkout.store, "--collect", "absent", code=USAGE_ERROR, cwd=checkout.path)


def test_an_unreadable_report_never_passes(checkout, lab):
    checkout.add_history(1)
    checkout.commit()
    collect = (
        f"cp {lab.directory}/phone.json $TIDEMARK_OUTPUT_DIRECTORY; echo '{{\"a\":' > $TIDEMARK_OUTPUT_DIRECTORY/b.json"
    )
    output = lab.run("measure", "--store", checkout.store, "--collect", collect, code=UNJUDGED, cwd=checkout.path)
    assert "b.json is incomplete" in output


def test_phone_and_desktop_in_one_job(checkout):
    checkout.write_settings(BOTH_FORM_FACTORS)
    checkout.add_history()
    checkout.commit_site(desktop={"lcp": 900})
    assert checkout.measure("--format", "json") == FAIL
    failed_labs = [check["lab"] for check in json.loads(checkout.stdout)["checks"] if check["status"] == "fail"]
    assert len(failed_labs) == 1 and "desktop" in failed_labs[0]


def test_the_jobs_of_a_matrix_judge_only_their_own_form_factor(checkout):
    assert checkout.measure("--form-factor", "desktop") == USAGE_ERROR and "measure.form_factors" in checkout.output
    checkout.write_settings(BOTH_FORM_FACTORS)
    for form_factors in [("phone", "desktop"), ("desktop", "phone")] * 2:
        checkout.commit_site()
        assert [checkout.measure("--form-factor", name) for name in form_factors] == [PASS, PASS]
    checkout.start_branch()
    checkout.commit_site(desktop={"bytes": 100_000})
    assert [checkout.measure("--form-factor", name) for name in ("desktop", "phone")] == [FAIL, PASS]
    assert checkout.loads == ["candidate phone /"] * 3


def test_an_app_in_a_monorepo_uses_hoisted_tools_and_its_own_history(checkout, lab):
    script = 'mkdir -p .lighthouseci; echo "$PWD $*" >> ~/calls; TIDEMARK_OUTPUT_DIRECTORY=.lighthouseci $COLLECT'
    lab.write("../checkout/node_modules/.bin/lhci", f"#!/bin/sh\n{script}\n".encode()).chmod(0o755)
    checkout.commit({"apps/shop/site.json": '{"/": {}}'})
    checkout.start_branch()
    settings = 'measure = {project = "shop", build = "test -e site.json"}'
    checkout.commit({f"apps/shop/{SETTINGS_PATH}": settings, "apps/shop/lighthouserc.json": "{}"})
    app = checkout.path / "apps/shop"
    variables = {"COLLECT": COLLECT, "LOAD_LOG": lab.write("../log"), "SEED": "1", "CI": "true"}
    lab.run("measure", "--store", checkout.store, cwd=app, env=variables)
    calls = (lab.directory / "calls").read_text().splitlines()
    assert all(f"--config={app}/lighthouserc.json" in call for call in calls)
    assert len({call.split()[0] for call in calls}) == 2 and not (app / ".lighthouseci").exists()
    assert checkout.list_job_files() == [] and checkout.run_store("list", "--project", "shop").startswith(
        "shop/branch/"
    )


def test_a_gitlab_branch_pipeline_finds_its_base_on_the_default_branch(checkout, lab):
    def measure_in_pipeline(branch, before_sha=""):
        clone = Repository(lab, f"job{next(checkout.job_numbers)}", checkout, "--depth=3", f"--branch={branch}")
        sha = clone.git("rev-parse", "HEAD")
        clone.git("checkout", "--detach")
        variables = {"CI_COMMIT_SHA": sha, "CI_COMMIT_BRANCH": branch, "CI_COMMIT_BEFORE_SHA": before_sha}
        return checkout.measure(*BUILD, directory=clone.path, CI_DEFAULT_BRANCH="develop", **variables)

    checkout.git("branch", "--move", "develop")
    checkout.commit_site()
    assert measure_in_pipeline("develop") == PASS and "/base/" in checkout.list_job_files()[0]
    checkout.start_branch()
    slow_sha = checkout.commit_site(bytes=100_000)
    checkout.commit()
    assert measure_in_pipeline("pr-1", slow_sha) == FAIL


def test_an_interrupted_job_removes_its_worktree(checkout, lab):
    checkout.start_branch()
    checkout.commit_site()
    job = checkout.start_job("--build", f"touch {lab.directory}/building; exec sleep 100")
    wait_until((lab.directory / "building").exists)
    os.killpg(job.pid, signal.SIGINT)
    assert checkout.finish_job(job) == USAGE_ERROR
    assert len(checkout.git("worktree", "list").splitlines()) == 1
    assert list(checkout.temporary_directory.iterdir()) == []


@pytest.mark.parametrize("transport", ["local", "ssh"])
def test_the_daemon_as_the_store(checkout, lab, transport):
    lab.write("../bin/ssh", b'#!/bin/sh\nshift; cd; exec sh -c "$*"\n').chmod(0o755)
    lab.env["PATH"] = f"{lab.directory}/bin:{lab.env['PATH']}"
    lab.watch()
    checkout.store = f"drop:{lab.drop}" if transport == "local" else f"ssh://ci@tidemark.example{lab.drop}"
    checkout.add_history()
    checkout.start_branch("r&d;touch${IFS}owned")
    checkout.commit_site()
    assert checkout.measure(*BUILD, CHROME_VERSION="158", LAB_LCP_OFFSET="700") == PASS
    assert lab.count("runs WHERE outcome = 'control'") >= 3 and not list(lab.directory.rglob("owned"))
    run_count = lab.count("runs")
    checkout.write_site(lcp=900)
    assert checkout.measure(CI="") == FAIL and lab.count("runs") == run_count


def test_a_pull_request_without_a_key_uses_the_published_baseline(checkout, lab):
    checkout.add_history()
    checkout.run_store("download", lab.db)
    lab.run("export", "--baseline", lab.write("../web/empty").with_name("baseline.db"))
    with serve_directory(lab.directory / "web") as url:
        checkout.store = f"{url}/baseline.db"
        assert checkout.measure() == USAGE_ERROR and "read-only" in checkout.output
        checkout.start_branch()
        checkout.commit_site(lcp=900)
        assert checkout.measure() == FAIL
        shutil.rmtree(lab.directory / "web")
        assert checkout.measure() == USAGE_ERROR


@pytest.mark.parametrize("culprit_index, added", [(0, {"bytes": 100_000}), (6, {"lcp": 900}), (10, {"bytes": 100_000})])
def test_bisect_names_the_culprit_among_ten_unmeasured_commits(checkout, lab, culprit_index, added):
    checkout.add_history()
    shas = [checkout.commit_site(**(added if index >= culprit_index else {})) for index in range(11)]
    assert checkout.measure() == FAIL
    assert checkout.measure(*BUILD, "--format", "json", command="bisect") == PASS
    result = json.loads(checkout.stdout)
    assert result["culprits"] == [shas[culprit_index]] and 3 <= result["builds"] <= 4
    checkout.run_store("download", lab.db)
    assert lab.query_column("SELECT first_sha FROM regressions WHERE state = 'open'") == [shas[culprit_index]]


def test_bisect_skips_a_commit_that_does_not_build(checkout):
    checkout.add_history()
    assert checkout.measure(*BUILD, command="bisect") == USAGE_ERROR and "no open regression" in checkout.output
    checkout.commit_site()
    unbuildable_sha = checkout.commit({"broken": ""})
    checkout.git("rm", "broken")
    bad_sha = checkout.commit_site(bytes=100_000)
    checkout.commit()
    assert checkout.measure() == FAIL
    assert checkout.measure("--build", "test ! -e broken", "--format", "json", command="bisect") == UNJUDGED
    assert json.loads(checkout.stdout)["culprits"] == [unbuildable_sha, bad_sha]
