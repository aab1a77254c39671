"""Tuning and mapping gap costs: against the speed targets, and against Optuna."""

from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
import optuna
import parasail
from Bio import AlignIO

import exactune as et
from benchmarks.measure import (
    DATA,
    Table,
    in_new_process,
    median_multiple,
    median_seconds,
    peak_megabytes,
    verdict,
)
from benchmarks.versus_optuna import compare
from exactune.alignment import Aligner, Pair, read_pairs

ALIGNMENTS = DATA / "alignments"
AMINO_ACIDS = list("ACDEFGHIKLMNPQRSTVWY")


def protein_pairs(start: int = 0, stop: int = 6) -> list[Pair]:
    return [
        _in_family(Pair(a, b, core="upper"), path.name)
        for path in sorted((ALIGNMENTS / "protein").iterdir())
        for a, b in islice(combinations(AlignIO.read(path, "fasta"), 2), start, stop)
    ]


def _in_family(pair: Pair, family: str) -> Pair:
    pair.group = family
    return pair


def pair_near_320() -> list[Pair]:
    return [min(protein_pairs(), key=lambda pair: sum(abs(len(s) - 320) for s in pair._sequences))]


def simulated_pair() -> list[Pair]:
    """About 1,000 residues, 40% of them kept, with a gap of mean length 4 in every 25 columns."""
    rng = np.random.default_rng(0)
    rows = rng.choice(AMINO_ACIDS, (2, 1080))
    rows[1] = np.where(rng.random(1080) < 0.4, rows[0], rows[1])
    for start in range(10, 1080, 25):
        rows[rng.integers(2), start : start + rng.geometric(1 / 4)] = "-"
    return [Pair(*map("".join, rows))]


class Workload(NamedTuple):
    name: str
    verb: Callable[..., object]
    pairs: Callable[[], list[Pair]]
    # In multiples of B: one nw_trace_scan_16 by parasail per pair.
    must: int
    aim: int
    tunes_ends: bool = False


WORKLOADS = [
    Workload("`tune`, 180 protein pairs", et.tune, protein_pairs, 220, 120),
    Workload("`partition`, about 320 residues", et.partition, pair_near_320, 800, 300),
    Workload("`partition`, about 1,000 residues", et.partition, simulated_pair, 3500, 1000),
    Workload(
        "`partition`, 320 residues, end gaps too", et.partition, pair_near_320, 10000, 4000, True
    ),
]


def speed() -> Table:
    yield ["Work", "Cells", "B", "Time", "Must", "Aim", "Meets", "Peak memory"]
    for workload in WORKLOADS:
        yield in_new_process(_speed_row, workload)
    yield in_new_process(_ribosomal_row)


def _speed_row(workload: Workload) -> list[str]:
    pairs = workload.pairs()
    sequences = [[each.upper() for each in pair._sequences] for pair in pairs]

    def baseline() -> object:
        return [parasail.nw_trace_scan_16(a, b, 12, 1, parasail.blosum62) for a, b in sequences]

    ends = {"end_open": (0, 30), "end_extend": (0, 5)} if workload.tunes_ends else {}
    work = partial(workload.verb, Aligner("BLOSUM62", **ends), pairs, progress=False)
    seconds, unit = median_multiple(partial(work, n_jobs=1), baseline, 9, 51)
    is_tuning = workload.verb is et.tune
    return [
        workload.name,
        "" if is_tuning else f"{len(work()):,}",
        f"{unit * 1000:.3g} ms",
        f"{seconds:.3g} s, {seconds / unit:,.0f} B",
        f"{workload.must:,} B",
        f"{workload.aim:,} B",
        verdict(seconds / unit, workload.must, workload.aim),
        f"{peak_megabytes():.0f} MB",
    ]


def _ribosomal_row() -> list[str]:
    pairs = read_pairs(ALIGNMENTS / "rna" / "ssu.sto", per_family=None)
    work = partial(et.tune, Aligner(), pairs, progress=False)
    seconds = f"{median_seconds(partial(work, n_jobs=1), 1):.3g} s"
    name = f"`tune`, {len(pairs)} pairs of 16S rRNA"
    return [name, "", "", seconds, "", "", "", f"{peak_megabytes():.0f} MB"]


def against_optuna() -> Table:
    yield ["Tuner", "Time", "Training accuracy", "Accuracy on new pairs"]
    family, pairs, new = Aligner("BLOSUM62"), protein_pairs(), protein_pairs(6, 12)
    yield from compare(family, pairs, new, gap_costs)
    blast = (et.evaluate(family, each, {"open": 11, "extend": 1}) for each in (pairs, new))
    yield ["BLAST's 11 and 1", "", *(f"{float(score):.2%}" for score in blast)]


def gain_of_classes() -> Table:
    """Each of ten splits holds out a tenth of the families, so every family is scored once."""
    paths = sorted((ALIGNMENTS / "protein").iterdir())
    order = np.random.default_rng(0).permutation(len(paths))
    families = [read_pairs(paths[index], core="upper") for index in order]
    aligners = {
        "Gap costs": Aligner("BLOSUM62"),
        "With classes": Aligner("BLOSUM62", terms="classes"),
    }
    # By setting, its accuracy on each held-out family, and on each split's own pairs.
    held_out, trained = defaultdict(list), defaultdict(list)
    for split in range(10):
        pairs = [pair for i, each in enumerate(families) if i % 10 != split for pair in each]
        settings = {"BLAST's 11 and 1": (aligners["Gap costs"], {"open": 11, "extend": 1})}
        for name, aligner in aligners.items():
            result = et.tune(aligner, pairs, progress=False)
            settings[f"{name}, optimum"] = aligner, result.exact_params
            settings[f"{name}, advice"] = aligner, result.advice().params
        for name, (aligner, params) in settings.items():
            trained[name].append(float(et.evaluate(aligner, pairs, params)))
            held_out[name] += [float(et.evaluate(aligner, x, params)) for x in families[split::10]]

    yield ["Setting", "Training", "Held-out families", "Gain over tuned gap costs, in points"]
    for name, scores in held_out.items():
        gains = 100 * np.subtract(scores, held_out["Gap costs, optimum"])
        gain = f"{gains.mean():+.2f} ± {gains.std(ddof=1) / len(gains) ** 0.5:.2f}"
        yield [name, f"{np.mean(trained[name]):.2%}", f"{np.mean(scores):.2%}", gain * any(gains)]


def gap_costs(trial: optuna.trial.BaseTrial) -> dict[str, Fraction]:
    # Rounded to millionths, so that the plain run stays in its fastest arithmetic.
    return {
        name: round(Fraction(trial.suggest_float(name, 0, high)), 6)
        for name, high in (("open", 30), ("extend", 5))
    }
