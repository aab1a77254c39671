"""Costs for minimap2: the time to tune them, and the real mapper's accuracy on other reads."""

import os
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import optuna
import pysam

import exactune as et
from benchmarks.measure import Table, peak_megabytes
from exactune.alignment import Aligner, read_pairs
from exactune.alignment._mappers import MAPPERS

GENOME_LENGTH = 1_000_000
TRIALS = 100
MUST_SECONDS = 60
PBSIM = "pbsim --depth 1 --length-mean 5000 --length-sd 500 --accuracy-mean 0.85"
QUALITY_MODEL = "/usr/share/pbsim/models/model_qc_clr"


class SimulatedReads:
    """About 200 noisy long reads from pbsim, and for each its true pairs of positions."""

    def __init__(self, genome: Path, seed: int) -> None:
        self._genome, prefix = genome, genome.with_name(f"reads{seed}")
        options = ["--model_qc", QUALITY_MODEL, "--seed", str(seed), "--prefix", str(prefix)]
        subprocess.run([*PBSIM.split(), *options, genome], check=True, capture_output=True)
        self.maf, self._fastq = Path(f"{prefix}_0001.maf"), Path(f"{prefix}_0001.fastq")
        rows = [line.split() for line in self.maf.read_text().splitlines() if line[:1] == "s"]
        self._truth = {
            read[1]: _true_pairs(read[-1], reference[-1], int(reference[2]))
            for reference, read in zip(rows[::2], rows[1::2], strict=True)
        }

    def accuracy(self, options: str) -> float:
        """Return the mean share of a read's true pairs that minimap2 finds."""
        sam = self._fastq.with_suffix(".sam")
        command = ["minimap2", "-a", "-t1", *options.split(), "-o", sam, self._genome, self._fastq]
        subprocess.run(command, check=True, capture_output=True)
        shares = dict.fromkeys(self._truth, 0.0)
        with pysam.AlignmentFile(str(sam)) as records:
            for record in records:
                if record.query_name and not record.is_secondary and not record.is_supplementary:
                    truth = self._truth[record.query_name]
                    found = truth.intersection(record.get_aligned_pairs(matches_only=True))
                    shares[record.query_name] = len(found) / len(truth)
        return statistics.mean(shares.values())


def _true_pairs(read: str, reference: str, start: int) -> set[tuple[int, int]]:
    has_letter = np.array([list(read), list(reference)]) != "-"
    in_read, in_reference = (has_letter.cumsum(axis=1) - 1)[:, has_letter.all(axis=0)]
    return set(zip(in_read.tolist(), (start + in_reference).tolist(), strict=True))


def for_minimap2() -> Table:
    if not (shutil.which("pbsim") and shutil.which("minimap2")):
        yield ["Skipped: it needs pbsim and minimap2"]
        return
    yield ["Costs from", "Options", "Time", "Training reads", "Other reads"]
    with tempfile.TemporaryDirectory() as folder:
        letters = np.random.default_rng(0).choice(list("ACGT"), GENOME_LENGTH)
        (genome := Path(folder, "genome.fa")).write_text(f">chr1\n{''.join(letters)}\n")
        training, other = SimulatedReads(genome, 1), SimulatedReads(genome, 2)

        def row(name: str, options: str, cost: str = "") -> list[str]:
            accuracies = (f"{reads.accuracy(options):.2%}" for reads in (training, other))
            return [name, f"`{options}`", cost, *accuracies]

        options, seconds = _tuned(training)
        verdict = "" if seconds <= MUST_SECONDS else f", over {MUST_SECONDS} s"
        yield row("exactune", options, f"{seconds:.0f} s{verdict}, {peak_megabytes():.0f} MB")
        options, seconds = _guessed(training)
        yield row(f"Optuna, {TRIALS} runs of minimap2", options, f"{seconds:.0f} s")
        for preset in ("map-ont", "map-pb", "map-hifi"):
            yield row("A preset", f"-x {preset}")


def _tuned(reads: SimulatedReads) -> tuple[str, float]:
    """Do what `exactune alignment --for minimap2` does, from the file to the options."""
    began = _processor_seconds()
    pairs = read_pairs(reads.maf, window=50)
    result = et.tune(Aligner.for_tool("minimap2"), pairs, n_jobs=1, progress=False)
    options = result.export("minimap2", params="optimum").code
    assert result.status == "optimal"
    assert options
    return options, _processor_seconds() - began


def _guessed(reads: SimulatedReads) -> tuple[str, float]:
    """Search the same ranges. Each trial keeps to minimap2's limits, so that none is wasted."""
    most = {n: int(c[1]) for n, c in MAPPERS["minimap2"].costs.items() if isinstance(c, tuple)}

    def accuracy(trial: optuna.Trial) -> float:
        open1 = trial.suggest_int("open", 1, most["open"])
        extend1 = trial.suggest_int("extend", 2, most["extend"])
        extend2 = min(trial.suggest_int("extend2", 1, most["extend2"]), extend1 - 1)
        open2 = max(trial.suggest_int("open2", 1, most["open2"]), open1 + extend1 - extend2 + 1)
        mismatch = min(trial.suggest_int("mismatch", 2, most["mismatch"]), 2 * (open1 + extend1))
        options = f"-A2 -B{mismatch} -O{open1},{open2} -E{extend1},{extend2}"
        trial.set_user_attr("options", options)
        return reads.accuracy(options)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    began = _processor_seconds()
    study.optimize(accuracy, TRIALS)
    return study.best_trial.user_attrs["options"], _processor_seconds() - began


def _processor_seconds() -> float:
    """Return the time that this process and its finished children have used."""
    return sum(os.times()[:4])
