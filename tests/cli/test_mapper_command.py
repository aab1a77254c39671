"""`exactune alignment` on reads, with and without `--for`."""

import json
import re
from pathlib import Path

import pytest
from samples import seeded, simulated_read

import exactune as et
from exactune.alignment import Aligner, read_pairs
from exactune.alignment._mappers import MAPPERS


@pytest.fixture(autouse=True)
def _reads(_in_scratch_folder):
    """Four reads as MAF, and as SAM beside their reference, with one more that is unmapped."""
    rng, blocks, records = seeded(0), [], ["lost\t4\t*\t0\t0\t*\t*\t0\t0\tACGT\t*\n"]
    genome = "".join(rng.choice(list("ACGT"), 600))
    for start in range(0, 600, 150):
        read, reference = simulated_read(rng, genome[start : start + 150], 0.2)
        letters = read.replace("-", "")
        blocks.append(
            f"a\ns chr {start} 150 + 600 {reference}\ns r{start} 0 {len(letters)} + 999 {read}\n"
        )
        columns = zip(read, reference, strict=True)
        cigar = "".join("1D" if x == "-" else "1I" if y == "-" else "1M" for x, y in columns)
        records.append(f"r{start}\t0\tchr\t{start + 1}\t60\t{cigar}\t*\t0\t0\t{letters}\t*\n")
    Path("genome.fa").write_text(f">chr\n{genome}\n")
    Path("reads.maf").write_text("\n".join(blocks))
    Path("reads.sam").write_text("".join(records))


@pytest.mark.parametrize("tool", MAPPERS)
def test_for_tunes_whole_costs_against_the_presets_and_prints_only_that_tool(command, tool):
    printed = json.loads(command("alignment", "reads.maf", "--for", tool, "--json").stdout)
    assert printed["status"] == "optimal"
    assert all(cost == int(cost) for cost in printed["params"].values())
    assert list(printed["baselines"]) == list(MAPPERS[tool].presets)
    assert list(printed["exports"]) == [tool]
    assert printed["exports"][tool]["params"] == printed["advice"]["params"]
    family, pairs = Aligner(None, **MAPPERS[tool].costs), read_pairs("reads.maf", window=50)
    assert printed["score"] == float(et.evaluate(family, pairs, printed["params"]))


def test_sam_gives_the_answer_of_maf_and_counts_what_it_leaves_out(command):
    options = ["--for", "bwa", "--window", "30", "--validate"]
    from_maf = command("alignment", "reads.maf", *options).stdout
    from_sam = command("alignment", "reads.sam", "--reference", "genome.fa", *options).stdout
    assert from_sam.replace("sam\nRecords left out, unmapped: 1\n", "maf\n") == from_maf != from_sam
    assert from_maf.startswith(f"Pairs: {len(read_pairs('reads.maf', window=30))}; reads: 4\n")
    assert "held out" in from_maf
    assert re.search(r"for bwa.*\.\n\n-A1 -B\d+ -O\d+ -E\d+\n", from_maf)


def test_a_saved_result_for_a_mapper_is_applied_and_reported(command):
    options = ["--for", "minimap2", "--open2", "none", "--extend2", "none"]
    done = command("alignment", "reads.maf", *options, "--save", "a.json", "--report", "a.html")
    code = re.search(r"-A2 -B\d+ -O(\d+),\1 -E(\d+),\2", done.stdout)[0]
    assert code in Path("a.html").read_text()
    assert list(et.load("a.json").params) == ["open", "extend", "mismatch"]
    Path("new.fa").write_text(">a\nACGTTGCAGT\n>b\nACGTTCAGT\n")
    assert command("apply", "a.json", "new.fa").stdout == ">a\nACGTTGCAGT\n>b\nACGTT-CAGT\n"


def test_two_pieces_and_glocal_mode_reach_the_search(command):
    costs = {"open": 2, "extend": 2, "open2": (0, 9), "extend2": 1}
    options = ["--open", "2", "--extend", "2", "--open2", "0:9", "--extend2", "1"]
    done = command("alignment", "reads.maf", *options, "--mode", "glocal", "--json")
    result = et.tune(Aligner(mode="glocal", **costs), read_pairs("reads.maf"))
    printed = json.loads(done.stdout)
    assert (printed["params"], printed["score"]) == (result.params, float(result.score))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("reads.sam --for bwa", "--reference"),
        ("reads.maf --for bwa --matrix NUC.4.4", "takes no --matrix"),
        ("reads.maf --for bwa --transition 1:3", "one cost for all mismatches"),
        ("reads.maf --for bwa --open2 24 --extend2 1", "one piece"),
        ("reads.maf --for minimap2 --open2 none", "both open2 and extend2"),
        ("reads.maf --for minimap2 --open 0", "open >= 1"),
        ("reads.maf --for wfa2 --mode glocal", "global mode"),
        ("reads.maf --window 3", "at least 10"),
        ("--pair ACGT AGT --for bwa", "takes no --for"),
    ],
)
def test_options_that_do_not_go_together_are_refused(command, options, message):
    done = command("alignment", *options.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_mappers_output_needs_as_given(command):
    Path("reads.maf").write_text(Path("reads.maf").read_text().replace("a\n", "a score=9\n"))
    line = ["alignment", "reads.maf", "--at", "open=5,extend=1"]
    assert "--as-given" in command(*line).stderr
    assert "output, used as given: 1" in command(*line, "--as-given").stdout


def test_presets_that_differ_only_in_the_second_piece_are_one_baseline_without_it(command):
    options = ["--for", "wfa2", "--open2", "none", "--extend2", "none", "--json"]
    printed = json.loads(command("alignment", "reads.maf", *options).stdout)
    assert list(printed["baselines"]) == ["affine"]
