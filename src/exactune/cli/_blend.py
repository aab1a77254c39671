"""`exactune blend`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from exactune._io import TABLE_ENDINGS
from exactune.cli._classifier_options import classifier_options
from exactune.cli._new_data import Applier

if TYPE_CHECKING:
    from exactune.cli._tuning import Tuning


@click.command()
@classifier_options
def blend(tuning: Tuning, **options: Any) -> int:
    """Find the best weights for a blend of classifiers or, for one, the best weight of each class.

    FILES are NAME=FILE for each model: a table with a column per class, or a .npy array. With two
    classes, one table with a probability in a column per model also does, and the threshold is
    tuned with the models' weights.
    """
    # The search is slow to load, and --help does not need it.
    from exactune.cli._classifiers import tune_classifier

    return tune_classifier(tuning, by_class=True, **options)


def applier() -> Applier:
    from exactune.cli._classifiers import classify

    return Applier(TABLE_ENDINGS, classify)
