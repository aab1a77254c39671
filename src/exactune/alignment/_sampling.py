"""`read_pairs`, which draws an aligner's examples from files of true alignments."""

import math
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from exactune._errors import InputError, require_choice
from exactune._numbers import Number, checked_seed, whole
from exactune.alignment._files import FORMATS, PAIR_ADVICE, Reference, read_alignments, read_genome
from exactune.alignment._letters import GAPS
from exactune.alignment._pair import Pair
from exactune.alignment._reads import Reads
from exactune.alignment._windows import MIN_WINDOW, pieces
from exactune.geometry.internal import Range, checked_range

PathLike: TypeAlias = str | os.PathLike[str]

PER_FAMILY = 10
# Ends the search of a huge family in which few pairs have the wanted identity.
_MOST_DRAWS = 50_000


@dataclass
class Sample:
    """The pairs drawn from some files, and counts of what was used and what was left out."""

    pairs: list[Pair] = field(default_factory=list)
    unscored_pairs: int = 0
    families: int = 0
    unused_families: int = 0
    gapless_families: int = 0
    a2m_families: int = 0
    reads: int = 0
    # By the reason.
    unused_records: Counter[str] = field(default_factory=Counter)
    # By file, the mapper that aligned its reads.
    mappers: dict[Path, str] = field(default_factory=dict)

    @property
    def has_both_cases(self) -> bool:
        """Whether the pairs have both upper-case and lower-case letters."""
        rows = "".join(row for pair in self.pairs for row in pair._rows)
        return rows.upper() != rows != rows.lower()

    def doubts(self) -> list[str]:
        """Return the warnings about the files: what was left out, and mappers' output."""
        counts = {
            "Pairs left out, with no scored column": self.unscored_pairs,
            "Families that gave no pair": self.unused_families,
            "Families with no gap, which are taken as aligned": self.gapless_families,
            **{f"Records left out, {why}": n for why, n in self.unused_records.items()},
        }
        return [f"{what}: {count}" for what, count in counts.items() if count] + [
            f"{path} was made by {mapper}. A mapper's output is no truth: tuning on it returns "
            "that mapper's own costs. Use a simulator's alignments."
            for path, mapper in self.mappers.items()
        ]


def read_pairs(
    paths: PathLike | Iterable[PathLike],
    *,
    per_family: int | None = PER_FAMILY,
    identity: tuple[Number, Number] | None = None,
    core: str = "all",
    seed: int = 0,
    format: str | None = None,
    reference: PathLike | None = None,
    window: int | None = None,
) -> list[Pair]:
    """Read true alignments from files, as the examples for an `Aligner`.

    A multiple alignment gives random pairs of its rows. A SAM, BAM or MAF file gives every read,
    with the read first and its part of the reference second. Warnings count what is left out, and
    say if a mapper made the file.

    Args:
        paths: A file or several, in any of the formats that the manual lists.
        per_family: At most this many pairs from each multiple alignment; None takes all.
        identity: `(low, high)`, from 0 to 1, for the share of a pair's aligned residues that match.
        core: The scored columns: "all", "upper" for those in upper case in both rows, or "rf" for
            those marked in Stockholm's reference line.
        seed: For drawing the pairs.
        format: Settles a doubt; by default the content decides.
        reference: The FASTA file that SAM or BAM records refer to. Without it they need MD tags.
        window: Cuts long pairs, between matching columns, into pieces of about this many columns.

    Returns:
        The pairs. The `group` of each is its family or its read.

    Raises:
        InputError: If a file cannot be read, or none holds a pair to score.
        LimitError: If a file's reads have more than ten million columns.

    Example:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "family.fasta")
        ...     _ = path.write_text(">a\\nHEAGAWGHE-E\\n>b\\n--P-AW-HEAE\\n")
        ...     read_pairs(path)
        [<Pair of 10 and 7 residues, 6 scored columns>]
    """
    sample = draw_sample(paths, per_family, identity, core, seed, format, reference, window)
    for doubt in sample.doubts():
        warnings.warn(doubt, stacklevel=2)
    return sample.pairs


