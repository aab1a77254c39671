import shutil
import subprocess
from fractions import Fraction
from functools import partial
from pathlib import Path

import parasail
import pytest
from Bio import AlignIO
from Bio.Align import substitution_matrices
from brute_force.alignment import cost_of, reference_pairs
from samples import random_pair, seeded

import exactune as et
from exactune.alignment import Aligner, Pair, export
from exactune.alignment._tools import NEEDLE_MATRICES, PARASAIL_MATRICES

PROTEIN, RNA = "ACDEFGHIKLMNPQRSTVWY", "ACGU"
FREE_ENDS = {"end_open": 0, "end_extend": 0}
SKEWED = {x + y: 3 * (x == y) - (x < y) for x in "ACGT" for y in "ACGT"}
MODELS = {
    "protein": (PROTEIN, {}),
    "best of ties": (PROTEIN, {"ties": "best"}),
    "local": (PROTEIN, {"mode": "local"}),
    "free ends": (PROTEIN, FREE_ENDS),
    "no opening": (PROTEIN, {"open": 0}),
    "decimal matrix": (PROTEIN, {"matrix": "GONNET1992", "open": (0, 6), "extend": (0, 2)}),
    "large matrix": (RNA, {"matrix": "HOXD70", "open": (200, 260), "extend": (20, 40)}),
    "matrix file": (RNA, {"matrix": Path(__file__).with_name("rna_matrix.txt")}),
    "ambiguous peptides": ("ACGT", {"matrix": "BLOSUM62"}),
    "rna": (RNA, {}),
    "rna, lower case": (RNA.lower(), {"mode": "local"}),
    "mismatches": (RNA, {"matrix": None, "mismatch": (1, 6), "open": (0, 6), "extend": 0.5}),
    "transitions": (RNA, {"matrix": None, "match": 3, "transition": (0, 4), "transversion": 5}),
    "own ends": (RNA, {"end_open": (0, 5), "end_extend": 1}),
}


def tuned(name, seed):
    letters, options = MODELS[name]
    pairs = [random_pair(seeded(seed, i), 60, letters) for i in range(4)]
    result = et.tune(Aligner(**options), pairs, n_jobs=1)
    return pairs, result, export(result, pairs, params="optimum", n_jobs=1)


def accuracy(pairs, recover):
    references = [reference_pairs(*pair._rows) for pair in pairs]
    return sum(
        Fraction(len(reference & recover(*pair._sequences)), len(reference))
        for pair, reference in zip(pairs, references, strict=True)
    ) / len(pairs)


def pasted(code):
    variables = {}
    exec(code, variables)
    return variables["align"]


def in_biopython(exports, a, b):
    return set(map(tuple, pasted(exports["biopython"].code)(a, b).indices.T.tolist()))


def in_parasail(exports, mode, a, b):
    found = pasted(exports["parasail"].code)(a, b)
    assert not found.saturated
    rows = found.traceback.query, found.traceback.ref
    ends = (found.end_query + 1, found.end_ref + 1) if mode == "local" else (len(a), len(b))
    starts = [end - len(row.replace("-", "")) for end, row in zip(ends, rows, strict=True)]
    return reference_pairs(*rows, starts)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", MODELS)
def test_biopython_and_parasail_recover_the_promised_accuracy(name, seed):
    pairs, result, exports = tuned(name, seed)
    if name != "best of ties":
        assert exports["biopython"].accuracy == result.score

    assert accuracy(pairs, partial(in_biopython, exports)) >= exports["biopython"].accuracy > 0
    if name == "own ends":
        assert (exports["parasail"].code, "end gaps" in exports["parasail"].note) == (None, True)
        return
    by_parasail = partial(in_parasail, exports, MODELS[name][1].get("mode"))
    assert accuracy(pairs, by_parasail) >= exports["parasail"].accuracy > 0


