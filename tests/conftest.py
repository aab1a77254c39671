import subprocess
import sys
import zlib
from collections import defaultdict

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


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="one case of each test that is not slow")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("quick"):
        return
    cases = defaultdict(list)
    for item in items:
        if not item.get_closest_marker("slow"):
            cases[item.nodeid.partition("[")[0]].append(item)
    # The name chooses the case, so that tests over all families do not all take the first family.
    items[:] = [own[zlib.crc32(name.encode()) % len(own)] for name, own in cases.items()]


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
