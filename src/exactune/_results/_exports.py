"""Writes a setting as code or options for the tools that people run it in, such as BLAST.

An `Export` is that code for one tool. An `Exporter` makes the exports of one setting; each family
with tools of its own has a subclass. A tool may accept only some values, so an exporter may round
the setting, and score it again on the examples.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

from exactune._errors import InputError, require_choice
from exactune._numbers import Number, Setting
from exactune._pickles import pickled_as
from exactune._results._family import Family, definition_of, role_of
from exactune._results._record import Record
from exactune._results._validation import OPTIMUM
from exactune.geometry.internal import Space

PYTHON = "python"


class InexpressibleError(Exception):
    """Raised when a tool has no way to run a setting. The message says why."""


@dataclass(frozen=True)
class Export:
    """A setting, written for one tool. `Result.export` makes it.

    Attributes:
        code: Code or options to paste, or None if the tool cannot express the setting.
        note: How to use the code or how the setting was adapted, or why there is no code.
        params: The setting that the code holds, which may be rounded to suit the tool.
        score: The least that `params` score on the examples in that tool, however it breaks ties.
            None if that is not known.

    Example:
        >>> import exactune as et
        >>> from exactune.pricing import Tariff
        >>> result = et.tune(Tariff(), [[10, 16], [6, 12], [7, 12]], step=1)
        >>> result.export("python", params="optimum").code.splitlines()[0]
        "params = {'fee': 12.0, 'unit': 0.0}"
    """

    code: str | None
    note: str = ""
    params: dict[str, float] | None = None
    score: Fraction | None = None

    @property
    def accuracy(self) -> Fraction | None:
        """`score`, under the name that it has for aligners."""
        return self.score

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("Export", vars(self))

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Self:
        # Older pickles call the score "accuracy".
        score = plain.get("score", plain.get("accuracy"))
        return cls(plain["code"], plain["note"], plain["params"], score)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Take the attributes that an unversioned pickle holds."""
        vars(self).update(vars(self._from_pickle(state)))


@dataclass
class Exporter:
    """Writes one setting for a family's tools. The base class knows only Python.

    A family with other tools names its subclass `EXPORTER` in its `_exports.py`.
    """

    family: Family
    # The searched space, which an adapted setting must stay in.
    space: Space
    setting: Setting
    # Only the optimum may be moved to suit the examples. Other settings were chosen for new data.
    is_optimum: bool
    # The examples, or None for a loaded result that was not given them.
    known_examples: Any
    weights: Iterable[Number] | None = None
    # The limits of each further search that a tool needs.
    time_limit: Number | None = None
    n_jobs: int | None = None

    @classmethod
    def tools(cls, family: Family) -> list[str]:
        """Return the tools' names. A page shows the code for the first."""
        return [PYTHON]

    def write(self, tool: str) -> Export:
        """Return the export for one of the `tools`, or raise `InexpressibleError`."""
        params = definition_of(self.family).as_params(self.setting)
        call = "result.apply(new_data, params=params)  # The result is that of tune or load."
        return Export(f"params = {params!r}\n{call}", params=params)

    @property
    def examples(self) -> Any:
        if self.known_examples is None:
            raise InputError("a saved result does not hold its examples; pass them as examples=")
        return self.known_examples

    def export(self, tool: str) -> Export:
        require_tool(self.family, tool)
        try:
            return self.write(tool)
        except InexpressibleError as reason:
            return Export(None, str(reason))


def exporter_class(family: Family) -> type[Exporter]:
    return role_of(family, "_exports", "EXPORTER") or Exporter


def tools_of(family: Family) -> list[str]:
    return exporter_class(family).tools(family)


def require_tool(family: Family, tool: str) -> None:
    require_choice(f"tool for {definition_of(family).name}", tool, tools_of(family))


def exporter_of(record: Record, name: str, setting: Setting) -> Exporter:
    """Return the exporter for a result's named setting, under the options of its tuning."""
    request, runner = record.request, record.request.runner
    return exporter_class(record.family)(
        record.family,
        record.answer.space,
        setting,
        name == OPTIMUM,
        record.resampler.problem.objective.examples if record.resampler else None,
        request.weights,
        runner.time_limit,
        runner.threads,
    )
