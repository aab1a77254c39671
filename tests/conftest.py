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


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `exactune` in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["exactune", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return subprocess.CompletedProcess(arguments, ended.value.code, *capsys.readouterr())

    return run
