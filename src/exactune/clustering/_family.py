"""`Linkage` and `MixedMetric`, the families whose parameters steer agglomerative clustering.

Each public class only holds a *definition*, which checks the examples, prepares them for tuning,
and says how the family is saved and cached.
"""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from exactune import _native
from exactune._checks import never_stop
from exactune._errors import InputError, LimitError, located, missing_function
from exactune._numbers import Floats, Setting
from exactune._report import ScoreStyle
from exactune._results import (
    Family,
    Params,
    Resampler,
    Result,
    StepwiseDefinition,
    chosen_setting,
    definition_of,
)
from exactune._solve import Goal, Problem, Request
from exactune.clustering._examples import Example, Points, independent_examples
from exactune.clustering._instance import ExecutionTreeInstance, LinkageInstance
from exactune.clustering._model import (
    ANY_HEIGHT,
    THRESHOLD,
    Component,
    MetricDefinitions,
    Model,
    Scale,
    parse_linkage,
)
from exactune.clustering._new_data import Clusterer, TunedOn
from exactune.clustering._objective import ClusteringObjective
from exactune.clustering._records import RecordObjective, is_record_matching
from exactune.clustering._sizes import (
    SUBSAMPLE,
    are_too_sparse_to_map,
    check_memory,
    check_size,
    sparse_remedy,
)
from exactune.geometry.internal import Space, distinct_names, weights_of, with_ranges


