"""What a family with a stepwise score provides, beyond any other."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

from exactune._checks import Check
from exactune._numbers import Setting
from exactune._solve._problem import Algorithm
from exactune._solve._request import Request
from exactune._solve.maps._instance import Instance, Runs
from exactune.geometry.internal import Frame, LatticeLines, Space, narrowed


class StepwiseAlgorithm(Algorithm):
    """An algorithm whose score on each example is constant on each cell of a map."""

    # Whether several threads may run it at once.
    is_thread_safe = True
    # So many settings take hardly longer than one in `Instance.costs`.
    batch_size = 1
    # Where plain runs are far cheaper than maps of lines, so many are tried before each climb.
    points_per_line = 0
    # Whether it has a `line_scorer`.
    scores_lines = False
    # Whether the loss is the ratio of the totals of two `Instance.statistics`, and not a mean.
    is_pooled = False

    @property
    def ties_can_help(self) -> bool:
        """False if the worst of tied results counts, so that no face beats the cells beside it."""
        return True

    def for_examples(self, examples: Sequence[Any]) -> Self:
        """Return this algorithm with whatever it leaves to the data decided."""
        return self

    def searched_space(self, request: Request) -> Space:
        return narrowed(self.space, request.limits, request.where)

    def baselines(self) -> dict[str, Setting]:
        """Return the settings that people use without tuning. What they leave out is tuned."""
        return {}

    def line_scorer(self, frame: Frame, lines: LatticeLines) -> Callable[[Any, Check], Runs] | None:
        """Return what finds an instance's costs on all the lines, if that beats running each."""
        return None

    def check_examples(self, examples: Sequence[Any], *, threads: int, mapped: bool) -> None:
        """Quickly refuse examples of the wrong kind or size, to be run or mapped on `threads`."""

    @abstractmethod
    def instance(self, example: Any, index: int, method: str = "auto") -> Instance:
        """Do the work on one example that no parameter affects."""

    @abstractmethod
    def cache_content(self, example: Any) -> object:
        """Return all that the example's map depends on but the space, or None or `Uncacheable`."""
