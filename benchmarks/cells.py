"""Arrangements against their speed targets, and the paper's methods beside the default."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linprog

import exactune as et
from benchmarks.measure import Table, in_new_process, median_seconds, peak_megabytes, verdict
from benchmarks.pricing import Workload
from exactune.alignment import Aligner, Pair
from exactune.clustering import Linkage, Points
from exactune.geometry import arrangement
from exactune.pricing import ItemPrices, Tariff

KNOWN = Path(__file__).parents[1] / "tests" / "known" / "arrangements.json"
# In multiples of B: one linear program over all the hyperplanes, per cell.
TARGETS = {"auto": (1 / 50, 1 / 200), "walk": (1, 1 / 10)}


def arrangements() -> Table:
    yield ["Arrangement", "Cells", "B", "Method", "Time", "Must", "Aim", "Meets", "Peak memory"]
    cases = json.loads(KNOWN.read_text())["cases"]
    timed = [
        case
        for case in cases
        if case["family"] == "generic" or (case["family"], case["size"]) == ("resonance", 5)
    ]
    for case in timed + sorted(cases, key=lambda case: case["cells"])[-2:]:
        for method in TARGETS:
            yield in_new_process(_arrangement_row, case, method, case in timed)


def _arrangement_row(case: dict[str, Any], method: str, has_target: bool) -> list[str]:
    rows, counts = case["hyperplanes"], set()
    seconds = median_seconds(
        lambda: counts.add(len(arrangement(rows, method=method))), 3 if has_target else 1
    )
    if counts != {case["cells"]}:
        raise RuntimeError(f"{case['family']} {case['size']} has {case['cells']} cells: {counts}")
    unit = _program_seconds(np.array(rows, dtype=float)) * case["cells"]
    must, aim = TARGETS[method]
    targets = [f"B / {1 / must:.0f}", f"B / {1 / aim:.0f}", verdict(seconds / unit, must, aim)]
    about = [f"{case['family']} {case['size']}", f"{case['cells']:,}", f"{unit:.3g} s"]
    return [
        *(about if method == "auto" else [""] * 3),
        method,
        f"{seconds:.3g} s, B / {unit / seconds:.1f}",
        *(targets if has_target else [""] * 3),
        f"{peak_megabytes():.0f} MB",
    ]


def _program_seconds(rows: np.ndarray) -> float:
    """For the point with the widest margin in one cell."""
    point = np.append(1, np.random.default_rng(0).normal(size=rows.shape[1] - 1))
    rows = rows * np.sign(rows @ point)[:, None]
    table = np.column_stack([-rows[:, 1:], np.ones(len(rows))])
    objective = np.append(np.zeros(rows.shape[1] - 1), -1)
    return median_seconds(partial(linprog, objective, table, rows[:, 0], bounds=(None, 1)), 101)


def random_pair(length: int) -> Pair:
    letters = np.random.default_rng(length).choice(list("ACDEFGHIKLMNPQRSTVWY"), (2, length))
    return Pair(*map("".join, letters))


def buyers(count: int, units: int) -> np.ndarray:
    return Workload("", 1, units, count, 0, 0, 0).values()


def _blobs(count: int, size: int) -> list[Points]:
    rng, labels = np.random.default_rng(0), np.arange(size) % 3
    return [
        Points(rng.normal(size=(size, 3)) + 2 * np.eye(3)[labels], labels) for _ in range(count)
    ]


def methods() -> Table:
    yield ["`partition` of", "Method", "Cells", "Time", "Default's cells", "Default's time"]
    two, three = Linkage(["single", "complete"]), Linkage(["single", "complete", "average"])
    market = ItemPrices(["a", "b", "c"], demand="bundles", supply=1)
    values = np.random.default_rng(0).integers(1, 100, (1, 4, 7))
    workloads: list[tuple[str, Any, Any, list[str]]] = [
        ("2 linkages, 40 points", two, _blobs(1, 40), ["execution_tree"]),
        ("3 linkages, 5 examples of 15 points", three, _blobs(5, 15), ["walk", "execution_tree"]),
        ("2 gap costs, 20 residues", Aligner("BLOSUM62"), [random_pair(20)], ["execution_dag"]),
        (
            "1 gap cost, 500 residues",
            Aligner("BLOSUM62", extend=1),
            [random_pair(500)],
            ["ray_search"],
        ),
        ("1 tariff, 50 buyers, 5 units", Tariff(), buyers(50, 5), ["walk", "sweep"]),
        ("2 tariffs, 4 buyers, 3 units", Tariff(2), buyers(4, 3), ["walk"]),
        ("3 items, one market of 4 buyers", market, values, ["walk"]),
    ]
    for name, family, examples, named in workloads:
        run = partial(et.partition, family, examples, n_jobs=1, progress=False)
        default = _cells_and_time(run)
        for method in named:
            yield [name, method, *_cells_and_time(partial(run, method=method)), *default]


def _cells_and_time(run: Callable[[], et.Partition]) -> list[str]:
    counts = []
    seconds = median_seconds(lambda: counts.append(len(run())), 3)
    return [f"{counts[0]:,}", f"{seconds * 1000:,.1f} ms"]
