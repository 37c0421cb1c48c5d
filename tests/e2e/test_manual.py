"""The manual's queries, settings and recipes, and what is installed."""
import os
import re
import shutil
import subprocess

import pytest
from harness import BUILD, REPOSITORY, SANITIZED, serve_directory
from reports import DATA, make_sha, make_view, make_webpagetest_result

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]

# Stand-ins for the programs that would measure a page or reach another machine.
# While the file `stall` exists, it makes the next run of /product slow.
MEASURE = """echo "$1" >> "$HOME/measured"
case $1 in *product) [ -e "$HOME/stall" ] && rm "$HOME/stall" && stall=3000 ;; esac
jq --arg url "$1" --arg now "$(date -u +%FT%T.%3NZ)" --argjson stall "${stall:-0}" \\
  '.fetchTime = $now | .requestedUrl = $url | .finalUrl = $url | .finalDisplayedUrl = $url
   | .audits["largest-contentful-paint"].numericValue += $stall' "$HOME/template.json" """
PROGRAMS = {
    "ssh": 'shift; exec sh -c "$*"',
    "measure": MEASURE,
    "lighthouse": 'for last; do :; done; measure "$1" > "${last#--output-path=}"',
    "npx": """rm -rf .lighthouseci; mkdir .lighthouseci
      [ $# -gt 2 ] && shift 2 || set -- http://shop.test/ http://shop.test/product
      for url; do measure "${url#--url=}" > ".lighthouseci/lhr-$(date +%s%N).json"; done""",
}


def find_blocks(kind):
    return [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, text in enumerate(re.findall(f"^```{kind}\n(.*?)^```", page.read_text(), re.S | re.M))
    ]


@pytest.fixture
def shop(lab):
    subprocess.run(["tar", "-xf", DATA / "shop.tar.xz", "-C", lab.drop], check=True)
    lab.ingest()
    return lab


@pytest.mark.parametrize(
    "query", [*find_blocks("sql"), pytest.param((REPOSITORY / "config/queries.sql").read_text(), id="queries")]
)
def test_a_query_gives_rows(shop, query):
    done = subprocess.run(["sqlite3", "-bail", "-readonly", shop.db], input=query, capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout and not done.stderr


@pytest.mark.parametrize("text", find_blocks("toml"))
def test_settings_are_valid(lab, text):
    assert "No new" in lab.ingest(*lab.write_config(text))


@pytest.mark.parametrize("text", find_blocks("toml accept"))
def test_an_accept_file_is_valid(lab, text):
    lab.write("../.tidemark/accept/a.toml", text.encode())
    lab.run("label", "drop", "--sha", make_sha(1), "--branch", "main")
    assert "a.toml" in (lab.drop / "build.json").read_text()


def run_recipe(shop, recipe):
    for name, script in PROGRAMS.items():
        shop.write(f"../bin/{name}", f"#!/bin/sh\n{script}\n".encode()).chmod(0o755)
    template = next(shop.drop.glob("main/e7df977*/home-1.json"))
    shutil.copy(template, shop.directory / "template.json")
    shop.write("../web/jsonResult.php", make_webpagetest_result(make_view()))
    shop.run("accept", "221effc", "--reason", "so that a job may pass")
    with serve_directory(shop.directory / "web") as url:
        env = shop.env | {
            "PATH": f"{shop.directory}/bin:{shop.env['PATH']}",
            "HOST": "tidemark.example",
            "DROP": str(shop.drop),
            "BRANCH": "cart",
            "SHA": make_sha(1),
            "WPT": url,
            "TEST_ID": "1",
            "GITHUB_SHA": make_sha(1),
            "GITHUB_HEAD_REF": "cart",
        }
        # A script that sets its own options runs as it is printed. Of a list of commands, each must succeed.
        options = [] if "set -e" in recipe else ["-e"]
        script = "npx; " + recipe.replace("/usr/share/tidemark", str(REPOSITORY / "config"))
        done = subprocess.run(
            ["bash", *options, "-c", script], cwd=shop.directory, env=env, capture_output=True, text=True
        )
    # The stand-in gives both pages the home page's figures, which are within the bands of both.
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("recipe", find_blocks("sh recipe"))
def test_a_recipe_runs(shop, recipe):
    run_recipe(shop, recipe)
    if "$DROP/" in recipe or "lab.sh" in recipe:
        shop.ingest()
        assert shop.count("builds WHERE clean_runs > 0") == 33


@pytest.mark.parametrize("recipe", [block for block in find_blocks("sh recipe") if "--format urls" in block.values[0]])
def test_a_loop_measures_only_the_suspect_page_again(shop, recipe):
    run_recipe(shop, ": > measured; touch stall; " + recipe)
    first, *again = (shop.directory / "measured").read_text().split()
    assert first == "http://shop.test/" and set(again) == {"http://shop.test/product"} and 2 <= len(again) <= 5


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text()):
            assert (page.parent / target).exists(), target
            if anchor:
                headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_column_is_explained_in_the_schema(shop):
    for name, text in shop.query_rows("SELECT name, sql FROM sqlite_master WHERE type = 'view' AND name NOT GLOB '_*'"):
        for column in shop.query_column("SELECT name FROM pragma_table_info(?)", name):
            assert re.search(rf"^  {column},? +-- \S", text, re.M), (name, column)


@pytest.mark.skipif(SANITIZED, reason="it does not depend on how the binary was built")
def test_the_installed_service_is_hardened_and_its_settings_are_kept(lab):
    def install():
        subprocess.run(
            ["cmake", "--install", BUILD],
            env=os.environ | {"DESTDIR": str(lab.directory)},
            check=True,
            capture_output=True,
        )

    install()
    (unit,) = lab.directory.rglob("tidemark.service")
    subprocess.run(
        ["systemd-analyze", "security", "--offline=true", "--threshold=20", unit], check=True, capture_output=True
    )
    program, _, _, _, _, _, settings = re.search("ExecStart=(.*)", unit.read_text())[1].split()
    assert os.access(f"{lab.directory}{program}", os.X_OK)
    assert "[gate]" in (lab.directory / settings[1:]).read_text()
    (lab.directory / settings[1:]).write_text("# mine")
    install()
    assert (lab.directory / settings[1:]).read_text() == "# mine"


@pytest.mark.parametrize(
    "line, expected",
    [("ex", "exclude export"), ("gate --allow", "--allow-suspect --allow-missing"), ("gate --format j", "json junit")],
)
def test_bash_completion(lab, line, expected):
    script = (
        f". {REPOSITORY}/packaging/tidemark.bash; COMP_WORDS=(tidemark {line}); COMP_CWORD={len(line.split())}; "
        '_tidemark tidemark; echo "${COMPREPLY[*]}"'
    )
    assert (
        subprocess.run(["bash", "-c", script], env=lab.env, capture_output=True, text=True).stdout.strip() == expected
    )


def test_a_table_without_rowid_starts_with_its_key(shop):
    """Otherwise SQLite 3.40 finds NULLs in it that are not there, and calls the database corrupt."""
    misplaced = """SELECT t.name FROM pragma_table_list t, pragma_table_info(t.name) c
                   WHERE t.wr AND c.pk > 0 AND c.pk != c.cid + 1"""
    assert shop.count("pragma_table_list WHERE wr") > 3 and shop.query_column(misplaced) == []
