"""Labels from a real git repository, and from what CI systems say."""
import json

import pytest
from reports import make_sha
from repository import Repository
from team import FAIL, PASS, USAGE_ERROR, make_page
from test_accept_files import HEAVY, HERO

ACCEPT = {".tidemark/accept/hero.toml": HERO}


def label(lab, repository=None, event=None, directory="out", **variables):
    (lab.directory / directory).mkdir(exist_ok=True)
    if event:
        variables["GITHUB_EVENT_PATH"] = str(lab.write("../event.json", event))
    printed = lab.run(
        "label", lab.directory / directory, cwd=repository.path if repository else lab.directory, env=variables
    )
    written = json.loads((lab.directory / directory / "build.json").read_text())
    assert printed == written["sha"] + "\n"
    return written


def upload(team, repository, *pages, **variables):
    directory = f"job-{next(team.names)}"
    team.measure(directory, pages)
    label(team.lab, repository, directory=f"drop/{directory}", **variables)
    team.lab.ingest()
    return team.gate(team.lab.drop / directory)


@pytest.fixture
def repository(lab):
    return Repository(lab)


def test_git_alone_gives_the_commit_the_branch_and_the_ancestors(lab, repository):
    fork = repository.commit()
    repository.git("checkout", "-b", "r&d/$(id)")
    commits = [repository.commit() for _ in range(40)]
    lab.write("../out/build.json", {"runner": "large", "sha": make_sha("old"), "pages": ["/old"]})
    written = label(lab, repository)
    assert (written["sha"], written["branch"], written["runner"]) == (commits[-1], "r&d/$(id)", "large")
    assert written["base"][0] == fork and commits[-2] not in written["base"] and "pages" not in written


def test_a_missing_branch_or_commit_is_an_error(lab, repository):
    assert "--sha" in lab.run("label", "drop", "--branch", "main", code=USAGE_ERROR)
    repository.git("checkout", "--detach", repository.commit())
    assert "--branch" in lab.run("label", lab.drop, cwd=repository.path, code=USAGE_ERROR)
    assert "empty" in lab.run("label", lab.drop, "--branch", "", cwd=repository.path, code=USAGE_ERROR)


