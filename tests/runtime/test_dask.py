import json
import os
import signal
import time
from contextlib import contextmanager
from pathlib import Path

import dask
import joblib
import pytest
from distributed import Client, LocalCluster
from saved_cases import CASES
from stops import ENDLESS, stop_when, without_guesses

import exactune as et
from exactune._runtime._budget import Budget
from exactune.clustering import Linkage
from exactune.clustering._instance import LinkageInstance

pytestmark = pytest.mark.slow

LEAVES = Path(__file__).parents[2] / "examples" / "simulated_leaves.csv"


@contextmanager
def connected_to(workers):
    """A scheduler and worker processes on loopback."""
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
        with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster) as connected:
            yield connected


@contextmanager
def own_cluster(workers):
    with connected_to(workers) as connected, joblib.parallel_config("dask", client=connected):
        yield connected


@pytest.fixture(scope="module")
def client():
    with connected_to(2) as connected:
        yield connected


@pytest.mark.parametrize("step", [None, 0.05])
@pytest.mark.parametrize("name", ["linkage", "mixed_metric", "aligner", "traced"])
def test_workers_give_the_local_result(client, monkeypatch, name, step):
    family, examples, options, _ = CASES[name]
    expected = et.tune(family, examples, **options | {"step": step})
    without_guesses(monkeypatch)
    monkeypatch.setattr(LinkageInstance, "fill_map", lambda *_: pytest.fail("mapped here"))
    with joblib.parallel_config(backend="dask"):
        assert et.tune(family, examples, **options | {"step": step}) == expected


def test_the_command_takes_a_scheduler(client, command, monkeypatch, tmp_path):
    line = ["clustering", LEAVES, "--label", "kind", "--group", "batch", "--json"]
    expected = json.loads(command(*line).stdout)
    without_guesses(monkeypatch)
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


def test_a_single_worker_is_used(monkeypatch):
    family, examples, options, _ = CASES["linkage"]
    expected = et.tune(family, examples, **options)
    without_guesses(monkeypatch)
    monkeypatch.setattr(LinkageInstance, "fill_map", lambda *_: pytest.fail("mapped here"))
    without_guesses(monkeypatch)
    with own_cluster(1):
        assert et.tune(family, examples, **options) == expected


def test_workers_are_free_again_after_a_stop(client, monkeypatch):
    stop_when(monkeypatch, client.call_stack)
    with joblib.parallel_config(backend="dask"):
        assert et.tune(*ENDLESS).status == "time_limit"
        monkeypatch.undo()
        while client.call_stack():
            time.sleep(0.05)
        family, examples, options, _ = CASES["linkage"]
        assert et.tune(family, examples, **options).status == "optimal"


def test_an_example_that_ends_every_worker_ends_the_run():
    own = os.getpid()

    def fatal(u, v):
        if os.getpid() != own:
            os.kill(os.getpid(), signal.SIGKILL)
        return abs(u - v).sum()

    family = Linkage(["ward", "single:own"], metrics={"own": fatal})
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        own_cluster(1),
        pytest.warns(UserWarning, match="memory limit"),
    ):
        assert et.tune(family, CASES["linkage"][1]).status == "limit"


def test_the_time_limit_holds_without_workers(monkeypatch):
    with own_cluster(0) as connected:
        stop_when(monkeypatch, lambda: connected.futures)
        with pytest.warns(UserWarning, match="no workers"):
            assert et.tune(*CASES["linkage"][:2]).status == "time_limit"


@pytest.mark.filterwarnings("ignore:.*no workers")
@pytest.mark.parametrize("submitted", [0, 1, 3])
def test_a_lost_scheduler_is_reported(monkeypatch, submitted):
    with own_cluster(0) as connected:

        def close_once_submitted(_):
            if len(connected.futures) >= submitted:
                connected.cluster.close()

        monkeypatch.setattr(Budget, "check", close_once_submitted)
        with pytest.raises(et.InputError, match="scheduler was lost"):
            et.tune(*ENDLESS)
