"""Draws the pictures of how-it-works.md. Run it with `python docs/_tools/pictures.py`.

The algorithm is a greedy rule that fills a knapsack, which is limited in both mass and volume.
"""

from collections.abc import Iterator, Mapping
from itertools import product
from math import log
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

import exactune as et
from exactune.custom import Traced

DOCS = Path(__file__).parents[1]
CAPACITY = 20
SIDE = 2
SMALLEST_BOX = SIDE / 8
# Each item has a value, a mass and a volume.
Knapsack = list[list[int]]
KNAPSACKS: list[Knapsack] = np.random.default_rng(12).integers(1, 13, (3, 8, 3)).tolist()


def greedy_value(items: Knapsack, params: Mapping[str, Any]) -> int:
    """Pack the items in the order of value / (mass^a volume^b), and return the packed value."""
    a, b = params["a"], params["b"]
    total, mass_left, volume_left = 0, CAPACITY, CAPACITY
    for value, mass, volume in sorted(
        items, key=lambda item: a * log(item[1]) + b * log(item[2]) - log(item[0])
    ):
        if mass <= mass_left and volume <= volume_left:
            total, mass_left, volume_left = total + value, mass_left - mass, volume_left - volume
    return total


GREEDY = Traced(greedy_value, et.Space.box(a=(0, SIDE), b=(0, SIDE)), direction="maximize")


def outline(cell: et.Cell) -> np.ndarray:
    corners = np.array([[float(corner["a"]), float(corner["b"])] for corner in cell.vertices])
    return corners[np.argsort(np.arctan2(*(corners - corners.mean(axis=0)).T))]


def draw_cells(ax: Axes, knapsacks: list[Knapsack], title: str) -> PolyCollection:
    cells = list(et.partition(GREEDY, knapsacks, n_jobs=1))
    scores = [float(cell.score) for cell in cells]
    polygons = PolyCollection(
        list(map(outline, cells)), array=scores, edgecolors="white", linewidths=0.3
    )
    ax.add_collection(polygons)
    ax.set(xlim=(0, SIDE), ylim=(0, SIDE), xlabel="a", ylabel="b", title=title, aspect="equal")
    ax.set(xticks=range(SIDE + 1), yticks=range(SIDE + 1))
    return polygons


def bound_on(a: float, b: float, side: float) -> float:
    """Return the mean of each knapsack's own best score in a box, which no setting there beats."""
    limits = {"a": (a, a + side), "b": (b, b + side)}
    maps = (et.partition(GREEDY, [each], limits=limits, n_jobs=1) for each in KNAPSACKS)
    return float(sum(max(cell.score for cell in cells) for cells in maps) / len(KNAPSACKS))


def boxes(a: float, b: float, side: float, best: float) -> Iterator[tuple[float, ...]]:
    """Quarter a box until its bound rules it out, and yield the parts with their bounds."""
    bound = bound_on(a, b, side)
    if bound < best or side <= SMALLEST_BOX:
        yield a, b, side, bound
    else:
        for right, up in product([0, side / 2], repeat=2):
            yield from boxes(a + right, b + up, side / 2, best)


def cells_picture() -> Figure:
    figure = Figure(figsize=(11, 2.9), layout="constrained")
    panels = {f"Knapsack {n}": [each] for n, each in enumerate(KNAPSACKS, 1)}
    panels["Their mean"] = KNAPSACKS
    for ax, (title, knapsacks) in zip(figure.subplots(1, 4), panels.items(), strict=True):
        figure.colorbar(draw_cells(ax, knapsacks, title), shrink=0.7)
    return figure


def bounds_picture() -> Figure:
    result = et.tune(GREEDY, KNAPSACKS, n_jobs=1)
    best = float(result.score)
    figure = Figure(figsize=(5, 4.8), layout="constrained")
    ax = figure.subplots()
    draw_cells(ax, KNAPSACKS, f"Bounds on boxes. The star scores {best:.1f}.")
    for a, b, side, bound in boxes(0, 0, SIDE, best):
        shade = (0.93, 0.93, 0.93, 0.9 if bound < best else 0)
        ax.add_patch(Rectangle((a, b), side, side, facecolor=shade, edgecolor="black"))
        if bound < best:
            ax.text(a + side / 2, b + side / 2, f"{bound:.1f}", ha="center", va="center")
    ax.plot(*result.params.values(), "r*", markersize=14)
    return figure


if __name__ == "__main__":
    cells_picture().savefig(DOCS / "cells.png", dpi=100)
    bounds_picture().savefig(DOCS / "bounds.png", dpi=100)
