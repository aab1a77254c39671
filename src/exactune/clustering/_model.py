"""What defines a clustering family, checked from what users pass."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from exactune import _native
from exactune._errors import InputError, LimitError, listing, missing_function, require_choice
from exactune._numbers import Number, from_texts, positive, to_text
from exactune._runtime import free_memory
from exactune.geometry.internal import Frame

THRESHOLD = "threshold"
# The time for a map grows about as the cube of the number of points.
MAX_MAPPED_POINTS = 4_000

_SUBSAMPLE = "use subsamples of a few hundred points (--subsample on the command line)"
# The rest is for the maps, and for what the estimate misses.
_SHARE_OF_FREE_MEMORY = 0.75
_WORD = 8
_WORDS_PER_PAIR = {_native.Linkage.average: 2, _native.Linkage.ward: 3, _native.Linkage.centroid: 3}

Distance: TypeAlias = str | Callable[[Any, Any], float]
Columns: TypeAlias = slice | Iterable[int] | Iterable[str]
MetricDefinitions: TypeAlias = Mapping[str, Distance | tuple[Distance, Columns]]
Scale: TypeAlias = bool | Mapping[str, Number] | None


class Component(NamedTuple):
    """One linkage on one metric, with the name of its weight."""

    name: str
    linkage: _native.Linkage
    # None stands for the example's default.
    metric: str | None


class Metric(NamedTuple):
    """A distance between two points, over some of their columns."""

    distance: Distance
    columns: slice | tuple[int | str, ...] = slice(None)

    def as_plain(self) -> dict[str, Any]:
        plain: dict[str, Any] = {
            "distance": self.distance if isinstance(self.distance, str) else None
        }
        if isinstance(columns := self.columns, slice):
            ends = (columns.start, columns.stop, columns.step)
            return plain | {"slice": [None if end is None else int(end) for end in ends]}
        return plain | {
            "columns": [each if isinstance(each, str) else int(each) for each in columns]
        }

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> "Metric":
        columns = slice(*plain["slice"]) if "slice" in plain else tuple(plain["columns"])
        return cls(plain["distance"] or missing_function, columns)


@dataclass(frozen=True)
class Model:
    """A family's checked options: what is mixed, where the merging stops, and what is scored."""

    components: Sequence[Component]
    metrics: Mapping[str, Metric]
    cut: _native.Cut
    loss: _native.Loss
    # True to divide each metric by its mean, False, or a divisor for each metric.
    scale: bool | Mapping[str | None, Fraction]
    # Whether the weights mix distances that one order-based linkage then links.
    mixes_metrics: bool
    # Whether each column gets mean 0 and variance 1 within each example.
    standardize: bool

    @classmethod
    def of(
        cls,
        components: Sequence[Component],
        metrics: MetricDefinitions | None,
        cut: str,
        loss: str,
        scale: Scale,
        standardize: bool,
        mixes_metrics: bool = False,
    ) -> "Model":
        if len(components) > _native.MAX_COMPONENTS:
            raise LimitError(
                f"{len(components)} components are too many; mix at most "
                f"{_native.MAX_COMPONENTS}, and tune at most {_native.MAX_DIMENSION + 1} at once"
            )
        require_choice("cut", cut, list(_native.Cut.__members__))
        require_choice("loss", loss, list(_native.Loss.__members__))
        if cut == "best" and loss != "hamming":
            raise InputError(f"loss={loss!r} needs cut='count' or cut='threshold'")
        if not isinstance(metrics, Mapping | None):
            raise InputError(f"metrics must be a dictionary by name, not {metrics!r}")
        defined = {name: _parse_metric(name, each) for name, each in (metrics or {}).items()}
        if not isinstance(standardize, bool | np.bool_):
            raise InputError(f"standardize must be True or False, not {standardize!r}")
        scales = _parse_scale(True if scale is None else scale, components)
        if cut == THRESHOLD and scales is True:
            scales = {component.metric: Fraction(1) for component in components}
        kinds = _native.Cut[cut], _native.Loss[loss]
        return cls(components, defined, *kinds, scales, mixes_metrics, bool(standardize))

    def as_plain(self) -> dict[str, Any]:
        """Return the options that both families take, in JSON's values."""
        scale: object = self.scale
        if isinstance(self.scale, Mapping):
            scale = {metric or "euclidean": to_text(each) for metric, each in self.scale.items()}
        metrics = {name: metric.as_plain() for name, metric in self.metrics.items()}
        plain = {"cut": self.cut.name, "loss": self.loss.name, "scale": scale, "metrics": metrics}
        return plain | {"standardize": self.standardize}

    @staticmethod
    def options_from_plain(plain: Mapping[str, Any]) -> dict[str, Any]:
        scale = plain["scale"] if isinstance(plain["scale"], bool) else from_texts(plain["scale"])
        metrics = {name: Metric.from_plain(each) for name, each in plain["metrics"].items()}
        options = {"cut": plain["cut"], "loss": plain["loss"], "scale": scale, "metrics": metrics}
        return options | {"standardize": plain.get("standardize", False)}

    @property
    def has_threshold(self) -> bool:
        return self.cut is _native.Cut.threshold

    @property
    def is_pooled(self) -> bool:
        return self.loss is _native.Loss.pooled_pair_f1

    def used_on(self, frame: Frame) -> list[str]:
        """Return the components whose weights are not 0 throughout the frame."""
        return [each.name for each in self.components if any(frame.forms[each.name])]

    def divisor(self, metric: str | None) -> Fraction | int:
        """Return the constant that a metric is divided by, where that is not its mean."""
        return self.scale[metric] if isinstance(self.scale, Mapping) else 1


