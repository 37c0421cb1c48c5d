"""A team that commits, measures and gates, one attempt after another."""
import itertools
import random

from reports import HOME, make_lighthouse_report, make_sha

PASS, FAIL, USAGE_ERROR, UNJUDGED, RETRY = range(5)
CART = HOME + "cart"
TIMEOUT = "The page loaded too slowly to finish within the time limit. Results may be incomplete."


def make_page(url=HOME, lcp=2400, weight=640_000, edit=None, **options):
    """Five runs of a page. A list gives each run its own LCP, and `edit(report, run)` changes anything else."""
    return {"url": url, "lcp": lcp if isinstance(lcp, list) else [lcp] * 5, "bytes": weight, "edit": edit} | options


class Team:
    def __init__(self, lab):
        self.lab, self.names, self.noise = lab, itertools.count(), random.Random(1)
        self.last = None  # The commit that was last uploaded.
        self.output = ""  # Of the last job.

    def wait(self, days):
        self.lab.hour += 24 * days

    def measure(self, directory, pages, hours=1):
        self.lab.hour += hours
        for each in pages or [make_page()]:
            options = {key: value for key, value in each.items() if key not in ("url", "lcp", "edit")}
            for run, lcp in enumerate(each["lcp"]):
                report = make_lighthouse_report(
                    each["url"], self.lab.hour, lcp=lcp + self.noise.uniform(-60, 60), **options
                )
                if each["edit"]:
                    each["edit"](report, run)
                self.lab.write(f"{directory}/{next(self.names)}.json", report)

    def upload(self, *pages, branch="main", commit=None, directory=None, **labels):
        self.last = commit or make_sha(next(self.names))
        directory = directory or f"{branch}/{self.last}"
        if labels:
            self.lab.write(f"{directory}/build.json", labels)
        self.measure(directory, pages)
        return self.last

    def add_history(self, *pages, builds=8):
        commits = [self.upload(*pages) for _ in range(builds)]
        self.lab.ingest()
        return commits

    def add_nightly_batch(self, *pages):
        self.measure(f"nightly/2024-01-01T{next(self.names):04}", pages, hours=12)
        self.lab.ingest()

    def gate(self, *arguments):
        return self.lab.get_exit_code("gate", *arguments)

    def gate_with_retries(self, *pages, branch="main", commit=None, **labels):
        """Uploads and gates, and measures again for as long as the gate asks."""
        for _ in range(5):
            commit = self.upload(*pages, branch=branch, commit=commit, **labels)
            code = self.gate(commit, "--branch", branch)
            if code != RETRY:
                break
        return code

    def gate_on_snapshot(self, directory, branch="pr"):
        self.lab.ingest()
        self.lab.run("export", "--baseline", "copy.db")
        return self.gate(directory, "--db", "copy.db", "--branch", branch, "--sha", make_sha(next(self.names)))

    def run_branch_job(self, *pages, flags=()):
        """A branch's job on another machine, which measures again for as long as the gate asks."""
        self.lab.ingest()
        self.lab.run("export", "--baseline", "copy.db")
        commit = make_sha(next(self.names))
        for attempt in range(5):
            self.measure(f"../{commit}/{attempt}", pages)
            done = self.lab.call(
                "gate", f"{commit}/{attempt}", "--db", "copy.db", "--branch", "pr", "--sha", commit, *flags
            )
            self.output = done.stdout + done.stderr
            print(self.output)
            if done.returncode != RETRY:
                break
        return done.returncode

    def accept(self, *arguments):
        return self.lab.run("accept", *arguments, "--reason", "intentional")

    def get_culprit_shas(self, metric):
        self.lab.ingest()
        return set(
            self.lab.query_column("SELECT first_sha FROM regressions WHERE state = 'open' AND metric = ?", metric)
        )
