"""Reading a table of costs by true and predicted class."""

import re
from fractions import Fraction

import numpy as np

from exactune._errors import InputError, listing, refuse_doubt
from exactune._io import Data, ReadOptions, Source, comparable
from exactune.classification._classes import Label, as_labels, checked_classes
from exactune.classification._titles import naming_of

# The titles of a column of predicted classes.
_PREDICTED = r"pred(icted|iction)?( class| label)?"


def read_costs(
    data: Data, *, sheet: str | None = None, decimal: str | None = None, as_given: bool = False
) -> dict[Label, dict[Label, Fraction]]:
    """Read costs by true and predicted class, which a family takes as its `metric`.

    One column has the true classes, unless it is titled "predicted", and the header has the
    others. The arguments and the errors are those of `read_predictions`.

    Example:
        >>> from exactune.classification import read_costs
        >>> read_costs({"true": ["ok", "fraud"], "ok": [0, 9], "fraud": [1, 0]})["fraud"]["ok"]
        Fraction(9, 1)
    """
    options = ReadOptions(sheet, decimal, as_given)
    source = Source.open(data, options, known_rows=["average", "mean"])
    with source.located() as table:
        # The side is the column that lists the classes, and the corner is its title.
        titled = source.titled(f"true.*|actual.*|{_PREDICTED}")
        side = next((column for column in titled if table.names[0] in table.cells(column)), 0)
        corner, value = comparable(table.names[side]), as_labels(names := table.filled(side))
        classes, others = [value[name] for name in names], table.other_than([side])
        naming = naming_of([table.names[column] for column in others], checked_classes(classes))
        if not naming or naming.prefix or naming.suffix:
            raise InputError(
                f"the costs need one row and one column for each of {listing(classes)}"
            )
        columns = table.numbers([others[place] for place in naming.places])
        costs = np.array([list(map(Fraction, column)) for column in columns])
        # The array has a row for each column of the table, and the result one for each true class.
        is_side_predicted = re.fullmatch(_PREDICTED, corner)
        costs = costs if is_side_predicted else costs.T
        if not is_side_predicted and re.match(_PREDICTED, corner):
            doubt = f"the corner {table.names[side]!r} may mean either side"
            refuse_doubt(f"{doubt}; title that column 'true' or 'predicted'", as_given=as_given)
        if ((costs < costs.diagonal()[:, None]).sum(axis=1) == len(costs) - 1).all():
            refuse_doubt("the right class costs most, like a gain; negate all", as_given=as_given)
    return {t: dict(zip(classes, row, strict=True)) for t, row in zip(classes, costs, strict=True)}
