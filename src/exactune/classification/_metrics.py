"""The metrics of a classifier, such as accuracy, F1, kappa and mean cost.

Each is a function of the confusion matrix, which adds up the rows' weights by true class (down) and
predicted class (across). `Metric` has the formulas, exact and in floats. `GroundTruth` applies a
metric to particular labels and weights, and puts it in the form that the native searches take.

Of two classes the second is the *positive* one, and a row that is given that class is *flagged*.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from exactune import _native
from exactune._errors import InputError, LimitError, listing
from exactune._io import is_frame
from exactune._numbers import Floats, as_float, as_integer_rows, as_text, exact, from_text, to_text
from exactune._report import ScoreStyle
from exactune._solve import Requirement
from exactune.classification._classes import Indices, Label, naming_of

MetricLike: TypeAlias = str | ArrayLike | Mapping[Any, Mapping[Any, Any]]

_STYLES = {
    "accuracy": ScoreStyle("accuracy", is_a_share=True, is_pooled=True),
    "balanced_accuracy": ScoreStyle("balanced accuracy", is_a_share=True, is_pooled=True),
    "precision": ScoreStyle("precision", is_a_share=True, is_pooled=True),
    "recall": ScoreStyle("recall", is_a_share=True, is_pooled=True),
    "mcc": ScoreStyle("MCC", is_pooled=True),
    "f1_macro": ScoreStyle("macro-F1", is_pooled=True),
    "qwk": ScoreStyle("kappa", is_pooled=True),
}
_F_SCORE = re.compile(r"f([0-9]{1,9}(?:\.[0-9]{1,9})?)")
_NAMES = f"{listing(_STYLES)}, 'f1' or 'f' with another number"
_COSTS = "costs"
# What a row adds to the numerator and to the denominator of each outcome of two classes. The tables
# go by true and then predicted class.
OUTCOMES = {
    "precision": ([[0, 0], [0, 1]], [[0, 1], [0, 1]]),
    "recall": ([[0, 0], [0, 1]], [[0, 0], [1, 1]]),
    "specificity": ([[1, 0], [0, 0]], [[1, 1], [0, 0]]),
    "flagged": ([[0, 1], [0, 1]], [[1, 1], [1, 1]]),
}
# Matthews' correlation has a square root in it, so it is cut off at a multiple of 1 over this.
_CORRELATION_UNITS = 10**18
# Native code holds a weight in two 64-bit words.
_WORD = 2**64
_MAX_TOTAL_WEIGHT = 2**120


class Metric:
    """One of the named metrics, or the mean of a matrix of costs."""

    def __init__(self, metric: MetricLike) -> None:
        self.costs: list[list[Fraction]] = []
        # The classes of the costs' rows and columns, if the costs were given by name.
        self._titles: list[str] = []
        # For a metric of the positive class, its two tables, like those of `OUTCOMES`.
        self.tables: tuple[list[list[int]], list[list[int]]] | None = None
        if not isinstance(metric, str):
            if isinstance(metric, Mapping):
                self._titles, metric = list(map(str, metric)), _as_matrix(metric)
            self.name, self.costs, self.style = _COSTS, _checked_costs(metric), ScoreStyle("cost")
        elif (found := _F_SCORE.fullmatch(metric)) and (beta := Fraction(found[1])):
            # A false negative counts beta^2 times as much as a false positive.
            fn, fp = (beta**2).as_integer_ratio()
            self.name, self.tables = metric, ([[0, 0], [0, fn + fp]], [[0, fp], [fn, fn + fp]])
            self.style = ScoreStyle(f"F{as_text(beta)}", is_pooled=True)
        elif metric in _STYLES:
            self.name, self.tables, self.style = metric, OUTCOMES.get(metric), _STYLES[metric]
        else:
            raise InputError(f"{metric!r} is no metric; choose from {_NAMES}")
        self.is_maximised = not self.costs

    @classmethod
    def of_outcome(cls, name: str, direction: int) -> "Metric":
        """Return the metric that is one of the `OUTCOMES`, times a direction of 1 or -1."""
        metric, (tops, bottoms) = cls("precision"), OUTCOMES[name]
        metric.name, metric.tables = name, ((direction * np.array(tops)).tolist(), bottoms)
        return metric

    def __repr__(self) -> str:
        if not self.has_costs_by_position:
            return repr(self._costs_as_given(as_float) or self.name)
        return str(self._costs_as_given(as_text)).replace("'", "")

    @property
    def has_costs_by_position(self) -> bool:
        """Whether the costs came as a bare matrix, so that only their order says whose they are."""
        return bool(self.costs) and not self._titles

    @property
    def is_of_the_positive_class(self) -> bool:
        return self.tables is not None

    def needs_order(self, classes: int) -> bool:
        """Say whether the score depends on the order of this many classes."""
        return classes == 2 if self.tables else self.name == "qwk" and classes > 2

    def as_plain(self) -> Any:
        """Return the name or the costs as JSON values."""
        return self._costs_as_given(to_text) or self.name

    @staticmethod
    def argument_from(plain: Any) -> Any:
        """Return the `metric` argument that `as_plain` described."""
        if isinstance(plain, dict):
            return {t: {p: from_text(x) for p, x in row.items()} for t, row in plain.items()}
        return plain if isinstance(plain, str) else [list(map(from_text, row)) for row in plain]

    def for_classes(self, classes: Sequence[Label]) -> "Metric":
        """Check that the metric suits the classes, and return it with any costs in their order."""
        count = len(classes)
        if (self.tables or self.name == "mcc") and count != 2:
            other = {"recall": "balanced_accuracy"}.get(self.name, "f1_macro")
            raise InputError(
                f"{self.name!r} is for two classes, but there are {count}; use {other!r}"
            )
        if self.costs and len(self.costs) != count:
            raise InputError(
                f"the matrix of costs has {len(self.costs)} rows, but there are {count} classes; "
                f"give it a row and a column for each of {listing(classes)}"
            )
        if not self._titles:
            return self
        if not (naming := naming_of(self._titles, classes)):
            raise InputError(
                f"the costs are for {listing(self._titles)}, but the classes are "
                f"{listing(classes)}; name them alike"
            )
        return Metric(np.array(self.costs)[np.ix_(naming.places, naming.places)])

    def _costs_as_given(self, write: Callable[[Fraction], object]) -> Any:
        """Return the costs, each passed through `write`, as nested dictionaries or lists."""
        rows = [list(map(write, row)) for row in self.costs]
        by_name = zip(self._titles, rows, strict=False)
        return {t: dict(zip(self._titles, row, strict=True)) for t, row in by_name} or rows

    def exact(self, confusion: NDArray[Any]) -> Fraction:
        """Return the score of a confusion matrix of whole numbers."""
        if self.name == "mcc":
            top, square = _correlation_terms(confusion.astype(object)[None])
            root = math.isqrt((top[0] * _CORRELATION_UNITS) ** 2 // (square[0] or 1))
            return Fraction(root if top[0] > 0 else -root, _CORRELATION_UNITS)
        terms = zip(*self._terms(confusion.astype(object)), strict=True)
        counted = [Fraction(top, bottom) for top, bottom in terms if bottom]
        return sum(counted, Fraction(0)) / max(len(counted), 1)

    def floats(self, confusions: Floats) -> Floats:
        """Return the score of each confusion matrix. The last two axes are the matrix."""
        tops, bottoms = self._terms(confusions)
        return _quotients(_quotients(tops, bottoms).sum(axis=-1), (bottoms > 0).sum(axis=-1))

    def slopes(self, confusion: Floats) -> Floats:
        """Return the derivative of the score by each cell of one confusion matrix."""
        tops, bottoms = self._terms(confusion)
        # What the score gains per unit of each numerator, and loses per unit of each denominator.
        rises = _quotients(1, bottoms * np.count_nonzero(bottoms))
        falls = rises * _quotients(tops, bottoms)
        hits, totals, predicted = np.eye(len(confusion)), confusion.sum(1), confusion.sum(0)
        if self.tables:
            slopes = rises * self.tables[0] - falls * self.tables[1]
        elif self.costs:
            slopes = rises * self._float_costs - falls
        elif self.name == "f1_macro":
            slopes = 2 * hits * rises - falls[:, None] - falls
        elif self.name == "mcc":
            margins = _quotients(1, totals)[:, None] + _quotients(1, predicted)
            slopes = rises * ((2 * hits - 1) * confusion[::-1, ::-1] - tops * margins / 2)
        elif self.name == "qwk":
            squares = _squared_distances(len(confusion))
            by_chance = (squares @ predicted)[:, None] + totals @ squares
            observed = totals.sum() * squares + np.sum(confusion * squares)
            slopes = (rises - falls) * by_chance - rises * observed
        else:
            slopes = hits * rises - falls[:, None]
        return np.asarray(slopes)

    @cached_property
    def _float_costs(self) -> Floats:
        return np.array(self.costs, dtype=np.float64)

    def _terms(self, confusion: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return the numerators and the denominators of the fractions that make up the score.

        The score is the mean of those whose denominator is not 0, or else 0.
        """
        hits = np.diagonal(confusion, axis1=-2, axis2=-1)
        totals, predicted = confusion.sum(axis=-1), confusion.sum(axis=-2)
        count = totals.sum(axis=-1, keepdims=True)

        def weighed(table: Any) -> NDArray[Any]:
            """Return the sum over the cells of their weight times the table's entry."""
            products = confusion * np.array(table, dtype=confusion.dtype)
            return np.asarray(products.sum(axis=-1).sum(axis=-1, keepdims=True))

        if self.tables:
            return weighed(self.tables[0]), weighed(self.tables[1])
        match self.name:
            case "accuracy":
                return hits.sum(axis=-1, keepdims=True), count
            case "balanced_accuracy":
                return hits, totals
            case "mcc":
                top, square = _correlation_terms(confusion[..., None, :, :])
                return top, np.sqrt(np.maximum(square, 0))
            case "f1_macro":
                return 2 * hits, totals + predicted
            case "qwk":
                # Kappa is 1 - observed / expected, for the mean squared distance between the true
                # and the predicted class. `by_chance` is the expected one times count^2.
                squares = _squared_distances(hits.shape[-1])
                by_chance = (totals @ squares * predicted).sum(axis=-1, keepdims=True)
                return by_chance - count * weighed(squares), by_chance
        return weighed(self.costs if confusion.dtype == object else self._float_costs), count


