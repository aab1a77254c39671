"""The options that all tuning commands share, and the steps that they all take.

`tuner_options` adds the options to a command, and hands it their values as a `Tuner`. The command
reads its examples and builds its family. It then calls `Tuner.run` to search and `Tuner.show` to
print the answer and write the files. An output that fails does not stop the others, so a long
search is never lost.
"""

import logging
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, fields
from fractions import Fraction
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import click

from exactune._api import compare, tune
from exactune._errors import InputError
from exactune._numbers import Setting
from exactune._results import (
    Comparison,
    Export,
    Family,
    Result,
    Summary,
    as_json,
    comparison_rows,
    comparison_table,
    definition_of,
    record_of,
    require_tool,
    wrapped,
    write_page,
)
from exactune._runtime import Runner
from exactune._solve import Request, checked_gap
from exactune._text import write_text
from exactune.cli._options import Command, option, option_group, output_option
from exactune.cli._outputs import HTML, JSON, OutputFolder, check_outputs, is_stream
from exactune.cli._printing import INTERRUPTED, is_standard_output, print_answer, print_note
from exactune.cli._values import (
    assignments,
    one_or_by_name,
    parse_number,
    parse_range,
    parse_requirements,
    parse_setting,
)

_Choice = TypeVar("_Choice")
_CONNECTION_SECONDS = 5

_shared_options = option_group(
    option("--at NAME=VALUE,...", "Score one setting, and do not tune.", multiple=True),
    option("--baseline NAME=VALUE,...", "Your present setting.", multiple=True),
    option("--range NAME=LOW:HIGH", "Narrow a parameter. Equal ends fix it.", multiple=True),
    option('--require "NAME>=VALUE"', "Or <=. Limit an outcome, such as recall.", multiple=True),
    option("--step [NAME=]STEP", "Search only its multiples.", multiple=True),
    option("--gap SHARE", "Stop once the bound is this near, as 0.01.", parse_number, default="0"),
    option("--time-limit SECONDS", "Stop then; inf insists on the proof.", type=float),
    option(
        "--method NAME",
        "Or one of the paper's: walk, execution_tree, execution_dag, ray_search or sweep.",
        default="auto",
    ),
    option("--memory-limit GB", "Stop there.  [default: half of what is free]", type=float),
    option("--cache FOLDER", "Keep maps there, to resume.", type=OutputFolder()),
    option("--scheduler ADDRESS", "Map on the workers of this Dask scheduler."),
    option("--jobs N", "Threads.  [default: every core]", type=int),
    click.option(
        "--for", "tool", type=str.lower, metavar="TOOL", help="Give the advice as code for it."
    ),
    output_option("--save", JSON, "Write the result as JSON, for exactune apply."),
    output_option("--report", HTML, "Write the report, as HTML."),
    option(
        "--validate/--no-validate",
        "Advise a setting by held-out scores, or have all outputs use the optimum. A comparison "
        "always validates.",
        default=True,
    ),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
)


