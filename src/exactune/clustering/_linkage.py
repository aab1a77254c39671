"""The families of mixed linkages and of mixed metrics."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from exactune import _native
from exactune._errors import InputError
from exactune._results import Family
from exactune.clustering._definition import ClusteringDefinition
from exactune.clustering._model import Component, MetricDefinitions, Model, Scale, parse_linkage
from exactune.geometry.internal import distinct_names, weights_of


class LinkageDefinition(ClusteringDefinition):
    """What stands behind `Linkage`."""

    methods = ("walk", "execution_tree")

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
        names = list(distinct_names(components, "components"))
        model = Model.of(list(map(_parse_component, names)), metrics, cut, loss, scale, standardize)
        super().__init__(model, scale, f"Linkage({names}")

    def settings(self) -> dict[str, Any]:
        return {"components": list(weights_of(self.space)), **self.model.as_plain()}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        return cls(settings["components"], **Model.options_from_plain(settings))


class MixedMetricDefinition(ClusteringDefinition):
    """What stands behind `MixedMetric`."""

    methods = ("walk",)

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
        if (kind := parse_linkage(linkage)) in (_native.Linkage.ward, _native.Linkage.centroid):
            raise InputError(
                f"the {linkage} height is not linear in a mix of metrics; mix the heights instead, "
                f"as in Linkage(['{linkage}:euclidean', '{linkage}:cosine'])"
            )
        names = list(distinct_names(metrics, "metrics"))
        components = [Component(name, kind, name) for name in names]
        defined = metrics if isinstance(metrics, Mapping) else None
        # The average of a mix is the mix of the averages.
        needs_witnesses = kind is not _native.Linkage.average
        model = Model.of(components, defined, cut, loss, scale, standardize, needs_witnesses)
        super().__init__(model, scale, f"MixedMetric({linkage!r}, {names}")

    def settings(self) -> dict[str, Any]:
        linkage = self.model.components[0].linkage.name
        return {"linkage": linkage, "names": list(weights_of(self.space)), **self.model.as_plain()}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        options = Model.options_from_plain(settings)
        defined = options.pop("metrics")
        metrics = (
            {name: defined[name] for name in settings["names"]} if defined else settings["names"]
        )
        return cls(settings["linkage"], metrics, **options)


class Linkage(Family, definition=LinkageDefinition):
    """Agglomerative clustering that merges the pair with the least weighted sum of linkages.

    The weights, one per component, are the parameters. The score is a loss.

    Args:
        components: Each is "linkage" or "linkage:metric", and names its weight. The linkages are
            single, complete, average, median_low, ward and centroid.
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


def _parse_component(name: str) -> Component:
    linkage, colon, metric = name.partition(":")
    if colon and not metric:
        raise InputError(f"{name!r} lacks a metric after the colon")
    return Component(name, parse_linkage(linkage), metric or None)