@pytest.fixture
def needle(tmp_path):
    if not shutil.which("needle"):
        pytest.skip("EMBOSS needle is not installed")

    def run(code, a, b):
        (tmp_path / "a.fasta").write_text(f">a\n{a}\n")
        (tmp_path / "b.fasta").write_text(f">b\n{b}\n")
        subprocess.run(
            ["sh", "-c", code],
            cwd=tmp_path,
            check=True,
            capture_output=True,
            stdin=subprocess.DEVNULL,
        )
        return reference_pairs(*AlignIO.read(tmp_path / "ab.needle", "emboss"))

    return run


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "name", ["protein", "no opening", "rna", "ambiguous peptides", "matrix file", "transitions"]
)
def test_needle_recovers_the_promised_accuracy(needle, name, seed):
    pairs, _, exports = tuned(name, seed)
    exported = exports["needle"]
    assert accuracy(pairs, partial(needle, exported.code)) >= exported.accuracy > 0


@pytest.mark.parametrize(
    ("letters", "terms"),
    [(PROTEIN, "classes"), (RNA, "pairs"), ("acgt", {"purines": {"AG": 4.5}, "gc": {"GC": 5}})],
)
def test_a_tuned_matrix_runs_in_each_tool(needle, tmp_path, letters, terms):
    pairs = [random_pair(seeded(i), 60, letters) for i in range(4)]
    result = et.tune(family := Aligner(terms=terms), pairs, time_limit=0.01)
    # Like the answer of a search without a proof, the setting has many digits.
    params = {name: round(seeded(i).uniform(-2, 2), 8) for i, name in enumerate(result.params)}
    params |= {"open": 5.12345678, "extend": 0.87654321}
    exports, score = export(result, pairs, params=params), et.evaluate(family, pairs, params)
    without = {name: params[name] * (name in ("open", "extend")) for name in params}
    assert score != et.evaluate(family, pairs, without)
    assert exports["biopython"].score == exports["parasail"].score == score
    assert accuracy(pairs, partial(in_biopython, exports)) >= score
    assert accuracy(pairs, partial(in_parasail, exports, "global")) >= score
    assert accuracy(pairs, partial(needle, exports["needle"].code)) >= exports["needle"].score
    assert exports["needle"].params == pytest.approx(params, abs=1 / 64)
    assert all("matri" in exports[tool].note for tool in ("blast", "minimap2", "bwa", "wfa2"))

    (path := tmp_path / "tuned.txt").write_text(exports["matrix"].code)
    read, (a, b) = Aligner(path, open=params["open"], extend=params["extend"]), pairs[0]._sequences
    assert et.evaluate(read, pairs, {}) == score
    (cell,) = et.partition(read, [Pair.unaligned(a, b)])
    least = cost_of(cell.outcome.features, params)
    assert pasted(exports["biopython"].code)(a, b).score == pytest.approx(-least)
    assert pasted(exports["parasail"].code)(a, b).score == pytest.approx(-least * 1e6, abs=100)


@pytest.mark.parametrize("seed", range(3))
def test_the_needle_baseline_scores_what_needle_does_by_default(needle, seed):
    a, b = random_pair(seeded(seed), 80, PROTEIN)._rows
    pairs = [Pair("-" * 20 + a[20:], b[:-20] + "-" * 20)]
    worst, best = (
        et.tune(Aligner(**FREE_ENDS, ties=ties), pairs).baselines["needle"].score
        for ties in ("worst", "best")
    )
    code = "needle a.fasta b.fasta -auto -outfile ab.needle"
    assert 0 < worst <= accuracy(pairs, partial(needle, code)) <= best


def test_needle_promises_nothing_where_end_gaps_differ(needle):
    pairs = [Pair("-CWLW--", "CC-L-KL")]
    result = et.tune(Aligner(open=1, extend=0.5, **FREE_ENDS), pairs)
    exported = export(result, pairs, params="optimum")["needle"]
    assert (exported.accuracy, "end gap" in exported.note) == (None, True)
    assert accuracy(pairs, partial(needle, exported.code)) < result.score


@pytest.mark.parametrize("name", NEEDLE_MATRICES)
def test_needles_own_matrices_equal_biopythons(name):
    path = Path("/usr/share/EMBOSS/data", NEEDLE_MATRICES[name])
    if not path.exists():
        pytest.skip("Debian's emboss is not installed")
    theirs = substitution_matrices.read(path)
    assert all(theirs[x, y] == score for (x, y), score in substitution_matrices.load(name).items())


