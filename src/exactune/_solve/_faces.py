"""A proof for the whole space, from proofs for its inside and for each of its faces."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from exactune._solve._problem import Problem
from exactune._solve._proof import Claim, Outlook, Proof, Scored

# After a stop, the faces that are left get this share of a time limit to be bounded in, and
# these seconds more.
_CLOSING_SHARE = 0.1
_CLOSING_SECONDS = 0.3


class WithFaces(Proof):
    """A proof that searches the inside of the space, and then each face as a smaller problem.

    On a face, the tie rule decides what a tiny weight would have decided, so its score may be one
    that no cell has. A face must beat the incumbent to supply the answer.
    """

    def __init__(self, problem: Problem, inside: Proof, baselines: Sequence[Scored]) -> None:
        self._problem, self._inside, self.can_finish = problem, inside, inside.can_finish
        self._sign, scored = problem.algorithm.sign, [each.setting for each in baselines]
        self._waiting = deque(
            face for face in problem.faces() if face.dimension or face.corners[0] not in scored
        )
        # The proof whose claim is yet to be taken.
        self._running: Proof | None = inside
        self._answer: Claim | None = None
        # As losses: the best that a baseline or a claim promises, and the claims' bounds.
        self._least: Fraction | float = min(
            (self._sign * each.score for each in baselines), default=float("inf")
        )
        self._bounds: list[Fraction | float] = []

    @property
    def closing_share(self) -> float:
        """The share of a time limit that `conclude` may need."""
        return _CLOSING_SHARE * any(face.dimension for face in self._waiting)

    def run(self) -> None:
        self._inside.run()
        if self._waiting:
            self._finish_running()
        # A claim that is being worked out takes Ctrl-C quietly.
        if not self._problem.runner.stop:
            self._search_faces()

    def outlook(self) -> Outlook:
        return self._inside.outlook()

    def conclude(self) -> Claim:
        """After a stop, a face need only be shown to be no better than the bound so far."""
        runner = self._problem.runner
        self._finish_running()
        if self._waiting:
            share = self.closing_share if runner.stop == "time_limit" else 0
            with runner.overtime(share * runner.seconds_used + _CLOSING_SECONDS):
                self._search_faces()
        if self._waiting or self._running:
            self._bounds.append(self._ideal)
        assert self._answer is not None, "the inside has made a claim"
        return replace(self._answer, bound=self._sign * min(self._bounds))

    def _search_faces(self) -> None:
        problem, runner = self._problem, self._problem.runner
        stop = runner.stop
        while self._waiting and runner.stop == stop:
            to_beat = min(self._least, *self._bounds) if stop else self._least
            if to_beat <= self._ideal:
                self._waiting.clear()
                break
            runner.check()
            if not problem.may_differ_on(face := self._waiting[0]):
                self._waiting.popleft()
            elif face.dimension:
                self._running = proof = problem.on_face(face).proof(None)
                proof.rival = None if isinstance(to_beat, float) else self._sign * to_beat
                self._waiting.popleft()
                proof.run()
                self._finish_running()
            else:
                score = problem.score(face.corners[0])
                self._take(Claim(score, face.corners, (score, score)))
                self._waiting.popleft()

    def _finish_running(self) -> None:
        if self._running:
            self._take(self._running.conclude())
            self._running = None

    def _take(self, claim: Claim) -> None:
        """Take in the claim of the inside, which comes first, or of a face."""
        loss = claim.promised_loss(self._sign)
        self._bounds.append(self._sign * claim.bound)
        if self._answer is None:
            self._answer = claim
        elif loss < self._least:
            self._answer = replace(claim, is_inside_a_cell=False)
        self._least = min(loss, self._least)

    @cached_property
    def _ideal(self) -> Fraction | float:
        """A loss that nothing beats: the bound of a proof that has not begun."""
        return self._sign * self._problem.proof(None).conclude().bound
