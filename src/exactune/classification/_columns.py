"""Which class each column of scores is for, and the order in which a family takes the classes.

`ColumnClasses` remembers that from tuning, so that new scores are read alike, and `AlignedScores`
is the outcome of such a reading. A title is a column's name. A *lone* score is one number per row
for two classes, such as the probability of either. Where no title says which, its trend does.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, listing, refuse_doubt
from exactune._numbers import Floats
from exactune.classification._classes import STATE_THE_ORDER, Indices, Label, checked_classes
from exactune.classification._examples import Output, Predictions, model_in_words
from exactune.classification._metrics import Metric

# The positive class hardly ever has more than this share of the rows.
_COMMON = 2 / 3
# A correlation this many standard errors from 0 is no accident.
_CLEARLY = 4
# Two classes whose mean scores are fewer standard deviations apart are hardly told apart.
_SLIGHT = 0.5


class ColumnClasses(NamedTuple):
    """Which class each column of each model was for in tuning. A saved result keeps this."""

    # The classes in the order of an array's columns.
    array_order: list[Label]
    # By model, each title's class. A lone score has one entry, under "" if it has no title.
    # The field is None in a saved result that does not record the titles.
    by_model: dict[str, dict[str, Label]] | None = None

    @classmethod
    def of(cls, outputs: Mapping[str, Output], predictions: Predictions) -> "ColumnClasses":
        """Decide each column's class. `outputs` are those of the models that the family uses."""
        classes, order = predictions._classes, predictions._order
        by_model = {
            # Titles that repeat tell no columns apart.
            name: dict(zip(titles, named, strict=True)) if len(set(titles)) == len(classes) else {}
            for name, (_, titles, named) in outputs.items()
        }
        lone = {
            n: each for n, each in outputs.items() if each.values.ndim == 1 and len(classes) == 2
        }
        trends = {name: _trend(each.values, predictions._labels) for name, each in lone.items()}
        # A title such as `pred_0` or `b` may name a model and not a class. So such a title counts
        # only if the scores' trend is negative: they are lower in the second class, and so are
        # not for it.
        is_text = isinstance(classes[0], str)
        named = {
            name: each.classes[0]
            for name, each in lone.items()
            if each.classes and ((is_text and len(each.titles[0]) > 1) or trends[name] < 0)
        }
        # The other lone scores are for the second class if the classes' order was given, and else
        # for the class that they rise with. If no order is known, a slight fall is in doubt.
        usual, untitled = classes[1], [trends[name] for name in lone if name not in named]
        if order != classes and sum(untitled) < 0:
            if order or min(untitled) < -_CLEARLY:
                usual = classes[0]
            else:
                refuse_doubt(
                    f"it is not clear which of the classes {listing(classes)} the scores are for; "
                    "list that one last, as classes= or --classes, or name the column after it",
                    as_given=predictions._as_given,
                )
        by_model |= {n: {"".join(each.titles): named.get(n, usual)} for n, each in lone.items()}
        return cls(classes, by_model)

    def ordered(
        self,
        predictions: Predictions,
        metric: Metric,
        who: str,
        is_on_a_scale: bool,
        has_requirements: bool,
    ) -> list[Label]:
        """Return the classes in the order to tune with. Refuse if that matters and is unknown.

        The order of an array's columns stays if it is the known order, or if no order is needed.
        Otherwise more than two classes take the known order, and so do two of which one is the
        positive class. In the other cases of two, the one that all lone scores are for goes last.
        `who` names the family in a message, and `is_on_a_scale` says that it needs an order.
        """
        listed, order, as_given = predictions._classes, predictions._order, predictions._as_given
        has_positive = metric.is_of_the_positive_class or has_requirements
        # `listed` is the order of an array's columns. `order` is from lowest to highest, if known.
        if order == listed:
            return listed
        # A layout is the classes of one model's columns, in the order in which they were given. A
        # lone score's layout has just the class that the score is for.
        layouts = {tuple(own.values() or listed) for own in (self.by_model or {}).values()}
        if len(listed) == 2 and not has_positive:
            # A threshold then follows the scores, whatever the classes are called.
            order = None
        if not (is_on_a_scale or metric.needs_order(len(listed))):
            order = listed
        elif order is None and len(listed) > 2:
            raise InputError(
                f"{who} needs the order of the classes {listing(listed)}; {STATE_THE_ORDER}"
            )
        elif order is None:
            # Two classes. The last is taken as positive only if all models have a lone score for
            # it, and it is not too common.
            order = listed[::-1] if layouts == {(listed[0],)} else listed
            share = np.mean(predictions._labels == listed.index(order[1]))
            if has_positive and (layouts != {(order[1],)} or share > _COMMON):
                is_for_metric = metric.is_of_the_positive_class
                refuse_doubt(
                    f"{metric.style.name if is_for_metric else 'a requirement'} needs to know "
                    f"which of the classes {listing(listed)} is the positive one; "
                    "list that one last, as classes=, --classes or an ordered categorical",
                    as_given=as_given,
                )
        # A bare matrix of costs is clear only if the labels and all the columns have one order.
        is_plain = order == listed and layouts <= {tuple(listed), (listed[1],)}
        if metric.has_costs_by_position and not is_plain:
            raise InputError(
                f"the scores do not have the classes in the order {listing(listed)}, so the costs "
                "may not either; pass that of the costs as classes=, or give the costs by name"
            )
        return order

    def as_plain(self) -> dict[str, Any]:
        return {} if self.by_model is None else self._asdict()

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any], classes: list[Label]) -> "ColumnClasses":
        if "by_model" not in plain:
            return cls(classes)
        order = checked_classes(plain["array_order"])
        by_model = {name: dict(own) for name, own in dict(plain["by_model"]).items()}
        named = {label for own in by_model.values() for label in own.values()}
        if not named <= set(classes) or set(order) != set(classes):
            raise ValueError("the columns have other classes than the family")
        return cls(order, by_model)

    @property
    def lone(self) -> dict[str, Label]:
        """For each model with one score for two classes, the class that it is for."""
        return {
            n: c for n, own in (self.by_model or {}).items() if len(own) == 1 for c in own.values()
        }

    def aligned(self, name: str, output: Output, classes: list[Label]) -> Floats:
        """Put a model's columns in the order of `classes`.

        A lone score for the first class is turned into one for the second.
        """
        values, titles, named = output
        # `known` has the class of each title in tuning, and `named` what the titles say now.
        known = (self.by_model or {}).get(name, {})
        if values.ndim == 2:
            if set(titles) & set(known) and len(known) > 1:
                named = [known.get(title, own) for title, own in zip(titles, named, strict=True)]
            if len(set(named)) < len(named):
                raise InputError(
                    f"{model_in_words(name)} has the columns {listing(titles)}, but was tuned on "
                    f"{listing(known)}; name them alike"
                )
            return values[:, [named.index(label) for label in classes]]
        if len(classes) > 2:
            return values
        # A lone score is for the class that it was for in tuning. A new title that names a class
        # overrides that if the classes are text. With numbers, as in `pred_0`, the title may name a
        # model instead, so a conflict is refused, unless the title is only digits.
        label, title = self.lone.get(name, classes[1]), "".join(titles)
        if title in known:
            label = known[title]
        elif named and isinstance(label, str):
            label = named[0]
        elif named and named[0] != label and not title.isdigit() and self.by_model is not None:
            raise InputError(
                f"the column {title!r} may be for the class {named[0]!r}, but tuning had a score "
                f"for {label!r}; pass that one or, if this is it, rename it"
            )
        return values if label == classes[1] else 1 - values


