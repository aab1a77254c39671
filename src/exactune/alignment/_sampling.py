"""Drawing pairs from reference alignments."""

import math
import os
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from exactune._errors import InputError, require_choice
from exactune._numbers import Number, checked_seed, whole
from exactune.alignment._files import FORMATS, PAIR_ADVICE, Reference, read_references
from exactune.alignment._letters import GAPS
from exactune.alignment._pair import Pair
from exactune.geometry.internal import Range, checked_range

PathLike: TypeAlias = str | os.PathLike[str]

PER_FAMILY = 10
# Ends the search of a huge family in which few pairs have the wanted identity.
_MOST_DRAWS = 50_000


@dataclass
class Sample:
    pairs: list[Pair] = field(default_factory=list)
    unscored_pairs: int = 0
    unused_families: int = 0
    gapless_families: int = 0
    a2m_families: int = 0

    @property
    def has_both_cases(self) -> bool:
        """Whether some letters are upper case and some lower."""
        rows = "".join(row for pair in self.pairs for row in pair._rows)
        return rows.upper() != rows != rows.lower()

    def doubts(self) -> list[str]:
        counts = {
            "Pairs left out, with no scored column": self.unscored_pairs,
            "Families that gave no pair": self.unused_families,
            "Families with no gap, which are taken as aligned": self.gapless_families,
        }
        return [f"{what}: {count}" for what, count in counts.items() if count]


def read_pairs(
    paths: PathLike | Iterable[PathLike],
    *,
    per_family: int | None = PER_FAMILY,
    identity: tuple[Number, Number] | None = None,
    core: str = "all",
    seed: int = 0,
    format: str | None = None,
) -> list[Pair]:
    """Draw random pairs from each alignment in the files. A pair's `group` is its family.

    Pairs with no scored column are left out, with a warning that counts them.

    Args:
        per_family: At most this many from each alignment; None takes all.
        identity: `(low, high)`, from 0 to 1, for the share of a pair's aligned residues that match.
        core: The scored columns: "all", "upper" for those in upper case in both rows, or "rf" for
            those marked in Stockholm's reference line.
        format: Settles a doubt; by default the content decides.
    """
    sample = draw_sample(paths, per_family, identity, core, seed, format)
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
) -> Sample:
    require_choice("core", core, ["all", "upper", "rf"])
    if format is not None:
        require_choice("format", format, FORMATS)
    if per_family is not None and whole(per_family, "per_family") < 1:
        raise InputError(f"per_family must be at least 1, not {per_family}")
    checked_seed(seed)
    wanted = None if identity is None else checked_range("identity", identity)
    if wanted and (wanted[0] < 0 or wanted[1] > 1):
        raise InputError("identity is a share from 0 to 1, such as 0.2 to 0.4, not a percentage")

    references = [each for path in _distinct(paths) for each in read_references(path, format)]
    gapless = 0 if format else sum(reference.may_be_unaligned for reference in references)
    if gapless == len(references):
        raise InputError(
            f"{references[0].name}: no row has a gap, so these sequences look unaligned; name the "
            f"--format if they are a reference, or {PAIR_ADVICE}"
        )

    sample = Sample(gapless_families=gapless)
    for reference in references:
        taken = 0
        for pair in _shuffled_pairs(reference, core, seed, per_family):
            if not pair._scored:
                sample.unscored_pairs += 1
            elif wanted is None or _has_identity(pair, wanted):
                sample.pairs.append(pair)
                if (taken := taken + 1) == per_family:
                    break
        sample.unused_families += not taken
        sample.a2m_families += reference.has_inserts
    if not sample.pairs:
        raise InputError(
            f"{references[0].name}: there is no pair to score; a family needs two rows that share "
            f"a column under core={core!r}" + (", within the identity range" if wanted else "")
        )
    return sample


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