class ClusteringDefinition(StepwiseDefinition):
    """The workings that `Linkage` and `MixedMetric` share. Their options are in a `Model`."""

    is_maximised = False
    # If not None, a map holds each loss only up to a cap, which grows with this level.
    # `CappedSolver` sets the level on a copy, so that the cache and other machines know it.
    cap_level: int | None = None

    def __init__(self, model: Model, scale: Scale, call: str) -> None:
        """`scale` is as the user gave it, and `call` is how the family's repr starts."""
        self.model, self.is_pooled = model, model.is_pooled
        shown = True if scale is None else scale
        self._repr = f"{call}, cut={model.cut.name!r}, loss={model.loss.name!r}, scale={shown!r})"
        self.score_style = ScoreStyle("loss", is_a_share=True, is_pooled=model.is_pooled)
        names = [component.name for component in model.components]
        space = Space.simplex(names)
        if model.has_threshold:
            if THRESHOLD in names:
                raise InputError(f"{THRESHOLD!r} names the stopping height; rename that metric")
            space = with_ranges(space, {THRESHOLD: (Fraction(0), ANY_HEIGHT)})
        self.space = space
        self.tuned_on = TunedOn(has_default_scale=scale is None)

    @property
    def clusterer(self) -> Clusterer:
        return Clusterer(self.model, self.tuned_on)

    def apply(self, data: Any, setting: Setting, **options: Any) -> NDArray[np.intp]:
        return self.clusterer.apply(data, setting, **options)

    def prepare(self, request: Request, goal: Goal) -> Problem:
        request = replace(request, examples=(examples := request.listed_examples()))
        kind = RecordObjective if is_record_matching(examples, self.model) else ClusteringObjective
        return kind.problem(self, request, goal)

    def stable_setting(self, resampler: Resampler, seed: int) -> Setting | None:
        problem, best, _ = resampler.tuned
        if isinstance(problem.objective, RecordObjective):
            return problem.objective.stable_setting(problem, best)
        return super().stable_setting(resampler, seed)

    def for_examples(self, examples: Sequence[Any]) -> Self:
        """Return a copy that remembers the examples' columns and sizes, for `apply`."""
        decided = copy.copy(self)
        decided.tuned_on = TunedOn.of(examples, self.model, self.tuned_on.has_default_scale)
        return decided

    def decided(self) -> dict[str, Any]:
        return self.tuned_on.as_plain()

    def restore_decided(self, decided: dict[str, Any]) -> None:
        self.tuned_on = TunedOn.from_plain(decided)

    def restore_reading(self, reading: Mapping[str, Any]) -> None:
        """Honour a saved result that holds `standardize` among its reader's options."""
        if reading.get("standardize"):
            self.model = replace(self.model, standardize=True)

    def to_pickle(self) -> dict[str, Any]:
        # The repr shows `scale` as the user typed it, which the settings do not keep.
        return super().to_pickle() | {"shown": self._repr}

    @classmethod
    def from_pickle(cls, plain: dict[str, Any]) -> Self:
        family = super().from_pickle(plain)
        family._repr = plain["shown"]
        return family

    def functions(self) -> dict[str, Any]:
        """Return the user's own metrics by name, which a pickle holds beside the plain data."""
        return {
            name: distance
            for name, (distance, _) in self.model.metrics.items()
            if callable(distance) and distance is not missing_function
        }

    def take_functions(self, functions: dict[str, Any]) -> None:
        metrics = {
            name: metric._replace(distance=functions.get(name, metric.distance))
            for name, metric in self.model.metrics.items()
        }
        self.model = replace(self.model, metrics=metrics)

    @property
    def score_kind(self) -> str:
        return self.model.loss.name

    def __repr__(self) -> str:
        if self.model.standardize:
            return self._repr.removesuffix(")") + ", standardize=True)"
        return self._repr

    def baselines(self) -> dict[str, Setting]:
        """Return each component alone. The threshold is left out, so that it is tuned."""
        names = weights_of(self.space)
        if self.model.has_threshold and len(names) == 1:
            return {}
        return {pure: {name: Fraction(name == pure) for name in names} for pure in names}

    def check_examples(self, examples: Sequence[Any], *, threads: int, mapped: bool) -> None:
        """Refuse examples of the wrong type, without labels, or too large to run or to map."""
        for index, example in enumerate(examples):
            if not isinstance(example, Example):
                raise InputError(
                    f"example {index} is a {type(example).__name__}; "
                    "pass Points(X, labels) or Distances({name: matrix}, labels)"
                )
        mapped = mapped and not are_too_sparse_to_map(examples, self.model)
        linkage, tables = self.model.table_linkage(), []
        for index, example in enumerate(examples):
            with located(example._place(index)):
                if linkage or not example._pairs or mapped:
                    by_blocks = example._pairs and sparse_remedy(linkage, "tune on small blocks()")
                    check_size(example._size, self.model, by_blocks or SUBSAMPLE, mapped=mapped)
                    tables.append(example._size)
                # A block with no label is no mistake of the user's, and is only left out.
                if example._label_count or not example._is_a_block:
                    self._check_labels(example._label_count)
        remedy = f"pass fewer examples, run fewer jobs, or {SUBSAMPLE}"
        check_memory(tables, self.model, remedy, threads=threads, mapped=mapped)

    def _check_labels(self, count: int) -> None:
        if count == 0:
            raise InputError(
                "no point has a label, so nothing can be scored; leave this example out"
            )
        if self.model.cut is _native.Cut.best and count > _native.MAX_PRUNING_LABELS:
            raise LimitError(
                f"cut='best' takes at most {_native.MAX_PRUNING_LABELS} distinct labels, and there "
                f"are {count}; use cut='count'"
            )

    def instance(self, example: Example, index: int, method: str = "auto") -> LinkageInstance:
        kind = ExecutionTreeInstance if method == "execution_tree" else LinkageInstance
        with located(example._place(index)):
            instance = kind(example, self.model)
        return instance if self.cap_level is None else instance.capped(self.cap_level)

    def content(self, examples: Iterable[Any]) -> object:
        """Return all that the scores can depend on in these examples."""
        if self.model.standardize:
            examples = (
                each._standardized() if isinstance(each, Points) else each for each in examples
            )
        return [each._content() if isinstance(each, Example) else None for each in examples]

    def cache_content(self, example: Example) -> object:
        """Return what identifies an example's map in the cache, or None if nothing can."""
        if self.model.has_a_function:
            return None
        names = getattr(example, "_column_names", None)
        # A map depends on the standardised points, and not on who standardised them.
        settings = {key: each for key, each in self.settings().items() if key != "standardize"}
        content: list[object] = [[self.name, settings, self.content([example])], names]
        # A cache key does not tell 0 from "0", but a metric takes one as a position and one as a
        # name. So where a column's name could pass for another position, the key gets a repr too.
        chosen = [metric.columns for metric in self.model.metrics.values()]
        chooses_columns = any(each != slice(None) for each in chosen)
        if chooses_columns and any(
            str(name) != str(place) and (not isinstance(name, str) or name.lstrip("-").isdigit())
            for place, name in enumerate(names or [])
        ):
            content.append(repr([dict(zip(self.model.metrics, chosen, strict=True)), names]))
        if places := getattr(example, "_frame_columns", None):
            content.append(places)
        if self.cap_level is not None:
            content.append(f"cap {self.cap_level}")
        return content

    def example_name(self, examples: Sequence[Example], index: int) -> str:
        example = examples[index]
        has_only_a_group = example._origin is None and example.group is not None
        return example._place(index) + (f", group {example.group}" if has_only_a_group else "")

    def independent_examples(self, examples: Sequence[Example]) -> float:
        return independent_examples(examples)


