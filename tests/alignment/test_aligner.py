import json
import pickle
from fractions import Fraction

import pytest
from Bio.Align import substitution_matrices
from samples import random_pair, seeded

import exactune as et
from exactune import InputError, LimitError
from exactune._results._saved import _checksum
from exactune.alignment import Aligner, Pair

PROTEINS = [random_pair(seeded(seed), 50, "ACDEFGHIKLMNPQRSTVWY") for seed in range(3)]
RNAS = [random_pair(seeded(seed), 50, "ACGU") for seed in range(3)]


@pytest.mark.parametrize(
    ("pairs", "matrix", "baselines"),
    [(PROTEINS, "BLOSUM62", ["BLAST-like", "needle-like"]), (RNAS, "NUC.4.4", ["needle-like"])],
)
def test_the_data_choose_the_matrix_and_the_result_records_it(pairs, matrix, baselines):
    family = Aligner()
    result = et.tune(family, pairs)
    assert (family.matrix, result.family.matrix, list(result.baselines)) == (
        "auto",
        matrix,
        baselines,
    )
    assert result == et.tune(Aligner(matrix.lower()), pairs)


def test_the_recorded_matrix_serves_new_data():
    result = et.tune(Aligner(), RNAS)
    with pytest.raises(InputError, match=r"NUC\.4\.4"):
        result.apply(("MKLLE", "MKLE"))


def test_baselines_follow_the_tools_conventions_even_outside_the_ranges():
    family = Aligner(open=(0, 5), end_open=(0, 1), end_extend=0.5)
    result = et.tune(family, PROTEINS, baseline={"open": 40, "extend": 2, "end_open": 3})
    assert result.baselines["BLAST-like"].params == {"open": 11, "extend": 1, "end_open": 11}
    assert result.baselines["needle-like"].params == {"open": 9.5, "extend": 0.5, "end_open": 0}
    assert result.params["open"] <= 5
    for params, score in result.baselines.values():
        assert et.evaluate(family, PROTEINS, params) == score
    assert not et.tune(Aligner(open=0), PROTEINS).baselines


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"end_open": 0, "end_extend": 0}, ["BLAST-like", "needle"]),
        ({"end_open": (0, 9), "end_extend": 0}, ["BLAST-like", "needle"]),
        ({"end_open": 0}, ["BLAST-like", "needle-like"]),
        ({"mode": "glocal"}, ["BLAST-like", "needle-like"]),
        ({"mode": "local"}, ["BLAST", "needle-like"]),
    ],
)
def test_a_baseline_has_a_tools_name_only_if_it_aligns_as_that_tool(options, names):
    assert list(et.tune(Aligner(**options), PROTEINS[:1]).baselines) == names


def test_a_matrix_of_costs_is_used_only_as_given(tmp_path):
    (path := tmp_path / "costs.txt").write_text("A C\nA 0 2\nC 2 0\n")
    with pytest.raises(InputError, match=r"costs\.txt: .*negate them.*--as-given"):
        Aligner(path)
    assert Aligner(path, as_given=True).matrix == str(path)


def test_a_saved_result_names_no_folder_and_an_older_one_that_does_still_opens(tmp_path):
    (folder := tmp_path / "private-firm").mkdir()
    (matrix := folder / "scores.txt").write_text(str(substitution_matrices.load("PAM250")))
    result, file = et.tune(Aligner(matrix), PROTEINS), tmp_path / "result.json"
    result.save(file)
    assert b"private-firm" not in file.read_bytes() + pickle.dumps(result)

    older = json.loads(file.read_text())
    del older["checksum"], older["advice"]
    older["settings"]["matrix"]["name"] = str(matrix)
    older["baselines"] = {n.removesuffix("-like"): each for n, each in older["baselines"].items()}
    file.write_text(json.dumps(older | {"checksum": _checksum(older)}))
    loaded = et.load(file, family=result.family)
    assert (et.load(file).family.matrix, loaded.score) == (str(matrix), result.score)
    assert (
        loaded.cross_validate(examples=PROTEINS)["BLAST"] == result.cross_validate()["BLAST-like"]
    )


def test_a_matrix_file_equals_the_named_matrix(tmp_path):
    path = tmp_path / "pam.txt"
    text = str(substitution_matrices.load("PAM250"))
    path.write_bytes(f"\n{text}\n\n".replace("\n", "\r\n").encode("utf-8-sig"))
    assert et.tune(Aligner(path), PROTEINS) == et.tune(Aligner("PAM250"), PROTEINS)
    for broken in (
        "",
        "A,C\nA,1,2\n",
        "  A C\nA 1\nC 1 2\n",
        "  A C\nA 1 x\nC 1 2\n",
        "  A C\nA 1 2\n",
    ):
        path.write_text(broken)
        with pytest.raises(InputError, match=r"pam\.txt: "):
            Aligner(path)


