"""Neither the user's files nor a finished search are lost."""

import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

import exactune as et
from exactune import _api
from exactune._results import Definition, Resampler
from exactune.alignment._exports import AlignerExporter
from exactune.cli import _main
from exactune.cli._outputs import OutputFile, OutputFolder
from exactune.pricing import _presentation

BUYERS = "buyer,v1,v2\nann,10,16\nbob,6,12\ncy,7,12\n"
TARIFF = "tariff buyers.csv --values total"
EXAMPLES = Path(__file__).parents[2] / "examples"
LEAVES = f"clustering {EXAMPLES / 'simulated_leaves.csv'} --label kind --group batch"
PROTEINS = f"alignment {EXAMPLES / 'simulated_proteins.sto'} --per-family 1"


@pytest.fixture
def run(command):
    Path("buyers.csv").write_text(BUYERS)
    return lambda line: command(*line.split())


@pytest.fixture
def refused_early(run, monkeypatch):
    """The one line of a command that is refused before any search, and changes no file."""

    def files():
        return {path: os.path.isfile(path) and path.read_bytes() for path in Path().rglob("*")}

    def refused(line):
        monkeypatch.setattr(_api, "run", lambda *_: pytest.fail("it searched"))
        before, done = files(), run(line)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
        assert files() == before
        return done.stderr

    return refused


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


def in_a_process(line, **options):
    Path("buyers.csv").write_text(BUYERS)
    words = [sys.executable, "-m", "exactune", *line.split()]
    return subprocess.run(words, stderr=subprocess.PIPE, text=True, check=False, **options)


@pytest.mark.parametrize("name", ["data", "./folder/../data", "soft", "hard"])
@pytest.mark.parametrize(
    "line",
    [
        "tariff data --save",
        "items data --demand unit --report",
        "clustering buyers.csv --labels data --save",
        "clustering --distances a=data --save",
        "alignment buyers.csv --matrix data --save",
        "alignment . --save",
        "alignment --pair data --report",
        "apply data buyers.csv --out",
        "apply buyers.csv a=data --out",
    ],
)
def test_an_output_is_no_input_under_any_name(refused_early, line, name):
    Path("data").write_text(BUYERS)
    Path("folder").mkdir()
    os.symlink("data", "soft")
    os.link("data", "hard")
    assert "would overwrite the input" in refused_early(f"{line} {name}")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--save r --report ./r", "same file"),
        ("--save r --report link_to_r", "same file"),
        ("--save r --cache r/maps", "same file"),
        ("--save absent/r.json", "no folder"),
        ("--save locked.json", "read-only"),
        ("--save circle", "cannot be written"),
        (f"--save {'r' * 300}.json", "cannot be written"),
        (f"--cache new/{'r' * 300}", "cannot be written"),
        ("--cache buyers.csv", "is a file"),
        ("--cache buyers.csv/maps", "cannot be written"),
        ("--cache maps.zip", "leave the ending out"),
        *((f"--save r.{end}", "in .json") for end in ("csv", "HTML", "pkl", "json.gz")),
        *((f"--report r.{end}", "in .html") for end in ("pdf", "png", "json")),
    ],
    ids=lambda text: text[:30],
)
def test_an_output_that_will_not_do_is_refused_before_the_search(refused_early, options, words):
    Path("locked.json").touch(0o444)
    os.symlink("r", "link_to_r")
    os.symlink("circle", "circle")
    assert words in refused_early(f"{TARIFF} {options}")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_folder_is_tried_and_not_judged_by_its_permissions(refused_early):
    assert "cannot be written" in refused_early(f"{TARIFF} --save /proc/r.json")


def test_applied_results_go_by_the_format_of_their_family(run):
    run(f"{TARIFF} --save prices.json")
    run(f"{PROTEINS} --no-validate --save gaps.json")
    sequences = f"gaps.json {EXAMPLES / 'two_peptides.fa'}"
    for inputs, right, wrong in [("prices.json buyers.csv", "csv", "fa"), (sequences, "fa", "csv")]:
        for ending, status in [(right, 0), ("txt", 0), (wrong, 2), ("ods", 2)]:
            Path(f"out.{ending}").unlink(missing_ok=True)
            assert run(f"apply {inputs} --out out.{ending}").returncode == status
            assert Path(f"out.{ending}").exists() == (status == 0)


@pytest.mark.parametrize("name", ["result", "result.v2", "total"])
def test_other_names_are_written_and_written_again(run, name):
    assert [run(f"{TARIFF} --save {name}").returncode for _ in range(2)] == [0, 0]
    assert et.load(name).status == "optimal"
    assert sorted(os.listdir()) == ["buyers.csv", name]


@pytest.mark.parametrize("name", _main.COMMANDS)
def test_every_option_that_writes_has_a_checked_type(name):
    for option in _main.exactune.get_command(click.Context(_main.exactune), name).params:
        writes = (getattr(option, "help", None) or "").startswith(("Write", "Keep"))
        assert writes == isinstance(option.type, OutputFile | OutputFolder)


