"""Exported costs in the real minimap2, bwa, WFA2 and BLAST."""

import re
import shutil
import subprocess
from itertools import product
from pathlib import Path

import pytest
from Bio.Align import substitution_matrices
from brute_force.alignment import cost_of
from samples import random_pair, seeded, simulated_read

import exactune as et
from exactune._checks import never_stop
from exactune.alignment import Aligner, Pair, export, read_pairs
from exactune.alignment._family import aligner_definition
from exactune.alignment._mappers import MAPPERS
from exactune.alignment._tools import BLAST_COSTS

WFA2_HEADERS = Path("/usr/include/wfa2lib")
PROTEIN = "ACDEFGHIKLMNPQRSTVWY"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def run(*words):
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


@pytest.fixture(autouse=True)
def _in_scratch_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def reads():
    """Twelve true pairs, as files too. Each has clean ends, and a long gap for the second piece."""
    rng = seeded(0)
    genome, pairs, records = "".join(rng.choice(list("ACGT"), 6000)), [], []
    for number, start in enumerate(range(0, 6000, 500)):
        own = genome[start : start + 400]
        read, reference = simulated_read(rng, own[60:160], 0.08)
        gap = 3 + 3 * number
        read = own[:60] + read + own[160:250] + "-" * gap + own[250 + gap :]
        pairs.append(Pair(read, own[:60] + reference + own[160:]))
        letters = read.replace("-", "")
        if number % 2:
            letters = letters[::-1].translate(str.maketrans("ACGT", "TGCA"))
        records.append(f">{number}\n{letters}\n")
    Path("genome.fa").write_text(f">chr1\n{genome}\n")
    Path("reads.fa").write_text("".join(records))
    return pairs


def our_score(costs, pair):
    fixed = {name: (cost, cost) for name, cost in costs.items()}
    definition = aligner_definition(Aligner(None, **fixed)).for_examples([pair])
    setting = definition.checked_setting(costs, "costs")
    return -cost_of(definition.instance(pair, 0).outcome(setting, never_stop).features, setting)


def mapped(tool, options):
    """The mapper's score for each read that it aligns whole, by the read's number."""
    if tool == "bwa":
        run("bwa", "index", "genome.fa")
    start = ["bwa", "mem"] if tool == "bwa" else ["minimap2", "-a"]
    Path("out.sam").write_text(sam := run(*start, *options.split(), "genome.fa", "reads.fa"))
    records = [line.split("\t") for line in sam.splitlines() if not line.startswith("@")]
    return {
        int(fields[0]): int(next(tag for tag in fields[11:] if tag.startswith("AS:"))[5:])
        for fields in records
        if re.fullmatch(r"[\dMID]+", fields[5])
    }


@pytest.mark.parametrize("tool", [pytest.param(t, marks=needs(t)) for t in ("minimap2", "bwa")])
def test_the_real_mapper_gives_our_scores_under_the_exported_options(reads, tool):
    result = et.tune(Aligner.for_tool(tool, open=(2, 5), mismatch=(3, 5)), reads[:3], step=1)
    entry = export(result, reads[:3], params="optimum")[tool]
    assert (entry.params, entry.accuracy) == (result.params, None)
    costs = {"match": MAPPERS[tool].costs["match"], **result.exact_params}
    scores = mapped(tool, entry.code)
    assert len(scores) >= 10
    assert scores == {number: our_score(costs, reads[number]) for number in scores}
    with pytest.raises(et.InputError, match=f"made by {tool}"):
        read_pairs("out.sam", reference="genome.fa")
    found = read_pairs("out.sam", reference="genome.fa", as_given=True)
    assert {reads[n]._sequences for n in scores} <= {pair._sequences for pair in found}


@pytest.mark.parametrize(
    ("tool", "preset", "options"),
    [
        pytest.param(tool, preset, "" if preset == "bwa mem" else f"-x {preset}", marks=needs(tool))
        for tool in ("minimap2", "bwa")
        for preset in MAPPERS[tool].presets
    ],
)
def test_the_presets_are_the_real_mappers(reads, tool, preset, options):
    scores, costs = mapped(tool, options), MAPPERS[tool].presets[preset]
    assert len(scores) >= 6
    assert scores == {number: our_score(costs, reads[number]) for number in scores}


@needs("minimap2")
@pytest.mark.parametrize(
    "costs",
    [
        (2, 6, 1, 2, 3, 1),
        (2, 2, 12, 4, 60, 3),
        (1, 1.5, 2, 1.5, 10, 0.5),
        (2, 4, 24, 1, 4, 2),
        (2, 4, 4, 2, 9, 2),
    ],
    ids=["least", "most", "halves", "swapped", "one piece wins"],
)
def test_minimap2_takes_costs_at_its_limits_and_in_any_form(reads, costs):
    named = dict(zip(MAPPERS["minimap2"].costs, costs, strict=True))
    family = Aligner(None, **{**named, "mismatch": (0, 9)})
    result = et.tune(family, reads[:1], step=9)
    code = export(result, reads[:1], params={"mismatch": costs[1]})["minimap2"].code
    scale, scores = int(re.match(r"-A(\d+)", code)[1]) / costs[0], mapped("minimap2", code)
    assert len(scores) >= 10
    assert scores == {number: scale * our_score(named, reads[number]) for number in scores}


