"""Tuned decisions as a scikit-learn classifier."""

import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_regressor
from sklearn.model_selection import check_cv, cross_val_predict
from sklearn.utils import Bunch, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from exactune._errors import InputError, listing
from exactune._numbers import Number
from exactune._pickles import Pickled
from exactune._verbs import tune
from exactune.classification._cut_points import CutPoints
from exactune.classification._definition import ClassifierDefinition
from exactune.classification._metrics import MetricLike
from exactune.classification._predictions import Predictions
from exactune.classification._votes import Blend, ClassWeights
from exactune.geometry.internal import distinct_names
from exactune.results import Family, definition_of
from exactune.tables import ordered_categories

_LONE = "model"


class TunedClassifier(ClassifierMixin, BaseEstimator, Pickled):  # type: ignore[misc]
    """A scikit-learn classifier that tunes how its estimators' scores become classes.

    Args:
        estimators: One estimator, or several as a list of (name, estimator) or a dictionary.
            Several classifiers get a `Blend`, one gets `ClassWeights`, and regressors get
            `CutPoints`. A regressor is fitted to the labels or, for text, to their places in order.
        metric: As for `Blend`.
        cv: The folds, as scikit-learn takes them. Each row must be tested once.
        gap, time_limit, n_jobs: As for `tune`.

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

    def __init__(
        self,
        estimators: Any,
        *,
        metric: MetricLike,
        cv: Any = 5,
        gap: Number = 0,
        time_limit: Number | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimators = estimators
        self.metric = metric
        self.cv = cv
        self.gap = gap
        self.time_limit = time_limit
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Tune on out-of-fold predictions, and then fit each estimator to all rows.

        Args:
            X: The rows, in any form that the estimators take.
            y: Each row's true class. The classes are in sorted order, or in that of an ordered
                categorical.
            groups: Each row's group. They go to `cv`, and stay together in the result's held-out
                scores.

        Returns:
            This classifier.

        Raises:
            InputError: If the metric is unknown, or the estimators are neither all regressors nor
                all classifiers with `predict_proba`.
        """
        categories = ordered_categories(y)
        y = validate_data(self, y=y)
        check_classification_targets(y)
        # The estimators check X, since a pipeline among them may take text or a data frame.
        validate_data(self, X, skip_check_array=True)
        self.classes_, places = np.unique(y, return_inverse=True)
        present = self.classes_.tolist()
        classes = [each for each in categories or present if each in present]
        columns = np.searchsorted(self.classes_, classes)
        named = self._named()
        family = self._family(named)
        is_cut = isinstance(family, CutPoints)
        is_text = y.dtype.kind in "OSU" and isinstance(classes[0], str)
        if (is_cut or self.metric == "qwk") and is_text and not categories and len(classes) > 2:
            warnings.warn(
                f"the classes are taken in their sorted order, {listing(classes)}; for another, "
                "pass numbers or an ordered categorical",
                stacklevel=2,
            )
        are_rising_numbers = y.dtype.kind in "iuf" and classes == present
        target = np.argsort(columns)[places] if is_cut and not are_rising_numbers else y
        folds = list(check_cv(self.cv, y, classifier=True).split(X, y, groups))
        method = "predict" if is_cut else "predict_proba"
        scores = {
            name: cross_val_predict(each, X, target, cv=folds, method=method)
            for name, each in named.items()
        }
        predictions = Predictions(_in_order(scores, columns), y, classes=classes)
        with warnings.catch_warnings():
            # These predictions are known to be out of fold.
            warnings.filterwarnings("ignore", ".* is right on every row")
            self.result_ = tune(
                family,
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
        method = "predict" if isinstance(self.result_.family, CutPoints) else "predict_proba"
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
        pairs = self._pairs() or [(_LONE, self.estimators)]
        if not all(hasattr(each, "fit") for _, each in pairs):
            raise InputError(
                "estimators must be one estimator, or a list of (name, estimator), not "
                f"{self.estimators!r}"
            )
        distinct_names([name for name, _ in pairs], "the estimators' names")
        return dict(pairs)

    def _family(self, named: dict[str, Any]) -> Family:
        names = list(named) if len(named) > 1 else None
        if all(map(is_regressor, named.values())):
            return CutPoints(names, metric=self.metric)
        for name, each in named.items():
            if not hasattr(each, "predict_proba"):
                raise InputError(
                    f"{name!r} gives no probabilities; use only regressors, or only classifiers "
                    "that have predict_proba, such as CalibratedClassifierCV"
                )
        return Blend(names, metric=self.metric) if names else ClassWeights(metric=self.metric)

    def _to_pickle(self) -> dict[str, Any]:
        """Return nothing: all attributes are public, and scikit-learn stores and restores them."""
        return {}

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Self:
        return object.__new__(cls)


def _in_order(scores: dict[str, Any], columns: NDArray[np.intp]) -> dict[str, Any]:
    """Put the sorted columns of `predict_proba` in the order of the classes."""
    return {
        name: each[:, columns] if each.shape[1:] == columns.shape else each
        for name, each in scores.items()
    }
