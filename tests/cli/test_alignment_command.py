import json
import re
from pathlib import Path

import pytest

import exactune as et
from exactune._runtime._budget import Budget
from exactune.alignment import Aligner, export, read_pairs

PROTEINS = Path(__file__).parents[2] / "examples" / "simulated_proteins.sto"


@pytest.mark.slow
def test_it_prints_the_librarys_answer_ready_to_paste(command):
    pairs = read_pairs(PROTEINS)
    result = et.tune(Aligner(), pairs)
    printed = command("alignment", PROTEINS).stdout
    assert "Matrix: BLOSUM62, for proteins" in printed
    for name, score in [
        ("optimum", result.score),
        *((n, b.score) for n, b in result.baselines.items()),
    ]:
        assert re.search(rf"\n{name} +{float(score):.2%} ", printed)
    assert "--for biopython, parasail, needle, blast or python." in printed
    assert len(printed.splitlines()) <= 30
    exports = export(result, pairs, params=result.advice().params)
    for tool in ("biopython", "parasail", "needle"):
        printed, each = command("alignment", PROTEINS, "--for", tool).stdout, exports[tool]
        assert printed.endswith(f" {float(each.accuracy):.2%}.\n\n{each.code}\n")


def test_options_reach_the_search(command):
    done = command(
        *["alignment", PROTEINS, "--json", "--per-family", "2", "--seed", "3", "--ties", "best"],
        *["--match", "2", "--mismatch", "0:4", "--open", "3", "--mode", "local", "--step", "1"],
        *["--identity", "0:0.3", "--range", "extend=1:4"],
    )
    printed = json.loads(done.stdout)
    result = et.tune(
        Aligner(None, match=2, mismatch=(0, 4), open=3, mode="local", ties="best"),
        read_pairs(PROTEINS, per_family=2, seed=3, identity=(0, 0.3)),
        step=1,
        limits={"extend": (1, 4)},
    )
    assert (printed["params"], printed["score"]) == (result.params, float(result.score))
    assert (printed["matrix"], printed["exports"]["needle"]["code"]) == (None, None)


def test_dna_gets_a_nucleotide_model_and_omissions_are_counted(command):
    Path("dna.fa").write_text(">a\nACGTTGCA--\n>b\nACGT-GCAaa\n>c\n--------TT\n")
    printed = command("alignment", "dna.fa", "--at", "open=5,extend=1").stdout
    assert "Matrix: NUC.4.4, for nucleotides" in printed
    assert "no scored column: 1" in printed
    assert "--core upper" in printed
    assert re.search(r"this setting +[\d.]+%", printed)


def test_two_plain_sequences_get_their_regions(command):
    Path("both.fa").write_text(">a\nHEAGAWGHEE\n>b\nPAWHEAE\n")
    Path("b.fa").write_text(">b\nPAWHEAE\n")
    typed = command("alignment", "--pair", "HEAGAWGHEE", "PAWHEAE").stdout
    sources, _, listed = typed.partition("\n")
    assert sources == "Sequences: the letters 'HEAGAWGHEE' and the letters 'PAWHEAE'"
    for arguments in (["both.fa"], ["HEAGA-WGHEE", "b.fa"]):
        assert command("alignment", "--pair", *arguments).stdout.endswith(f"record 'b'\n{listed}")
    assert "Region 1: 81.7% of the space" in typed
    assert "substitution 15, spaces 3, gaps 1\n\n  HEAGAWGHEE\n  ---PAWHEAE\n" in typed

    regions = json.loads(command("alignment", "--pair", "both.fa", "--json").stdout)["regions"]
    assert [region["features"]["substitution"] for region in regions] == [15, 31, 32, 33]
    one = command("alignment", "--pair", "both.fa", "--at", "open=3,extend=2").stdout
    assert re.findall(r"substitution \d+", one) == ["substitution 31"]
    far = command("alignment", "--pair", "both.fa", "--at", "open=50,extend=9").stdout
    assert re.findall(r"substitution \d+", far) == ["substitution 15"]


def test_the_output_says_how_doubtful_input_was_taken(command):
    Path("dna.txt").write_text(">a\nACGttT-\n>b\nAC-cTA\n")
    arguments = ["--matrix", "BLOSUM62", "--end-open", "0:9", "--range", "end-open=2:2"]
    printed = command("alignment", "dna.txt", *arguments).stdout
    for words in ("read as A2M", "look like nucleotides", "end_open=2"):
        assert words in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.sto"], "absent.sto: cannot be read"),
        ([PROTEINS, "--open", "-11"], "minus sign"),
        ([PROTEINS, "--open", "1-5"], "--open needs a range, LOW:HIGH"),
        ([PROTEINS, "--open", "0:1e400"], "1.00e+400"),
        ([PROTEINS, "--matrix", "NUC.4.4"], "record 'sim1_"),
        ([PROTEINS, "--format", "fastq"], "'stockholm'"),
        (["--pair", "ACGT"], "at least two"),
        (["--pair", "ACGT", "A", "C"], "exactly two"),
        (["--pair", "ACGT", "ACG", "--step", "1"], "does not tune"),
    ],
)
def test_bad_input_gets_one_line(command, arguments, message):
    done = command("alignment", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


def test_a_pair_is_mapped_under_the_memory_limit(command, monkeypatch):
    def check(budget):
        if budget.memory == 2e9:
            raise MemoryError

    monkeypatch.setattr(Budget, "check", check)
    done = command(
        "alignment",
        "--pair",
        "HEAGAWGHEE",
        "PAWHEAE",
        "--method",
        "ray_search",
        "--extend",
        "1",
        "--memory-limit",
        "2",
    )
    assert (done.returncode, "outgrew the memory limit" in done.stderr) == (2, True)


def test_terms_are_named_or_ready_made_and_can_be_compared(command):
    Path("aromatic.txt").write_text("F W Y\nF 1 1 1\nW 1 1 1\nY 1 1 1\n")
    line = ["alignment", PROTEINS, "--per-family", "1", "--open", "9", "--extend", "1"]
    printed = json.loads(command(*line, "--terms", "aromatic.txt,far=PAM250", "--json").stdout)
    family = Aligner(open=9, extend=1, terms={"aromatic": "aromatic.txt", "far": "PAM250"})
    assert printed["params"] == et.tune(family, read_pairs(PROTEINS, per_family=1)).params
    compared = command(*line, "--terms", "none", "--terms", "classes", "--step", "3").stdout
    assert "--terms none" in compared
    assert "--terms classes" in compared
    assert "named twice" in command(*line, "--terms", "a=PAM30,a=PAM70").stderr

    at = "open=40,extend=1,hydrophobic=1,neutral=0,polar=-2"
    shown = command("alignment", "--pair", "LIVDK", "MFWEA", "--terms", "classes", "--at", at)
    assert "hydrophobic 3, neutral 0, polar 1" in shown.stdout
