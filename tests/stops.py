"""Ways to stop a run that do not depend on the machine's speed."""

import itertools

from samples import random_examples, seeded

from exactune.clustering import Linkage
from exactune.search._budget import Budget, StopError

# Its maps take hours, so a test that ends has stopped them.
ENDLESS = (
    Linkage(["ward", "single", "complete", "average", "single:cosine", "ward:cityblock"]),
    random_examples(seeded(0), 3, 300),
)


def stop_after(monkeypatch, checks):
    """Only the first budget that is asked runs out, so that sampling has its time."""
    calls, first = itertools.count(), []

    def check(budget):
        first.append(budget)
        if budget is first[0] and next(calls) >= checks:
            raise StopError

    monkeypatch.setattr(Budget, "check", check)


def stopping_points(monkeypatch, run, most=8):
    """For `stop_after`: numbers of checks from the first to the last that `run` makes."""
    asked = []
    with monkeypatch.context() as patch:
        patch.setattr(Budget, "check", lambda budget: asked.append(budget))
        run()
    last = asked.count(asked[0]) - 1
    return sorted({last * place // (most - 1) for place in range(most)})


def expire_when(monkeypatch, condition):
    original = Budget.check

    def check(budget):
        if condition():
            budget.expire()
        original(budget)

    monkeypatch.setattr(Budget, "check", check)
