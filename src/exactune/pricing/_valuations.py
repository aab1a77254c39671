"""What the readers of buyers return."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune._io import Reading, Table
from exactune._pickles import reduced
from exactune.pricing._money import Amounts


@dataclass
class RowNames(Sequence[str]):
    """Some rows' names in a column, or else their numbers. Each is made only when it is needed."""

    table: Table
    column: int | None
    rows: Sequence[int]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> Any:
        row = self.rows[operator.index(index)]
        name = "" if self.column is None else self.table.cells(self.column)[row]
        return name or str(self.table.row_numbers[row])


@dataclass(frozen=True, eq=False, repr=False)
class Valuations(Amounts):
    """What each buyer would pay, by quantity or by item. `tune` and `apply` take it as it is."""

    reading: Reading
    # Each buyer's name, or else their row's number.
    buyers: Sequence[str]
    # The single items, and the item or bundle of each column. Both are empty for quantities.
    items: Sequence[str] = ()
    products: Sequence[str] = ()
    # The numbers of each market's buyers, if the examples are markets.
    markets: Sequence[Sequence[int]] | None = None

    @property
    def values(self) -> NDArray[np.float64]:
        return self.counts / self.unit.denominator

    def __len__(self) -> int:
        return len(self.markets or self.counts)

    def __iter__(self) -> Iterator[NDArray[np.float64]]:
        return map(self.values.__getitem__, self.markets or range(len(self)))

    def __repr__(self) -> str:
        return "\n".join(self.reading.notes)

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("pricing.Valuations", vars(self) | {"buyers": list(self.buyers)})
