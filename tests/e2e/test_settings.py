"""Settings and the command line."""
import re

import pytest
from harness import REPOSITORY
from reports import make_sha

DEFAULTS = (REPOSITORY / "config/tidemark.toml").read_text()


def test_the_example_file_states_the_defaults(lab):
    lab.add_history(14)
    lab.add_build(1, lcp=3000)
    lab.ingest()
    before = lab.dump_views()
    lab.ingest(*lab.write_config(re.sub(r"^#(\w)", r"\1", DEFAULTS, flags=re.M)))
    assert lab.dump_views() == before
    lab.run("export", "--baseline", "copy.db")
    lab.run("ingest", "drop", "--db", "copy.db", *lab.write_config(DEFAULTS))  # It would refuse any that differ.
    lab.ingest(*lab.write_config(re.sub(r"^#   ", "", DEFAULTS, flags=re.M)))


@pytest.mark.parametrize(
    "text, message",
    [
        ("\n[gate]\nwindw = 20", "line 3: 'gate.windw' is not a setting; the nearest is 'gate.window'"),
        ("[drop]\nk = 3", "the nearest is 'gate.k'"),
        ("[gate]\nwindow = 2", "line 2: gate.window: '2' is not a number from 5"),
        ("[gate]\nrule = 'plane'", "the nearest is 'plain'"),
        ("drop.settle = 2m", "line 1"),
        ("gate.metrics = ['lpc']", "the nearest is"),
        ("profiles = ['desktp']", "the nearest is 'desktop'"),
        ("[profile.a]\nlatency = 1", "the nearest is 'profile.a.latency_ms'"),
        ("[[pages.rewrite]]\nmatch = '('\nreplace = ''", "regular expression"),
        ("drop.layout = '{brnch}/{sha}'", "the nearest is {branch}"),
        ("hook.command = 'notify --all'", "takes a list"),
        ("retention.files = 30", 'such as "30d"'),
    ],
)
def test_a_bad_setting_is_named(lab, text, message):
    assert message in lab.run("ingest", "drop", *lab.write_config(text), code=2)
    assert not lab.db.exists()


def test_settings_are_saved_and_only_ingest_and_watch_change_them(lab):
    lab.add_history(14)
    lab.ingest(*lab.write_config('\ufeff[gate]\r\nwindow = " 6 "\r\n'))
    lab.ingest(gate__k=4)
    lab.gate(lab.add_build(1), 0, *lab.write_config("gate.window = 9"))
    assert "replay" in lab.gate(make_sha(1), 2, "--set", "gate.window=9")
    assert lab.query_column("SELECT DISTINCT size FROM windows") == [6]


def test_enabling_a_profile_brings_stored_runs_in(lab):
    for template in ("v13-default", "v13-desktop", "v13-cpu-2x"):
        lab.add_build(1, template=template, hour=0)
    lab.ingest()
    for file in lab.drop.rglob("*.json"):
        file.unlink()
    lab.ingest(*lab.write_config("profiles = ['desktop', 'mine']\n[profile.mine]\ncpu_factor = 2\n"))
    assert lab.query_column("SELECT outcome FROM runs ORDER BY artifact") == ["off_profile", "clean", "clean"]
    lab.ingest(**{"profile.mine.min_benchmark_index": 9000})
    assert "benchmark index" in lab.query_column("SELECT reason FROM runs ORDER BY artifact")[2]


def test_wrong_calls_exit_2_with_a_hint(lab):
    assert "the nearest is 'ingest'" in lab.run("injest", code=2)
    assert "tidemark gate --help" in lab.run("gate", code=2)
    assert "no database" in lab.run("status", code=2)
    assert "No such file" in lab.run("watch", "nowhere", code=2)
    assert "--reason" in lab.run("exclude", make_sha(1), code=2)
    assert "Exit codes" in lab.run("gate", "--help")
    assert not lab.db.exists()
