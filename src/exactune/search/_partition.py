"""Every cell of the mean score."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exactune import _native
from exactune._numbers import Number, Setting, as_integers, setting_as_text
from exactune._text import write_text
from exactune.geometry._checks import never_stop
from exactune.geometry._decimals import short_decimals
from exactune.geometry._frame import Frame, homogeneous, vertices_of
from exactune.search._affine import Affine
from exactune.search._family import Family
from exactune.search._instance import Cells
from exactune.search._walk import as_list

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Partition:
    """Convex cells of full dimension that tile the space. `partition` makes it."""

    def __init__(
        self,
        frame: Frame,
        cells: Cells,
        score: Callable[[Cell], Fraction | Affine | None],
        outcome: Callable[[Setting], object] | None,
        family: Family,
    ) -> None:
        self._family = family
        self._score = score
        self._outcome = outcome
        self._frame = frame
        self._cells = cells
        self._leaves = cells.leaves()

    def __len__(self) -> int:
        return len(self._leaves)

    def __iter__(self) -> Iterator[Cell]:
        return (Cell(self, leaf) for leaf in self._leaves)

    def at(self, params: Mapping[str, Number]) -> Cell:
        """The cell that holds a setting or, on a boundary, one that touches it."""
        point = self._frame.point(self._frame.space._setting(params, "params"))
        return Cell(self, self._cells.locate(homogeneous(point)))

    def plot(self) -> Figure:
        """The cells by their scores. Beyond two free parameters, slices through the middle."""
        from exactune.report._plot import plot_partition

        return plot_partition(self)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the picture as one HTML file. For one pair of sequences, it has the alignments."""
        from exactune.report._page import partition_page

        write_text(Path(path), partition_page(self))

    @cached_property
    def _adjacency(self) -> dict[int, list[int]]:
        graph = as_list(self._cells, self._frame, never_stop).adjacency(never_stop)
        pairs = zip(self._leaves, graph, strict=True)
        return {leaf: sorted(self._leaves[other] for other in others) for leaf, others in pairs}

    def __repr__(self) -> str:
        return f"<Partition of {len(self):,} cells over {', '.join(self._frame.space.names)}>"


class Cell:
    """One cell of a `Partition`. What it says holds strictly inside it."""

    def __init__(self, owner: Partition, leaf: int) -> None:
        self._owner = owner
        self._frame = owner._frame
        self._leaf = leaf

    @cached_property
    def _polytope(self) -> _native.Polytope:
        return self._owner._cells.cell(self._leaf)

    @cached_property
    def score(self) -> Fraction | Affine | None:
        """For prices, a function of them. None if the examples have nothing to score."""
        return self._owner._score(self)

    @cached_property
    def share(self) -> Fraction:
        """Its part of the space's volume."""
        return self._frame.share(self._polytope)

    @property
    def point(self) -> dict[str, Fraction]:
        """A short decimal setting well inside."""
        return self._frame.setting(next(short_decimals(self._polytope)))

    @property
    def vertices(self) -> list[dict[str, Fraction]]:
        return [self._frame.setting(vertex) for vertex in sorted(vertices_of(self._polytope))]

    @property
    def halfspaces(self) -> list[tuple[dict[str, Fraction], str, Fraction]]:
        """One constraint per facet, in the form that `where` takes."""
        forms = (self._frame.lifted(as_integers(row)) for row in self._polytope.facets())
        return list(map(self._frame.space._as_constraint, forms))

    @property
    def neighbours(self) -> list[Cell]:
        """The cells that share a facet with it, or part of one."""
        return [Cell(self._owner, leaf) for leaf in self._owner._adjacency[self._leaf]]

    @cached_property
    def outcome(self) -> Any:
        """What the algorithm produces here, in the partition of one example; otherwise None."""
        return self._owner._outcome(self.point) if self._owner._outcome else None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cell) and (self._owner, self._leaf) == (other._owner, other._leaf)

    def __hash__(self) -> int:
        return hash((self._owner, self._leaf))

    def __repr__(self) -> str:
        shown = f"{float(self.score):.6g}" if isinstance(self.score, Fraction) else self.score
        score = "" if shown is None else f": score {shown}"
        return f"<Cell around {setting_as_text(self.point)}{score}>"
