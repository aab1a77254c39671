"""A command loads only what it uses, since importing takes longer than many searches."""

import subprocess
import sys
from pathlib import Path

import pytest

FAMILIES = ["alignment", "classification", "clustering", "custom", "pricing", "ranking"]
COMMANDS = ["alignment", "apply", "classifiers", "clustering", "demo", "items", "ranking", "tariff"]
SLOW = {
    *("numpy", "chardet", "scipy", "sklearn", "pandas", "pyarrow", "narwhals", "python_calamine"),
    *("matplotlib", "jinja2", "xlsxwriter", "Bio", "joblib", "cloudpickle", "tqdm"),
    *(f"exactune.{name}" for name in FAMILIES),
    *(f"exactune.cli._{name}" for name in COMMANDS),
}
PROGRAM = """import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from exactune.cli import main
main()"""
FILES = {
    "rows.csv": "x,kind\n0.1,0\n0.4,1\n0.5,0\n0.7,1\n",
    "buyers.csv": "v1,v2\n3,5\n4,6\n",
    "lists.csv": "list,a,b,errors\nu,2,1,0\nu,1,2,1\nv,1,3,0\nv,2,1,1\n",
    "pair.fa": ">a\nHEAGAWGHEE\n>b\n--P-AW-HEA\n",
}


def slow_modules(line):
    for name, text in FILES.items():
        Path(name).write_text(text)
    command = [sys.executable, "-c", PROGRAM, *line.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return SLOW.intersection(done.stderr.split())


def test_help_lists_the_commands_and_loads_nothing_slow(command):
    assert all(name in command("--help").stdout for name in ("alignment", "apply", "tariff"))
    assert not slow_modules("--help")


@pytest.mark.parametrize(
    ("line", "own"),
    [
        ("cuts rows.csv --label kind", "exactune.classification exactune.cli._classifiers"),
        ("tariff buyers.csv --values total", "exactune.pricing exactune.cli._tariff"),
        ("rescore lists.csv --list list --errors errors", "exactune.ranking"),
        ("alignment pair.fa", "exactune.alignment exactune.cli._alignment Bio scipy"),
        ("clustering rows.csv --label kind", "exactune.clustering exactune.cli._clustering scipy"),
    ],
)
def test_a_command_loads_only_what_it_uses(line, own):
    assert slow_modules(f"{line} --jobs 1") == {"numpy", "chardet", *own.split()}
