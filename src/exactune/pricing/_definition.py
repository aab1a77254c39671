"""What `Tariff` and `ItemPrices` share as families that `tune` can take."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from exactune._numbers import Setting
from exactune.pricing._buyers import Buyers, buyer_ids
from exactune.pricing._problem import PriceProblem
from exactune.pricing._seller import Seller
from exactune.pricing._study import PriceStudy
from exactune.pricing._trade import Trade
from exactune.report import ScoreStyle
from exactune.results import Definition, Family, Study, definition_of
from exactune.search import Goal, Problem, Request
from exactune.tables import is_frame


class PriceDefinition(Definition, Seller):
    """A seller, connected to the search, the results and the reports."""

    score_style = ScoreStyle("profit", is_money=True)

    def prepare(self, request: Request, goal: Goal) -> PriceProblem:
        return PriceProblem(self, request, goal)

    def study(self, problem: Problem, patience: float | None) -> Study:
        assert isinstance(problem, PriceProblem)
        return PriceStudy(problem, patience)

    def content(self, examples: Iterable[Any]) -> object:
        buyers = examples if isinstance(examples, Buyers) else self.buyers(examples, None)
        return buyers.values, buyers.unit, buyers.starts

    def example_ids(self, given: Any) -> Sequence[object] | None:
        return buyer_ids(given) if is_frame(given) else None

    def example_name(self, examples: Buyers, index: int) -> str:
        return f"{'buyer' if self.catalogue(examples).supply is None else 'market'} {index + 1}"


def trade_of(
    family: Family, examples: object, weights: Sequence[Fraction] | None, setting: Setting
) -> Trade:
    """Return what these prices do among the buyers."""
    seller = definition_of(family)
    assert isinstance(seller, Seller)
    buyers = seller.buyers(examples, weights)
    unit = Fraction(1) if weights is None else Fraction(sum(weights), buyers.total_weight)
    return Trade(seller, buyers, setting, unit)


def needs_a_limit(family: Family, request: Request) -> bool:
    """Say whether tuning these prices would probably not end by itself."""
    problem = definition_of(family).prepare(request, Goal.SCORE)
    return isinstance(problem, PriceProblem) and problem.is_open_ended
