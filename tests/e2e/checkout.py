"""A repository with a bare remote, which `tidemark measure` measures with collector.py."""
import itertools
import json
import subprocess
import sys
from pathlib import Path

from reports import make_lighthouse_report
from repository import Repository
from team import PASS

COLLECT = f"{sys.executable} -BS {Path(__file__).with_name('collector.py')}"
SETTINGS_PATH = ".tidemark/tidemark.toml"


class Checkout(Repository):
    def __init__(self, lab):
        super().__init__(lab)
        self.store = str(lab.directory / "store")
        self.remote = lab.directory / "remote.git"
        self.job_numbers = itertools.count()
        self.output, self.loads = "", []
        self.temporary_directory = lab.directory / "tmp"
        self.temporary_directory.mkdir()
        for form_factor, template in ("phone", "v13-default"), ("desktop", "v13-desktop"):
            lab.write(f"../{form_factor}.json", make_lighthouse_report(template=template))
        self.git("init", "--bare", "--initial-branch=main", self.remote)
        self.git("-C", self.remote, "config", "uploadpack.allowFilter", "true")
        self.git("remote", "add", "origin", f"file://{self.remote}")
        self.commit_site()  # It precedes the set-up of tidemark.
        self.write_settings("")

    def use_store(self, kind):
        self.store = {"directory": self.store, "git": "git", "rclone": f":local:{self.store}"}[kind]

    def write_settings(self, text):
        (self.path / SETTINGS_PATH).parent.mkdir(exist_ok=True)
        (self.path / SETTINGS_PATH).write_text(text)

    def write_site(self, pages=None, **added):
        (self.path / "site.json").write_text(json.dumps(pages or {"/": added}))

    def commit_site(self, pages=None, **added):
        self.write_site(pages, **added)
        self.git("add", "--all")
        return self.commit()

    def start_branch(self, name="pr-1"):
        self.git("checkout", "-b", name)

    def start_job(self, *flags, command="measure", directory=None, **variables):
        number = next(self.job_numbers)
        load_log = self.lab.write(f"../loads-{number}")
        defaults = {"CI": "true", "LOAD_LOG": str(load_log), "SEED": str(number), "TMPDIR": self.temporary_directory}
        job = subprocess.Popen(
            [self.lab.binary, command, "--store", self.store, "--collect", COLLECT, *flags],
            cwd=directory or self.path,
            env=self.lab.env | defaults | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        job.load_log = load_log
        return job

    def finish_job(self, job):
        """Returns the exit code, and sets `stdout`, `output` and `loads`."""
        self.stdout, stderr = job.communicate(timeout=300)
        self.output, self.loads = stderr + self.stdout, job.load_log.read_text().splitlines()
        print(self.output)
        return job.returncode

    def measure(self, *flags, **variables):
        return self.finish_job(self.start_job(*flags, **variables))

    def add_history(self, commit_count=5, pages=None, **added):
        shas = []
        for _ in range(commit_count):
            shas.append(self.commit_site(pages, **added))
            assert self.measure() == PASS
        return shas

    def run_store(self, *arguments, **options):
        return self.lab.run("store", *arguments, "--store", self.store, cwd=self.path, **options)

    def list_job_files(self):
        return self.run_store("list").splitlines()
