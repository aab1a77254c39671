"""The options of a clustering family, checked and held in a `Model`.

A *component* is one linkage on one metric, such as "single:cosine", and has one weight. The
algorithm always merges the two clusters with the least weighted sum of the components, which is
the merge's *height*. The *cut* says when merging stops, and the *loss* how the result is scored.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from exactune import _native
from exactune._errors import InputError, LimitError, listing, missing_function, require_choice
from exactune._numbers import Number, Setting, from_texts, positive, to_text
from exactune.geometry.internal import ReducedSpace

THRESHOLD = "threshold"
# The top of the threshold's range until the examples or the user's limits lower it.
ANY_HEIGHT = Fraction(10**300)

Distance: TypeAlias = str | Callable[[Any, Any], float]
Columns: TypeAlias = slice | Iterable[int] | Iterable[str]
MetricDefinitions: TypeAlias = Mapping[str, Distance | tuple[Distance, Columns]]
Scale: TypeAlias = bool | Mapping[str, Number] | None


class Component(NamedTuple):
    """One linkage on one metric, with the name of its weight."""

    name: str
    linkage: _native.Linkage
    # None stands for Euclidean distance, or for an example's only matrix.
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
    # Whether the distances are mixed first and linked after, as in `MixedMetric`.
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
        """Check the options as the user passed them."""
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
        # One threshold must mean the same in every example, so no example's own mean is used.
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
        """Turn what `as_plain` returned back into the families' keyword arguments."""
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

    @property
    def scaled_by_size(self) -> list[str]:
        """The components whose heights are divided by the root of the number of points."""
        components = self.components if self.scale else []
        return [each.name for each in components if each.linkage is _native.Linkage.ward]

    @property
    def has_a_function(self) -> bool:
        """Whether a metric is the user's own function, which can be neither cached nor printed."""
        return any(callable(metric.distance) for metric in self.metrics.values())

    def table_linkage(self, setting: Setting | None = None) -> str | None:
        """Name a linkage that cannot run on listed pairs alone, if any has weight."""
        used = (each.linkage for each in self.components if not setting or setting[each.name])
        return next((each.name for each in used if not _native.can_be_sparse(each)), None)

    def used_on(self, reduced: ReducedSpace) -> list[str]:
        """Return the components whose weights are not 0 throughout the reduced space."""
        return [each.name for each in self.components if any(reduced.forms[each.name])]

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
