import json
import os
import signal
from pathlib import Path

import joblib
import pytest
from distributed import Client, LocalCluster
from saved_cases import CASES

import exactune as et
from exactune.clustering import Linkage
from exactune.clustering._instance import LinkageInstance

LEAVES = Path(__file__).parents[2] / "examples" / "simulated_leaves.csv"


@pytest.fixture(scope="module")
def client():
    """A scheduler and two worker processes on loopback."""
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
        with LocalCluster(**options) as cluster, Client(cluster) as connected:
            yield connected


@pytest.mark.parametrize("step", [None, 0.05])
@pytest.mark.parametrize("name", ["linkage", "mixed_metric", "aligner", "traced"])
def test_workers_give_the_local_result(client, monkeypatch, name, step):
    family, examples, options, _ = CASES[name]
    expected = et.tune(family, examples, **options | {"step": step})
    monkeypatch.setattr(LinkageInstance, "fill_map", lambda *_: pytest.fail("mapped here"))
    with joblib.parallel_config(backend="dask"):
        assert et.tune(family, examples, **options | {"step": step}) == expected


def test_the_command_takes_a_scheduler(client, command, monkeypatch, tmp_path):
    line = ["clustering", LEAVES, "--label", "kind", "--group", "batch", "--json"]
    expected = json.loads(command(*line).stdout)
    monkeypatch.setattr(LinkageInstance, "fill_map", lambda *_: pytest.fail("mapped here"))
    done = command(*line, "--scheduler", client.scheduler.address, "--cache", tmp_path)
    assert json.loads(done.stdout) == expected
    assert json.loads(command(*line, "--cache", tmp_path).stdout) == expected


def test_a_killed_worker_changes_nothing(client, tmp_path):
    own, mark = os.getpid(), tmp_path / "killed"

    def fatal_once(u, v):
        if os.getpid() != own and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return abs(u - v).sum()

    family, examples = (
        Linkage(["ward", "single:own"], metrics={"own": fatal_once}),
        CASES["linkage"][1] * 4,
    )
    with joblib.parallel_config(backend="dask"):
        result = et.tune(family, examples)
    assert mark.exists()
    assert result == et.tune(family, examples)
