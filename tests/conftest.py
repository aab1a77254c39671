import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

from exactune.cli._main import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """Archives hold the time of their making, and all workers must give a test the same name."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `exactune` in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["exactune", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return subprocess.CompletedProcess(arguments, ended.value.code, *capsys.readouterr())

    return run