def test_weights_and_whole_costs_carry_over():
    pairs = [random_pair(seeded(i), 40, PROTEIN) for i in range(3)]
    result = et.tune(Aligner(), pairs, weights=[9, 1, 0], step=1)
    assert result.score != et.evaluate(Aligner(), pairs, result.params)
    exports = export(result, pairs, weights=[9, 1, 0], params="optimum")
    for tool in ("biopython", "parasail", "needle"):
        assert (exports[tool].params, exports[tool].accuracy) == (result.params, result.score)


@pytest.mark.parametrize("name", PARASAIL_MATRICES)
def test_parasails_own_matrices_equal_biopythons(name):
    ours, theirs = substitution_matrices.load(name), getattr(parasail, PARASAIL_MATRICES[name])
    for (x, y), score in ours.items():
        assert theirs.matrix[theirs.mapper[ord(x)], theirs.mapper[ord(y)]] == score


@pytest.mark.parametrize(
    ("options", "tool", "reason"),
    [
        ({"mode": "local"}, "needle", "globally"),
        ({"matrix": SKEWED}, "needle", "symmetric"),
        ({"matrix": SKEWED}, "parasail", "symmetric"),
        ({"open": (3e8, 3e8), "extend": 0.1}, "parasail", "32 bits"),
        ({"extend": (11, 12)}, "needle", "up to 10"),
        ({"extend": (0.2, 0.8)}, "parasail", "integer"),
    ],
)
def test_a_tool_that_cannot_express_the_answer_says_why(options, tool, reason):
    pairs = [random_pair(seeded(0), 20)]
    refused = export(et.tune(Aligner(**options), pairs), pairs, params="optimum")[tool]
    assert (refused.code, refused.accuracy, reason in refused.note) == (None, None, True)


def test_needle_gets_binary_fractions_or_no_code():
    pairs = [random_pair(seeded(0), 20)]
    exact = export(et.tune(Aligner(open=(9.81, 9.99)), pairs), pairs, params="optimum")["needle"]
    assert [value * 64 % 1 for value in exact.params.values()] == [0, 0]
    assert exact.accuracy == et.evaluate(Aligner(), pairs, exact.params)
    rounded = export(et.tune(Aligner(extend=0.1), pairs), pairs, params="optimum")["needle"]
    assert (rounded.code, "multiples of 1/64" in rounded.note) == (None, True)


def test_the_advice_is_exported_and_blast_gets_the_nearest_costs():
    pairs = [random_pair(seeded(i), 40, PROTEIN) for i in range(3)]
    result = et.tune(Aligner(), pairs)
    assert export(result, pairs)["biopython"].params == result.advice().params != result.params
    near = result.export("blast", params={"open": 8.8, "extend": 2.1})
    assert (near.params, "nearest" in near.note) == ({"open": 9, "extend": 2}, True)


def test_parasail_gets_a_width_that_holds_the_longest_sequences():
    pairs = [random_pair(seeded(0), 20)]
    for size, width in ((10, "_32("), (10**6, "_64(")):
        result = et.tune(Aligner(open=(size, size + 3)), pairs)
        assert width in export(result, pairs, params="optimum")["parasail"].code


def test_a_result_exports_to_each_tool_and_a_loaded_one_needs_its_pairs_only_to_score(tmp_path):
    pairs = [Pair("HEAGAWGHE-E", "--P-AW-HEAE"), Pair("MKV-LAAGIW", "MRVQLS--VW")]
    result = et.tune(Aligner(), pairs, weights=[1, 3])
    expected = export(result, pairs, weights=[1, 3], params="optimum")
    assert {tool: result.export(tool, params="optimum") for tool in expected} == expected
    result.save(tmp_path / "saved.json")
    loaded = et.load(tmp_path / "saved.json")
    alone = loaded.export("biopython", params="optimum")
    assert (alone.code, alone.score) == (expected["biopython"].code, None)
    with pytest.raises(et.InputError, match="pass them as examples="):
        loaded.export("parasail", params="optimum")
    assert loaded.export("parasail", params="optimum", examples=pairs) == expected["parasail"]
