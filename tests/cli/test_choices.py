"""A repeated option compares its values."""

import json
from pathlib import Path

import pytest

import exactune as et

FILES = Path(__file__).parents[2] / "examples"
RUNS = f"{FILES}/simulated_bm25.run {FILES}/simulated_dense.run"
LINES = {
    "--matrix": (f"alignment {FILES}/simulated_proteins.sto --per-family 1", "PAM30", "BLOSUM62"),
    "--mix": (
        f"clustering {FILES}/simulated_leaves.csv --label kind --group batch",
        "single,median_low",
        "ward,complete",
    ),
    "--normalize": (f"ranking {RUNS} --qrels {FILES}/simulated_qrels.txt", "rank", "z-score"),
    "--menu": (f"tariff {FILES}/simulated_climbers.csv --values total --step 1", "1", "2"),
}


@pytest.mark.parametrize("flag", LINES)
@pytest.mark.slow
def test_the_answer_is_that_of_the_chosen_value_alone(command, flag):
    line, *values = LINES[flag]
    repeated = [word for value in values for word in (flag, value)]
    done = command(*line.split(), *repeated, "--json", "--save", "r.json", "--report", "r.html")
    answer = json.loads(done.stdout)
    comparison = answer.pop("comparison")
    names = [f"{flag} {value}" for value in values]
    assert [each["name"] for each in comparison["choices"]] == names
    assert answer == json.loads(command(*f"{line} {comparison['best']} --json".split()).stdout)
    assert et.load("r.json").params == answer["params"]
    assert all(name in Path("r.html").read_text() for name in names)


def test_the_same_value_twice_compares_nothing_and_at_takes_the_last(command):
    line = LINES["--menu"][0].split()[:-2]
    assert "comparison" not in json.loads(command(*line, *["--menu", 1] * 2, "--json").stdout)
    done = command(*line, "--menu", 2, "--menu", 1, "--at", "fee=3,unit=3")
    assert done.stdout == command(*line, "--at", "fee=3,unit=3").stdout
    assert "only --menu 1 is used" in done.stderr


def test_ranges_go_to_the_menus_that_have_those_prices(command):
    line = (
        f"{LINES['--menu'][0]} --menu 1 --menu 2 --range fee=0:1,fee1=0:1 --baseline fee=1,unit=2"
    )
    with pytest.warns(UserWarning, match="has no parameter"):
        answer = json.loads(command(*line.split(), "--json").stdout)
    one, two = (each["params"] for each in answer["comparison"]["choices"])
    assert max(one["fee"], two["fee1"]) <= 1
    assert answer["worst_ties"]["params"].keys() == answer["params"].keys()


@pytest.mark.parametrize("ending", [[], ["--ending", ".99"]])
def test_each_menu_gets_the_default_step_and_the_ending(command, ending):
    line = [*LINES["--menu"][0].split()[:-2], *ending, "--json"]
    compared = json.loads(command(*line, "--menu", 1, "--menu", 2).stdout)["comparison"]["choices"]
    assert compared[0]["params"] == json.loads(command(*line, "--no-validate").stdout)["params"]
