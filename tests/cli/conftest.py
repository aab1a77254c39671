import json

import pytest


@pytest.fixture(autouse=True)
def _in_scratch_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def answer(command):
    """The JSON of a successful `exactune clustering`."""

    def run(*arguments):
        done = command("clustering", *arguments, "--json")
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    return run


@pytest.fixture
def refusal(command):
    """The one line of a refused `exactune clustering`."""

    def run(*arguments):
        done = command("clustering", *arguments)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
        return done.stderr

    return run
