"""`TunedClassifier`, which tunes how the scores of scikit-learn estimators become classes.

Fitting gets each estimator's out-of-fold predictions, tunes `Blend`, `ClassWeights` or `CutPoints`
on those, and then fits the estimators to all rows. Only this file of the package imports
scikit-learn, so it is loaded on first use.
"""

from collections.abc import Mapping
from inspect import getfullargspec, unwrap
from numbers import Integral
from typing import Any, Self, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_regressor
from sklearn.model_selection import StratifiedGroupKFold, check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import Bunch, _safe_indexing, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_sample_weight,
    check_is_fitted,
    has_fit_parameter,
    validate_data,
)

from exactune._api import tune
from exactune._errors import InputError, listing
from exactune._io import ordered_categories
from exactune._numbers import Floats, Number
from exactune._pickles import Pickled
from exactune._results import Params, chosen_setting, definition_of
from exactune._solve import Goal, Require, group_numbers, require_few_parameters
from exactune.classification._classes import Indices, natural_order, refuse_odd_labels
from exactune.classification._examples import Predictions
from exactune.classification._family import ClassifierDefinition, CutPointsDefinition, family_for
from exactune.classification._metrics import Metric, MetricLike
from exactune.geometry.internal import distinct_names

# The name of an estimator that was given without one.
_LONE = "model"
# Rows that are near in time are alike, so they count as this many independent stretches.
_STRETCHES = 20
# The share by which the predicted class's probability leads where the classes tie.
_LEAD = 1e-9

# The rows to fit to, and the rows to predict.
Split: TypeAlias = tuple[Indices, Indices]


