"""What `Tariff` and `ItemPrices` share as families that `tune` can take."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, Self

from exactune._errors import InputError
from exactune._io import row_index
from exactune._numbers import Setting, as_text, from_text, setting_as_text, to_text
from exactune._report import ScoreStyle
from exactune._results import Resampler
from exactune._solve import Goal, Problem, Request
from exactune.pricing._amounts import are_counted
from exactune.pricing._examples import Buyers, RowNames, Valuations, is_table
from exactune.pricing._objective import PriceObjective
from exactune.pricing._presentation import page_sections
from exactune.pricing._sales import Sales
from exactune.pricing._seller import Seller
from exactune.pricing._stable import slightly_lower, stable_prices

# The families' arguments that hold words. In the others, a saved text is a fraction.
_IN_WORDS = ("items", "demand", "ties", "bundles")


class _Unquoted(str):
    """A number's text, which stands without quotes in a printed list."""

    __repr__ = str.__str__


class PriceDefinition(Seller):
    """A `Seller` that can be tuned, applied, resampled, saved and reported on."""

    score_style = ScoreStyle("profit", is_money=True)
    # Buyers are people, so a page does not single any out.
    names_examples = False
    # The reader's options that name a column of a long table or a survey.
    roles: tuple[str, ...]
    # Every price is listed, since a small one matters as much as a large one.
    setting_in_words = staticmethod(setting_as_text)
    off_ties = staticmethod(slightly_lower)
    sections = staticmethod(page_sections)

    @abstractmethod
    def arguments(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the arguments that are always written, and those that are unless empty or 0."""

    def _written(self, convert: Callable[[Fraction], object]) -> dict[str, Any]:
        """Return the arguments to show or to save, with their fractions converted."""
        always, optional = self.arguments()
        optional |= {"rivals": self.rivals, "min_share": self.min_share}
        given = always | {name: x for name, x in optional.items() if x}
        return dict(_converted(given, Fraction, convert))

    def __repr__(self) -> str:
        (_, first), *rest = self._written(lambda x: _Unquoted(as_text(x))).items()
        named = ", ".join(f"{name}={x!r}" for name, x in rest)
        return f"{type(self).__name__.removesuffix('Definition')}({first!r}, {named})"

    def settings(self) -> dict[str, Any]:
        return self._written(to_text)

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        numbers = {name: x for name, x in settings.items() if name not in _IN_WORDS}
        return cls(**settings | _converted(numbers, str, from_text))

    @abstractmethod
    def read(self, data: Any, **options: Any) -> Valuations:
        """Read buyers with this family's reader."""

    def read_new(self, data: Any, tuned: Mapping[str, Any], **given: Any) -> Valuations:
        """Read new buyers with the reader's options from tuning, unless `given` replaces them."""
        kept = ["form", "values", "weight", "market", "decimal"]
        # The options that name columns belong to one form of table.
        kept += [] if given.get("form") or given.get("columns") else ["columns", *self.roles]
        options = {name: tuned[name] for name in kept if tuned.get(name)}
        options |= {name: option for name, option in given.items() if option is not None}
        for role in {"quantity", "price", "item"}.intersection(options).difference(self.roles):
            raise InputError(f"this result has no use for --{role}; leave out --{role}")
        return self.read(data, weighed=False, **options)

    def apply(self, data: Any, setting: Setting, **options: Any) -> list[Any]:
        if options:
            raise InputError(f"apply takes the buyers' values, and no {next(iter(options))}")
        return Sales(self, self.buyers(data), setting).purchases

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
        buyers = self.buyers(request.examples, weighed=request.weights is None)
        return PriceObjective(self.decided_by(buyers), buyers).problem(request, goal)

    def decided_by(self, buyers: Buyers) -> Self:
        """Return the family with whatever it takes over from the buyers, for a result to keep."""
        return self

    def stable_setting(self, resampler: Resampler, seed: int) -> Setting | None:
        return stable_prices(resampler.reweighted(), resampler.tuned.setting, seed)

    def content(self, examples: Iterable[Any]) -> object:
        """Return the data by which a saved result recognises its buyers."""
        buyers = self.buyers(self.as_tuned(examples, {}))
        content = buyers.values, buyers.unit, buyers.starts
        return content if are_counted(buyers.quantities) else (content, buyers.quantities)

    def example_ids(self, given: Any) -> Sequence[object] | None:
        """Return a table's names for its buyers, or else its index. An array has no ids."""
        if not is_table(given):
            return None
        names = self.read_new(given, {}).buyers
        return row_index(given) if isinstance(names, RowNames) and names.column is None else names

    def example_name(self, examples: Buyers, index: int) -> str:
        return f"{'buyer' if examples.largest_example == 1 else 'market'} {index + 1}"


def _converted(value: Any, kind: type, convert: Callable[[Any], object]) -> Any:
    """Convert all that is of one kind within lists and dictionaries. Tuples become lists."""
    if isinstance(value, dict):
        return {name: _converted(each, kind, convert) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_converted(each, kind, convert) for each in value]
    return convert(value) if isinstance(value, kind) else value
