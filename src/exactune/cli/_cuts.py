"""`exactune cuts`."""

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
def cuts(tuning: Tuning, **options: Any) -> int:
    """Find the cut points that best turn a predicted number into ordered classes.

    FILES is one table with a column per model, or NAME=FILE for each model. With several models,
    their weights are tuned too. With two classes, the one cut is a threshold.
    """
    # The search is slow to load, and --help does not need it.
    from exactune.cli._classifiers import tune_classifier

    return tune_classifier(tuning, by_class=False, **options)


def applier() -> Applier:
    from exactune.cli._classifiers import classify

    return Applier(TABLE_ENDINGS, classify)
