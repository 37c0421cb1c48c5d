"""`tidemark init`, and the workflows that it writes."""
import json
import subprocess
import tomllib

import pytest
import yaml
from repository import Repository
from team import USAGE_ERROR

VITE_PACKAGE = json.dumps({"name": "shop", "scripts": {"build": "vite build"}, "devDependencies": {"vite": "8"}})


def initialize(lab, files, *flags, directory="."):
    repository = Repository(lab)
    repository.commit({"package.json": VITE_PACKAGE} | files)
    return repository.path, lab.run_json("init", *flags, cwd=repository.path / directory)


def test_a_vite_app_on_github(lab):
    path, result = initialize(lab, {"package-lock.json": "{}"})
    assert result["written"] == [".tidemark/tidemark.toml", "lighthouserc.json", ".github/workflows/performance.yml"]
    settings = tomllib.loads((path / result["written"][0]).read_text())
    assert settings["measure"]["build"] == "npm ci && npm run build"
    assert {"lcp", "bytes", "script_bytes"} <= set(settings["gate"]["metrics"])
    lab.ingest("--config", path / result["written"][0])
    assert json.loads((path / "lighthouserc.json").read_text())["ci"]["collect"]["staticDistDir"] == "dist"
    workflow = yaml.load((path / result["written"][2]).read_text(), yaml.BaseLoader)
    assert workflow["on"] == {"pull_request": "", "merge_group": "", "push": {"branches": ["main"]}}
    assert {job["if"]: job["permissions"]["contents"] for job in workflow["jobs"].values()} == {
        "github.event_name != 'push'": "read",
        "github.event_name == 'push'": "write",
    }


def test_nothing_is_overwritten(lab):
    own_files = {
        ".lighthouserc.js": "mine",
        ".tidemark/tidemark.toml": "# mine",
        ".github/workflows/performance.yml": "x",
    }
    path, result = initialize(lab, own_files)
    assert result["written"] == [] and sorted(result["existing"]) == sorted(own_files)
    assert all((path / name).read_text() == text for name, text in own_files.items())
    assert "git repository" in lab.run("init", code=USAGE_ERROR)


@pytest.mark.parametrize(
    "files, expected",
    [
        ({"yarn.lock": ""}, {"build": "yarn install && yarn run build"}),
        ({"vite.config.ts": "export default {build: {outDir: 'www'}}"}, {"output_directory": "www"}),
        ({"package.json": '\ufeff{"dependencies": {"next": "16"}}'}, {"server": "npm run start"}),
        ({"package.json": '{"dependencies": {"react-scripts": "5"}}'}, {"output_directory": "build"}),
        ({"package.json": "{}", "index.html": ""}, {"output_directory": ".", "build": "npm install"}),
        ({".gitlab-ci.yml": ""}, {"ci": "gitlab"}),
    ],
)
def test_detection(lab, files, expected):
    assert initialize(lab, files)[1].items() >= expected.items()


def test_an_app_in_a_monorepo_with_another_default_branch(lab):
    repository = Repository(lab)
    repository.commit({"pnpm-lock.yaml": "", "apps/my shop/package.json": VITE_PACKAGE})
    repository.git("branch", "--move", "r&d")
    result = lab.run_json("init", cwd=repository.path / "apps/my shop")
    assert result["build"] == "(cd ../.. && pnpm install --frozen-lockfile) && pnpm run build"
    settings = tomllib.loads((repository.path / "apps/my shop/.tidemark/tidemark.toml").read_text())
    assert settings["base_branches"] == ["r&d"] and settings["measure"]["project"] == "apps-my-shop"
    workflow = yaml.safe_load((repository.path / ".github/workflows/performance-apps-my-shop.yml").read_text())
    assert workflow["jobs"]["performance-apps-my-shop"]["steps"][4]["run"].startswith("(cd 'apps/my shop' && pnpm exec")


@pytest.mark.parametrize(
    "pipeline, has_rules",
    [
        ("test: {script: make}  # not for a merge_request", False),
        ("test: {script: make, only: [merge_requests]}", True),
        ("workflow:\n  rules: [{if: $CI_MERGE_REQUEST_IID}]", False),
    ],
)
def test_the_gitlab_job_joins_the_existing_pipelines_and_creates_none(lab, pipeline, has_rules):
    path, result = initialize(lab, {".gitlab-ci.yml": pipeline})
    job = yaml.safe_load((path / ".gitlab/performance.yml").read_text())["performance"]
    assert ("rules" in job) == has_rules and all(isinstance(line, str) for line in job["script"])
    assert ".gitlab/performance.yml" in " ".join(result["next_steps"])


def test_the_workflow_keeps_one_comment_current(lab):
    path, _ = initialize(lab, {})
    step = yaml.safe_load((path / ".github/workflows/performance.yml").read_text())["jobs"]["performance"]["steps"][-1]
    # The stand-in for gh keeps the comments in a file.
    script = """for last; do :; done
      case $* in
        *--jq*) exec jq -r "$last" comments.json ;;
        *PATCH*) edit='(.[] | select(.url == $url) | .body) = $body' ;;
        *) edit='. + [{url: "comment/\\(length)", user: {login: "github-actions[bot]"}, body: $body}]' ;;
      esac
      jq --arg url "$3" --arg body "${last#body=}" "$edit" comments.json > new.json && mv new.json comments.json"""
    lab.write("../bin/gh", f"#!/bin/sh\n{script}\n".encode()).chmod(0o755)
    marker = step["env"]["MARKER"]
    others = [
        {"url": "comment/0", "user": {"login": "contributor"}, "body": marker},
        {"url": "comment/1", "user": {"login": "github-actions[bot]"}, "body": "Coverage"},
    ]
    lab.write("../comments.json", others)
    variables = lab.env | step["env"] | {"PATH": f"{lab.directory}/bin:{lab.env['PATH']}"}
    for verdict in "fail", "pass $(touch owned)":
        lab.write("../verdict.md", verdict.encode())
        subprocess.run(["bash", "-e", "-c", step["run"]], cwd=lab.directory, env=variables, check=True)
    *unchanged, own = json.loads((lab.directory / "comments.json").read_text())
    assert unchanged == others and own["body"] == f"{marker}\npass $(touch owned)"
