"""The options that every tuning command takes, and the run that they ask for."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import wraps
from pathlib import Path
from typing import Any

import click
import joblib

from exactune._errors import InputError
from exactune._numbers import Setting
from exactune.cli._assessment import Assessment
from exactune.cli._main import INTERRUPTED
from exactune.cli._summary import Summary
from exactune.cli._values import (
    assignments,
    one_or_by_name,
    parse_number,
    parse_range,
    parse_setting,
)
from exactune.geometry._space import Range
from exactune.search._family import Family, Request
from exactune.search._runner import Runner
from exactune.search._verbs import checked_gap

_CONNECTION_SECONDS = 5


def output_option(flag: str, purpose: str) -> Callable[..., Any]:
    """The folder is checked at once, so that no long run is lost to a slip."""

    def check(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
        if path and not os.access(path.resolve().parent, os.W_OK):
            raise click.BadParameter(f"there is no folder {str(path.parent)!r} to write in")
        return path

    kind = click.Path(dir_okay=False, path_type=Path)
    return click.option(flag, type=kind, callback=check, metavar="FILE", help=purpose)


_OPTIONS = [
    click.option(
        "--at", multiple=True, metavar="NAME=VALUE", help="Score one setting; do not tune."
    ),
    click.option("--baseline", multiple=True, metavar="NAME=VALUE", help="Your present setting."),
    click.option(
        "--range", "ranges", multiple=True, metavar="NAME=LOW:HIGH", help="Narrow a parameter."
    ),
    click.option("--step", multiple=True, metavar="[NAME=]STEP", help="Try only its multiples."),
    click.option("--gap", default="0", metavar="SHARE", help="Stop this near the bound, as 0.01."),
    click.option("--time-limit", type=float, metavar="SECONDS", help="Stop early, with a bound."),
    click.option(
        "--method", default="auto", metavar="NAME", help="One of the paper's, to compare."
    ),
    click.option(
        "--memory-limit", type=float, metavar="GB", help="[default: half of what is free]"
    ),
    click.option("--cache", type=Path, metavar="FOLDER", help="Keep maps there, to resume."),
    click.option(
        "--scheduler", metavar="ADDRESS", help="Map on the workers of this Dask scheduler."
    ),
    click.option("--jobs", type=int, metavar="N", help="Threads.  [default: every core]"),
    output_option("--save", "Write the result, for exactune apply."),
    output_option("--report", "Write a page with the map, as HTML."),
    click.option(
        "--validate/--no-validate",
        default=None,
        help="Show held-out scores and advise a setting.  [default: yes, except for prices]",
    ),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
]


@dataclass(frozen=True)
class Tuning:
    at: Sequence[str]
    baseline: Sequence[str]
    ranges: Sequence[str]
    step: Sequence[str]
    gap: str
    time_limit: float | None
    method: str
    memory_limit: float | None
    cache: Path | None
    scheduler: str | None
    jobs: int | None
    save: Path | None
    report: Path | None
    validate: bool | None
    as_json: bool
    default_step: Fraction | None = None

    def run(
        self,
        family: Family,
        examples: Iterable[Any],
        weights: Sequence[Fraction] | None = None,
        start: Setting | None = None,
    ) -> Summary:
        """`start` takes the place of the user's baseline."""
        request = self.request(family, examples, weights)
        if setting := self.setting_at(family):
            score = family._evaluate(request, setting)
            return Summary(family._score_name, setting, score, family._score_baselines(request))
        result = family._tune(replace(request, baseline=start or request.baseline))
        return Summary.of(result, is_stepped=request.step is not None)

    def request(
        self, family: Family, examples: Iterable[Any], weights: Sequence[Fraction] | None
    ) -> Request:
        family._check_method(self.method, self.steps(family))
        return Request(
            examples,
            weights,
            Runner(
                self.jobs,
                None,
                self.time_limit,
                self.memory_limit and self.memory_limit * 1e9,
                self.cache,
            ),
            limits=self.limits(family),
            step=self.steps(family),
            baseline=parse_setting(self.baseline, "--baseline", family),
            gap=checked_gap(parse_number(self.gap, "--gap")),
            method=self.method,
        )

    def show(
        self,
        summary: Summary,
        notes: list[str],
        facts: Mapping[str, Any],
        appendix: str = "",
        answer: str = "",
        reading: Mapping[str, Any] | None = None,
    ) -> int:
        """Print the answer with the texts, or as JSON with the `facts`. Return the exit code.

        `reading` is what `exactune apply` needs to know to read new data alike.
        """
        result, assessment = summary.result, Assessment()
        if result and summary.status != "interrupted":
            study = result._record.get_study(result.family, None)
            if self.validate or (self.validate is None and study.is_quick):
                assessment = Assessment.of(result)
        sections = ["\n".join(notes), answer or summary.as_text(), assessment.text, appendix]
        text = "\n\n".join(filter(None, sections))
        click.echo(summary.as_json({**facts, **assessment.facts}) if self.as_json else text)
        if result:
            result._record.reading = dict(reading or {})
        if result and self.save:
            result.save(self.save)
        if result and self.report:
            result.report(self.report)
        return INTERRUPTED if summary.status == "interrupted" else 0

    def limits(self, family: Family) -> dict[str, Range]:
        given = assignments(self.ranges, "--range", family._space.names)
        return {name: parse_range(ends, "--range") for name, ends in given.items()}

    def setting_at(self, family: Family) -> Setting | None:
        if self.at and (self.ranges or self.step):
            raise InputError("--at scores one setting, so it takes no --range or --step")
        if self.at and (self.save or self.report or self.validate):
            raise InputError("--at does not tune, so it takes no --save, --report or --validate")
        return parse_setting(self.at, "--at", family)

    def steps(self, family: Family) -> Fraction | Setting | None:
        named = one_or_by_name(self.step, "--step", family._space.names)
        if isinstance(named, Fraction):
            return named
        if self.default_step is None:
            return named or None
        return dict.fromkeys(family._space.names, self.default_step) | named


def tuning_options(command: Callable[..., int]) -> Callable[..., int]:
    """Add the shared options, which reach the command as one `Tuning`, its first argument."""

    @wraps(command)
    def gather(**options: Any) -> int:
        shared = {
            field.name: options.pop(field.name) for field in fields(Tuning) if field.name in options
        }
        with _workers(shared["scheduler"]):
            return command(Tuning(**shared), **options)

    for option in reversed(_OPTIONS):
        option(gather)
    return gather


@contextmanager
def _workers(scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client

        client = Client(scheduler, timeout=_CONNECTION_SECONDS)
    except ImportError:
        raise InputError("--scheduler needs Dask; pip install 'exactune[dask]'") from None
    except (OSError, ValueError) as error:
        raise InputError(f"there is no Dask scheduler at {scheduler}: {error}") from None
    with client, joblib.parallel_config(backend="dask"):
        yield
