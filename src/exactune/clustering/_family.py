"""What the families of agglomerative clustering share."""

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._errors import InputError, LimitError, listing, located, missing_function
from exactune._numbers import Floats, Number, Setting
from exactune.clustering._examples import Example, Points
from exactune.clustering._execution_tree import ExecutionTreeInstance
from exactune.clustering._instance import LinkageInstance
from exactune.clustering._limits import check_memory, check_size
from exactune.clustering._model import THRESHOLD, Model
from exactune.clustering._snippets import estimator_code
from exactune.geometry._checks import never_stop
from exactune.geometry._space import Space
from exactune.search._family import Request
from exactune.search._result import Result
from exactune.search._stepwise import StepwiseFamily

_ANY_HEIGHT = (Fraction(0), Fraction(10**300))


class ClusteringFamily(StepwiseFamily):
    _score_name = "loss"
    _is_maximised = False
    _is_a_share = True
    _repr: str

    def __init__(self, model: Model) -> None:
        self._model = model
        names = [component.name for component in model.components]
        space = Space.simplex(names)
        if model.has_threshold:
            if THRESHOLD in names:
                raise InputError(f"{THRESHOLD!r} names the stopping height; rename that metric")
            space = replace(space, names=(*names, THRESHOLD), _ranges=(*space._ranges, _ANY_HEIGHT))
        self._space = space
        # Of the data frames that it was tuned on, if any, and whether those were all points.
        self._columns: list[str] | None = None
        self._takes_points = True

    def _for_examples(self, examples: Sequence[Any]) -> "ClusteringFamily":
        decided = copy.copy(self)
        names = [getattr(example, "_column_names", []) for example in examples]
        are_text = all(isinstance(name, str) for name in names[0])
        are_shared = names.count(names[0]) == len(names)
        decided._columns = names[0] if names[0] and are_text and are_shared else None
        decided._takes_points = all(isinstance(example, Points) for example in examples)
        return decided

    def _decided(self) -> dict[str, Any]:
        return {"columns": self._columns, "takes_points": self._takes_points}

    def _decide(self, decided: dict[str, Any]) -> None:
        self._columns = list(map(str, decided["columns"] or [])) or None
        self._takes_points = bool(decided["takes_points"])

    def _to_pickle(self) -> dict[str, Any]:
        # The settings do not say whether a scale was given or is the default.
        return super()._to_pickle() | {"shown": self._repr}

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Any:
        family = super()._from_pickle(plain)
        family._repr = plain["shown"]
        return family

    def _functions(self) -> dict[str, Any]:
        return {
            name: distance
            for name, (distance, _) in self._model.metrics.items()
            if callable(distance) and distance is not missing_function
        }

    def _take_functions(self, functions: dict[str, Any]) -> None:
        metrics = {
            name: metric._replace(distance=functions.get(name, metric.distance))
            for name, metric in self._model.metrics.items()
        }
        self._model = replace(self._model, metrics=metrics)

    def _options(self) -> str:
        return f"cut={self._model.cut.name!r}, loss={self._model.loss.name!r}"

    def _baselines(self) -> dict[str, Setting]:
        names = self._space._weights
        if self._model.has_threshold and len(names) == 1:
            return {}
        return {pure: {name: Fraction(name == pure) for name in names} for pure in names}

    def _searched_space(self, request: Request) -> Space:
        """Unless it has limits, a threshold ranges up to where everything has merged."""
        space = super()._searched_space(request)
        if not self._model.has_threshold or space._ranges[-1][1] < _ANY_HEIGHT[1]:
            return space
        examples = request.listed_examples()
        self._check(examples, threads=1, mapped=True)
        highest = max(self._prepare(each, i).highest_merge() for i, each in enumerate(examples))
        low = space._ranges[-1][0]
        return space._narrowed({THRESHOLD: (low, _round_up(max(highest, low)))}, None)

    def _check(self, examples: Sequence[Any], *, threads: int, mapped: bool) -> None:
        for index, example in enumerate(examples):
            if not isinstance(example, Example):
                raise InputError(
                    f"example {index} is a {type(example).__name__}; "
                    "pass Points(X, labels) or Distances({name: matrix}, labels)"
                )
            with located(example._place(index)):
                check_size(example._size, self._model, mapped=mapped)
                self._check_labels(example._label_count)
        sizes = [example._size for example in examples]
        check_memory(sizes, self._model, threads=threads, mapped=mapped)

    def _check_labels(self, count: int) -> None:
        if count == 0:
            raise InputError(
                "no point has a label, so nothing can be scored; leave this example out"
            )
        if self._model.cut is _native.Cut.best and count > _native.MAX_PRUNING_LABELS:
            raise LimitError(
                f"cut='best' takes at most {_native.MAX_PRUNING_LABELS} distinct labels, and there "
                f"are {count}; use cut='count'"
            )

    def _prepare(self, example: Example, index: int, method: str = "auto") -> LinkageInstance:
        kind = ExecutionTreeInstance if method == "execution_tree" else LinkageInstance
        with located(example._place(index)):
            return kind(example, self._model)

    def _apply(self, data: Any, setting: Setting, **options: Any) -> NDArray[np.intp]:
        if self._model.cut is _native.Cut.best:
            raise InputError(
                "cut='best' needs the labels, so it cannot be applied to new data; "
                "tune with cut='count'"
            )
        if self._model.has_threshold and options:
            raise InputError("the threshold decides the number of clusters; call apply(X)")
        if not self._model.has_threshold and list(options) != ["n_clusters"]:
            raise InputError("apply needs n_clusters, and no other option: apply(X, n_clusters=5)")
        instance = self._for_new_data(data)
        count = instance.checked_count(options["n_clusters"]) if options else None
        return np.array(instance.clusters(setting, count, never_stop), dtype=np.intp)

    def _content(self, examples: Iterable[Any]) -> object:
        return [each._content() if isinstance(each, Example) else None for each in examples]

    def _cache_content(self, example: Example) -> object:
        if self._has_a_function():
            return None
        names = getattr(example, "_column_names", None)
        content = [super()._cache_content(example), names]
        # The key does not tell 0 from "0", but a metric takes one as a place and one as a name.
        chosen = [metric.columns for metric in self._model.metrics.values()]
        if any(each != slice(None) for each in chosen) and any(
            str(name) != str(place) and (not isinstance(name, str) or name.lstrip("-").isdigit())
            for place, name in enumerate(names or [])
        ):
            content.append(repr([dict(zip(self._model.metrics, chosen, strict=True)), names]))
        return content

    def _example_name(self, example: Example, index: int) -> str:
        return example._place(index)

    def _usage(self, setting: Setting) -> str:
        if self._takes_points and not self._has_a_function():
            return estimator_code(self._model, self._settings(), setting)
        call = super()._usage(setting)
        return call if self._model.has_threshold else call.replace("data, ", "data, n_clusters=k, ")

    def _has_a_function(self) -> bool:
        return any(callable(metric.distance) for metric in self._model.metrics.values())

    def _for_new_data(self, data: Any) -> LinkageInstance:
        if self._columns and any(isinstance(name, str) for name in getattr(data, "columns", [])):
            if missing := [name for name in self._columns if name not in data.columns]:
                raise InputError(
                    f"it was tuned with the columns {listing(missing)}, which are missing"
                )
            data = data[self._columns]
        example = data if isinstance(data, Example) else Points(data)
        check_size(example._size, self._model, mapped=False)
        check_memory([example._size], self._model, threads=1, mapped=False)
        return LinkageInstance(example, self._model)


def linkage_matrix(
    result: Result, data: Any, *, params: Mapping[str, Number] | None = None
) -> Floats:
    """The tuned clustering's whole tree on `data`, for SciPy's `dendrogram` and `fcluster`."""
    if not isinstance(result, Result) or not isinstance(family := result.family, ClusteringFamily):
        raise InputError("the first argument must be the result of tuning a clustering")
    setting = result.exact_params if params is None else family._setting(params, "params")
    return family._for_new_data(data).linkage_matrix(setting, never_stop)


def _round_up(height: Fraction) -> Fraction:
    """To above it, in two digits."""
    if not height:
        return Fraction(1)
    digits = math.floor(math.log10(height.numerator) - math.log10(height.denominator))
    unit = Fraction(10) ** (digits - 1)
    return (height // unit + 1) * unit