class TunedClassifier(ClassifierMixin, BaseEstimator, Pickled):  # type: ignore[misc]
    """A scikit-learn classifier that tunes how its estimators' scores become classes.

    Args:
        estimators: One estimator, or several as a list of (name, estimator) or a dictionary.
            One classifier gets `ClassWeights`, and several a `Blend`. Regressors get `CutPoints`,
            and so do several classifiers for two classes, which tunes their threshold too. A
            regressor is fitted to the labels or, for text, to their places in order.
        metric: As for `Blend`.
        cv: A number of folds, any scikit-learn splitter, or a list of splits. Tuning counts a row
            once for each split that tests it. Under `TimeSeriesSplit`, the advice's folds also tune
            only on the past, and its errors count 20 stretches of time as independent.
        params: The setting to predict with, as for `Result.apply`. By default it is the advice.
        require: As for `tune`, with two classes. One classifier then gets `CutPoints` too.
        gap, time_limit, n_jobs: As for `tune`.
        as_given: Use labels and scores that look wrong, as `Predictions` does.

    Attributes:
        result_: The `Result` of tuning on out-of-fold predictions.
        classes_: The sorted labels.
        estimators_: The estimators by name, each fitted to all rows.

    Example:
        >>> from sklearn.linear_model import LinearRegression
        >>> from exactune.classification import TunedClassifier
        >>> X, y = [[x] for x in range(12)], [0] * 4 + [1] * 4 + [2] * 4
        >>> model = TunedClassifier(LinearRegression(), metric="qwk", cv=4).fit(X, y)
        >>> list(model.result_.params)
        ['cut1', 'cut2']
        >>> model.predict([[1], [5.5], [10]]).tolist()
        [0, 1, 2]
    """

    # The defaults for an unpickled classifier that was stored without these options.
    as_given = False
    params: Params = None
    require: Require | None = None

    def __init__(
        self,
        estimators: Any,
        *,
        metric: MetricLike,
        cv: Any = 5,
        params: Params = None,
        require: Require | None = None,
        gap: Number = 0,
        time_limit: Number | None = None,
        n_jobs: int | None = None,
        as_given: bool = False,
    ) -> None:
        self.estimators = estimators
        self.metric = metric
        self.cv = cv
        self.params = params
        self.require = require
        self.gap = gap
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.as_given = as_given

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Tune on out-of-fold predictions, and then fit each estimator to all rows.

        Args:
            X: The rows, in any form that the estimators take.
            y: Each row's true class. For kappa, regressors or a positive class, text must be an
                ordered categorical, or a pair such as "no" and "yes".
            groups: Each row's group, which stays in one fold.
            sample_weight: Each row's weight, for the metric and each estimator or pipeline's end.

        Returns:
            This classifier.

        Raises:
            InputError: If the metric is unknown, or the estimators are neither all regressors nor
                all classifiers with `predict_proba`, or the classes' order is needed and unknown,
                or a split tests a row or group that it fits to, or an estimator takes no weights.
        """
        categories = ordered_categories(y)
        y = validate_data(self, y=y)
        check_classification_targets(y)
        # The estimators check X, since a pipeline among them may take text or a data frame.
        validate_data(self, X, skip_check_array=True)
        self.classes_, places = np.unique(y, return_inverse=True)
        named, present = self._named(), self.classes_.tolist()
        # Fitting so many models would take long before `tune` could refuse them.
        require_few_parameters(len(named) - 1, Goal.TUNE)
        if not categories:
            refuse_odd_labels(present, as_given=self.as_given)
        are_regressors = _are_regressors(named)
        classes = self._ordered(present, categories, are_regressors=are_regressors)
        # For each class from lowest to highest, its place in the sorted `classes_`.
        columns = np.searchsorted(self.classes_, classes)
        are_rising_numbers = y.dtype.kind in "iuf" and classes == present
        # Regressors learn each class's position in the order, unless the labels are rising numbers.
        target = np.argsort(columns)[places] if are_regressors and not are_rising_numbers else y
        (X,) = indexable(X)
        weights = sample_weight
        if weights is not None:
            weights = _check_sample_weight(weights, y, dtype=np.float64, ensure_non_negative=True)
        splits = self._splits(X, y, groups)
        # A row has a prediction from each split that tests it. `order` sorts those by their rows.
        tested = np.concatenate([rows for _, rows in splits])
        order = np.argsort(tested, kind="stable")
        scores, rows = {}, tested[order]
        for name, each in named.items():
            parts = [self._held_out_scores(each, X, target, weights, split) for split in splits]
            scores[name] = np.concatenate(parts)[order]
        predictions = Predictions(
            _in_order(scores, columns), y[rows], classes=classes, as_given=self.as_given
        )
        # The flag turns off the checks for scores that are leaked or are another class's.
        predictions._is_out_of_fold = True
        predictions._is_in_time_order = all(fit.max() < test.min() for fit, test in splits)
        # The predictions of one row are held out together, and so are rows that are near in time.
        together = rows if (np.diff(rows) == 0).any() else None
        if groups is not None:
            together = group_numbers(groups, len(y))[rows]
        elif predictions._is_in_time_order:
            together = np.searchsorted(rows, rows) * _STRETCHES // len(rows)
        self.result_ = tune(
            family_for(
                predictions, metric=self.metric, on_a_scale=are_regressors, require=self.require
            ),
            predictions,
            weights=None if weights is None else weights[rows],
            groups=together,
            require=self.require,
            gap=self.gap,
            time_limit=self.time_limit,
            n_jobs=self.n_jobs,
        )
        # Find the advice now, so that predicting is quick and changes nothing.
        chosen_setting(self.result_, self.params)
        self.estimators_ = Bunch(**{n: _fitted(e, X, target, weights) for n, e in named.items()})
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Classify rows with the fitted estimators and the setting that `params` names.

        Args:
            X: The rows, in the form that `fit` was given.

        Returns:
            An array with each row's class.

        Raises:
            NotFittedError: If `fit` has not been called.
        """
        return self._classify(self._scores(X))

    @available_if(lambda self: not _are_regressors(self._named()))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """Return the tuned probabilities, of which the greatest is that of the predicted class.

        They are the blend's mean, or one classifier's times the class weights. A threshold shifts
        the odds, so that it lies at one half. They are not calibrated, and regressors have none.

        Args:
            X: The rows, in the form that `fit` was given.

        Returns:
            An array with a column for each of `classes_`, whose rows add up to 1.

        Raises:
            NotFittedError: If `fit` has not been called.
        """
        scores = self._scores(X)
        definition, setting = self._definition, chosen_setting(self.result_, self.params)
        if definition.names:
            sums = np.sum([float(setting[name]) * each for name, each in scores.items()], axis=0)
        else:
            (sums,) = scores.values()
        if isinstance(definition, CutPointsDefinition):
            threshold = np.clip(float(setting["cut1"]), _LEAD, 1 - _LEAD)
            sums = sums * np.array([threshold, 1 - threshold])
        elif not definition.names:
            sums = sums * np.array([float(setting[name]) for name in definition.space.names])
        sums = sums[:, np.argsort(definition.classes)]
        # `predict` settles ties by its own rule, so its class gets a slight lead.
        predicted = np.searchsorted(self.classes_, self._classify(scores))
        greatest = sums.max(axis=1)
        sums[np.arange(len(sums)), predicted] = np.where(greatest > 0, greatest * (1 + _LEAD), 1)
        return np.asarray(sums / sums.sum(axis=1, keepdims=True))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments by name, as scikit-learn's searches need them.

        Args:
            deep: Also return each named estimator and, as `name__option`, its options.
        """
        params: dict[str, Any] = super().get_params(deep=deep)
        for name, each in self._pairs() if deep else []:
            params |= {name: each} | {f"{name}__{k}": v for k, v in each.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change arguments of the constructor, and return this classifier.

        Args:
            **params: New values, under any of the names that `get_params` returns.

        Raises:
            ValueError: If a name is unknown.
        """
        self.estimators = params.pop("estimators", self.estimators)
        if any(name in params for name, _ in self._pairs()):
            self.estimators = [(name, params.pop(name, each)) for name, each in self._pairs()]
        super().set_params(**params)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inner = [get_tags(each).input_tags for each in self._named().values()]
        tags.input_tags.sparse = all(each.sparse for each in inner)
        tags.input_tags.allow_nan = all(each.allow_nan for each in inner)
        return tags

    @property
    def _definition(self) -> ClassifierDefinition:
        return cast(ClassifierDefinition, definition_of(self.result_.family))

    def _scores(self, X: Any) -> dict[str, Any]:
        """Return each fitted estimator's scores, with the classes in the order of tuning."""
        check_is_fitted(self)
        method = "predict" if _are_regressors(self.estimators_) else "predict_proba"
        scores = {name: getattr(each, method)(X) for name, each in self.estimators_.items()}
        return _in_order(scores, np.searchsorted(self.classes_, self._definition.classes))

    def _classify(self, scores: dict[str, Any]) -> NDArray[Any]:
        return np.asarray(self.result_.apply(scores, params=self.params), self.classes_.dtype)

    def _pairs(self) -> list[tuple[str, Any]]:
        """Return the estimators that were given names."""
        given = self.estimators.items() if isinstance(self.estimators, Mapping) else self.estimators
        listed = list(given) if isinstance(self.estimators, Mapping | list | tuple) else []
        return listed if all(isinstance(p, tuple | list) and len(p) == 2 for p in listed) else []

    def _named(self) -> dict[str, Any]:
        """Return all estimators by name, after checking them."""
        pairs = self._pairs() or [(_LONE, self.estimators)]
        if not all(hasattr(each, "fit") for _, each in pairs):
            raise InputError(
                "estimators must be one estimator, or a list of (name, estimator), not "
                f"{self.estimators!r}"
            )
        distinct_names([name for name, _ in pairs], "the estimators' names")
        return dict(pairs)

    def _ordered(
        self, present: list[Any], categories: list[Any] | None, *, are_regressors: bool
    ) -> list[Any]:
        """Return the classes from lowest to highest, or sorted if that does not matter."""
        if categories:
            return [each for each in categories if each in present]
        metric, count = Metric(self.metric), len(present)
        if not (metric.needs_order(count) or (are_regressors if count > 2 else self.require)):
            return present
        if (order := natural_order(present)) is None:
            raise InputError(
                f"the order of the classes {listing(present)} is needed; pass y as numbers or an "
                "ordered categorical, from lowest to highest and with the positive class last"
            )
        return order

    def _splits(self, X: Any, y: NDArray[Any], groups: Any) -> list[Split]:
        """Return the splits. A row or group on both sides of one would reward memorising it."""
        splitter, numbers = check_cv(self.cv, y, classifier=True), group_numbers(groups, len(y))
        if groups is not None and (self.cv is None or isinstance(self.cv, Integral)):
            if not numbers.any():
                raise InputError("all rows are in one group, so none can be held out")
            splitter = StratifiedGroupKFold(min(splitter.n_splits, len(set(numbers))))
            groups = numbers
        # A split may also be given as two masks.
        rows = np.arange(len(y))
        splits = [
            (rows[fit], rows[test]) for fit, test in splitter.split(X, y, groups) if len(test)
        ]
        if not splits:
            raise InputError("cv tests no row; pass the number of folds, or a splitter")
        if any(np.isin(numbers[tested], numbers[fitted]).any() for fitted, tested in splits):
            raise InputError(
                "cv tests a row or group that it also fits to; pass the number of folds, or a "
                "splitter such as GroupKFold"
            )
        return splits

    def _held_out_scores(
        self, estimator: Any, X: Any, y: NDArray[Any], weights: Floats | None, split: Split
    ) -> Floats:
        """Fit a copy of the estimator to one side of a split, and score the other side."""
        fitted, sides = split[0], [_safe_indexing(X, rows) for rows in split]
        # A precomputed kernel has a column for each row that is fitted to.
        if get_tags(estimator).input_tags.pairwise:
            sides = [_safe_indexing(each, fitted, axis=1) for each in sides]
        model = _fitted(
            estimator, sides[0], y[fitted], None if weights is None else weights[fitted]
        )
        if is_regressor(model):
            return np.asarray(model.predict(sides[1]))
        # The fitted rows may lack a class, whose probability is then 0.
        table = np.zeros((len(split[1]), len(self.classes_)))
        table[:, np.searchsorted(self.classes_, model.classes_)] = model.predict_proba(sides[1])
        return table

    def _to_pickle(self) -> dict[str, Any]:
        """Return nothing: all attributes are public, and scikit-learn stores and restores them."""
        return {}

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Self:
        return object.__new__(cls)


