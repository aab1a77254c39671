"""What the search needs of a family: its algorithm, and that algorithm on prepared examples."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, require_choice
from exactune._numbers import Number, Setting
from exactune._runtime import Runner
from exactune._solve._affine import Affine
from exactune._solve._landscape import Landscape
from exactune._solve._proof import Proof, Scored
from exactune._solve._request import Goal, Request
from exactune.geometry.internal import (
    MAX_CELLS,
    Cells,
    Face,
    Frame,
    Space,
    Step,
    contains,
    setting_in,
)


class Algorithm(ABC):
    """An algorithm with parameters, and the score of its result."""

    space: Space
    is_maximised: bool
    # Those of the paper that fit it.
    methods: Sequence[str] = ()
    # Whether only the ratios of weights matter, as long as it has no other parameter.
    takes_ratios = True
    too_many_cells = f"more than {MAX_CELLS:,} cells"

    @abstractmethod
    def prepare(self, request: Request, goal: Goal) -> Problem:
        """Check the examples, and do the work on them that no parameter affects."""

    @abstractmethod
    def apply(self, data: Any, setting: Setting, **options: Any) -> Any:
        """Run the algorithm on new data."""

    @property
    def sign(self) -> int:
        """The factor that turns a score into a loss, of which less is better."""
        return -1 if self.is_maximised else 1

    def check_method(self, method: str, step: Step | None) -> None:
        require_choice(f"method for {self!r}", method, ["auto", *self.methods])
        if method != "auto" and step is not None:
            raise InputError(
                f"method={method!r} searches real parameters; leave out the step or the method"
            )

    def check_offset(self, offset: Step) -> None:
        """Refuse to shift the multiples of the step. A family that can do so overrides this."""
        if offset:
            raise InputError(f"an offset is for prices, and {self!r} has none; leave it out")

    def checked_setting(self, params: Mapping[str, Number], what: str) -> Setting:
        """Return the user's parameters as exact numbers that the algorithm can run with."""
        return setting_in(self.space, params, what, takes_ratios=self.takes_ratios)

    def mismatch(self, what: str) -> Exception:
        """Return the error for a plain run that contradicts the search."""
        return RuntimeError(f"{what}; this is a bug in exactune")


class Problem(ABC):
    """An algorithm on weighted examples. Its score may be a mean, or any function of them all."""

    # With whatever it leaves to the data, such as a matrix, decided.
    algorithm: Algorithm
    # Its examples can be read more than once.
    request: Request
    # The searched part of the algorithm's space, and the step of each parameter that varies there.
    space: Space
    steps: Mapping[str, Fraction] | None
    # By example: whole weights, which are 0 for those with nothing to score, and groups' numbers.
    weights: NDArray[Any]
    groups: NDArray[np.intp]
    is_on_a_face = False

    @property
    def run_seconds(self) -> float:
        """About how long `score` takes, if that is worth setting aside from a time limit."""
        return 0

    @property
    def runner(self) -> Runner:
        return self.request.runner

    def may_be_advised(self, setting: Setting) -> bool:
        """Say whether a baseline meets what the family itself demands of an answer."""
        return True

    def is_searched(self, setting: Setting) -> bool:
        steps = self.steps or {}
        return contains(self.space, setting) and not any(setting[n] % s for n, s in steps.items())

    @abstractmethod
    def score(self, setting: Setting) -> Fraction:
        """Run the plain algorithm, with no geometry in it, on all examples."""

    @abstractmethod
    def baselines(self) -> dict[str, Setting | Callable[[], Scored | None]]:
        """Return the settings that people use without tuning, or the searches that find them."""

    def reduced(self) -> Problem:
        """Return the problem without the parameters whose best values follow from the others."""
        return self

    def completed(self, setting: Setting) -> Scored:
        """Add those best values to a setting of the reduced problem, and score it."""
        return Scored(setting, self.score(setting))

    @abstractmethod
    def landscape(self) -> Landscape:
        """Return the loss of the reduced problem."""

    @abstractmethod
    def proof(self, start: Scored | None) -> Proof:
        """Return the search for the optimum. `start` is the best baseline that it covers."""

    def faces(self) -> Sequence[Face]:
        """Return the faces of the space, unless `proof` covers them or none can score better."""
        return ()

    def may_differ_on(self, face: Face) -> bool:
        """Say whether a face's own cells might beat the bound of those next to it."""
        return True

    def on_face(self, face: Face) -> Self:
        """Return the problem on one of its `faces`, sharing the work that is done."""
        other = copy.copy(self)
        other.space, other.is_on_a_face = face.space, True
        vars(other).pop("frame", None)
        return other

    @abstractmethod
    def rests_on_a_tie(self, answer: Scored, *, is_hurried: bool) -> bool:
        """Say whether the slightest change of the setting can lose its score."""

    def doubt(self, answer: Scored, *, is_optimal: bool) -> str | None:
        """Make any further check of the answer, and return a sentence if the proof is in doubt."""
        return None

    @abstractmethod
    def reweighted(self, weights: NDArray[Any], runner: Runner) -> Self:
        """Return the problem under other weights, sharing the work that is done."""

    @abstractmethod
    def tiling(self) -> Tiling:
        """Find every cell of the score, for `partition`."""


@dataclass(frozen=True)
class Tiling:
    """The cells of a score, each known by its leaf."""

    frame: Frame
    cells: Cells
    score: Callable[[int], Fraction | Affine | None]
    # What the algorithm produces at a setting, if there is just one example.
    outcome: Callable[[Setting], object] | None = None