def test_a_shallow_merge_is_shown_under_its_pull_requests_head(lab, repository):
    repository.commit()
    repository.git("checkout", "-b", "cart")
    head = repository.commit()
    repository.git("checkout", "main")
    tip = repository.commit()
    repository.git("merge", "--no-ff", "cart")
    clone = Repository(lab, "clone", repository, "--depth=1")
    event = {"pull_request": {"head": {"sha": head}, "base": {"sha": make_sha("stale")}}}
    github = {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_SHA": clone.git("rev-parse", "HEAD")}
    written = label(lab, clone, event, GITHUB_HEAD_REF="main", GITHUB_REF="refs/pull/7/merge", **github)
    assert (written["sha"], written["branch"], written["base"][0]) == (head, "pull/main", tip)


TIP, HEAD, MERGE = make_sha("tip"), make_sha("head"), make_sha("merge")
REQUEST = {"pull_request": {"head": {"sha": HEAD, "ref": "cart"}, "base": {"sha": TIP}}}
ON_MAIN = {"GITHUB_SHA": TIP, "GITHUB_REF": "refs/heads/main"}


@pytest.mark.parametrize(
    "variables, event, expected",
    [
        (ON_MAIN | {"GITHUB_EVENT_NAME": "push"}, {"before": HEAD}, (TIP, "main", [HEAD])),
        (ON_MAIN | {"GITHUB_EVENT_NAME": "push"}, {"before": HEAD, "forced": True}, (TIP, "main", None)),
        ({"GITHUB_EVENT_NAME": "pull_request", "GITHUB_SHA": MERGE}, REQUEST, (HEAD, "cart", [TIP])),
        (
            ON_MAIN | {"GITHUB_EVENT_NAME": "pull_request_target", "GITHUB_HEAD_REF": "cart"},
            REQUEST,
            (HEAD, "cart", None),
        ),
        (
            ON_MAIN | {"GITHUB_EVENT_NAME": "workflow_run"},
            {"workflow_run": {"head_sha": HEAD, "head_branch": "main"}},
            (HEAD, "pull/main", None),
        ),
        (
            {
                "GITHUB_EVENT_NAME": "merge_group",
                "GITHUB_SHA": MERGE,
                "GITHUB_REF": "refs/heads/gh-readonly-queue/main/pr-7",
            },
            {"merge_group": {"base_sha": TIP}},
            (MERGE, "gh-readonly-queue/main/pr-7", [TIP]),
        ),
        (
            {"CI_COMMIT_SHA": TIP, "CI_COMMIT_BRANCH": "main", "CI_COMMIT_BEFORE_SHA": "0" * 40},
            None,
            (TIP, "main", None),
        ),
        (
            {
                "CI_COMMIT_SHA": MERGE,
                "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": "cart",
                "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": HEAD,
                "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": TIP,
            },
            None,
            (HEAD, "cart", [TIP]),
        ),
        ({"GIT_COMMIT": HEAD, "GIT_BRANCH": "origin/main", "GIT_PREVIOUS_COMMIT": TIP}, None, (HEAD, "main", [TIP])),
    ],
)
def test_a_ci_system_labels_without_git(lab, variables, event, expected):
    written = label(lab, event=event, **variables)
    assert (written["sha"], written["branch"], written.get("base")) == expected


@pytest.mark.parametrize("event", ["issue_comment", "workflow_run", "pull_request_target", "push"])
def test_a_job_of_main_that_checks_something_else_out_is_not_main(lab, repository, event):
    tip, head = repository.commit(), repository.commit()
    repository.git("checkout", "--detach", head)
    written = label(lab, repository, GITHUB_EVENT_NAME=event, GITHUB_SHA=tip, GITHUB_REF="refs/heads/main")
    assert (written["sha"], written["branch"]) == (head, "pull/main")


def test_a_pull_request_is_no_base_branch_under_any_settings(team):
    team.lab.ingest(base_branches="develop")
    upload(team, None, GITHUB_SHA=HEAD, GITHUB_HEAD_REF="develop")
    assert team.lab.query_rows("SELECT branch, is_base FROM builds") == [("pull/develop", 0)]


@pytest.mark.parametrize("how", ["--squash", "--no-ff", "--ff-only", "rebase"])
def test_an_accept_file_lands_once_however_it_is_merged(team, repository, how):
    repository.commit()
    assert upload(team, repository) == PASS
    repository.git("checkout", "-b", "hero")
    repository.commit({"hero.jpg": "large"})
    assert upload(team, repository, HEAVY) == FAIL
    repository.commit(ACCEPT)
    repository.commit({"notes": "more"})
    assert upload(team, repository, HEAVY) == PASS
    repository.git("checkout", "main")
    if how == "rebase":
        repository.commit({"other": "work"})
        repository.git("cherry-pick", "main..hero")
    else:
        repository.git("merge", how, "hero")
    # The job of the merge itself was cancelled.
    repository.commit()
    assert upload(team, repository, HEAVY) == PASS
    repository.git("checkout", "-b", "more")
    repository.commit()
    assert upload(team, repository, make_page(weight=840_000)) == FAIL
    assert team.lab.count("decisions") == 1


def test_git_knows_an_old_file_though_the_base_branch_never_brought_it(team, repository):
    repository.commit()
    team.upload(commit=repository.commit(ACCEPT))
    repository.git("checkout", "-b", "more")
    repository.commit()
    assert upload(team, repository, HEAVY) == FAIL


def test_a_change_that_was_reverted_can_land_again_with_its_file(team, repository):
    repository.commit()
    assert upload(team, repository) == PASS
    repository.commit(ACCEPT)
    assert upload(team, repository, HEAVY) == PASS
    repository.git("revert", "--no-edit", "HEAD")
    for _ in range(2):
        repository.commit()
        assert upload(team, repository) == PASS
    repository.commit(ACCEPT)
    assert upload(team, repository, HEAVY) == PASS


def test_an_edit_that_is_gated_on_main_never_enters_its_history(team, repository):
    team.upload(commit=repository.commit({"app.js": "old"}))
    team.lab.ingest()
    (repository.path / "app.js").write_text("new")
    team.measure("../out", [HEAVY])
    team.lab.gate(team.lab.directory / "out", FAIL, cwd=repository.path)
    assert team.lab.count("builds WHERE is_base") == 1
