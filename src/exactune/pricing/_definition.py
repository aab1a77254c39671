"""Prices as a family."""

from collections.abc import Iterable, Sequence
from typing import Any

from exactune.pricing._buyers import Buyers, buyer_ids
from exactune.pricing._problem import PriceProblem
from exactune.pricing._seller import Seller
from exactune.pricing._study import PriceStudy
from exactune.report import ScoreStyle
from exactune.results import Definition, Family, Study, definition_of
from exactune.search import Goal, Problem, Request
from exactune.tables import is_frame


class PriceDefinition(Definition, Seller):
    score_style = ScoreStyle("profit", is_money=True)

    def prepare(self, request: Request, goal: Goal) -> PriceProblem:
        return PriceProblem(self, request, goal)

    def study(self, problem: Problem, patience: float | None) -> Study:
        assert isinstance(problem, PriceProblem)
        return PriceStudy(problem, patience, self.describe)

    def content(self, examples: Iterable[Any]) -> object:
        buyers = examples if isinstance(examples, Buyers) else self.buyers(examples, None)
        return buyers.values, buyers.unit, buyers.starts

    def example_ids(self, given: Any) -> Sequence[object] | None:
        return buyer_ids(given) if is_frame(given) else None

    def example_name(self, examples: Buyers, index: int) -> str:
        return f"{'buyer' if self.catalogue(examples).supply is None else 'market'} {index + 1}"


def needs_a_limit(family: Family, request: Request) -> bool:
    """Say whether tuning these prices would probably not end by itself."""
    problem = definition_of(family).prepare(request, Goal.SCORE)
    return isinstance(problem, PriceProblem) and problem.is_open_ended