@needs("minimap2")
def test_minimap2_prices_transitions_as_exported(reads):
    fixed = {"transversion": 6, "open": 4, "extend": 2, "open2": 24, "extend2": 1}
    result = et.tune(Aligner.for_tool("minimap2", transition=(0, 3), **fixed), reads[:2], step=1)
    entry, cost = (
        export(result, reads[:2], params="optimum")["minimap2"],
        result.exact_params["transition"],
    )
    assert (entry.code, "2.27" in entry.note) == (f"-A2 -B6 -b{cost} -O4,24 -E2,1", True)
    assert "-b" not in export(result, reads[:2], params={"transition": 6})["minimap2"].code
    if tuple(map(int, re.findall(r"\d+", run("minimap2", "--version")))) < (2, 27):
        pytest.skip("this minimap2 has no -b")
    scores, costs = mapped("minimap2", entry.code), {"match": 2, "transition": cost, **fixed}
    assert len(scores) >= 10
    assert scores == {number: our_score(costs, reads[number]) for number in scores}


@pytest.mark.parametrize("options", [{"open2": None, "extend2": None}, {"mode": "local"}])
def test_a_preset_that_the_model_cannot_follow_loses_its_name(options):
    names = aligner_definition(Aligner.for_tool("minimap2", **options)).baselines()
    assert list(names) == ["map-ont-like", "map-hifi-like", "sr-like"]


@pytest.mark.skipif(not WFA2_HEADERS.is_dir(), reason="WFA2-lib is not installed")
@pytest.mark.parametrize("pieces", [{}, {"open2": None, "extend2": None, "match": 1}])
def test_the_real_wfa2_gives_our_scores_under_the_exported_code(reads, pieces):
    result = et.tune(Aligner.for_tool("wfa2", open=(2, 4), mismatch=4, **pieces), reads[:2], step=1)
    entry = export(result, reads[:2], params="optimum")["wfa2"]
    assert (entry.params, entry.accuracy) == (result.params, result.score)
    Path("align.c").write_text(f"""
        #include "utils/commons.h"
        #include "wavefront/wavefront_align.h"
        int main(int count, char** words) {{
          {entry.code}
          wavefront_aligner_t* aligner = wavefront_aligner_new(&attributes);
          for (char** pair = words + 1; *pair; pair += 2) {{
            wavefront_align(aligner, pair[0], strlen(pair[0]), pair[1], strlen(pair[1]));
            printf("%d ", aligner->cigar->score);
          }}
        }}""")
    run("cc", "align.c", f"-I{WFA2_HEADERS}", "-lwfa2", "-lm", "-fopenmp", "-o", "align")
    scores = run("./align", *(each for pair in reads for each in pair._sequences)).split()
    costs = {"match": pieces.get("match", 0), "mismatch": 4, **result.exact_params}
    assert list(map(int, scores)) == [our_score(costs, pair) for pair in reads]


def test_costs_outside_a_tools_limits_are_tuned_again_within_them():
    rng = seeded(1)
    pairs = [Pair(*simulated_read(rng, rng.choice(list("ACGT"), 60), 0.25)) for _ in range(6)]
    family = Aligner(None, match=2, mismatch=(5, 9), open=(0, 2), extend=(0, 2))
    entry = export(et.tune(family, pairs), pairs, params="optimum")["minimap2"]
    allowed = [
        {"mismatch": b, "open": o, "extend": e}
        for b, o, e in product(range(5, 10), (1, 2), (1, 2))
        if b <= 2 * (o + e)
    ]
    assert entry.params in allowed
    best = max(et.evaluate(family, pairs, each) for each in allowed)
    assert et.evaluate(family, pairs, entry.params) == best


@pytest.mark.parametrize(
    ("tool", "letters", "options", "reason"),
    [
        ("minimap2", "ACGT", {"matrix": "NUC.4.4"}, "no matrix"),
        ("minimap2", PROTEIN, {"match": 1}, "nucleotides only"),
        ("minimap2", "ACGT", {"mismatch": 3}, "match >= 1"),
        ("minimap2", "ACGT", {"match": 1, "mismatch": 90}, "the ranges hold none"),
        ("bwa", "ACGT", {"match": 1, "end_open": 0}, "end gaps"),
        ("bwa", "ACGT", {"match": 1, "open2": 9, "extend2": 0.5}, "one piece"),
        ("bwa", "ACGT", {"match": 1, "transition": 2}, "one cost for all mismatches"),
        ("wfa2", "ACGT", {"mode": "glocal"}, "global mode"),
        ("blast", PROTEIN, {"matrix": "BLOSUM80"}, "only its own matrices"),
        ("blast", PROTEIN, {"matrix": "BLOSUM62"}, "extend 1 and open 9, 10, 11, 12, 13"),
        ("biopython", "ACGT", {"open2": 9, "extend2": 0.5}, "one piece"),
    ],
)
def test_what_a_tool_cannot_express_is_named(tool, letters, options, reason):
    pairs = [random_pair(seeded(0), 40, letters)]
    family = Aligner(**{"matrix": None, "open": (1, 3), "extend": 2, **options})
    entry = export(et.tune(family, pairs), pairs, params="optimum")[tool]
    assert entry.code is None
    assert reason in entry.note


