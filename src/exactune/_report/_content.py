"""The words and tables of a report, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple


class ScoreStyle(NamedTuple):
    """What a score is called, and whether it is shown as a percentage."""

    name: str
    is_a_share: bool = False
    # Whether the score is a function of all examples together, such as F1, and not a mean.
    is_pooled: bool = False
    # Whether the score is a profit. One rich buyer can stretch the ranges, so pictures zoom in.
    is_money: bool = False

    @property
    def overall_name(self) -> str:
        """What the score of many examples is called."""
        return self.name if self.is_pooled else f"mean {self.name}"

    def show(self, score: Fraction | float, digits: int = 6) -> str:
        if self.is_a_share:
            return f"{float(score):.2%}"
        return f"{float(f'{float(score):.{digits}g}'):,.15g}"


class Change(NamedTuple):
    """An example's score under a baseline and under the answer, and any words on its outcomes."""

    name: str
    before: float
    after: float
    outcome_before: str
    outcome_after: str


class Changes(NamedTuple):
    """The examples that gain and lose most against a baseline."""

    # The titles of the two settings that are compared.
    baseline: str
    answer: str
    gain: list[Change]
    lose: list[Change]


class Curve(NamedTuple):
    """A line chart: its points, and the names of its axes."""

    x_name: str
    y_name: str
    xs: Sequence[float]
    ys: Sequence[float]
    # A vertical line to add: its label, and its place on the x axis.
    mark: tuple[str, float] | None = None
    y_is_a_share: bool = False


def tick_label(tick: float, is_a_share: bool) -> str:
    # Adding 0 turns -0.0 into 0.0.
    return f"{100 * tick + 0:.10g}%" if is_a_share else f"{tick + 0:,.10g}"


class Section(NamedTuple):
    """A table of text with a title. The first cell of each row names it."""

    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    # Whether the last column holds words, and not numbers.
    ends_in_text: bool = False
    # A chart that a page draws above the table.
    curve: Curve | None = None

    def as_text(self) -> str:
        return aligned([self.header, *self.rows], ends_in_text=self.ends_in_text)


def aligned(rows: Sequence[Sequence[str]], *, ends_in_text: bool = False) -> str:
    """Lay out a table as plain text, with its names to the left and its numbers to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    # A last column of text gets the width 0, so that it is not padded.
    widths[-1] *= not ends_in_text
    return "\n".join(
        "   ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in rows
    )


class Usage(NamedTuple):
    """The code for one tool, or None if the tool cannot express the setting."""

    heading: str
    code: str | None
    other_tools: Sequence[str]


@dataclass(frozen=True)
class PageText:
    """Everything on a page except its picture."""

    title: str
    # The family's `repr`.
    family: str
    # What was found, and how much of it is proved.
    verdict: str
    # How the input was read.
    notes: Sequence[str] = ()
    # Two sentences: the setting to use, and the reason.
    advice: Sequence[str] = ()
    warnings: Sequence[str] = ()
    # The table of a comparison, whose best choice the rest of the page is about.
    choices: Section | None = None
    changes: Changes | None = None
    sections: Sequence[Section] = ()
    usage: Usage | None = None
