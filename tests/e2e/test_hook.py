"""The hook, and the example that posts to a chat."""
import http.server
import json
import threading

from harness import REPOSITORY, wait_until
from reports import HOME, get_hours_ago, make_sha

RECORDER = 'test -e refuse && exit 1; test -e stall && sleep 100; test -z "$NOTIFY_SOCKET" && jq -c . >> events'


def hook(lab, more=""):
    lab.env["NOTIFY_SOCKET"] = str(lab.directory / "absent")
    return lab.write_config(f"[hook]\ncommand = ['sh', '-c', '{RECORDER}']\n{more}")


def read_events(lab, count):
    def lines():
        return (lab.directory / "events").read_text().split("\n")[:-1] if (lab.directory / "events").exists() else []

    wait_until(lambda: len(lines()) >= count)
    return [json.loads(line) for line in lines()]


def settle(lab, name, branch="main", **metrics):
    lab.add_build(name, branch, hour=get_hours_ago(0) + lab.hour / 3600, **metrics)
    lab.write(f"{branch}/{make_sha(name)}/done")


def start(lab, *config):
    lab.add_history()
    lab.watch(*config)


def test_one_event_for_each_build_that_changes_the_state(lab):
    lab.add_history()
    lab.add_build("already there", runs=5, lcp=3000)
    start(lab, *hook(lab))
    lab.add_history(3)
    lab.add_build("backfilled", runs=5, lcp=5000)
    lab.add_history(1, runs=5)
    settle(lab, "steady")
    lab.gate(make_sha("steady"), 0)
    lab.write(f"main/{make_sha('backfilled')}/done")
    settle(lab, "branch", branch="cart", runs=5, lcp=9000)
    settle(lab, "bad", runs=5, lcp=9000)
    settle(lab, "still bad", runs=5, lcp=9000)
    settle(lab, "fixed", runs=5)
    settle(lab, "login", final=HOME + "login")
    settle(lab, "still login", final=HOME + "login")
    settle(lab, "last", bytes=900_000)
    opened, fixed, broken, last = read_events(lab, 4)
    assert last["recovered"][0]["from"] == "broken" and f"{HOME} on phone is no longer broken" in last["text"]
    assert [event["sha"] for event in (opened, fixed, broken, last)] == [
        make_sha(name) for name in ("bad", "fixed", "login", "last")
    ]
    assert opened["opened"][0]["metric"] == "lcp" and "lcp worse on " + HOME in opened["text"]
    assert fixed["ended"][0]["state"] == "fixed"
    assert "redirects to /login" in broken["text"]


def test_budgets_and_unjudged_builds_are_announced_as_they_begin_and_end(lab):
    start(lab, *hook(lab, "[metrics.lcp]\nbudget = 2050\n[report]\nurl = 'https://perf.example/'"))
    for name in ("over", "still over"):
        settle(lab, name, runs=5, lcp=2190)
    settle(lab, "within")
    for name in ("desktop", "still desktop"):
        settle(lab, name, template="v13-desktop")
    settle(lab, "phone")
    told = {event["sha"]: event["text"].split("\n")[1:] for event in read_events(lab, 4)}
    assert list(told) == [make_sha(name) for name in ("over", "within", "desktop", "phone")]
    starts = [f"Over a budget: {HOME} lcp", f"Recovered: {HOME} on phone is within", "Not judged", "Recovered: its"]
    for (commit, (line, link)), expected in zip(told.items(), starts):
        assert line.startswith(expected) and link == f"https://perf.example/builds/{commit}.html"


def test_an_event_is_retried_and_survives_a_restart(lab):
    (lab.directory / "stall").touch()
    start(lab, *hook(lab, "timeout = '100ms'\nretry = '50ms'"))
    settle(lab, "bad", runs=5, lcp=3000)
    wait_until(lambda: lab.read_log().count("did not finish") >= 2)
    lab.gate(lab.add_build("meanwhile", "cart"), 0)
    (lab.directory / "stall").rename(lab.directory / "refuse")
    wait_until(lambda: "exited with 1" in lab.run("status"))
    lab.stop()
    (lab.directory / "refuse").unlink()
    lab.watch("--set", "hook.timeout=30s")
    assert [event["sha"] for event in read_events(lab, 1)] == [make_sha("bad")]
    wait_until(lambda: lab.run_json("status")["hook"]["events_waiting"] == 0)


def test_a_regular_series_that_goes_quiet(lab):
    start(lab, *hook(lab))
    for number in range(8):
        lab.write(f"main/{make_sha(number)}/build.json", {"time": (get_hours_ago(0) * 3600 + 1704067200) - 7 + number})
        lab.add_build(number, pages=[HOME + "nightly"])
    (event,) = read_events(lab, 1)
    assert event["event"] == "quiet" and [series["page"] for series in event["quiet"]] == [HOME + "nightly"]
    assert HOME + "nightly" in lab.run("status").split("Gone quiet")[1]


def test_a_page_that_stops_while_the_others_go_on(lab):
    lab.add_history(pages=[HOME, HOME + "cart"])
    lab.watch(*hook(lab))
    lab.hour += 1000  # Everything above was overdue already, and is history.
    lab.add_history(pages=[HOME + "a", HOME + "b"])
    lab.add_history(pages=[HOME + "a"])
    assert [[series["page"] for series in event["quiet"]] for event in read_events(lab, 1)] == [[HOME + "b"]]


def test_the_chat_example(lab):
    posts = []

    class Chat(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200 if len(posts) == 1 else 500)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Chat) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (lab.directory / "url").write_text(f"http://127.0.0.1:{server.server_port}/hook\n")
        config = lab.write_config(f"hook.command = ['{REPOSITORY}/config/chat-hook.sh', 'url']")
        lab.run("hook", "--test", *config)
        lab.run("hook", "--test", *config, code=1)
        server.shutdown()
    assert "This is a test" in posts[0]["text"]


def test_an_event_that_is_refused_for_good_blocks_no_later_one(lab):
    command = f"event=$(cat); case $event in *{make_sha('bad')}*opened*/first*) exit 1;; esac; echo $event >> events"
    lab.add_history(pages=[HOME + "first"])
    lab.watch(*lab.write_config(f"[hook]\ncommand = ['bash', '-fc', '{command}']\nretry = '1ms'\nattempts = 6"))
    settle(lab, "bad", pages=[HOME + "first"], runs=5, lcp=9000)
    settle(lab, "worse", pages=[HOME + "first"], runs=5, lcp=30_000)
    wait_until(lambda: "gave up 1 event" in lab.run("status"))
    assert [event["sha"] for event in read_events(lab, 1)] == [make_sha("worse")]


def test_the_text_of_a_large_event_fits_a_chat_message(lab):
    pages = [f"{HOME}{number}/{'long-name/' * 40}" for number in range(30)]
    lab.add_history(pages=pages)
    lab.watch(*hook(lab))
    settle(lab, "bad", pages=pages, final=HOME + "login")
    (event,) = read_events(lab, 1)
    assert len(event["broken"]) == 30 and 500 < len(event["text"]) < 2000
