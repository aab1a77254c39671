"""`TunedClassifier`, which tunes how the scores of scikit-learn estimators become classes.

Fitting gets each estimator's out-of-fold predictions, tunes `Blend`, `ClassWeights` or `CutPoints`
on those, and then fits the estimators to all rows. Only this file of the package imports
scikit-learn, so it is loaded on first use.
"""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_regressor
from sklearn.model_selection import StratifiedGroupKFold, check_cv, cross_val_predict
from sklearn.utils import Bunch, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from exactune._api import tune
from exactune._errors import InputError, listing
from exactune._io import ordered_categories
from exactune._numbers import Number
from exactune._pickles import Pickled
from exactune._results import definition_of
from exactune._solve import Goal, group_numbers, require_few_parameters
from exactune.classification._classes import natural_order
from exactune.classification._examples import Predictions, refuse_odd_labels
from exactune.classification._family import ClassifierDefinition, family_for
from exactune.classification._metrics import Metric, MetricLike
from exactune.geometry.internal import distinct_names

# The name of an estimator that was given without one.
_LONE = "model"


class TunedClassifier(ClassifierMixin, BaseEstimator, Pickled):  # type: ignore[misc]
    """A scikit-learn classifier that tunes how its estimators' scores become classes.

    Args:
        estimators: One estimator, or several as a list of (name, estimator) or a dictionary.
            One classifier gets `ClassWeights`, and several a `Blend`. Regressors get `CutPoints`,
            and so do several classifiers for two classes, which tunes their threshold too. A
            regressor is fitted to the labels or, for text, to their places in order.
        metric: As for `Blend`.
        cv: The folds, as scikit-learn takes them. Each row must be tested once, and the rows
            of a group together.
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

    # The default for an unpickled classifier that was stored without this option.
    as_given = False

    def __init__(
        self,
        estimators: Any,
        *,
        metric: MetricLike,
        cv: Any = 5,
        gap: Number = 0,
        time_limit: Number | None = None,
        n_jobs: int | None = None,
        as_given: bool = False,
    ) -> None:
        self.estimators = estimators
        self.metric = metric
        self.cv = cv
        self.gap = gap
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.as_given = as_given

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Tune on out-of-fold predictions, and then fit each estimator to all rows.

        Args:
            X: The rows, in any form that the estimators take.
            y: Each row's true class. For F1, kappa or regressors, text must be an ordered
                categorical, or a pair such as "no" and "yes".
            groups: Each row's group, which stays in one fold.

        Returns:
            This classifier.

        Raises:
            InputError: If the metric is unknown, or the estimators are neither all regressors nor
                all classifiers with `predict_proba`, or the classes' order is needed and unknown,
                or `cv` splits a group.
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
        folds = self._folds(X, y, groups)
        scores = {
            name: cross_val_predict(
                each if are_regressors else _Probabilities(each, self.classes_), X, target, cv=folds
            )
            for name, each in named.items()
        }
        predictions = Predictions(
            _in_order(scores, columns), y, classes=classes, as_given=self.as_given
        )
        # The flag turns off the checks for scores that are leaked or are another class's.
        predictions._is_out_of_fold = True
        self.result_ = tune(
            family_for(predictions, self.metric, are_cut=are_regressors),
            predictions,
            groups=groups,
            gap=self.gap,
            time_limit=self.time_limit,
            n_jobs=self.n_jobs,
        )
        self.estimators_ = Bunch(**{n: clone(each).fit(X, target) for n, each in named.items()})
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """Classify rows with the fitted estimators and the tuned setting.

        Args:
            X: The rows, in the form that `fit` was given.

        Returns:
            An array with each row's class.

        Raises:
            NotFittedError: If `fit` has not been called.
        """
        check_is_fitted(self)
        method = "predict" if _are_regressors(self.estimators_) else "predict_proba"
        scores = {name: getattr(each, method)(X) for name, each in self.estimators_.items()}
        definition = definition_of(self.result_.family)
        assert isinstance(definition, ClassifierDefinition)
        scores = _in_order(scores, np.searchsorted(self.classes_, definition.classes))
        labels: NDArray[Any] = self.result_.apply(scores).astype(self.classes_.dtype)
        return labels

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
        if not (metric.needs_order(count) or (are_regressors and count > 2)):
            return present
        if (order := natural_order(present)) is None:
            raise InputError(
                f"the order of the classes {listing(present)} is needed; pass y as numbers or an "
                "ordered categorical, from lowest to highest and with the positive class last"
            )
        return order

    def _folds(self, X: Any, y: NDArray[Any], groups: Any) -> list[Any]:
        """Return the folds. A group on both sides of one would reward a model for memorising it."""
        splitter = check_cv(self.cv, y, classifier=True)
        if groups is None:
            return list(splitter.split(X, y))
        numbers = group_numbers(groups, len(y))
        if self.cv is None or isinstance(self.cv, Integral):
            splitter = StratifiedGroupKFold(min(splitter.n_splits, len(set(numbers))))
            return [fold for fold in splitter.split(X, y, numbers) if len(fold[1])]
        folds = list(splitter.split(X, y, groups))
        if any(np.isin(numbers[tested], numbers[fitted]).any() for fitted, tested in folds):
            raise InputError(
                "cv tests rows of a group that it also fits to; pass the number of folds, or a "
                "splitter such as GroupKFold"
            )
        return folds

    def _to_pickle(self) -> dict[str, Any]:
        """Return nothing: all attributes are public, and scikit-learn stores and restores them."""
        return {}

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Self:
        return object.__new__(cls)


class _Probabilities(BaseEstimator):  # type: ignore[misc]
    """Wraps a classifier so that `predict` returns its probabilities of all `classes`.

    Asked for `predict_proba`, `cross_val_predict` would number the labels from 0. An option that
    names a class, such as `class_weight`, would then mean another class in the folds.
    """

    def __init__(self, estimator: Any, classes: NDArray[Any]) -> None:
        self.estimator, self.classes = estimator, classes

    def fit(self, X: Any, y: Any) -> Self:
        self.estimator.fit(X, y)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        known = self.estimator.predict_proba(X)
        table = np.zeros((len(known), len(self.classes)))
        table[:, np.searchsorted(self.classes, self.estimator.classes_)] = known
        return table

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)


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