def parse_linkage(name: str) -> _native.Linkage:
    if name == "median":
        raise InputError(
            "'median' is ambiguous, since SciPy means a centroid method by it; "
            "use 'median_low' for the lower median of the pairwise distances, or 'centroid'"
        )
    require_choice("linkage", name, list(_native.Linkage.__members__))
    return _native.Linkage[name]


def _parse_metric(name: str, definition: Any) -> Metric:
    match definition:
        case (distance, slice() as columns) if isinstance(distance, str) or callable(distance):
            return Metric(distance, columns)
        case (distance, columns) if isinstance(distance, str) or callable(distance):
            if isinstance(columns, Iterable) and not isinstance(columns, str):
                return Metric(distance, tuple(columns))
        case distance if isinstance(distance, str) or callable(distance):
            return Metric(distance)
    raise InputError(
        f"the metric {name!r} must be SciPy's name for one, a function of two rows, or a pair of "
        f"either and a list of columns, not {definition!r}"
    )


def _parse_scale(
    scale: object, components: Sequence[Component]
) -> bool | dict[str | None, Fraction]:
    if isinstance(scale, bool | np.bool_):
        return bool(scale)
    if not isinstance(scale, Mapping):
        raise InputError(f"scale must be None, True, False or {{metric: constant}}, not {scale!r}")
    keys = {component.metric: component.metric or "euclidean" for component in components}
    if missing := sorted(set(keys.values()) - set(scale)):
        raise InputError(f"scale lacks a constant for {listing(missing)}")
    return {metric: positive(scale[key], f"the scale of {key!r}") for metric, key in keys.items()}


def check_size(points: int, model: Model, *, mapped: bool, remedy: str = _SUBSAMPLE) -> None:
    limit = MAX_MAPPED_POINTS if mapped else _native.MAX_POINTS
    if points > limit:
        memory = _gigabytes(_peak_bytes([points], model, threads=1, mapped=mapped))
        raise LimitError(
            f"{points:,} points would need {memory} of memory for their distance tables, and the "
            f"limit for {'tuning' if mapped else 'one run'} is {limit:,} points; {remedy}"
        )


def check_memory(sizes: Sequence[int], model: Model, *, threads: int, mapped: bool) -> None:
    needed = _peak_bytes(sizes, model, threads=threads, mapped=mapped)
    if needed > (allowed := _SHARE_OF_FREE_MEMORY * free_memory()):
        raise LimitError(
            f"the distance tables would need {_gigabytes(needed)}, and there is room for "
            f"{_gigabytes(allowed)}; pass fewer examples, run fewer jobs, or {_SUBSAMPLE}"
        )


def _peak_bytes(sizes: Sequence[int], model: Model, *, threads: int, mapped: bool) -> int:
    metrics = len({component.metric for component in model.components})
    kept = metrics * sum(math.comb(size, 2) for size in sizes)
    # A map's table has a row for every merge too; rounding a metric takes two temporary copies.
    words = sum(_WORDS_PER_PAIR.get(component.linkage, 1) for component in model.components)
    words = 4 * words if mapped else max(words, 3)
    words += 2 * model.mixes_metrics
    working = words * sum(math.comb(size, 2) for size in sorted(sizes)[-threads:])
    return _WORD * (kept + working)


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB"