@pytest.mark.parametrize("name", sorted(set(substitution_matrices.load()) - {"SCHNEIDER"}))
def test_each_of_biopythons_matrices_scores_as_it_says(name):
    (cell,) = et.partition(Aligner(name, open=10**4, extend=1), [Pair.unaligned("ACT", "GCA")])
    matrix = substitution_matrices.load(name)
    expected = sum(Fraction(str(matrix[x][y])) for x, y in ("AG", "CC", "TA"))
    assert cell.outcome.features["substitution"] == expected


def test_apply_keeps_the_users_letters_and_says_where_a_local_alignment_starts():
    setting = {"open": 3, "extend": 1}
    rows = et.tune(Aligner(), RNAS).apply(("gguuacgu", "GGUACGU"), params=setting)
    assert rows == ("gguuacgu", "GG-UACGU")
    rows = et.tune(Aligner(mode="local"), RNAS).apply(["CCACGU", "ACGUAA"], params=setting)
    assert (rows, pickle.loads(pickle.dumps(rows)).starts) == (("ACGU", "ACGU"), (2, 0))


def test_a_pair_with_nothing_to_score_is_left_out_with_a_count():
    with pytest.warns(UserWarning, match="nothing to score: 2"):
        result = et.tune(Aligner(), [*RNAS, Pair("", ""), Pair("acg", "acg", core="upper")])
    assert result == et.tune(Aligner(), RNAS)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: Pair("ACG", "AC"), InputError, "Pair.unaligned"),
        (lambda: Pair(["A"], "A"), InputError, "text"),
        (lambda: Pair("A", "A", core="rf"), InputError, "'all', 'upper'"),
        (lambda: Aligner("BLOSUM63"), InputError, "BLOSUM62"),
        (lambda: Aligner("SCHNEIDER"), InputError, "codons"),
        (lambda: Aligner(open=-11), InputError, "minus sign"),
        (lambda: Aligner(open=(5, 1)), InputError, "down to"),
        (lambda: Aligner(open=1e10), LimitError, "scale it down"),
        (lambda: Aligner(mismatch=2), InputError, "set matrix to None"),
        (lambda: Aligner(None, end_open=0, end_extend=(0, 0)), InputError, "match > 0"),
        (lambda: Aligner(None, mismatch=2, transition=1), InputError, "not both"),
        (lambda: Aligner(None, mode="local"), InputError, "match > 0"),
        (lambda: Aligner(None, end_open=0, end_extend=0), InputError, "match > 0"),
        (lambda: Aligner(mode="local", end_open=0), InputError, "no end gaps"),
        (lambda: Aligner(mode="semi"), InputError, "'global', 'local'"),
        (lambda: et.tune(Aligner(), [("AC", "AC")]), InputError, "example 0 is a tuple"),
        (lambda: et.tune(Aligner(), [Pair.unaligned("AC", "A")]), InputError, "partition"),
        (lambda: et.tune(Aligner(), PROTEINS + RNAS), InputError, "tune them apart"),
        (lambda: et.tune(Aligner(), [Pair("MKUL", "MKCL")]), InputError, "'U' at position 3"),
        (lambda: et.evaluate(Aligner(), RNAS, {"open": -1, "extend": 1}), InputError, "outside"),
        (lambda: et.tune(Aligner(), RNAS).apply("ACGU"), InputError, "two sequences"),
        (lambda: et.tune(Aligner(), [Pair("A" * 5001, "A" * 5001)]), LimitError, "5,000"),
        (lambda: et.tune(Aligner(), RNAS).apply(("A" * 20001, "A")), LimitError, "20,000"),
    ],
)
def test_bad_input_is_named(make, error, message):
    with pytest.raises(error, match=message):
        make()


@pytest.mark.parametrize(("helped", "opening"), [(1, 4), (40, 2)])
def test_the_stable_setting_moves_toward_the_default_unless_the_lead_is_clear(helped, opening):
    # Only gaps far cheaper than BLAST's recover the first kind of pair, and any do for the second.
    rows = [("WW-KACCWW", "WWAK-CCWW")] * helped
    rows += [("WWACC", "WWACC")] * 8
    pairs = [Pair(a + "W" * n, b + "W" * n) for n, (a, b) in enumerate(rows)]
    result = et.tune(Aligner(open=(2, 12), extend=1), pairs, step=1)
    assert result.exact_params == {"open": 2}
    assert result.stable() == {"open": opening}
