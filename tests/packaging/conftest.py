import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def output_of(tmp_path_factory):
    """Runs a command outside the checkout and without PYTHONPATH, and expects it to succeed."""
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    plain = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*command, **environment):
        changed = plain | {name: str(value) for name, value in environment.items()}
        done = subprocess.run(command, cwd=elsewhere, env=changed, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def prefix(root, output_of, tmp_path_factory):
    """An installation of the build, moved afterwards to show that it holds no absolute path."""
    first = tmp_path_factory.mktemp("installed") / "first"
    output_of("cmake", "--install", root / "build", "--prefix", first)
    return first.rename(first.with_name("moved"))


@pytest.fixture(scope="session")
def wheel(root):
    (only,) = (root / "dist").glob("*.whl")
    return only
