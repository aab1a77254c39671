"""The family of mixed linkages."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._errors import InputError, LimitError, listing, located, require_choice
from exactune._numbers import Number, Setting, positive, whole
from exactune.clustering._examples import Example, Points
from exactune.clustering._execution_tree import ExecutionTreeInstance
from exactune.clustering._instance import Component, LinkageInstance
from exactune.clustering._limits import check_memory, check_size
from exactune.geometry._checks import never_stop
from exactune.geometry._space import Space
from exactune.search._stepwise import StepwiseFamily


class Linkage(StepwiseFamily):
    """Agglomerative clustering that merges the pair with the least weighted sum of linkages.

    The weights, one per component, are the parameters. The score is the share of labelled points
    that end up in the wrong cluster.

    Args:
        components: Each is "linkage" or "linkage:metric", and names its weight. The linkages are
            single, complete, average, ward and median_low.
        cut: "count" stops at as many clusters as there are labels. "best" takes the best pruning
            of the whole tree, which needs the labels and so cannot be applied to new data.
        loss: "hamming".
        scale: True divides each metric by its mean within the example, and `{metric: constant}` by
            that constant. Both also divide Ward's height by the square root of the number of
            points. False scales nothing.
    """

    _score_name = "loss"
    _methods = ("walk", "execution_tree")

    def __init__(
        self,
        components: Iterable[str],
        *,
        cut: str = "count",
        loss: str = "hamming",
        scale: bool | Mapping[str, Number] = True,
    ) -> None:
        if isinstance(components, str) or not isinstance(components, Iterable):
            raise InputError(
                f"components must be a list such as ['ward', 'single'], not {components!r}"
            )
        self._components = [_parse_component(name) for name in components]
        if not self._components:
            raise InputError("there are no components; try ['ward', 'single']")
        if len(self._components) > _native.MAX_COMPONENTS:
            raise LimitError(
                f"{len(self._components)} components are too many; mix at most "
                f"{_native.MAX_COMPONENTS}, and tune at most {_native.MAX_DIMENSION + 1} at once"
            )
        self._space = Space.simplex(component.name for component in self._components)
        require_choice("cut", cut, list(_native.Cut.__members__))
        require_choice("loss", loss, ["hamming"])
        self._cut = _native.Cut[cut]
        self._scale = _parse_scale(scale, self._components)
        self._repr = f"Linkage({list(self._space.names)}, cut={cut!r}, scale={scale!r})"

    def __repr__(self) -> str:
        return self._repr

    def _baselines(self) -> dict[str, Setting]:
        names = self._space.names
        return {pure: {name: Fraction(name == pure) for name in names} for pure in names}

    def _check(self, examples: Sequence[Any], *, threads: int, mapped: bool) -> None:
        for index, example in enumerate(examples):
            if not isinstance(example, Example):
                raise InputError(
                    f"example {index} is a {type(example).__name__}; "
                    "pass Points(X, labels) or Distances({name: matrix}, labels)"
                )
            with located(example._place(index)):
                check_size(example._size, self._components, mapped=mapped)
                self._check_labels(example._label_count)
        sizes = [example._size for example in examples]
        check_memory(sizes, self._components, threads=threads, mapped=mapped)

    def _check_labels(self, count: int) -> None:
        if count == 0:
            raise InputError(
                "no point has a label, so nothing can be scored; leave this example out"
            )
        if self._cut is _native.Cut.best and count > _native.MAX_PRUNING_LABELS:
            raise LimitError(
                f"cut='best' takes at most {_native.MAX_PRUNING_LABELS} distinct labels, and there "
                f"are {count}; use cut='count'"
            )

    def _prepare(self, example: Example, index: int, method: str = "auto") -> LinkageInstance:
        kind = ExecutionTreeInstance if method == "execution_tree" else LinkageInstance
        with located(example._place(index)):
            return kind(example, self._components, self._scale, self._cut)

    def _apply(self, data: Any, setting: Setting, **options: Any) -> NDArray[np.intp]:
        if self._cut is _native.Cut.best:
            raise InputError(
                "cut='best' needs the labels, so it cannot be applied to new data; "
                "tune with cut='count'"
            )
        if list(options) != ["n_clusters"]:
            raise InputError("apply needs n_clusters, and no other option: apply(X, n_clusters=5)")
        count = whole(options["n_clusters"], "n_clusters")
        example = data if isinstance(data, Example) else Points(data)
        if not 1 <= count <= example._size:
            raise InputError(f"n_clusters is {count}, but must be from 1 to {example._size}")
        check_size(example._size, self._components, mapped=False)
        check_memory([example._size], self._components, threads=1, mapped=False)
        instance = LinkageInstance(example, self._components, self._scale, self._cut)
        return np.array(instance.clusters(setting, count, never_stop), dtype=np.intp)


def _parse_component(name: object) -> Component:
    if not isinstance(name, str):
        raise InputError(f"a component is text such as 'ward' or 'single:cosine', not {name!r}")
    linkage, colon, metric = name.partition(":")
    if linkage == "median":
        raise InputError(
            "'median' is ambiguous, since SciPy means a centroid method by it; "
            "use 'median_low' for the lower median of the pairwise distances"
        )
    require_choice("linkage", linkage, list(_native.Linkage.__members__))
    if colon and not metric:
        raise InputError(f"{name!r} lacks a metric after the colon")
    return Component(name, _native.Linkage[linkage], metric or None)


def _parse_scale(
    scale: object, components: Sequence[Component]
) -> bool | dict[str | None, Fraction]:
    if isinstance(scale, bool | np.bool_):
        return bool(scale)
    if not isinstance(scale, Mapping):
        raise InputError(f"scale must be True, False or {{metric: constant}}, not {scale!r}")
    keys = {component.metric: component.metric or "euclidean" for component in components}
    if missing := sorted(set(keys.values()) - set(scale)):
        raise InputError(f"scale lacks a constant for {listing(missing)}")
    return {metric: positive(scale[key], f"the scale of {key!r}") for metric, key in keys.items()}
