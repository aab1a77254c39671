"""The public names, and what packages may use of each other. import-linter holds the layers."""

import ast
import inspect
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "src" / "exactune"
PACKAGES = sorted(path.parent.name for path in SOURCE.glob("*/__init__.py"))
# Programs rely on these, so a name can be added but never taken back.
PUBLIC = {
    "": (
        "Advice Cell Comparison Export InputError LimitError Partition Result Space compare "
        "evaluate load partition tune"
    ),
    ".alignment": "Aligner Pair export read_pairs read_sequences",
    ".classification": (
        "Blend ClassWeights CutPoints Predictions TunedClassifier family_for read_costs "
        "read_new_predictions read_predictions"
    ),
    ".clustering": (
        "Distances Linkage LinkageClustering MixedMetric Points TunedClustering linkage_matrix "
        "read_distances read_points read_record_pairs"
    ),
    ".custom": "LinearObjective LocalSeparators Recurrence Traced",
    ".geometry": "arrangement irredundant",
    ".pricing": (
        "ItemPrices Tariff profit_by_share read_item_buyers read_item_rivals read_tariff_buyers "
        "read_tariff_rivals write_workbook"
    ),
    ".ranking": "Candidates Fusion Query Rescoring export read_candidates read_runs",
}
# Named tuples and enumerations have these.
STANDARD = {"_asdict", "_replace", "_fields", "_make", "_name_", "_value_"}


def nodes_of(package):
    for path in (SOURCE / package).rglob("*.py"):
        yield from ast.walk(ast.parse(path.read_text("utf-8")))


@pytest.mark.parametrize("package", PUBLIC)
def test_the_public_names(package):
    module = import_module(f"exactune{package}")
    assert [getattr(module, name).__name__ for name in module.__all__] == PUBLIC[package].split()


def test_families_show_users_none_of_their_workings():
    from exactune._results import Family

    members = [getattr(import_module(f"exactune{p}"), n) for p in PUBLIC for n in PUBLIC[p].split()]
    families = [each for each in members if inspect.isclass(each) and issubclass(each, Family)]
    shown = {name for each in families for name in dir(each) if name[0] != "_"}
    assert shown == {"for_tool", "matrix"}


@pytest.mark.parametrize("package", PACKAGES)
def test_no_package_imports_a_private_module_of_another(package):
    imported = [
        f"{node.module}.{alias.name}".split(".")[1:]
        for node in nodes_of(package)
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "exactune"
        for alias in node.names
    ]
    others = [parts for parts in imported if parts[0] != package]
    assert [p for p in others if any(name.startswith("_") for name in p[1:])] == []
    # The top package's names would be a way around the layers.
    assert {parts[0] for parts in others if len(parts) == 1} <= {"_native"}


@pytest.mark.parametrize("package", PACKAGES)
def test_no_package_uses_a_private_member_of_another(package):
    own, used = set(STANDARD), set()
    for node in nodes_of(package):
        match node:
            case ast.FunctionDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
                own.add(name)
            case ast.Attribute(ast.Name("self"), name, ast.Store()):
                own.add(name)
            case ast.Attribute(attr=name) if name.startswith("_") and not name.endswith("__"):
                used.add(name)
    # The native half of custom's numbers defines these.
    assert used - own <= {"_as_fraction", "_tracer"}


def test_help_loads_no_numerical_library():
    line = [sys.executable, "-X", "importtime", "-m", "exactune", "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert "clustering" in done.stdout
    assert "click" in done.stderr
    assert "numpy" not in done.stderr
