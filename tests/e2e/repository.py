"""A real git repository in the lab's directory."""
import subprocess


class Repository:
    def __init__(self, lab, name="checkout", create_clone=None, *options):
        self.lab, self.path = lab, lab.directory / name
        self.path.mkdir()
        if create_clone:
            self.git("clone", *options, f"file://{create_clone.path}", ".")
        else:
            self.git("init", "--initial-branch=main")

    def git(self, *arguments):
        settings = ["-c", "user.name=test", "-c", "user.email=test@shop.example"]
        done = subprocess.run(
            ["git", *settings, *arguments], cwd=self.path, env=self.lab.env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, files=None):
        for name, text in (files or {}).items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
            self.git("add", name)
        self.git("commit", "--allow-empty", "--message", f"after {self.git('rev-list', '--all', '--count')}")
        return self.git("rev-parse", "HEAD")
