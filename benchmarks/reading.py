"""A large table of numbers, read by the commands' readers and by pandas."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from benchmarks.measure import Table, in_new_process, median_multiple, peak_megabytes
from exactune.clustering import read_points
from exactune.pricing import read_tariff_buyers

_BYTES = 200 * 10**6
_MUST = 5
_MOST_MEGABYTES = 2000


def _points(path: Path) -> object:
    return read_points(path)


def _buyers(path: Path) -> object:
    return read_tariff_buyers(path, values="total")


def _write(path: Path, width: int, digits: int) -> None:
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        print(*(f"v{i + 1}" for i in range(width)), sep=",", file=file)
        while file.tell() < _BYTES:
            np.savetxt(file, rng.uniform(0, 9, (10_000, width)).cumsum(axis=1), f"%.{digits}f", ",")


def _peak(read: Callable[[Path], object], path: Path) -> float:
    read(path)
    return peak_megabytes()


def _seconds(read: Callable[[Path], object], path: Path) -> tuple[float, float]:
    import pandas

    # An older pandas has only one thread, and no such option.
    with suppress(KeyError):
        pandas.set_option("mode.max_threads", 1)
    return median_multiple(lambda: read(path), lambda: pandas.read_csv(path), 3, 1)


def speed() -> Table:
    yield ["200 MB of CSV", "Time", "`pandas.read_csv`", "Multiple", "Peak memory", "Target"]
    for name, read, width, digits in (
        ("Points, 20 columns with 6 decimals", _points, 20, 6),
        ("Buyers, 10 columns of cents", _buyers, 10, 2),
    ):
        with tempfile.TemporaryDirectory() as folder:
            _write(path := Path(folder, "table.csv"), width, digits)
            own, peer = in_new_process(_seconds, read, path)
            peak = in_new_process(_peak, read, path)
        met = "Must" if own <= _MUST * peer and peak <= _MOST_MEGABYTES else "missed"
        yield [name, f"{own:.1f} s", f"{peer:.1f} s", f"{own / peer:.1f}", f"{peak:,.0f} MB", met]
