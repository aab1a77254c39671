"""The proofs without maps: a search for the best open cell, or for the best multiple of a step."""

from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from exactune import _native
from exactune._checks import Check
from exactune._numbers import Setting, as_float
from exactune._runtime import Runner
from exactune._solve._proof import Claim, Outlook, Proof
from exactune._solve.maps._proofs import claim_inside
from exactune.geometry.internal import Frame, Lattice

MAX_QUEUED_BYTES = 2**28
_BATCH = 128
# After a stop, the best cell is worked out for this long.
_CELL_SECONDS = 0.25


class NoProof(Proof):
    """A stand-in for a proof where none can run. Its bound is the best score that there can be."""

    can_finish = False

    def __init__(self, ideal: Fraction) -> None:
        self._ideal = ideal

    def run(self) -> None:
        """There is nothing to do."""

    def outlook(self) -> Outlook:
        return Outlook(as_float(self._ideal))

    def conclude(self) -> Claim:
        return Claim(self._ideal)


class UndecidedProof(Proof):
    """A proof by the native branch-and-bound, which maximises minus `sign` times the score."""

    def __init__(
        self,
        search: "_native._UndecidedSearch",
        frame: Frame,
        runner: Runner,
        sign: int,
        ideal: Fraction,
    ) -> None:
        self._search, self._frame, self._runner = search, frame, runner
        self._sign, self._ideal = sign, ideal

    def run(self) -> None:
        self._runner.check()
        if self.rival is not None:
            self._search.set_rival(as_float(-self._sign * self.rival))
        with self._runner.bar.shown("Searching"):
            self._runner.check()
            self._search.run(self._runner.threads, self._runner.check)

    def outlook(self) -> Outlook:
        score, bound = self._standing()
        return Outlook(as_float(bound), None if score is None else as_float(score))

    def conclude(self) -> Claim:
        (score, bound), runner = self._standing(), self._runner
        if score is None or (self.rival is not None and self._sign * (score - self.rival) >= 0):
            return Claim(bound)
        with runner.overtime(max(0 if runner.stop else runner.seconds_left, _CELL_SECONDS)):
            return claim_inside(self._frame, self._search.cell(runner.check), score, bound)
        # The cell would only have given shorter decimals than this point has.
        denominator, *point = self._search.centre
        setting = self._frame.setting([Fraction(x, denominator) for x in point])
        return Claim(bound, [setting], (score, score), is_inside_a_cell=True)

    def _standing(self) -> tuple[Fraction | None, Fraction]:
        """Return the best score so far, and one that no cell beats."""
        if not self._search.has_started:
            return None, self._ideal
        best, waiting, factor = self._search.score, self._search.bound, -self._sign
        most = min(max(each for each in (best, waiting) if each is not None), factor * self._ideal)
        return None if best is None else factor * best, factor * most


class EveryMultiple(NoProof):
    """A proof that runs each multiple of the step, since a tie may decide its score."""

    can_finish = True

    def __init__(
        self,
        lattice: Lattice,
        scores: Callable[[Sequence[Setting], Check], list[Fraction]],
        runner: Runner,
        sign: int,
        ideal: Fraction,
    ) -> None:
        super().__init__(ideal)
        self._lattice, self._scores, self._runner, self._sign = lattice, scores, runner, sign
        self._done = 0
        # The least loss so far, and the multiples that have it.
        self._least: Fraction | None = None
        self._best: list[int] = []

    def run(self) -> None:
        rows = range(len(self._lattice))
        batches = [rows[start : start + _BATCH] for start in rows[::_BATCH]]

        def score(batch: range, check: Check) -> list[Fraction]:
            check()
            return self._scores(list(map(self._lattice.setting, batch)), check)

        def collect(index: int, scores: list[Fraction]) -> None:
            best = min(scores) if self._sign > 0 else max(scores)
            if self._least is None or self._sign * best < self._least:
                self._least, self._best = self._sign * best, []
            if self._sign * best == self._least:
                pairs = zip(batches[index], scores, strict=True)
                self._best += [row for row, each in pairs if each == best]
            self._done += len(scores)

        self._runner.each(score, batches, collect, "Scoring")

    def outlook(self) -> Outlook:
        share = min((self._done + _BATCH) / len(self._lattice), 1)
        return Outlook(as_float(self._ideal), share_of_examples=share)

    def conclude(self) -> Claim:
        if self._least is None:
            return super().conclude()
        score, lattice = self._sign * self._least, self._lattice
        setting = lattice.setting(lattice.most_central(np.sort(self._best)))
        return Claim(
            score if self._done == len(lattice) else self._ideal, [setting], (score, score)
        )