@dataclass
class Tuner:
    """The shared options of one command. The command calls `run`, and then `show`."""

    # The values of `_shared_options`. `tool` is --for.
    at: Sequence[str]
    baseline: Sequence[str]
    range: Sequence[str]
    require: Sequence[str]
    step: Sequence[str]
    gap: Fraction
    time_limit: float | None
    method: str
    memory_limit: float | None
    cache: Path | None
    jobs: int | None
    tool: str | None
    save: Path | None
    report: Path | None
    validate: bool
    as_json: bool

    # A command may set these by parameter: the step unless --step names it, and what is added to
    # the step's multiples.
    default_steps: Mapping[str, Fraction] = field(default_factory=dict)
    offsets: Mapping[str, Fraction] = field(default_factory=dict)

    # A command may name the one choice that --baseline is a setting of.
    present_choice: str | None = None

    # What `run` has found. Under --at there is no result.
    result: Result | None = None
    comparison: Comparison | None = None
    was_interrupted: bool = False
    _failures: list[str] = field(default_factory=list)
    # The lines of the answer that were printed before the held-out scores were begun.
    _announced: str = ""

    def run(
        self, families: Family | Mapping[str, Family], examples: Iterable[Any], **context: Any
    ) -> Summary:
        """Search, save the result at once, and return all that there is to say about it.

        Several `families`, as `choices` names them, are compared, and the summary is of the chosen
        one. `context` goes to `Summary.complete`.
        """
        named = dict(families) if isinstance(families, Mapping) else {"": families}
        if self.tool:
            for family in named.values():
                require_tool(family, self.tool)
        if self.at:
            family = self.last_of(named, "--at")
            summary = Summary.at(family, self.request(family, examples), self.setting_at(family))
            return summary.complete(**context)

        options = self.options(*named.values())
        if len(named) > 1:
            if self.present_choice and options["baseline"]:
                options["baseline"] = {self.present_choice: options["baseline"]}
            self.comparison = compare(named, examples, **options)
            self.result = self.comparison.results[self.comparison.best]
        else:
            (family,) = named.values()
            self.result = tune(family, examples, **options)
        record = record_of(self.result)
        # A comparison has needed the advice in any case.
        record.applies_optimum = not (self.validate or self.comparison)
        # Save now, in case later work fails. `show` overwrites this with the fuller result, which
        # it could not do to a pipe.
        if self.save and not is_stream(self.save) and not is_standard_output(self.save):
            with suppress(InputError):
                write_text(self.save, as_json(record))
        summary = Summary.of(record)
        # Ctrl-C may have ended a comparison's held-out scores.
        summary.was_interrupted |= record.skips_advice
        record.skips_advice |= record.applies_optimum
        announce = None if self.as_json or self.comparison else self._announce
        summary.complete(announce=announce, **context)
        # The files must not advise a setting where the printed answer does not.
        record.skips_advice = True
        return summary

    def _announce(self, opening: str) -> None:
        self._announced = opening + "\n"
        with self.output():
            print_answer(opening)

    def show(self, summary: Summary) -> int:
        """Print the answer, write the result and the report, and return the exit status."""
        exports = self._exports(summary)
        if self.comparison:
            summary.facts["comparison"] = {
                "best": self.comparison.best,
                "reason": self.comparison.reason,
                "choices": comparison_rows(self.comparison),
            }
        with self.output():
            text = summary.as_json(exports) if self.as_json else self._text(summary, exports)
            print_answer(text.removeprefix(self._announced))
        if self.result and self.save:
            with self.output("saving failed"):
                self.result.save(self.save)
        if self.result and self.report:
            with self.output("there is no report"):
                choices = comparison_table(self.comparison) if self.comparison else None
                write_page(self.report, record_of(self.result), self.tool, choices, summary)
        for note in summary.left_out:
            print_note(note)
        self.was_interrupted |= summary.was_interrupted
        return self.finish()

    def _exports(self, summary: Summary) -> dict[str, Export]:
        """Return the code for the tool that --for names or, under --json, for every tool."""
        if (self.tool or self.as_json) and summary.status != "interrupted":
            tools = [self.tool] if self.tool else summary.tools
            with summary.attempt("the code for other tools"):
                exporter = summary.exporter()
                return {tool: exporter.export(tool) for tool in tools}
        return {}

    def _text(self, summary: Summary, exports: Mapping[str, Export]) -> str:
        parts = [summary.as_text()]
        if comparison := self.comparison:
            choice = wrapped([comparison.reason])
            parts.insert(0, f"{comparison_table(comparison).as_text()}\n{choice}")
        parts += [summary.export_as_text(tool, each) for tool, each in exports.items()]
        if not exports:
            # The next steps go on from the advice, if there is any.
            parts[-1] += ("\n" if summary.advice else "\n\n") + self._next_steps(summary)
        return "\n\n".join(parts)

    def _next_steps(self, summary: Summary) -> str:
        steps = []
        if summary.tools:
            *most, last = summary.tools
            tools = f"{', '.join(most)} or {last}" if most else last
            steps.append(f"For code, add --for {tools}.")
        if self.save:
            saved = shlex.quote(str(self.save))
            steps.append(f"To use it on new data, run: exactune apply {saved} FILES")
        elif self.result:
            steps.append("To use it on new data, add --save FILE and then run exactune apply.")
        return "\n".join(steps)

    @contextmanager
    def output(self, failure: str = "") -> Iterator[None]:
        """Write one output. A failure does not stop the others, and `finish` then raises."""
        start = f"{failure}: " if failure else ""
        try:
            yield
        except InputError as error:
            self._failures.append(f"{start}{error}")
        except MemoryError:
            self._failures.append(f"{start}the memory ran out")
        except KeyboardInterrupt:
            self.was_interrupted = True
            print_note(f"{start}interrupted")

    def finish(self) -> int:
        """Raise if an output was not written, and otherwise return the exit status."""
        if self._failures:
            raise InputError("; ".join(dict.fromkeys(self._failures)))
        return INTERRUPTED if self.was_interrupted else 0

    def options(self, *families: Family) -> dict[str, Any]:
        """Return the keyword arguments of `tune` and `compare`."""
        names = parameter_names(families)
        ranges = assignments(self.range, "--range", names)
        offsets = {name: self.offsets[name] for name in names if name in self.offsets}
        return {
            "baseline": self._baseline(families),
            "limits": {name: parse_range(ends, "--range") for name, ends in ranges.items()},
            "require": parse_requirements(self.require, "--require"),
            "step": self._steps(names),
            "offset": offsets or 0,
            "gap": checked_gap(self.gap),
            "method": self.method,
            "time_limit": self.time_limit,
            "memory_limit": self.memory_limit and self.memory_limit * 1e9,
            "cache": self.cache,
            "n_jobs": self.jobs,
        }

    def request(self, family: Family, examples: Iterable[Any]) -> Request:
        """Return the options for work that is no whole run."""
        options = self.options(family)
        definition_of(family).check_method(self.method, options["step"])
        limits = map(options.pop, ["time_limit", "memory_limit", "cache"])
        # The two Nones are the examples' weights and the choice of a progress bar.
        return Request(examples, None, Runner(options.pop("n_jobs"), None, *limits), **options)

    def setting_at(self, family: Family) -> Setting:
        """Return the setting that --at gives."""
        if self.range or self.step or self.require:
            raise InputError("--at scores one setting, so it takes no --require, --range or --step")
        if self.save or self.report:
            raise InputError("--at does not tune, so it takes no --save or --report")
        return parse_setting(self.at, "--at", definition_of(family)) or {}

    def last_of(self, named: Mapping[str, _Choice], flag: str) -> _Choice:
        """Return the choice for an option that does not tune, and so cannot compare."""
        *others, last = named
        if others:
            print_note(f"{flag} compares nothing, so only {last} is used")
        return named[last]

    def _baseline(self, families: Sequence[Family]) -> Setting | None:
        """Read --baseline as a setting of the first family that it fits."""
        *earlier, last = map(definition_of, families)
        for definition in earlier:
            with suppress(InputError):
                return parse_setting(self.baseline, "--baseline", definition)
        return parse_setting(self.baseline, "--baseline", last)

    def _steps(self, names: Sequence[str]) -> Fraction | Setting | None:
        given = one_or_by_name(self.step, "--step", names)
        if isinstance(given, Fraction):
            return given
        defaults = {name: step for name, step in self.default_steps.items() if name in names}
        return (defaults | given) or None