def _fitted(estimator: Any, X: Any, y: NDArray[Any], weights: Floats | None) -> Any:
    """Return a fitted copy of an estimator. A pipeline hands the weights to its last step."""
    if weights is None:
        return clone(estimator).fit(X, y)
    last, option = estimator, "sample_weight"
    while isinstance(last, Pipeline):
        name, last = last.steps[-1]
        option = option.replace("sample_weight", f"{name}__sample_weight")
    # An estimator that wraps another, such as a grid search, takes any keyword.
    if not (has_fit_parameter(last, "sample_weight") or getfullargspec(unwrap(last.fit)).varkw):
        raise InputError(f"{last!r} takes no sample_weight; leave out one of the two")
    # With routing, each estimator would first have to request the weights.
    with config_context(enable_metadata_routing=False):
        return clone(estimator).fit(X, y, **{option: weights})


def _are_regressors(named: Mapping[str, Any]) -> bool:
    """Return True for regressors, False for classifiers with probabilities, or refuse."""
    if all(map(is_regressor, named.values())):
        return True
    for name in (name for name, each in named.items() if not hasattr(each, "predict_proba")):
        raise InputError(
            f"{name!r} gives no probabilities; use only regressors, or only classifiers that have "
            "predict_proba, such as CalibratedClassifierCV"
        )
    return False


def _in_order(scores: dict[str, Any], columns: NDArray[np.intp]) -> dict[str, Any]:
    """Put the sorted columns of `predict_proba` in the order of the classes."""
    return {
        name: each[:, columns] if each.shape[1:] == columns.shape else each
        for name, each in scores.items()
    }