class AlignedScores(NamedTuple):
    """Predictions as a family takes them: only its own models, and in the order of its classes."""

    predictions: Predictions
    classes: list[Label]
    # By model, one number per row or a column per class.
    by_model: dict[str, Floats]
    # Each row's true class, as an index into `classes`.
    labels: Indices
    # Whether to use scores that look wrong.
    as_given: bool


def _trend(scores: Floats, places: NDArray[np.intp] | NDArray[np.bool_]) -> float:
    """Return the correlation of the rows' scores with their class numbers, in standard errors."""
    low, high = scores.min(), scores.max()
    if low == high or places.min() == places.max():
        return 0
    # Scaling keeps the squares of very large or very small scores within floats.
    x, y = scores / max(high, -low), places - places.mean()
    x -= x.mean()
    return float(x @ y / math.sqrt((x @ x) * (y @ y) / len(y)))


def why_falling(scores: Floats, labels: Indices, classes: Sequence[Label], is_alone: bool) -> str:
    """Say how a model's scores clearly run against the true classes, or return "" if they do not.

    The words follow "the scores of the model". `is_alone` says that there is no other model.
    """

    def falls(values: Floats, places: NDArray[Any]) -> bool:
        rise = _trend(values, places)
        # Beside other models, one that is a little worse than chance does no harm. For two classes,
        # `rise` is about their distance in standard deviations * places.std() * sqrt(rows).
        return rise < -_CLEARLY and (
            is_alone or rise < -_SLIGHT * min(places.std(), 0.5) * math.sqrt(len(places))
        )

    if scores.ndim == 1:
        reason = (
            f"fall along the classes {listing(classes)}, but must rise; list the classes from "
            "lowest score to highest, as classes= or --classes, or turn the scores round"
        )
        return reason if falls(scores, labels) else ""
    # Logits may have any number added to a whole row, so scores count from their row's mean.
    rows, count = scores.shape
    row_means = scores @ np.full(count, 1 / count)
    overall = np.full(rows, 1 / rows) @ scores - row_means.mean()
    excess = scores[np.arange(rows), labels] - row_means - overall[labels]
    # Only a column that is below its overall mean in its own class needs the slower test.
    for place in np.flatnonzero(np.bincount(labels, excess) < 0).tolist():
        if falls(scores[:, place] - row_means, labels == place):
            return (
                f"for {classes[place]!r} are lower in that class than in the others, like another "
                "class's; name each column after its class, or list an array's columns as classes= "
                "or --classes"
            )
    return ""