def draw_sample(
    paths: PathLike | Iterable[PathLike],
    per_family: int | None,
    identity: tuple[Number, Number] | None,
    core: str,
    seed: int,
    format: str | None,
    reference: PathLike | None = None,
    window: int | None = None,
) -> Sample:
    """Return the pairs that `read_pairs` gives, with counts in place of its warnings."""
    require_choice("core", core, ["all", "upper", "rf"])
    if format is not None:
        require_choice("format", format, FORMATS)
    if per_family is not None and whole(per_family, "per_family") < 1:
        raise InputError(f"per_family must be at least 1, not {per_family}")
    if window is not None and (window := whole(window, "window")) < MIN_WINDOW:
        raise InputError(f"window must be at least {MIN_WINDOW} columns, not {window}")
    if not isinstance(reference, str | os.PathLike | None):
        raise InputError("reference must be the path of a FASTA file")
    checked_seed(seed)
    wanted = None if identity is None else checked_range("identity", identity)
    if wanted and (wanted[0] < 0 or wanted[1] > 1):
        raise InputError("identity is a share from 0 to 1, such as 0.2 to 0.4, not a percentage")

    genome = None if reference is None else read_genome(Path(reference))
    files = {path: read_alignments(path, format, genome) for path in _distinct(paths)}
    families = [each for found in files.values() if isinstance(found, list) for each in found]
    has_reads = any(isinstance(found, Reads) for found in files.values())
    gapless = 0 if format else sum(family.may_be_unaligned for family in families)
    if gapless == len(families) and not has_reads:
        raise InputError(
            f"{families[0].name}: no row has a gap, so these sequences look unaligned; name the "
            f"--format if they are a reference, or {PAIR_ADVICE}"
        )

    sample = Sample(gapless_families=gapless)
    for path, found in files.items():
        if isinstance(found, Reads):
            sample.reads += _take(sample, _read_pairs(found, path, core), wanted, None)
            sample.unused_records += found.left_out
            sample.mappers |= {path: found.mapper} if found.mapper else {}
            continue
        for family in found:
            pairs = _shuffled_pairs(family, core, seed, per_family)
            taken = _take(sample, pairs, wanted, per_family)
            sample.families += bool(taken)
            sample.unused_families += not taken
            sample.a2m_families += family.has_inserts
    if not sample.pairs:
        unused = (f"{count} {why}" for why, count in sample.unused_records.items())
        raise InputError(
            f"{families[0].name if families else next(iter(files))}: there is no pair to score; "
            + ("a family needs two rows that" if families else "a read and its reference must")
            + f" share a column under core={core!r}"
            + (", within the identity range" if wanted else "")
            + (f"; records left out: {', '.join(unused)}" if sample.unused_records else "")
        )
    if window is not None:
        cut = [piece for pair in sample.pairs for piece in pieces(pair, window)]
        sample.pairs = [piece for piece in cut if piece._scored]
        sample.unscored_pairs += len(cut) - len(sample.pairs)
    return sample


def _take(sample: Sample, pairs: Iterable[Pair], wanted: Range | None, most: int | None) -> int:
    """Add the pairs that can be scored and have the wanted identity. Return how many."""
    taken = 0
    for pair in pairs:
        if not pair._scored:
            sample.unscored_pairs += 1
        elif wanted is None or _has_identity(pair, wanted):
            sample.pairs.append(pair)
            if (taken := taken + 1) == most:
                break
    return taken


def _read_pairs(reads: Reads, path: Path, core: str) -> Iterator[Pair]:
    if core == "rf":
        raise InputError(f"{path}: core='rf' needs a Stockholm '#=GC RF' line")
    for read in reads.aligned:
        pair = Pair(read.row, read.reference_row, core)
        pair._names = (f"record {read.name!r}", f"record {read.reference_name!r}")
        pair.group = f"{path}, read {read.name}"
        yield pair


def _distinct(paths: Any) -> list[Path]:
    files = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    if not files:
        raise InputError("there are no files to read")
    if not all(isinstance(path, str | os.PathLike) for path in files):
        raise InputError("read_pairs takes paths; for rows that are loaded, use Pair(row_a, row_b)")
    return list(dict.fromkeys(map(Path, files)))


def _shuffled_pairs(
    reference: Reference, core: str, seed: int, per_family: int | None
) -> Iterator[Pair]:
    """Yield distinct pairs of a family's rows, in random order."""
    if core == "rf" and reference.reference_line is None:
        raise InputError(f"{reference.name}: core='rf' needs a Stockholm '#=GC RF' line")
    count = math.comb(len(reference.rows), 2)
    draws = count if per_family is None else min(count, max(per_family, _MOST_DRAWS))
    for number in np.random.default_rng(seed).choice(count, draws, replace=False).tolist():
        second = (1 + math.isqrt(1 + 8 * number)) // 2
        first = number - math.comb(second, 2)
        by_case = core == "upper" or reference.has_inserts
        pair = Pair(reference.rows[first], reference.rows[second], "upper" if by_case else "all")
        if core == "rf":
            pair._score_columns([mark not in GAPS + "_" for mark in reference.reference_line or ""])
        pair._names = (f"record {reference.ids[first]!r}", f"record {reference.ids[second]!r}")
        pair.group = reference.name
        yield pair


def _has_identity(pair: Pair, wanted: Range) -> bool:
    rows = (row.upper().replace("U", "T") for row in pair._rows)
    same = [x == y for x, y in zip(*rows, strict=True) if x not in GAPS and y not in GAPS]
    return wanted[0] <= Fraction(sum(same), len(same)) <= wanted[1]
