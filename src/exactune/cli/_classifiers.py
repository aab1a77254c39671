"""The commands `exactune cuts` and `exactune blend`, which tune how predictions become classes.

`cuts` takes one predicted number per row and model, and `blend` one per class.
"""

from collections.abc import Sequence
from typing import Any

import click

from exactune._errors import InputError
from exactune.classification import family_for, read_costs, read_predictions
from exactune.cli._options import (
    key_option,
    list_option,
    option,
    option_group,
    table_options,
    weight_option,
)
from exactune.cli._tuner import Tuner, tuner_options
from exactune.cli._values import named_file, parse_requirements

_classifier_options = option_group(
    click.argument("files", nargs=-1, required=True),
    option("--label COLUMN", "The true classes."),
    option("--labels FILE", "The table or array that has them.  [default: the first file]"),
    list_option(
        "--classes A,B,...",
        "All classes, from lowest to highest or with the positive one last. Words need it for F1, "
        "kappa or several cuts.",
    ),
    list_option("--columns A,B,...", "The predictions: by model or, in a model's file, by class."),
    option(
        "--metric NAME",
        "Or balanced_accuracy, f1_macro or qwk; for two classes also precision, recall, mcc, "
        "f1, f2 and so on.  [default: accuracy]",
    ),
    option("--costs FILE", "In place of a metric: a table of costs, true class by predicted."),
    weight_option,
    option("--group COLUMN", "Rows that are held out together."),
    key_option,
    table_options,
    tuner_options,
)


@click.command()
@_classifier_options
def cuts(tuner: Tuner, **options: Any) -> int:
    """Find the cut points that best turn a predicted number into ordered classes.

    FILES is one table with a column per model, or NAME=FILE for each model. With several models,
    their weights are tuned too. With two classes, the one cut is a threshold, and --require
    can limit its precision, recall, specificity or flagged, the share that is called positive.
    """
    return _tune(tuner, by_class=False, **options)


@click.command()
@_classifier_options
def blend(tuner: Tuner, **options: Any) -> int:
    """Find the best weights for a blend of classifiers or, for one, the best weight of each class.

    FILES are NAME=FILE for each model: a table with a column per class, or a .npy array. With two
    classes, one table with a probability in a column per model also does, and the threshold is
    tuned with the models' weights.
    """
    return _tune(tuner, by_class=True, **options)


def _tune(
    tuner: Tuner, files: Sequence[str], metric: str | None, costs: str | None, **reading: Any
) -> int:
    if metric and costs:
        raise InputError("--costs stands in place of --metric; leave one of them out")
    predictions = read_predictions(list(map(named_file, files)), **reading)
    decimal, as_given = reading["decimal"], reading["as_given"]
    scoring = read_costs(costs, decimal=decimal, as_given=as_given) if costs else metric
    family = family_for(
        predictions,
        metric=scoring or "accuracy",
        on_a_scale=not reading["by_class"],
        require=parse_requirements(tuner.require, "--require"),
    )
    return tuner.show(tuner.run(family, predictions))
