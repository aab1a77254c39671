"""The public names, and the direction of the imports."""

import ast
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src" / "exactune"
FAMILIES = ["alignment", "clustering", "custom", "pricing"]
LAYERS = {"geometry": 1, "search": 2, "report": 3, **dict.fromkeys(FAMILIES, 3), "cli": 4}
# Programs rely on these, so a name can be added but never taken back.
PUBLIC = {
    "": "Cell InputError LimitError Partition Result Space evaluate load partition tune",
    ".alignment": "Aligner Pair export read_pairs",
    ".clustering": (
        "Distances Linkage LinkageClustering MixedMetric Points TunedClustering linkage_matrix"
    ),
    ".custom": "LinearObjective LocalSeparators Recurrence Traced",
    ".geometry": "arrangement irredundant",
    ".pricing": "ItemPrices Tariff",
    **dict.fromkeys([".cli", ".report", ".search"], ""),
}


@pytest.mark.parametrize("package", PUBLIC)
def test_the_public_names(package):
    module = import_module(f"exactune{package}")
    assert [getattr(module, name).__name__ for name in module.__all__] == PUBLIC[package].split()


@pytest.mark.parametrize("package", [*LAYERS, "_tables"])
def test_imports_run_one_way(package):
    imported = {
        node.module.split(".")[1]
        for path in (SOURCE / package).glob("*.py")
        for node in ast.parse(path.read_text("utf-8")).body
        if isinstance(node, ast.ImportFrom) and node.module.startswith("exactune.")
    }
    others = imported.intersection(LAYERS) - {package}
    assert [other for other in others if LAYERS[other] >= LAYERS.get(package, 0)] == []


def test_help_loads_no_numerical_library():
    line = [sys.executable, "-X", "importtime", "-m", "exactune", "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert "clustering" in done.stdout
    assert "click" in done.stderr
    assert "numpy" not in done.stderr