@pytest.mark.slow
def test_a_pipe_gets_the_result_once_and_after_the_answer():
    done = in_a_process(f"{TARIFF} --validate --save /dev/stdout", stdout=subprocess.PIPE)
    answer, brace, rest = done.stdout.partition("{")
    assert "Proved optimal" in answer
    Path("r.json").write_text(brace + rest)
    assert "stable" in et.load("r.json")._record.named_settings()


@pytest.mark.parametrize("fault", ["no reader", "closed"])
@pytest.mark.slow
def test_the_files_are_written_when_standard_output_fails(fault):
    reader, writer = os.pipe()
    os.close(reader)
    close = (lambda: os.close(1)) if fault == "closed" else None
    done = in_a_process(f"{TARIFF} --save r.json --report r.html", stdout=writer, preexec_fn=close)
    os.close(writer)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "standard output" in done.stderr
    assert et.load("r.json").status == "optimal"
    assert "</html>" in Path("r.html").read_text()


def test_a_character_that_cannot_be_printed_loses_nothing():
    Path("tea.csv").write_text("buyer,茶\nann,3\nbob,4\n", encoding="utf-8")
    done = in_a_process(
        "items tea.csv --demand unit --save r.json",
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert "\\u8336=3" in done.stdout
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert et.load("r.json").params == {"茶": 3}


def test_the_answer_and_the_report_survive_a_failure_to_save(run, monkeypatch):
    monkeypatch.setattr(et.Result, "save", raising(et.InputError("the disk is full")))
    done = run(f"{TARIFF} --save r.json --report r.html")
    assert (done.returncode, done.stderr) == (2, "exactune: saving failed: the disk is full\n")
    assert "Proved optimal" in done.stdout
    assert Path("r.html").exists()


LATER_STEPS = [
    (TARIFF, _presentation, "_add_purchases"),
    (f"{TARIFF} --no-validate", _presentation, "_best_under_worst_ties"),
    (f"{PROTEINS} --no-validate --for parasail", AlignerExporter, "write"),
    (LEAVES, Definition, "stable_setting"),
]


@pytest.mark.parametrize(("line", "owner", "step"), LATER_STEPS)
def test_the_result_is_saved_before_any_later_step(run, monkeypatch, line, owner, step):
    monkeypatch.setattr(owner, step, raising(ZeroDivisionError))
    with pytest.raises(ZeroDivisionError):
        run(f"{line} --save r.json")
    result = et.load("r.json")
    assert result.status == "optimal"
    assert bool(result._record.reading) == (owner is not AlignerExporter)


@pytest.mark.parametrize(("line", "owner", "step"), LATER_STEPS)
def test_an_extra_past_a_limit_is_left_out_with_a_note(run, monkeypatch, line, owner, step):
    monkeypatch.setattr(owner, step, raising(et.LimitError("too much")))
    done = run(f"{line} --save r.json --json")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (0, "optimal")
    assert done.stderr.startswith("exactune: left out")


@pytest.mark.parametrize("choices", ["", "--mix single,complete --mix ward,single"])
def test_ctrl_c_during_the_held_out_scores_keeps_the_answer(run, monkeypatch, choices):
    monkeypatch.setattr(Resampler, "retune", raising(KeyboardInterrupt))
    done = run(f"{LEAVES} {choices} --save r.json")
    assert done.returncode == 130
    assert "Proved optimal" in done.stdout
    assert re.search(r"scores(:|\s+were)\s+interrupted", done.stdout + done.stderr)
    assert et.load("r.json").status == "optimal"


def test_ctrl_c_in_an_extra_keeps_the_answer(run, monkeypatch):
    monkeypatch.setattr(AlignerExporter, "write", raising(KeyboardInterrupt))
    done = run(f"{PROTEINS} --for parasail --save r.json")
    assert done.returncode == 130
    assert "Proved optimal" in done.stdout
    assert et.load("r.json").status == "optimal"


@pytest.fixture
def long_reads():
    read = "".join(random.Random(0).choices("ACGT", k=5001))
    Path("reads.fa").write_text(f">a\n{read}\n>b\n{read[:100]}---{read[103:]}\n")
    return "alignment reads.fa --open 4:5 --extend 1:2 --step 1"


def test_reads_too_long_for_a_map_are_tuned_and_saved(run, long_reads):
    done = run(f"{long_reads} --save r.json")
    assert (done.returncode, done.stderr) == (0, "")
    assert et.load("r.json").status == "optimal"


@pytest.mark.slow
def test_they_get_a_page_and_held_out_scores_without_maps(run, long_reads):
    done = run(f"{long_reads} --report r.html --validate")
    assert done.returncode == 0
    assert "sampled settings" in Path("r.html").read_text()