def _quotients(tops: ArrayLike, bottoms: NDArray[Any]) -> Floats:
    """Divide, and give 0 where there is nothing to divide by."""
    return np.asarray(np.divide(tops, bottoms, out=np.zeros(np.shape(bottoms)), where=bottoms > 0))


def _correlation_terms(confusions: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the numerator of Matthews' correlation, and the square of its denominator."""
    (tn, fp), (fn, tp) = np.moveaxis(confusions, (-2, -1), (0, 1))
    return tp * tn - fp * fn, (tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)


def _half_planes(requirement: Requirement, totals: Sequence[int]) -> list[list[int]]:
    """Return forms that are all at least 0 just where a requirement is met.

    Each is a constant, a factor for the false positives, and a factor for the true positives.
    """
    tops, bottoms = np.array(OUTCOMES[requirement.name], dtype=object)
    top, bottom = requirement.limit.as_integer_ratio()
    tables = [requirement.direction * (bottom * tops - top * bottoms), bottoms]
    slack, size = (
        [each[:, 0] @ np.array(totals, dtype=object), *(each[:, 1] - each[:, 0])] for each in tables
    )
    # Where the denominator is 0, so are the slack and the outcome, which may yet be too low.
    return [slack] if requirement.slack(0) >= 0 else [slack, [size[0] - 1, *size[1:]]]


def _squared_distances(count: int) -> Indices:
    return np.subtract.outer(np.arange(count), np.arange(count)) ** 2


def _as_matrix(costs: Mapping[Any, Any]) -> list[list[Any]]:
    for true, row in costs.items():
        if not isinstance(row, Mapping) or set(row) != set(costs):
            raise InputError(f"the true class {true!r} needs a cost for each of {listing(costs)}")
    return [[row[predicted] for predicted in costs] for row in costs.values()]


def _checked_costs(metric: ArrayLike) -> list[list[Fraction]]:
    if is_frame(metric):
        raise InputError(
            "a data frame of costs does not say which of its sides has the true classes; if the "
            "rows do, pass costs.loc[classes, classes].to_dict('index')"
        )
    table = np.array(metric, dtype=object)
    if table.ndim != 2 or not 2 <= len(table) == table.shape[1]:
        raise InputError(
            f"metric must be one of {_NAMES}, or a square matrix of costs "
            f"by true and predicted class, not {metric!r}"
        )
    costs = [[exact(cost, "each cost") for cost in row] for row in table.tolist()]
    if max(abs(cost) for row in costs for cost in row) > 10**100:
        raise InputError("a cost is beyond 1e100; use a larger unit")
    return costs


@dataclass(frozen=True)
class GroundTruth:
    """The rows' true classes and weights, and the metric that scores predictions against them.

    `classes` is the number of classes, `labels` are class numbers from 0, and `weights` are whole
    numbers, which may be 0.
    """

    metric: Metric
    classes: int
    labels: Indices
    weights: NDArray[Any]
    requirements: Sequence[Requirement] = ()

    def __post_init__(self) -> None:
        if self.weights.sum() >= _MAX_TOTAL_WEIGHT:
            raise LimitError("the weights span more than 36 digits between them; round them")

    def confusion(self, predicted: Indices) -> NDArray[Any]:
        """Add up the rows' weights by true and predicted class, in the type of the weights."""
        cells = np.zeros(self.classes**2, dtype=self.weights.dtype)
        np.add.at(cells, self.labels * self.classes + predicted, self.weights)
        return cells.reshape(self.classes, self.classes)

    def score(self, predicted: Indices) -> Fraction:
        return self.metric.exact(self.confusion(predicted))

    @cached_property
    def shares(self) -> Floats:
        """The rows' weights as floats that add up to 1."""
        return np.asarray(self.weights / self.weights.sum(), dtype=np.float64)

    @cached_property
    def counted(self) -> Indices:
        """The indices of the rows whose weight is above 0."""
        return np.flatnonzero(self.weights)

    @cached_property
    def totals(self) -> list[int]:
        """The weight of each true class."""
        return list(self.confusion(self.labels).diagonal().tolist())

    @cached_property
    def native(self) -> _native.Metric:
        """The metric and the requirements for native code, which always maximises."""
        # Empty tables tell native code that the metric is no single ratio.
        rows = []
        if self.metric.name not in ("f1_macro", "mcc"):
            rows = as_integer_rows(np.vstack(self._as_a_ratio()).tolist())
        forms = [form for each in self.requirements for form in _half_planes(each, self.totals)]
        tables = rows[: self.classes], rows[self.classes :]
        return _native.Metric(self.totals, *tables, self.metric.name == "mcc", forms)

    def payoffs(self) -> _native.Payoffs:
        """Return the metric for a line scorer, as a mean of ratios of which more is better.

        `cells` has a line for each cell of the flattened confusion matrix: the index of the ratio
        that its rows add to, and what they add to that numerator and denominator per share of the
        weight. `bottoms` has what each denominator starts with.
        """
        name, count = self.metric.name, self.classes
        true, predicted = np.divmod(np.arange(count**2), count)
        if name == "mcc":
            # The scorers work it out from each class's hits and the rows predicted to be in it.
            cells, bottoms = [predicted, true == predicted, np.ones(4)], np.zeros(2)
        elif name == "f1_macro":
            # A ratio per class: 2 hits / (its true rows + the rows predicted to be in it).
            cells = [predicted, 2.0 * (true == predicted), np.ones(count**2)]
            bottoms = np.array(self.totals, dtype=np.float64) / float(sum(self.totals))
        else:
            gains, sizes = np.array(self._as_a_ratio(), dtype=np.float64).reshape(2, -1)
            cells, bottoms = [0 * gains, gains / sizes.max(), sizes / sizes.max()], np.zeros(1)
        firsts = self.labels * count
        return _native.Payoffs(np.column_stack(cells), firsts, self.shares, bottoms, name == "mcc")

    def _as_a_ratio(self) -> Sequence[NDArray[Any]]:
        """Return what a row adds to the numerator and to the denominator of the merit, exactly.

        The merit is the score, or minus a cost. Both tables go by true and predicted class.
        """
        metric, totals = self.metric, np.array(self.totals, dtype=object)
        count, present = sum(self.totals), np.flatnonzero(totals)
        hits = np.eye(self.classes, dtype=object)
        ones = np.ones_like(hits)
        if metric.tables and np.any(np.array(metric.tables[0])[present]):
            return list(np.array(metric.tables, dtype=object))
        match metric.name:
            case "accuracy":
                return hits, ones
            case "balanced_accuracy":
                shares = [total and Fraction(count, len(present) * total) for total in totals]
                return np.diag(np.array(shares, dtype=object)), ones
            case "qwk" if len(present) > 1:
                squares = _squared_distances(self.classes).astype(object)
                by_chance = ones * (totals @ squares)
                return by_chance - count * squares, by_chance
            case "costs":
                return -np.array(metric.costs, dtype=object), ones
        # With no positive row, or only one true class, the score is 0 whatever is predicted.
        return 0 * ones, ones

    def stakes(self, predicted: Indices) -> Floats:
        """Return for each row about what the score would lose by a mistake there.

        A class's rate is the score's slope as weight moves from its hits to its mistakes, in the
        proportions that these predictions have.
        """
        confusion = self.confusion(predicted).astype(np.float64) / float(sum(self.totals))
        # A tiny weight gives every class some hits to lose, and some mistakes.
        hits, tiny = np.eye(self.classes), 1e-3 / len(self.counted)
        slopes = self.metric.slopes(confusion + tiny * hits)
        of_mistakes = np.average(slopes, axis=1, weights=(confusion + tiny) * (1 - hits))
        rates = np.abs(slopes.diagonal() - of_mistakes)[self.labels]
        return self.shares * rates if rates[self.counted].any() else self.shares

    def native_rows(self, rows: Indices) -> NDArray[np.uint64]:
        """Return each row's label, and the low and the high word of its weight."""
        table = np.zeros((len(rows), 3), dtype=np.uint64)
        table[:, 0], weights = self.labels[rows], self.weights[rows]
        if weights.dtype == object:
            table[:, 1], table[:, 2] = weights % _WORD, weights // _WORD
        else:
            table[:, 1] = weights
        return table
