"""`Partition` and `Cell`: the public answer of `partition`.

A partition divides the parameters' space into convex cells, on each of which the mean score is
constant or, for prices, affine. Both classes are views of a `Tiling`, whose native code holds the
cells and knows each by a number, its *leaf*. The cells' coordinates leave out the space's
equalities, and the tiling's *reduced space* turns them into settings.
"""

from __future__ import annotations

import copy
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exactune import _native
from exactune._checks import never_stop
from exactune._numbers import Number, Setting, as_floats, as_integers, rounded_text, setting_as_text
from exactune._pickles import Pickled, pickled_as
from exactune._report import figure_of
from exactune._results._family import Family, definition_of
from exactune._results._pages import partition_page
from exactune._results._pictures import picture_of_tiling
from exactune._results._words import beside, data_frame
from exactune._solve import Affine, Tiling
from exactune._text import write_text
from exactune.geometry.internal import (
    ReducedSpace,
    as_constraint,
    as_list,
    empty_list,
    homogeneous,
    setting_in,
    short_decimals,
    vertices_of,
)

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Partition(Pickled):
    """The parameters' space, divided into cells on which the score does not jump.

    `partition` makes it. It has a length, and iterates over its cells. They are convex, have full
    dimension and tile the space.

    Example:
        >>> import exactune as et
        >>> from exactune.custom import Traced
        >>> line = et.Space.box(x=(0, 4))
        >>> above = Traced(lambda limit, p: int(p["x"] > limit), line, direction="minimize")
        >>> cells = et.partition(above, [1, 3], n_jobs=1)
        >>> len(cells), cells.at({"x": 2}).score
        (3, Fraction(1, 2))
    """

    def __init__(self, tiling: Tiling, family: Family) -> None:
        self._tiling, self._family = tiling, family
        self._reduced, self._cells = tiling.reduced, tiling.cells
        self._leaves = tiling.cells.leaves()

    def __len__(self) -> int:
        return len(self._leaves)

    def __iter__(self) -> Iterator[Cell]:
        return (Cell(self, leaf) for leaf in self._leaves)

    def at(self, params: Mapping[str, Number]) -> Cell:
        """Return the cell that holds a setting or, on a boundary, one that touches it."""
        point = self._reduced.point(setting_in(self._reduced.space, params, "params"))
        return Cell(self, self._cells.locate(homogeneous(point)))

    def to_frame(self) -> pd.DataFrame:
        """Return a pandas frame with each cell's `point`, the `score` there, and its `share`."""
        rows = []
        for cell in self:
            point = cell.point
            score = cell.score(point) if isinstance(cell.score, Affine) else cell.score
            facts = {"score": None if score is None else float(score), "share": float(cell.share)}
            rows.append(beside(as_floats(point), facts))
        return data_frame(rows)

    def plot(self, ax: Axes | None = None) -> Figure:
        """Draw the cells by their scores or, beyond two free parameters, slices through the middle.

        Args:
            ax: Your own axes, for one or two free parameters.
        """
        return figure_of(picture_of_tiling(definition_of(self._family), self._tiling), ax)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the picture as one HTML file. For one pair of sequences, it has the alignments."""
        write_text(Path(path), partition_page(definition_of(self._family), self._tiling))

    @cached_property
    def _adjacency(self) -> dict[int, list[int]]:
        """Each leaf's neighbours. The native graph numbers cells by their place in `_leaves`."""
        graph = as_list(self._cells, self._reduced, never_stop).adjacency(never_stop)
        pairs = zip(self._leaves, graph, strict=True)
        return {leaf: [self._leaves[other] for other in sorted(others)] for leaf, others in pairs}

    def _to_pickle(self) -> dict[str, Any]:
        """Work out every score and outcome now, so that the pickle needs no example."""
        cells = list(self)
        return {
            "family": self._family,
            "space": self._reduced.space,
            "facets": [cell._polytope.facets() for cell in cells],
            "scores": [cell.score for cell in cells],
            "outcomes": [cell.outcome for cell in cells] if self._tiling.outcome else None,
        }

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Partition:
        reduced, scores, outcomes = ReducedSpace(plain["space"]), plain["scores"], plain["outcomes"]
        cells = empty_list(reduced)
        # A native cell carries one number, its `cost`. Here that is its place in the lists.
        for place, facets in enumerate(plain["facets"]):
            cells.add_region(facets, place)

        def score(leaf: int) -> Any:
            return scores[cells.cost(leaf)]

        def outcome(setting: Setting) -> object:
            return outcomes[cells.cost(cells.locate(homogeneous(reduced.point(setting))))]

        return cls(Tiling(reduced, cells, score, outcome if outcomes else None), plain["family"])

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the neighbours, which go by leaves that a restored partition numbers anew."""
        return {name: each for name, each in vars(self).items() if name != "_adjacency"}

    def __deepcopy__(self, memo: dict[int, Any]) -> Partition:
        """Nothing in a partition changes, so a copy can share its parts."""
        return copy.copy(self)

    def __repr__(self) -> str:
        return f"<Partition of {len(self):,} cells over {', '.join(self._reduced.space.names)}>"


@dataclass(unsafe_hash=True, repr=False)
class Cell:
    """One cell of a `Partition`. What it says holds strictly inside it.

    Example:
        >>> import exactune as et
        >>> from exactune.alignment import Aligner, Pair
        >>> cells = et.partition(Aligner(), [Pair.unaligned("HEAGAWGHEE", "PAWHEAE")])
        >>> cell = cells.at({"open": 11, "extend": 1})
        >>> tuple(cell.outcome.alignment), round(float(cell.share), 3)
        (('HEAGAWGHEE', '---PAWHEAE'), 0.817)
    """

    _owner: Partition
    _leaf: int

    @property
    def _reduced(self) -> ReducedSpace:
        return self._owner._reduced

    @cached_property
    def _polytope(self) -> _native.Polytope:
        return self._owner._cells.cell(self._leaf)

    @cached_property
    def score(self) -> Fraction | Affine | None:
        """The mean score: for prices a function of them, and None if there is nothing to score."""
        return self._owner._tiling.score(self._leaf)

    @cached_property
    def share(self) -> Fraction:
        """The cell's share of the space's volume."""
        return self._reduced.share(self._polytope)

    @property
    def point(self) -> dict[str, Fraction]:
        """A setting in short decimals, well inside the cell."""
        return self._reduced.setting(next(short_decimals(self._polytope)))

    @property
    def vertices(self) -> list[dict[str, Fraction]]:
        """The cell's corners."""
        return [self._reduced.setting(vertex) for vertex in sorted(vertices_of(self._polytope))]

    @property
    def halfspaces(self) -> list[tuple[dict[str, Fraction], str, Fraction]]:
        """One constraint per facet, in the form that `where` takes."""
        # A facet is over the free parameters, and `lifted` rewrites it over all of them.
        forms = (self._reduced.lifted(as_integers(row)) for row in self._polytope.facets())
        return [as_constraint(self._reduced.space, form) for form in forms]

    @property
    def neighbours(self) -> list[Cell]:
        """The cells that share a facet with this one, or part of one."""
        return [Cell(self._owner, leaf) for leaf in self._owner._adjacency[self._leaf]]

    @cached_property
    def outcome(self) -> Any:
        """What the algorithm produces here, in the partition of one example; otherwise None."""
        outcome = self._owner._tiling.outcome
        return outcome(self.point) if outcome else None

    def __reduce__(self) -> tuple[Any, ...]:
        place = self._owner._leaves.index(self._leaf)
        return pickled_as("Cell", {"partition": self._owner, "place": place})

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Cell:
        return cls(plain["partition"], plain["partition"]._leaves[plain["place"]])

    def __repr__(self) -> str:
        shown = rounded_text(self.score) if isinstance(self.score, Fraction) else self.score
        score = "" if shown is None else f": score {shown}"
        return f"<Cell around {setting_as_text(self.point)}{score}>"
