import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from samples import random_examples, seeded
from saved_cases import CASES, POINTS
from stops import without_guesses

import exactune as et
from exactune.clustering import Linkage
from exactune.clustering._instance import LinkageInstance
from exactune.custom import Traced

MIX, EXAMPLES = Linkage(["ward", "single"]), random_examples(seeded(0), 5, 15)


@pytest.fixture
def mapped(monkeypatch):
    """Grows by one for each example that is mapped."""
    without_guesses(monkeypatch)
    calls, fill_map = [], LinkageInstance.fill_map
    monkeypatch.setattr(LinkageInstance, "fill_map", lambda *given: calls.append(fill_map(*given)))
    return calls


@pytest.mark.parametrize("name", ["linkage", "mixed_metric", "aligner", "tariff"])
@pytest.mark.parametrize("step", [None, 0.05])
def test_a_cached_run_gives_the_same(tmp_path, name, step):
    family, examples, options, _ = CASES[name]
    results = [
        et.tune(family, examples, **options | {"step": step}, cache=c)
        for c in (None, tmp_path, tmp_path)
    ]
    assert results[0] == results[1] == results[2]


def test_only_what_is_new_or_damaged_is_mapped(tmp_path, mapped):
    expected = et.tune(MIX, EXAMPLES)
    et.tune(MIX, EXAMPLES[:3], cache=tmp_path)
    first, second, third = tmp_path.iterdir()
    mapped.clear()
    assert (et.tune(MIX, EXAMPLES, cache=tmp_path), len(mapped)) == (expected, 2)

    content = bytearray(first.read_bytes())
    second.write_bytes(content)
    third.write_bytes(b"")
    content[len(content) // 2] ^= 1
    first.write_bytes(content)
    assert (et.tune(MIX, EXAMPLES, cache=tmp_path), len(mapped)) == (expected, 5)

    et.tune(Linkage(["ward", "single"], loss="ari"), EXAMPLES, cache=tmp_path)
    et.tune(MIX, EXAMPLES, limits={"ward": (0, 0.5)}, cache=tmp_path)
    assert len(mapped) == 15


def test_two_runs_share_a_folder(tmp_path):
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda _: et.tune(MIX, EXAMPLES, cache=tmp_path), range(4)))
    assert results == [et.tune(MIX, EXAMPLES)] * 4
    assert len(list(tmp_path.iterdir())) == len(EXAMPLES)


def test_an_unwritable_cache_or_a_full_disk_loses_nothing(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "file").touch()
    with pytest.warns(UserWarning, match="not cached"):
        assert et.tune(MIX, EXAMPLES, cache=tmp_path / "file" / "cache") == et.tune(MIX, EXAMPLES)
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.warns(UserWarning, match="No space"):
        assert et.tune(MIX, EXAMPLES, cache=tmp_path) == et.tune(MIX, EXAMPLES)
    assert [each.name for each in tmp_path.iterdir()] == ["file"]


def test_a_function_is_cached_only_under_a_version(tmp_path):
    def tuned(factor, version):
        space = et.Space.box(x=(0, 9))
        family = Traced(
            lambda v, p: factor * (p["x"] < v), space, direction="maximize", version=version
        )
        return et.partition(family, [2, 5], cache=tmp_path, n_jobs=1).at({"x": 1}).score

    assert [tuned(1, "a"), tuned(2, "a"), tuned(3, "b")] == [1, 1, 3]
    with pytest.warns(UserWarning, match="no version"):
        assert [tuned(4, None), tuned(5, None)] == [4, 5]
    with pytest.warns(UserWarning, match="function of yours"):
        et.tune(Linkage(["single:own"], metrics={"own": lambda u, v: 1}), POINTS, cache=tmp_path)


KILLED_RUN = """
import sys, time
import exactune as et
from exactune.clustering._instance import LinkageInstance
from exactune._solve.heuristic._time_sharing import TimeSharing
from test_cache import EXAMPLES, MIX

TimeSharing.take_turn = lambda _: None
fill_map, allowed = LinkageInstance.fill_map, iter([0, 0, 0, 600])
LinkageInstance.fill_map = lambda *given: (time.sleep(next(allowed)), fill_map(*given))
et.tune(MIX, EXAMPLES, cache=sys.argv[1], n_jobs=1)
"""


@pytest.mark.slow
def test_a_killed_run_resumes(tmp_path, mapped):
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(
        [sys.executable, "-c", KILLED_RUN, tmp_path], env=os.environ | paths
    ) as run:
        while len(list(tmp_path.glob("*.gz"))) < 3 and run.poll() is None:
            time.sleep(0.02)
        run.kill()
    assert run.returncode == -signal.SIGKILL
    resumed = et.tune(MIX, EXAMPLES, cache=tmp_path)
    assert len(mapped) == 2
    assert resumed == et.tune(MIX, EXAMPLES)
