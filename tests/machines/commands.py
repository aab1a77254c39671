"""Runs every command and prints its output, for `make` to compare between builds.

It works in an empty folder, and needs only exactune and its declared dependencies.
"""

import shutil
import sys
from contextlib import chdir
from importlib.metadata import entry_points
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from exactune.cli._main import COMMANDS

EXAMPLES = Path(__file__).parents[2] / "examples"
LEAVES = "simulated_leaves.csv --label kind --group batch"
RUNS = "simulated_bm25.run simulated_dense.run"
LINES = [
    "demo",
    f"clustering {LEAVES} --standardize --save leaves.json --json",
    f"clustering {LEAVES} --mix single,complete,average --json",
    "alignment simulated_proteins.sto --per-family 3 --save gaps.json --report gaps.html --json",
    "alignment --pair HEAGAWGHEE PAWHEAE",
    f"ranking {RUNS} --qrels simulated_qrels.txt --json",
    "rescore simulated_nbest.csv --list utterance --errors errors --length ref_words --json",
    "tariff simulated_climbers.csv --values total --menu 2 --unit-cost 1.50 --json",
    "items simulated_drinks.csv --demand unit --weight segment_size --json",
    "items simulated_bids.csv --demand bundles --supply 1 --market day --json",
    "tariff simulated_survey.csv --rivals simulated_rivals.csv --ending .99 --workbook p.xlsx",
    "cuts values.npy --labels classes.npy --metric qwk --json",
    "blend a.npy b.npy c.npy --labels classes.npy --metric f1_macro --json",
    "apply leaves.json simulated_leaves.csv --clusters 3",
    "apply gaps.json two_peptides.fa",
]


def write_predictions():
    """Whole numbers, divided once, give the same floats on every machine."""
    rng = np.random.default_rng(0)
    classes = rng.integers(0, 3, 200)
    np.save("classes.npy", classes)
    np.save("values.npy", (100 * classes + rng.integers(-90, 90, 200)) / 100)
    for model in "abc":
        votes = rng.integers(1, 100, (200, 3)) + 30 * np.eye(3, dtype=int)[classes]
        np.save(f"{model}.npy", votes / votes.sum(axis=1, keepdims=True))


def run(line):
    print("$ exactune", line, flush=True)
    sys.argv = ["exactune", *line.split()]
    try:
        entry_points(group="console_scripts")["exactune"].load()()
    except SystemExit as ended:
        if ended.code:
            raise


if __name__ == "__main__":
    if missing := COMMANDS.keys() - {line.split()[0] for line in LINES}:
        sys.exit(f"LINES has no line for: {', '.join(sorted(missing))}")
    with TemporaryDirectory() as folder, chdir(shutil.copytree(EXAMPLES, f"{folder}/examples")):
        write_predictions()
        for line in LINES:
            run(line)
