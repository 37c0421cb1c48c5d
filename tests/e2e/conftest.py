import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("checkout", "harness")
from checkout import Checkout  # noqa: E402
from harness import Lab  # noqa: E402
from team import Team  # noqa: E402


@pytest.fixture
def lab():
    directory = Path(tempfile.mkdtemp(prefix="tidemark-")).resolve()
    directory.chmod(0o755)
    lab = Lab(directory)
    yield lab
    try:
        if lab.daemon:
            lab.stop()
    finally:
        shutil.rmtree(directory, ignore_errors=True)


@pytest.fixture
def team(lab):
    return Team(lab)


@pytest.fixture
def checkout(lab):
    return Checkout(lab)