def parameter_names(families: Iterable[Family]) -> list[str]:
    """Return the names of all the families' parameters, each once."""
    return list(dict.fromkeys(n for each in families for n in definition_of(each).space.names))


def tuner_options(command: Command) -> Command:
    """Add the shared options, which reach the command as a `Tuner`, its first argument."""

    @wraps(command)
    def gather(scheduler: str | None, **options: Any) -> int:
        check_outputs(click.get_current_context())
        names = [each.name for each in fields(Tuner) if each.name in options]
        tuner = Tuner(**{name: options.pop(name) for name in names})
        with _workers(scheduler):
            return command(tuner, **options)

    return _shared_options(gather)


@contextmanager
def _workers(scheduler: str | None) -> Iterator[None]:
    """Send the work in this context to the Dask scheduler at that address, if one is given."""
    if scheduler is None:
        yield
        return
    import joblib

    # Dask logs a traceback for a lost scheduler, which the run reports in one line.
    logging.disable(logging.ERROR)
    try:
        from distributed import Client

        client = Client(scheduler, timeout=_CONNECTION_SECONDS)
    except ImportError:
        raise InputError("--scheduler needs Dask; pip install distributed") from None
    except (OSError, ValueError) as error:
        raise InputError(f"there is no Dask scheduler at {scheduler}: {error}") from None
    with client, joblib.parallel_config(backend="dask"):
        yield
