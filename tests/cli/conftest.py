import json
from functools import partial

import pytest


@pytest.fixture(autouse=True)
def _in_scratch_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def json_of(command):
    """The JSON of a successful command: a line, and then any further arguments."""

    def run(line, *arguments):
        done = command(*line.split(), *arguments, "--json")
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    return run


@pytest.fixture
def answer(json_of):
    return partial(json_of, "clustering")


@pytest.fixture
def refusal(command):
    """The one line of a refused `exactune clustering`."""

    def run(*arguments):
        done = command("clustering", *arguments)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
        return done.stderr

    return run
