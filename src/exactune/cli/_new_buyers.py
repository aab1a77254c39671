"""Saved prices on a file of new buyers."""

from exactune._io import OutputTable
from exactune._numbers import Setting
from exactune.cli._new_data import NewData, tell
from exactune.pricing.internal import PriceDefinition


def sell_to_new_buyers(family: PriceDefinition, setting: Setting, data: NewData) -> OutputTable:
    read = family.read_new(
        data.only_file(),
        data.reading,
        values=data.values,
        form=data.form,
        columns=data.columns or None,
        market=data.group or False,
        sheet=data.sheet,
        decimal=data.decimal,
        as_given=data.as_given,
    )
    tell(list(read.reading.notes))
    purchases = family.apply(read, setting)
    rows = [
        (name, *(" + ".join(part) if isinstance(part, tuple) else part for part in each))
        for name, each in zip(read.buyers, purchases, strict=True)
    ]
    return OutputTable(["buyer", *purchases[0]._fields], rows)