class LinkageDefinition(ClusteringDefinition):
    """The workings of `Linkage`: each component is a linkage, on any metric."""

    methods = ("walk", "execution_tree")

    def __init__(self, components: Iterable[str], **options: Any) -> None:
        names = list(distinct_names(components, "components"))
        model = Model.of(list(map(_parse_component, names)), **options)
        super().__init__(model, options["scale"], f"Linkage({names}")

    def settings(self) -> dict[str, Any]:
        return {"components": list(weights_of(self.space)), **self.model.as_plain()}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        return cls(settings["components"], **Model.options_from_plain(settings))


class MixedMetricDefinition(ClusteringDefinition):
    """The workings of `MixedMetric`: each component is a metric, and all have one linkage."""

    methods = ("walk",)

    def __init__(self, linkage: str, metrics: Iterable[str], **options: Any) -> None:
        if (kind := parse_linkage(linkage)) in (_native.Linkage.ward, _native.Linkage.centroid):
            raise InputError(
                f"the {linkage} height is not linear in a mix of metrics; mix the heights instead, "
                f"as in Linkage(['{linkage}:euclidean', '{linkage}:cosine'])"
            )
        names = list(distinct_names(metrics, "metrics"))
        components = [Component(name, kind, name) for name in names]
        defined = metrics if isinstance(metrics, Mapping) else None
        # The average of a mix is the mix of the averages, so that case can run as a `Linkage`.
        mixes_metrics = kind is not _native.Linkage.average
        model = Model.of(components, defined, **options, mixes_metrics=mixes_metrics)
        super().__init__(model, options["scale"], f"MixedMetric({linkage!r}, {names}")

    def settings(self) -> dict[str, Any]:
        linkage = self.model.components[0].linkage.name
        return {"linkage": linkage, "names": list(weights_of(self.space)), **self.model.as_plain()}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        options = Model.options_from_plain(settings)
        defined, names = options.pop("metrics"), settings["names"]
        metrics = {name: defined[name] for name in names} if defined else names
        return cls(settings["linkage"], metrics, **options)


class Linkage(Family, definition=LinkageDefinition):
    """Agglomerative clustering that merges the pair with the least weighted sum of linkages.

    The weights, one per component, are the parameters. The score is a loss. `apply` numbers the
    clusters from 0 in the order of their first points, and matches a frame's columns by name.

    The model is exact. In each example, each metric is rounded once to a multiple of 2^(e - 36),
    where 2^e is the least power of two above its largest distance. Ward's and the centroids'
    heights are rounded to that grid too, and averages are fractions. A cluster is named by its
    first point, and among pairs of equal height the one with the least names merges. A cell's
    `outcome` is each point's cluster or, under "best", the set of the points of each merge.

    Args:
        components: Each is "linkage" or "linkage:metric", and names its weight. The linkages
            single, complete, average and median_low take the least, greatest, mean and lower median
            distance between two clusters. As in SciPy, ward and centroid treat any distances as
            Euclidean.
        cut: "count" stops at as many clusters as there are labels, and "threshold" at a height,
            which is one more parameter. "best" takes the best pruning of the whole tree, which
            needs the labels and so cannot be applied to new data.
        loss: "hamming", the share of labelled points in the wrong cluster; or one minus the
            adjusted Rand index, "ari", or the F1 score of pairs, "pair_f1". These are means over
            the examples. "pooled_pair_f1" is one minus the F1 of all examples' pairs together.
        scale: True divides each metric by its mean within the example, except under a threshold,
            and `{metric: constant}` by that constant. Both also divide Ward's height by the square
            root of the number of points. False scales nothing. None is as True, but under a
            threshold with Ward, `apply` then refuses data of over twice or under half the size.
        standardize: Gives each column mean 0 and variance 1 within each example, and in new data.
        metrics: Defines metrics by name. Each is SciPy's name for one or a function of two rows,
            alone or in a pair with its columns.

    Raises:
        InputError: If a linkage, cut or loss is unknown, or the cut does not suit the loss.
        LimitError: If there are more than 16 components.

    Example:
        >>> import exactune as et
        >>> from exactune.clustering import Linkage, Points
        >>> chain = Points([[0], [2], [4], [6], [9], [10]], list("aaaabb"))
        >>> result = et.tune(Linkage(["single", "complete"]), [chain])
        >>> float(result.score), result.status
        (0.0, 'optimal')
        >>> result.apply([[0], [1], [7], [9]], n_clusters=2).tolist()
        [0, 0, 1, 1]
    """

    def __init__(
        self,
        components: Iterable[str],
        *,
        cut: str = "count",
        loss: str = "hamming",
        scale: Scale = None,
        standardize: bool = False,
        metrics: MetricDefinitions | None = None,
    ) -> None:
        super().__init__(
            components, cut=cut, loss=loss, scale=scale, standardize=standardize, metrics=metrics
        )


