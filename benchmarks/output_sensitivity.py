"""The cost of the paper's methods against the number of pieces, as a table and a picture."""

from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from matplotlib.figure import Figure

import exactune as et
from benchmarks.cells import buyers, random_pair
from benchmarks.measure import Table, median_seconds
from exactune.alignment import Aligner, _objective
from exactune.geometry import arrangement
from exactune.pricing import Tariff

PICTURE = Path(__file__).parents[1] / "docs" / "output_sensitivity.png"


def _walk_seconds(count: int) -> tuple[int, float]:
    planes = [[offset, 1, 2, 3] for offset in range(count)]
    return count + 1, median_seconds(partial(arrangement, planes, method="walk"), 3)


def _tariff_pieces(count: int, units: int) -> tuple[int, int, float]:
    """m^2 K, the pieces, and the sweep's time."""
    run, pieces = partial(et.partition, Tariff(), buyers(count, units), method="sweep"), []
    seconds = median_seconds(lambda: pieces.append(len(run())), 1)
    return count**2 * units, pieces[0], seconds


def _ray_search_runs(length: int) -> tuple[int, int]:
    search, solver = _objective.ray_search, mock.Mock()

    def counted(reduced: object, solve: object) -> object:
        solver.side_effect = solve
        return search(reduced, solver)

    with mock.patch.object(_objective, "ray_search", counted):
        family = Aligner("BLOSUM62", extend=1)
        return len(
            et.partition(family, [random_pair(length)], method="ray_search")
        ), solver.call_count


def growth() -> Table:
    tariffs = [_tariff_pieces(m, units) for m in (10, 20, 40, 80, 160) for units in (3, 10)]
    series = {
        ("Walk over parallel planes", "cells", "seconds"): [
            _walk_seconds(4**n) for n in range(3, 9)
        ],
        ("One tariff", "m² K", "pieces"): [row[:2] for row in tariffs],
        ("Sweep of one tariff", "pieces", "seconds"): [row[1:] for row in tariffs],
        ("Ray search", "pieces R", "DP runs"): [_ray_search_runs(2**n) for n in range(5, 13)],
    }
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    yield ["Measured", "Against", "From", "To", "Fitted exponent"]
    for axes, ((title, x_name, y_name), points) in zip(
        figure.subplots(2, 2).flat, series.items(), strict=True
    ):
        x, y = np.array(sorted(points)).T
        axes.loglog(x, y, "o", label="measured")
        axes.loglog(x, x * y[-1] / x[-1], ":", color="grey", label="proportional")
        axes.set(title=title, xlabel=x_name, ylabel=y_name)
        axes.legend()
        ends = (f"{y[end]:,.5g} at {x[end]:,.0f}" for end in (0, -1))
        yield [f"{title}: {y_name}", x_name, *ends, f"{np.polyfit(np.log(x), np.log(y), 1)[0]:.2f}"]
    figure.savefig(PICTURE, dpi=80)
