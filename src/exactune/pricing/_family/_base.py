"""What `Tariff` and `ItemPrices` share as families that `tune` can take."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from exactune._errors import InputError
from exactune._io import row_index
from exactune._numbers import Setting, setting_as_text
from exactune._report import ScoreStyle, Section
from exactune._results import (
    Definition,
    Mask,
    PageSettings,
    Resampler,
    whole_weights_of,
)
from exactune._solve import Goal, Problem, Request
from exactune.pricing._examples import Buyers, RowNames, Valuations, is_table
from exactune.pricing._objective import PriceObjective
from exactune.pricing._presentation import page_sections
from exactune.pricing._seller import Seller

# The draws of the bootstrap for the stable setting. Each is a search of its own.
_DRAWS = 20


class PriceDefinition(Definition, Seller):
    """A `Seller` that can be tuned, resampled, saved and reported on.

    `Seller` has the buyers' choices and the profit. This class adds what a `Result` asks of a
    family.
    """

    score_style = ScoreStyle("profit", is_money=True)
    # Buyers are people, so a page does not single any out.
    names_examples = False

    def setting_in_words(self, setting: Setting) -> str:
        """List every price, since a small one matters as much as a large one."""
        return setting_as_text(setting)

    def as_tuned(self, data: Any, reading: Mapping[str, Any]) -> Any:
        """Read a table of new buyers as the examples were read. Other data pass unchanged.

        `reading` holds the options with which the examples were read.
        """
        if is_table(data):
            return self.read_new(data, reading)
        if reading.get("values") == "marginal" and not isinstance(data, Valuations):
            raise InputError(
                "these prices were tuned on marginal values; say which kind these are, as in "
                "read_tariff_buyers(array, values='total')"
            )
        return data

    def prepare(self, request: Request, goal: Goal) -> Problem:
        return PriceObjective.problem(self, request, goal)

    def stable_setting(self, resampler: Resampler, chosen: Mask, seed: int) -> Setting | None:
        """Return the optimum, among those of a bootstrap, that does best on average.

        Prices are not averaged, since tariffs can swap places and profit has cliffs.

        `chosen` marks the examples to use. Each draw gives them random weights, and is tuned anew.
        """
        if resampler.problem.runner.stop:
            return None
        draws = resampler.bootstrap(chosen, _DRAWS, seed)
        optima = [resampler.retune(whole_weights_of(shares)).setting for shares in draws]
        # What serves enough buyers under other weights may not do so under their own.
        allowed = filter(resampler.reweighted(resampler.weights * chosen).is_feasible, optima)
        # `draws` has a row of the examples' shares per draw, and `scores` a profit per example.
        overall = draws.mean(axis=0)
        return max(allowed, key=lambda setting: overall @ resampler.scores(setting), default=None)

    def sections(self, resampler: Resampler, settings: PageSettings) -> list[Section]:
        return page_sections(resampler, settings)

    def content(self, examples: Iterable[Any]) -> object:
        """Return the data by which a saved result recognises its buyers."""
        buyers = self.prepared(self.as_tuned(examples, {}))
        return buyers.values, buyers.unit, buyers.starts

    def example_ids(self, given: Any) -> Sequence[object] | None:
        """Return a table's names for its buyers, or else its index. An array has no ids."""
        if not is_table(given):
            return None
        names = self.read_new(given, {}).buyers
        return row_index(given) if isinstance(names, RowNames) and names.column is None else names

    def example_name(self, examples: Buyers, index: int) -> str:
        return f"{'buyer' if self.catalogue(examples).supply is None else 'market'} {index + 1}"