class MixedMetric(Family, definition=MixedMetricDefinition):
    """One linkage over a weighted sum of metrics, which are mixed first and linked after.

    The weights, one per metric, are the parameters. The score is a loss.

    Args:
        linkage: single, complete, average or median_low.
        metrics: Their names, which are also those of the weights; or a dictionary that defines
            them, as for `Linkage`.
        cut, loss, scale, standardize: As for `Linkage`.

    Raises:
        InputError: As for `Linkage`, and for ward and centroid, which cannot link a mix.

    Example:
        >>> import exactune as et
        >>> from exactune.clustering import Distances, MixedMetric
        >>> known = Distances({"name": [0.1, 0.2, 0.9], "city": [0.3, 0.8, 0.1]}, list("aab"))
        >>> family = MixedMetric("single", ["name", "city"], cut="threshold")
        >>> result = et.tune(family, [known])
        >>> result.apply(Distances({"name": [0.9, 0.1, 0.8], "city": [0.7, 0.2, 0.9]})).tolist()
        [0, 1, 0]
    """

    def __init__(
        self,
        linkage: str,
        metrics: Iterable[str] | MetricDefinitions,
        *,
        cut: str = "count",
        loss: str = "hamming",
        scale: Scale = None,
        standardize: bool = False,
    ) -> None:
        super().__init__(linkage, metrics, cut=cut, loss=loss, scale=scale, standardize=standardize)


def linkage_matrix(result: Result, data: Any, *, params: Params = None) -> Floats:
    """Run a tuned clustering to the end, and return its tree as SciPy's `linkage` does.

    Args:
        result: From tuning a `Linkage` or a `MixedMetric`.
        data: An array, a data frame, `Points` or `Distances`. Labels are not needed.
        params: The setting, as for `Result.apply`. By default it is the advice.

    Returns:
        A row for each merge, with its two clusters, its height and its number of points, for
        SciPy's `dendrogram` and `fcluster`. In some mixes a merge is lower than one before it.

    Raises:
        InputError: If the result is another family's, or the data lacks a column or a metric.
        LimitError: If there are more than 16,000 points, and a table of all pairs is needed.

    Example:
        >>> import exactune as et
        >>> from exactune.clustering import Linkage, Points, linkage_matrix
        >>> known = Points([[0], [1], [5]], ["a", "a", "b"])
        >>> result = et.tune(Linkage(["single"], cut="threshold"), [known])
        >>> linkage_matrix(result, [[0], [2], [7]]).tolist()
        [[0.0, 1.0, 2.0, 2.0], [2.0, 3.0, 5.0, 3.0]]
    """
    family = definition_of(result.family) if isinstance(result, Result) else None
    if not isinstance(family, ClusteringDefinition):
        raise InputError("the first argument must be the result of tuning a clustering")
    setting = chosen_setting(result, params)
    return family.clusterer.instance(data, setting).clusters_and_matrix(setting, 1, never_stop)[1]


def _parse_component(name: str) -> Component:
    linkage, colon, metric = name.partition(":")
    if colon and not metric:
        raise InputError(f"{name!r} lacks a metric after the colon")
    return Component(name, parse_linkage(linkage), metric or None)
