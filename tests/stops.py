"""Ways to stop a run that do not depend on the machine's speed."""

import itertools
import math

from samples import random_examples, seeded

from exactune._runtime import Runner
from exactune._runtime._budget import StopError
from exactune._solve import _effort
from exactune._solve.heuristic import _heuristic, _time_sharing
from exactune._solve.heuristic._heuristic import PrimalHeuristic
from exactune._solve.heuristic._time_sharing import TimeSharing
from exactune.clustering import Linkage

# Its maps take hours, so a test that ends has stopped them.
ENDLESS = (
    Linkage(["ward", "single", "complete", "average", "single:cosine", "ward:cityblock"]),
    random_examples(seeded(0), 3, 300),
)


def on_each_check(monkeypatch, react):
    """`react` takes the place of the budget in the checks of a proof."""
    original = Runner._check_budget

    def check(runner):
        is_proving = runner._between_checks and not runner._is_paused
        return react() if is_proving else original(runner)

    monkeypatch.setattr(Runner, "_check_budget", check)


def stop_when(monkeypatch, condition):
    def check():
        if condition():
            raise StopError

    on_each_check(monkeypatch, check)


def stop_after(monkeypatch, checks):
    calls = itertools.count()
    stop_when(monkeypatch, lambda: next(calls) >= checks)


def stopping_points(monkeypatch, run, most=8):
    """For `stop_after`: numbers of checks from the first to the last that `run` makes."""
    asked = []
    with monkeypatch.context() as patch:
        on_each_check(patch, lambda: asked.append(None))
        run()
    return sorted({(len(asked) - 1) * place // (most - 1) for place in range(most)})


def improving_for(monkeypatch, steps):
    """Stop the proof at once, and give the heuristic so many steps, however long they take."""
    step, taken = PrimalHeuristic.step, itertools.count()

    def counted(heuristic):
        if next(taken) >= steps:
            raise StopError
        return step(heuristic)

    stop_after(monkeypatch, 0)
    monkeypatch.setattr(PrimalHeuristic, "step", counted)
    monkeypatch.setattr(_time_sharing, "_LEAST_HEURISTIC_SECONDS", math.inf)


def with_little_work(monkeypatch, work=0.02):
    """Shrink the default budgets, so that small problems are out of reach."""
    for name in ("_MOST_WORK", "_MOST_MAP_WORK", "_LEAST_MAP_WORK"):
        monkeypatch.setattr(_effort, name, work)
    for name in ("_LEAST_PIECE", "_LEAST_PIECE_BY_DEFAULT"):
        monkeypatch.setattr(_effort, name, work / 10)
    monkeypatch.setattr(_effort, "_WORK_BEFORE_WARM_START", work / 2)
    monkeypatch.setattr(_heuristic, "_MOST_WORK", 0.03)


def without_guesses(monkeypatch):
    """A stopped run then often misses the optimum, so that a false bound shows."""
    monkeypatch.setattr(TimeSharing, "take_turn", lambda _: None)
    monkeypatch.setattr(_time_sharing, "_LEAST_HEURISTIC_SECONDS", 0)
