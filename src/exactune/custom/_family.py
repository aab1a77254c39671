"""What the families around a user's own code share."""

import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from exactune._errors import InputError, missing_function, require_choice
from exactune._numbers import Setting
from exactune.custom._affine_search import search_affine
from exactune.custom._chart import Chart, Job, Scores, is_plain_chart, plain_chart
from exactune.custom._instance import CustomInstance
from exactune.custom._packing import Packing
from exactune.custom._user_code import NOT_REPEATABLE, Run, naming
from exactune.geometry._checks import Check
from exactune.geometry._frame import Frame
from exactune.geometry._lattice import Lattice
from exactune.geometry._space import Space, require_space
from exactune.search._affine import Affine
from exactune.search._answer import Answer, Unfinished
from exactune.search._cache import Uncacheable
from exactune.search._family import Request
from exactune.search._fingerprint import UNREADABLE, object_fingerprint
from exactune.search._instance import Cells, Instance
from exactune.search._lattice_search import LatticeSearch
from exactune.search._mapper import each_cached_or_sent
from exactune.search._partition import Cell, Partition
from exactune.search._problem import Problem
from exactune.search._result import Result
from exactune.search._stepwise import StepwiseFamily
from exactune.search._weights import whole_weights


class CustomFamily(StepwiseFamily):
    """The unit of the scores is not known in advance, so the examples are charted first."""

    _score_name = "score"
    _charts_first = True

    def __init__(
        self,
        function: Callable[..., Any],
        space: Space,
        *,
        direction: str,
        version: str | None = None,
    ) -> None:
        if not callable(function):
            raise InputError(f"the first argument must be a function, not {function!r}")
        require_space(space)
        require_choice("direction", direction, ["minimize", "maximize"])
        self._function, self._space, self._direction = function, space, direction
        self._version = version
        self._is_maximised = direction == "maximize"

    def __repr__(self) -> str:
        name = getattr(self._function, "__name__", "function")
        return f"{type(self).__name__}({name}, {self._space!r}, direction={self._direction!r})"

    @abstractmethod
    def _run(self, example: Any, setting: Setting) -> Run: ...

    @abstractmethod
    def _find_cells(
        self, example: Any, frame: Frame, job: Job, scores: Scores, check: Check
    ) -> Cells:
        """Each holds the number of its score."""

    def _tune(self, request: Request) -> Result:
        frame = Frame(self._searched_space(request))
        needs_maps = (
            request.step is None or LatticeSearch(frame, Lattice(frame, request.step)).uses_maps
        )
        job = Job(frame.space, request.method, request.method == "auto", request.step is None)
        request, runner = request.settled(), request.runner
        charts: dict[int, Chart] = {}
        with runner.searching():
            if needs_maps:
                self._chart(request, job, charts)
        result = super()._tune(self._with_instances(request, charts))
        # It has the instances in place of the examples.
        result._record.get_study(self, None).request = request
        if result.status in ("optimal", "gap", "time_limit"):
            self._confirm(request, result)
        return result

    def _confirm(self, request: Request, result: Result) -> None:
        """Any further check of the answer."""

    def _partition(self, request: Request) -> Partition:
        space = self._searched_space(request)
        request = request.settled()
        charts: dict[int, Chart] = {}
        as_map = request.method == "auto" and len(request.listed_examples()) > 1
        self._chart(request, Job(space, request.method, as_map, collapse=False), charts)
        return super()._partition(self._with_instances(request, charts))

    def _evaluate(self, request: Request, setting: Setting) -> Fraction:
        return super()._evaluate(self._with_instances(request.settled(), {}), setting)

    def _apply(self, data: Any, setting: Setting, **options: Any) -> object:
        if options:
            raise InputError(f"apply takes one example, and no {next(iter(options))}")
        return self._run(data, setting).outcome

    def _chart(self, request: Request, job: Job, into: dict[int, Chart]) -> None:
        examples = request.listed_examples()
        weights = whole_weights(request.weights, len(examples))
        counted = [(index, examples[index]) for index in np.flatnonzero(weights).tolist()]

        def collect(place: int, plain: list[Any]) -> None:
            into[index := counted[place][0]] = chart = Chart.from_plain(plain)
            request.runner.count_cells(index, chart.cell_count)

        def content(numbered: tuple[int, Any]) -> object:
            own = self._cache_content(numbered[1])
            return own and [own, job.space._as_plain(), job[1:]]

        each_cached_or_sent(
            request.runner,
            partial(self._chart_one, job),
            counted,
            collect,
            content=content,
            is_well_formed=partial(is_plain_chart, dimension=len(Frame(job.space).free)),
        )
        for index in [index for index in sorted(into) if into[index].doubt][:1]:
            warnings.warn(f"example {index}: {into[index].doubt}", stacklevel=4)

    def _chart_one(self, job: Job, numbered: tuple[int, Any], check: Check) -> list[Any]:
        scores = Scores()
        with naming(*numbered):
            cells = self._find_cells(numbered[1], Frame(job.space), job, scores, check)
        return plain_chart(cells, scores)

    def _named_run(self, index: int, example: Any, setting: Setting) -> Run:
        with naming(index, example):
            return self._run(example, setting)

    def _with_instances(self, request: Request, charts: dict[int, Chart]) -> Request:
        examples = request.listed_examples()
        packing = Packing(charts.values(), int(whole_weights(request.weights, len(examples)).sum()))
        instances = [
            CustomInstance(
                partial(self._named_run, index, example), charts.get(index), packing, self._sign
            )
            for index, example in enumerate(examples)
        ]
        # Users' functions need not be safe in threads.
        request.runner.threads = 1
        return replace(request, examples=instances)

    def _baselines(self) -> dict[str, Setting]:
        return {}

    def _check(self, examples: Sequence[Any], *, threads: int, mapped: bool) -> None:
        """Only the function knows what it takes."""

    def _prepare(self, example: Instance, index: int, method: str = "auto") -> Instance:
        return example

    def _search(self, problem: Problem, frame: Frame, request: Request) -> Answer | Unfinished:
        if problem.instances[0].is_stepwise:
            return super()._search(problem, frame, request)
        return search_affine(problem, frame, request.method != "auto", _unpacker(problem, frame))

    def _cell_score(self, problem: Problem, cell: Cell, cost: int) -> Fraction | Affine:
        frame = cell._frame
        if problem.instances[0].is_stepwise:
            return problem.score(cost)
        constant, *slopes = (
            problem.score(entry) for entry in frame.lifted(_unpacker(problem, frame)(cost))
        )
        return Affine(constant, dict(zip(frame.space.names, slopes, strict=True)))

    def _cache_content(self, example: Any) -> object:
        """Nothing shows whether a function has changed, so its owner must say."""
        if self._version is None:
            return None
        digest = object_fingerprint([self._version, example], incidental=True)
        if digest.startswith(UNREADABLE):
            obstacle = digest.removeprefix(UNREADABLE)
            return Uncacheable(f"an example holds {obstacle}, whose state cannot be read")
        return [type(self).__name__, self._settings(), digest]

    def _fingerprint(self, examples: Iterable[Any]) -> str:
        return object_fingerprint(list(examples))

    def _settings(self) -> dict[str, Any]:
        return {"space": self._space._as_plain(), "direction": self._direction}

    @classmethod
    def _from_settings(cls, settings: dict[str, Any]) -> "CustomFamily":
        space = Space._from_plain(settings["space"])
        return cls(missing_function, space, direction=settings["direction"])

    def _to_pickle(self) -> dict[str, Any]:
        return super()._to_pickle() | {"version": self._version}

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Any:
        family = super()._from_pickle(plain)
        family._version = plain["version"]
        return family

    def _functions(self) -> dict[str, Any]:
        return {} if self._function is missing_function else {"function": self._function}

    def _take_functions(self, functions: dict[str, Any]) -> None:
        self._function = functions.get("function", missing_function)

    def _mismatch(self, what: str) -> Exception:
        return InputError(f"{what}; {NOT_REPEATABLE}")


def _unpacker(problem: Problem, frame: Frame) -> Callable[[int], list[int]]:
    first = problem.instances[0]
    assert isinstance(first, CustomInstance)
    return partial(first.packing.unpack, length=len(frame.free) + 1)
