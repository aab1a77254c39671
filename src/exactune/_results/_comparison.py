"""Chooses among several tuned families by their held-out scores, for `compare`.

Each family's advice gets a *held-out* score, by cross-validation on the same folds for all. The
*leader* has the best such score, but the first family that is within the noise of the leader is
chosen, since users list the simplest first. The families may have different parameters, so
`options_by_choice` shares out `tune`'s options among them beforehand.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from exactune._errors import InputError, listing, require_choice
from exactune._numbers import Floats, setting_in_brief
from exactune._pickles import pickled_as
from exactune._report import Section, notebook_html
from exactune._results._definition import Definition
from exactune._results._family import Family, definition_of
from exactune._results._pages import write_page
from exactune._results._result import Result, record_of
from exactune._results._validation import Estimate, NothingToHoldOutError
from exactune._results._words import data_frame, more_needed, with_error
from exactune.geometry.internal import contains

if TYPE_CHECKING:
    import pandas as pd


class _Figures(NamedTuple):
    """A choice's held-out score, and its gain over the best choice, with their standard errors."""

    held_out: float
    error: float
    gain: float
    gain_error: float


@dataclass(frozen=True, repr=False)
class Comparison:
    """Several tuned families and the one to choose. `compare` makes it, and it prints as a table.

    Attributes:
        results: Each name's `Result`, in the given order.
        best: The first name whose advice's held-out score is within the noise of the best one. A
            choice that does worse than plain reciprocal rank fusion is passed over, if a `Fusion`
            by rank is among the families.
        reason: Why, and how much more data would settle a doubt.

    Example:
        >>> import exactune as et
        >>> from exactune.pricing import Tariff
        >>> comparison = et.compare({"one": Tariff(1)}, [[10, 16], [6, 12], [7, 12]], step=1)
        >>> comparison.results[comparison.best]
        <Result fee=12, unit=0: profit 12, optimal>
    """

    results: dict[str, Result]
    best: str
    reason: str
    # Each name's held-out figures. There are none if nothing was held out.
    _standings: dict[str, _Figures] = field(default_factory=dict)

    def to_frame(self) -> pd.DataFrame:
        """Return a pandas frame with a row per name.

        The columns are `score` on the given examples, `held_out` and its `error`, the `gain` over
        the best choice and its `gain_error`, `best`, `status` and the optimum's `params`.
        """
        return data_frame(comparison_rows(self), list(self.results)).drop(columns="name")

    def report(self, path: str | os.PathLike[str], *, tool: str | None = None) -> None:
        """Write one HTML file: the table of all choices, and then the best one's `report`."""
        record, table = record_of(self.results[self.best]), comparison_table(self)
        write_page(Path(path), record, tool, table)

    def __reduce__(self) -> tuple[Any, ...]:
        standings = {name: list(each) for name, each in self._standings.items()}
        plain = {"results": self.results, "best": self.best, "reason": self.reason}
        return pickled_as("Comparison", plain | {"standings": standings})

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Comparison:
        standings = {name: _Figures(*each) for name, each in plain["standings"].items()}
        return cls(plain["results"], plain["best"], plain["reason"], standings)

    def __repr__(self) -> str:
        table = comparison_table(self)
        return f"{table.as_text()}\n\n{table.note}"

    def _repr_html_(self) -> str:
        return notebook_html([], comparison_table(self))


def compared(results: dict[str, Result], folds: int, seed: int) -> Comparison:
    """Compare by held-out scores or, where there can be none, by those on the examples."""
    if any(result.status == "interrupted" for result in results.values()):
        return _untested(results, "the comparison was interrupted", interrupted=True)
    try:
        return _by_held_out_scores(results, folds, seed)
    except NothingToHoldOutError as reason:
        return _untested(results, str(reason))
    except KeyboardInterrupt:
        return _untested(results, "the held-out scores were interrupted", interrupted=True)


