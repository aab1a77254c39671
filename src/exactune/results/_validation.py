"""Scores on held-out examples."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError
from exactune._numbers import Floats, whole
from exactune._pickles import reduced
from exactune.results._study import Mask, Study

OPTIMUM, STABLE = "optimum", "stable"


class HeldOut(NamedTuple):
    """`gain` is by how much it beats the best baseline, if there is one."""

    score: float
    error: float
    gain: float | None
    gain_error: float | None

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("HeldOut", self._asdict())


def cross_validate(
    study: Study, parts: Sequence[Sequence[Hashable]], folds: int, seed: int
) -> dict[str, HeldOut]:
    """Tune on all folds but one and score that one. Examples that share a part stay together."""
    if whole(folds, "folds") < 2:
        raise InputError(f"there must be at least 2 folds, not {folds}")
    units, splits = _splits(study, parts, folds, np.random.default_rng(seed))
    by_fold = []
    for training, _ in splits:
        found = study.fit(training, len(splits))
        settings = {OPTIMUM: found.setting, STABLE: study.stable(training, seed) or found.setting}
        by_fold.append(settings | {distinct(n): s.setting for n, s in found.baselines.items()})
    # A time limit may have left a baseline out of some folds.
    tests = [test for _, test in splits]
    scores = {
        name: study.held_out_scores([each[name] for each in by_fold], tests)
        for name in by_fold[0]
        if all(name in each for each in by_fold)
    }
    tested = np.any(tests, axis=0)

    shares, sign = study.shares(tested), -study.problem.algorithm.sign
    count = len(set(units[tested]))

    def estimate(values: Floats) -> tuple[float, float]:
        """The examples of a unit are not independent, so the error goes by units."""
        mean = float(shares @ values)
        by_unit = np.bincount(units, shares * (values - mean))
        return mean, float(np.sqrt(count / (count - 1) * by_unit @ by_unit))

    rivals = [values for name, values in scores.items() if name not in (OPTIMUM, STABLE)]
    best = max(rivals, key=lambda values: sign * shares @ values, default=None)
    return {
        name: HeldOut(
            *estimate(values), *((None, None) if best is None else estimate(sign * (values - best)))
        )
        for name, values in scores.items()
    }


def distinct(baseline: str) -> str:
    return f"{baseline} alone" if baseline in (OPTIMUM, STABLE) else baseline


def _splits(
    study: Study, parts: Sequence[Sequence[Hashable]], folds: int, rng: np.random.Generator
) -> tuple[NDArray[np.intp], list[tuple[Mask, Mask]]]:
    """Each example's independent unit, and the training and test examples of each fold."""
    counted = study.weights > 0
    units = _joined(study.groups, parts)
    shuffled = rng.permutation(np.unique(units[counted]))
    if len(shuffled) > 1:
        fold_of = np.zeros(units.max() + 1, dtype=int)
        fold_of[shuffled] = np.arange(len(shuffled)) % folds
        tests = (fold_of[units] == fold for fold in range(min(folds, len(shuffled))))
        return units, [(counted & ~test, counted & test) for test in tests]

    splits = list(_by_parts(parts, counted, folds, rng))
    if len(splits) < 2:
        raise InputError(
            "held-out scores need at least two independent examples or groups, and there is one"
        )
    return sum((fold * test for fold, (_, test) in enumerate(splits)), 0 * units), splits


def _joined(groups: NDArray[np.intp], parts: Sequence[Sequence[Hashable]]) -> NDArray[np.intp]:
    """Groups that have a part in common become one."""
    units = groups.copy()
    holders: dict[Hashable, int] = {}
    for index, own in enumerate(parts):
        for part in own:
            if (other := units[holders.setdefault(part, index)]) != units[index]:
                units[units == other] = units[index]
    return units


def _by_parts(
    parts: Sequence[Sequence[Hashable]], counted: Mask, folds: int, rng: np.random.Generator
) -> Iterator[tuple[Mask, Mask]]:
    """Within one group the parts are dealt out. An example that spans folds is not tested."""
    dealt: list[set[Hashable]] = []
    used: set[Hashable] = set()
    for index in rng.permutation(len(parts)).tolist():
        if counted[index] and (own := set(parts[index])) and used.isdisjoint(own):
            dealt.append(own)
            used |= own
    for fold in range(min(folds, len(dealt)) if len(dealt) > 1 else 0):
        held = set().union(*dealt[fold::folds])
        training, test = (
            [relation(own) for own in parts] for relation in (held.isdisjoint, held.issuperset)
        )
        yield counted & np.array(training), counted & np.array(test)