@pytest.mark.parametrize(
    ("matrix", "expected"), [("BLOSUM62", (11, 1)), ("pam30", (9, 1)), ("GONNET1992", None)]
)
def test_blasts_baseline_is_its_default_for_the_matrix(matrix, expected):
    result = et.tune(Aligner(matrix), [random_pair(seeded(0), 30, PROTEIN)])
    found = result.baselines.get("BLAST-like")
    assert (found and tuple(found.params.values())) == expected


@pytest.mark.parametrize("options", [{}, {"end_open": 0, "end_extend": 0}, {"mode": "local"}])
def test_blast_gets_the_best_costs_that_it_allows_in_local_alignment(options):
    pairs = [random_pair(seeded(seed), 60, PROTEIN) for seed in range(4)]
    entry = export(et.tune(Aligner(**options), pairs), pairs, params="optimum")["blast"]
    allowed = [{"open": o, "extend": e} for o, e in BLAST_COSTS["BLOSUM62"].allowed]
    scores = [et.evaluate(Aligner(mode="local"), pairs, each) for each in allowed]
    assert min(scores) < max(scores) == scores[allowed.index(entry.params)]


@needs("blastp")
@pytest.mark.parametrize("matrix", sorted({each.matrix for each in BLAST_COSTS.values()}))
def test_blasts_defaults_pairs_and_scores_are_the_real_ones(matrix):
    rng, known = seeded(2), BLAST_COSTS[matrix]
    flanks = ["".join(rng.choice(list(PROTEIN), 60)) for _ in range(2)]
    pair = Pair(f"{flanks[0]}WWW{flanks[1]}", f"{flanks[0]}---{flanks[1]}")
    for name, sequence in zip("ab", pair._sequences, strict=True):
        Path(name).write_text(f">{name}\n{sequence}\n")
    blastp = ["blastp", "-query", "a", "-subject", "b"]

    opening, extension = known.default
    result = et.tune(Aligner(matrix, open=(opening, opening), extend=extension), [pair])
    report = run(*blastp, "-matrix", matrix)
    assert f"Existence: {opening}, Extension: {extension}" in report
    table = substitution_matrices.load(matrix)
    score = sum(table[x, x] for x in "".join(flanks)) - opening - 3 * extension
    assert f"bits ({score:.0f})" in run(
        *blastp, *export(result, [pair], params="optimum")["blast"].code.split()
    )

    words = [*blastp, "-matrix", matrix, "-gapopen", "99", "-gapextend", "9"]
    refusal = subprocess.run(words, capture_output=True, text=True).stderr
    listed = {(int(o), int(e)) for o, e in re.findall(r"(?m)^(\d\d?), (\d)$", refusal)}
    assert listed == {(o, e) for e, openings in known.openings.items() for o in openings}


def test_a_mappers_family_searches_whole_costs_unless_told_otherwise(reads, tmp_path):
    family = Aligner.for_tool("bwa", open=(0, 4), extend=(1, 2), mismatch=(1, 3))
    result, whole = et.tune(family, reads[:2]), et.tune(family, reads[:2], step=1)
    assert (result.params, result.score) == (whole.params, whole.score)
    result.save(tmp_path / "saved.json")
    assert et.load(tmp_path / "saved.json").advice(seed=1, examples=reads[:2]).params == (
        whole.advice(seed=1).params
    )
    assert et.tune(family, reads[:2], step={"open": 3}).params["open"] in (0, 3)
    with pytest.raises(et.InputError, match="real parameters"):
        et.tune(family, reads[:2], method="walk")


def test_tools_without_a_model_of_their_own_get_the_usual_aligner():
    assert repr(Aligner.for_tool("blast", mode="local")) == repr(Aligner(mode="local"))
    with pytest.raises(et.InputError, match=r"'bowtie' is no tool.*'minimap2'"):
        Aligner.for_tool("bowtie")


def test_a_mappers_result_says_that_whole_numbers_were_searched(reads, tmp_path):
    result = et.tune(Aligner.for_tool("bwa", open=(0, 4), extend=1, mismatch=2), reads[:1])
    result.save(tmp_path / "result.json")
    for each in (result, et.load(tmp_path / "result.json")):
        assert "among the multiples of 1 " in each.summary(examples=reads[:1])