def _by_held_out_scores(results: dict[str, Result], folds: int, seed: int) -> Comparison:
    validations = {name: record_of(each).validation(folds, seed) for name, each in results.items()}
    first, *others = validations.values()
    if not all(np.array_equal(first.tests, each.tests) for each in others):
        raise InputError("the families do not score the same examples, so they cannot be compared")
    # A `tool` is an outside program that users run the setting in, and may score it otherwise.
    is_in_tool = all(each.tool for each in validations.values())

    def scores_of(name: str, setting: str) -> Floats:
        own = validations[name]
        return own.scores_in_use(setting) if is_in_tool else own.scores(setting)

    advised = {name: record_of(each).advice(seed).name for name, each in results.items()}
    scores = {name: scores_of(name, setting) for name, setting in advised.items()}
    # The choices that do worse than an untuned method, each with the words for that method. A
    # method that the user's limits rule out does not count.
    outdone = {
        name: f"{standard!r} under {owner}"
        for owner, each in validations.items()
        if (standard := each.definition.standard_baseline) in each.baselines
        if contains(results[owner].space, results[owner]._baselines[standard].setting)
        for name in scores
        if first.difference(scores[name], scores_of(owner, standard)).mean < 0
    }

    def gain(name: str, over: str) -> Estimate:
        return first.difference(scores[name], scores[over])

    leader = max(scores, key=lambda name: gain(name, next(iter(scores))).mean)
    # A lead is beyond the noise if it exceeds `margin` standard errors.
    margin, style = first.margin(len(others)), first.definition.score_style
    close = (name for name in scores if not gain(leader, name).exceeds(margin))
    best = next((name for name in close if name not in outdone), leader)
    if not others:
        reason = f"{best} is the only choice."
    elif best != leader:
        lead = gain(leader, best)
        reason = (
            f"Choose {best}, which comes earlier: the held-out lead of {leader} is "
            f"{with_error(lead, style)}, within the noise. {more_needed(first, lead, len(others))}"
        )
    else:
        second = min((n for n in scores if n != best), key=lambda name: gain(best, name).mean)
        lead = gain(best, second)
        shown = with_error(lead, style)
        reason = f"Choose {best}: its held-out lead over {second} is {shown}"
        if second in outdone:
            reason += f", and {second} does worse than the untuned {outdone[second]}."
        elif lead.exceeds(margin):
            reason += "."
        else:
            reason = f"Choose {best}: it leads {second} by {shown}, within the noise."
    if is_in_tool:
        reason += f" All were run in {first.tool}."
    standings = {}
    for name, setting in advised.items():
        own = first.estimate(scores[name]) if is_in_tool else validations[name].score(setting)
        standings[name] = _Figures(*own, *gain(name, best))
    return Comparison(results, best, reason, standings)


def _untested(results: Mapping[str, Result], why: str, *, interrupted: bool = False) -> Comparison:
    """Choose by the scores on the given examples, and say `why` none could be held out."""
    if interrupted:
        # After Ctrl-C, saving and drawing must not start any resampling.
        for result in results.values():
            record_of(result).skips_advice = True
    sign = record_of(next(iter(results.values()))).definition.sign
    best = min(results, key=lambda name: sign * results[name].score)
    reason = (
        f"{best} does best on these examples, which favour the choice with the most parameters. "
        f"Nothing is known about new data: {why}."
    )
    return Comparison(dict(results), best, reason)


def comparison_rows(comparison: Comparison) -> list[dict[str, Any]]:
    """Return a row of plain values per choice, for a frame or for JSON."""
    return [
        {
            "name": name,
            "score": float(result.score),
            **dict(zip(_Figures._fields, comparison._standings.get(name, [None] * 4), strict=True)),
            "best": name == comparison.best,
            "status": result.status,
            "params": result.params,
        }
        for name, result in comparison.results.items()
    ]


