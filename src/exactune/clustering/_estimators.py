"""The clustering families as scikit-learn estimators.

`LinkageClustering` clusters with weights that it is given. `TunedClustering` first learns the
weights from labelled rows, by calling `tune`. Both build a `Linkage` or a `MixedMetric` from their
options, and leave the work to that family's *definition*, the private object behind it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from fractions import Fraction
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from exactune._api import tune
from exactune._checks import never_stop
from exactune._errors import InputError
from exactune._io import in_row_order, row_index, rows_by_name
from exactune._numbers import Number, as_floats
from exactune._pickles import Pickled
from exactune._results import Family, Params, chosen_setting, definition_of
from exactune.clustering._examples import Points
from exactune.clustering._family import ClusteringDefinition, Linkage, MixedMetric
from exactune.clustering._instance import PairCounts
from exactune.clustering._model import THRESHOLD, MetricDefinitions, Scale


# scikit-learn provides the repr. An estimator that was pickled before an option existed gets that
# option's default from the class.
@dataclass(repr=False, eq=False, kw_only=True)
class _Estimator(BaseEstimator, Pickled):  # type: ignore[misc]
    """What both estimators share: their options, and how those become a family."""

    n_clusters: int | None = None
    linkage: str | None = None
    metrics: MetricDefinitions | None = None
    scale: Scale = None
    standardize: bool = False
    as_given: bool = False

    def _to_pickle(self) -> dict[str, Any]:
        """Return nothing, since scikit-learn stores and restores all the attributes."""
        return {}

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Self:
        return object.__new__(cls)

    def _family(self, names: Sequence[str], loss: str = "hamming") -> Family:
        cut = THRESHOLD if self.n_clusters is None else "count"
        options: dict[str, Any] = {"scale": self.scale, "standardize": self.standardize}
        if self.linkage is None:
            return Linkage(names, cut=cut, loss=loss, metrics=self.metrics, **options)
        metrics = {name: (self.metrics or {}).get(name, name) for name in names}
        return MixedMetric(self.linkage, metrics, cut=cut, loss=loss, **options)

    def _points(self, X: NDArray[Any], labels: Any = None) -> Points:
        points = Points(X, labels, as_given=self.as_given)
        points._column_names = list(getattr(self, "feature_names_in_", []))
        return points


@dataclass(repr=False, eq=False)
class LinkageClustering(ClusterMixin, _Estimator):  # type: ignore[misc]
    """Agglomerative clustering with given weights. `fit` sets `labels_` and `linkage_matrix_`.

    Args:
        weights: By component, as in `Result.params`, so under a threshold they include that.
            By default, Ward linkage alone.
        n_clusters: None to stop at the threshold.
        linkage: Makes it a `MixedMetric` with this linkage, whose weights go by metric.
        metrics, scale, standardize: As for `Linkage`.
        as_given: As for `Points`.

    Raises:
        InputError: From `fit`, if the weights do not add up to 1, or if there is both a threshold
            and a number of clusters, or neither.

    Example:
        >>> from exactune.clustering import LinkageClustering
        >>> mix = LinkageClustering({"ward": 0.3, "single": 0.7}, n_clusters=2)
        >>> mix.fit_predict([[0], [9], [1], [8]]).tolist()
        [0, 1, 0, 1]
    """

    weights: Mapping[str, Number] | None = None
    _: KW_ONLY
    n_clusters: int | None = 2
    scale: Scale = True

    def fit(self, X: Any, y: object = None) -> Self:
        """Cluster the rows of `X`. `y` is ignored."""
        weights = {"ward": Fraction(1)} if self.weights is None else self.weights
        if (THRESHOLD in weights) != (self.n_clusters is None):
            raise InputError("a 'threshold' among the weights and n_clusters=None go together")
        definition = definition_of(self._family([name for name in weights if name != THRESHOLD]))
        assert isinstance(definition, ClusteringDefinition)
        setting = definition.checked_setting(weights, "weights")
        instance = definition.clusterer.instance(self._points(validate_data(self, X)))
        count = instance.checked_count(self.n_clusters)
        labels, self.linkage_matrix_ = instance.clusters_and_matrix(setting, count, never_stop)
        self.labels_, self.n_clusters_ = np.array(labels, dtype=np.intp), max(labels) + 1
        return self


@dataclass(repr=False, eq=False)
class TunedClustering(_Estimator):
    """Learns weights from labelled groups. `predict` then clusters new data as a whole.

    `fit` sets `result_`, and the `weights_` in use, which suit a `LinkageClustering`. Under
    `cross_val_score` with `GroupKFold`, turn on scikit-learn's `enable_metadata_routing` and pass
    `params={"groups": groups}`, so that both `fit` and `score` get the groups.

    Args:
        components: As for `Linkage`, or with `linkage` the metrics of a `MixedMetric`.
        n_clusters: How many clusters `predict` makes. With None, a threshold is learned instead.
        loss, metrics, scale, standardize: As for `Linkage`.
        as_given: As for `Points`.
        params: The setting to cluster with, as for `Result.apply`. By default it is the advice.
        gap, time_limit, n_jobs: As for `tune`.

    Raises:
        InputError: From `fit` and `score`, if `y` or `groups` lacks a value for each row. From
            `predict` and `score`, if the size of the data calls for a choice of `scale`.

    Example:
        >>> from exactune.clustering import TunedClustering
        >>> tuned = TunedClustering(["single", "complete"]).fit([[0], [1], [7], [8]], [0, 0, 1, 1])
        >>> tuned.predict([[20], [40], [21], [60]]).tolist()
        [0, 1, 0, 2]
    """

    components: Sequence[str] = ("ward", "single")
    _: KW_ONLY
    loss: str = "hamming"
    params: Params = None
    gap: Number = 0
    time_limit: Number | None = None
    n_jobs: int | None = None

    # With scikit-learn's routing of metadata switched on, cross-validation hands on the groups.
    __metadata_request__fit: ClassVar = {"groups": True}
    __metadata_request__score: ClassVar = {"groups": True}

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Tune on one example for each group of rows. Without groups, all rows are one."""
        self.result_ = tune(
            self._family(self.components, self.loss),
            self._examples(X, y, groups, reset=True),
            gap=self.gap,
            time_limit=self.time_limit,
            n_jobs=self.n_jobs,
        )
        self.weights_ = as_floats(chosen_setting(self.result_, self.params))
        return self

    def predict(self, X: Any) -> NDArray[np.intp]:
        """Cluster the rows together, and return each one's cluster."""
        check_is_fitted(self)
        options: dict[str, Any] = {} if self.n_clusters is None else {"n_clusters": self.n_clusters}
        points = self._points(validate_data(self, X, reset=False))
        labels: NDArray[np.intp] = self.result_.apply(points, params=self.params, **options)
        return labels

    def fit_predict(self, X: Any, y: Any, groups: Any = None) -> NDArray[np.intp]:
        """Tune on the groups, and then cluster all rows together."""
        return self.fit(X, y, groups).predict(X)

    def score(self, X: Any, y: Any, groups: Any = None, sample_weight: None = None) -> float:
        """Return one minus the loss of what `predict` gives for each group of rows, or for all.

        Rows have no weights. `sample_weight` is only there because a `Pipeline` always passes it.
        """
        check_is_fitted(self)
        if sample_weight is not None:
            raise InputError("the rows of a clustering have no weights; leave out sample_weight")
        definition = definition_of(self.result_.family)
        assert isinstance(definition, ClusteringDefinition)
        examples = self._examples(X, y, groups, reset=False)
        setting, count = chosen_setting(self.result_, self.params), self.n_clusters
        definition.check_examples(examples, threads=1, mapped=False)
        definition.clusterer.refuse_other_sizes((each._size for each in examples), setting)
        instances = [definition.instance(each, index) for index, each in enumerate(examples)]
        # `evaluate` would leave as many clusters as there are labels, and not `n_clusters`.
        runs = [(e, e.cost(setting, never_stop, e.checked_count(count))) for e in instances]
        if definition.is_pooled:
            return float(1 - PairCounts.pooled(each.counts_of(cost) for each, cost in runs).loss)
        return float(1 - sum(cost * each.score_per_cost for each, cost in runs) / len(runs))

    def _examples(self, X: Any, y: Any, groups: Any, *, reset: bool) -> list[Points]:
        """Return an example for each group of rows. `reset` records the columns, as in `fit`."""
        y, groups = in_row_order(y, row_index(X), "y"), in_row_order(groups, row_index(X), "groups")
        X = validate_data(self, X, reset=reset)
        labels = _per_row(y, len(X), "y")
        names = [0] * len(X) if groups is None else list(_per_row(groups, len(X), "groups"))
        for row, group in enumerate(names):
            if group is None or group != group:
                raise InputError(f"row {row} (counting from 0) has no group")
        return [self._points(X[own], labels[own]) for own in rows_by_name(names).values()]


def _per_row(values: Any, count: int, what: str) -> NDArray[Any]:
    if (array := np.asarray(values, dtype=object)).shape != (count,):
        raise InputError(f"{what} needs one value for each of the {count} rows, not {array.shape}")
    return array
