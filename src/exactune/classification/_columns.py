"""What the models' columns meant in tuning, so that new scores are taken as those were."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from exactune._errors import InputError, listing
from exactune._numbers import Floats
from exactune.classification._order import class_of_untitled, trend
from exactune.classification._predictions import (
    Output,
    Predictions,
    checked_classes,
    model_in_words,
)
from exactune.classification._titles import Label


class Columns(NamedTuple):
    """The class of each column of each model."""

    # The classes in the order of an array's columns.
    array_order: list[Label]
    # By model, each title's class. A lone score for two classes has one entry, under "" if it has
    # no title. A result that was saved without these has None.
    by_model: dict[str, dict[str, Label]] | None = None

    @classmethod
    def of(cls, outputs: Mapping[str, Output], predictions: Predictions) -> "Columns":
        """Decide each column's class, for those of the predictions' models that are in use."""
        classes, order = predictions._classes, predictions._order
        by_model = {
            # Titles that repeat tell no columns apart.
            name: dict(zip(titles, named, strict=True)) if len(set(titles)) == len(classes) else {}
            for name, (_, titles, named) in outputs.items()
        }
        lone = {
            n: each for n, each in outputs.items() if each.values.ndim == 1 and len(classes) == 2
        }
        trends = {name: trend(each.values, predictions._labels) for name, each in lone.items()}
        # The 0 in `pred_0` may count the models, so the scores must bear a number out.
        named = {
            name: each.classes[0]
            for name, each in lone.items()
            if each.classes and (isinstance(classes[0], str) or trends[name] < 0)
        }
        usual = classes[1]
        if order != classes and (untitled := [trends[name] for name in lone if name not in named]):
            usual = class_of_untitled(
                untitled, classes, has_order=bool(order), as_given=predictions._as_given
            )
        by_model |= {n: {"".join(each.titles): named.get(n, usual)} for n, each in lone.items()}
        return cls(classes, by_model)

    def as_plain(self) -> dict[str, Any]:
        return {} if self.by_model is None else self._asdict()

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any], classes: list[Label]) -> "Columns":
        if "by_model" not in plain:
            return cls(classes)
        order = checked_classes(plain["array_order"])
        by_model = {name: dict(own) for name, own in dict(plain["by_model"]).items()}
        named = {label for own in by_model.values() for label in own.values()}
        if not named <= set(classes) == set(order):
            raise ValueError("the columns have other classes than the family")
        return cls(order, by_model)

    @property
    def lone(self) -> dict[str, Label]:
        """For each model with one score for two classes, the class that it is for."""
        return {
            n: c for n, own in (self.by_model or {}).items() if len(own) == 1 for c in own.values()
        }

    def aligned(self, name: str, output: Output, classes: list[Label]) -> Floats:
        """Return a model's columns in the order of the classes, or the second one's lone score."""
        values, titles, named = output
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