def comparison_table(comparison: Comparison) -> Section:
    """Return the one table that the command, the page and a notebook show."""
    style, rows = record_of(comparison.results[comparison.best]).definition.score_style, []
    for name, result in comparison.results.items():
        score = style.show(result.score)
        row = [name, score if result.status == "optimal" else f"{score} (not proved)"]
        if each := comparison._standings.get(name):
            gain = with_error(Estimate(each.gain, each.gain_error), style)
            row.append(with_error(Estimate(each.held_out, each.error), style))
            row.append("chosen" if name == comparison.best else gain)
        rows.append([*row, setting_in_brief(record_of(result).setting_to_use(advise=False)[1])])
    held_out = ["held out", "gain over the chosen"] if comparison._standings else []
    header = ["", f"best {style.overall_name}", *held_out, "setting to use"]
    return Section("The choices", comparison.reason, header, rows, ends_in_text=True)


def options_by_choice(
    families: Mapping[str, Family], options: dict[str, Any]
) -> dict[str, dict[str, Any]]:
    """Check that the families can be compared, and return each one's options."""
    if not isinstance(families, Mapping) or not families:
        raise InputError("compare takes a dictionary from names to families, then the examples")
    definitions = {name: definition_of(family) for name, family in families.items()}
    scores = dict.fromkeys(each.score_kind for each in definitions.values())
    if len(scores) > 1:
        raise InputError(f"the families must share one score, but they have {listing(scores)}")
    shared = {key: reusable(value) for key, value in options.items()}
    known = {parameter for each in definitions.values() for parameter in each.space.names}
    baselines = _baselines(definitions, shared.get("baseline"))
    return {
        name: shared
        | _without(known - set(each.space.names), shared, name)
        | {"baseline": baselines.get(name)}
        for name, each in definitions.items()
    }


def reusable(values: Any) -> Any:
    """Turn an iterator, which can be read only once, into a list. Leave anything else as it is."""
    return list(values) if isinstance(values, Iterator) else values


def _without(foreign: set[str], options: dict[str, Any], choice: str) -> dict[str, Any]:
    """Return the options that name parameters, less the `foreign` ones of other families.

    A name that no family has stays in, so that `tune` refuses it.
    """
    own: dict[str, Any] = {}
    for key, given in options.items():
        if key in ("limits", "step", "offset") and isinstance(given, Mapping):
            own[key] = {name: each for name, each in given.items() if name not in foreign} or None
    limited = set(options["limits"]) if "limits" in own else set()
    if isinstance(where := options.get("where"), list | tuple):
        own["where"] = [each for each in where if foreign.isdisjoint(_named_in(each))]
        for named in map(set, map(_named_in, where)):
            if named & foreign and named - foreign:
                raise InputError(
                    f"a constraint ties {listing(sorted(named - foreign))} to "
                    f"{listing(sorted(named & foreign))}, which {choice} lacks; tune the families "
                    "one by one, each with its own constraints"
                )
            limited |= named
    if lacking := sorted(limited & foreign):
        warnings.warn(
            f"{choice} has no parameter {listing(lacking)}, so it is tuned without those limits",
            stacklevel=4,
        )
    return own


def _named_in(constraint: Any) -> list[str]:
    """Return the parameters of a constraint, whose first item is its coefficients by name.

    A malformed constraint has none here, and `tune` refuses it.
    """
    has_terms = isinstance(constraint, list | tuple) and constraint
    return list(constraint[0]) if has_terms and isinstance(constraint[0], Mapping) else []


def _baselines(definitions: Mapping[str, Definition], baseline: Any) -> dict[str, Any]:
    """Give the user's setting to the families that can run it, unless it is given by family."""
    if baseline is None:
        return {}
    if isinstance(baseline, Mapping) and any(isinstance(x, Mapping) for x in baseline.values()):
        for name in baseline:
            require_choice("family for a baseline", name, list(definitions))
        return dict(baseline)
    taken, refusals = {}, []
    for name, definition in definitions.items():
        try:
            taken[name] = definition.checked_setting(baseline, "baseline")
        except InputError as refusal:
            refusals.append(refusal)
    if not taken:
        raise refusals[0]
    return taken
