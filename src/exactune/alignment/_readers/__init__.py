"""The public readers: `read_pairs` for true alignments, and `read_sequences` for plain ones.

A *family* here is one multiple alignment of related sequences. Any two of its rows give a pair.
"""

import math
import os
import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from Bio.Seq import Seq

from exactune._errors import InputError, located, refuse_doubt, require_choice
from exactune._io import Reading, ReadList
from exactune._numbers import Number, checked_seed, whole
from exactune._text import read_bytes
from exactune.alignment._examples import GAPS, MIN_WINDOW, Pair, named, pieces, without_gaps
from exactune.alignment._readers._multiple import (
    ANNOTATION,
    FORMATS,
    PAIR_ADVICE,
    MultipleAlignment,
    parse_families,
    read_fasta,
    text_of,
)
from exactune.alignment._readers._reads import STARTS, Reads, SamReads, bam_as_lines, read_maf
from exactune.geometry.internal import Range, checked_range

PathLike: TypeAlias = str | os.PathLike[str]

# Other formats of simulators and mappers: a pattern for their first bytes, and the refusal.
_NOT_READ = {
    rb"CRAM": "this is a CRAM file; convert it with samtools view -b",
    rb"##ART_": "this is ART's own format; have ART write SAM too, with -sam or -s",
    rb"@.*\n[A-Za-z]+\r?\n\+": "this is FASTQ, which holds no alignments; use a simulator that "
    "writes the true ones as SAM or MAF, such as pbsim, ART or Mason",
}
# The most pairs that are tried in one family, of which few may have the wanted identity.
_MOST_DRAWS = 50_000
# The texts of notes that count what was left out or assumed.
_UNSCORED = "Pairs left out, with no scored column"
_SKIPPED = "Rows left out, as a consensus or an annotation"
_A2M = "Families read as A2M, whose lower case is not scored"


def read_pairs(
    paths: PathLike | Iterable[PathLike],
    *,
    per_family: int | None = 10,
    identity: tuple[Number, Number] | None = None,
    core: str = "all",
    seed: int = 0,
    format: str | None = None,
    reference: PathLike | None = None,
    window: int | None = None,
    as_given: bool = False,
) -> ReadList[Pair]:
    """Read true alignments from files, as the examples for an `Aligner`.

    A multiple alignment gives random pairs of its rows. A SAM, BAM or MAF file gives every read,
    with the read first and its part of the reference second.

    Args:
        paths: A file or several, in any of the formats that the manual lists.
        per_family: At most this many pairs from each multiple alignment; None takes all.
        identity: `(low, high)`, from 0 to 1, for the share of a pair's aligned residues that match.
            At most 50,000 pairs of an alignment are looked at.
        core: The scored columns: "all", "upper" for those in upper case in both rows, or "rf" for
            those marked in Stockholm's reference line.
        seed: For drawing the pairs.
        format: Settles a doubt; by default the content decides.
        reference: The FASTA file that SAM or BAM records refer to. Without it they need MD tags.
        window: Cuts long pairs, between matching columns, into pieces of about this many columns.
        as_given: Uses files that look wrong, such as a mapper's output or rows with no gap.

    Returns:
        The pairs. The `group` of each is its family or its read. The list's `reading.notes` say how
        the files were read, and count what was left out.

    Raises:
        InputError: If a file cannot be read or looks wrong, or none holds a pair to score.
        LimitError: If a file's reads have more than ten million columns.

    Example:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "family.fasta")
        ...     _ = path.write_text(">a\\nHEAGAWGHE-E\\n>b\\n--P-AW-HEAE\\n")
        ...     read_pairs(path)
        [<Pair of 10 and 7 residues, 6 scored columns>]
    """
    require_choice("core", core, ["all", "upper", "rf"])
    if format is not None:
        require_choice("format", format, FORMATS)
    if per_family is not None and whole(per_family, "per_family") < 1:
        raise InputError(f"per_family must be at least 1, not {per_family}")
    if window is not None and (window := whole(window, "window")) < MIN_WINDOW:
        raise InputError(f"window must be at least {MIN_WINDOW} columns, not {window}")
    checked_seed(seed)
    wanted = None if identity is None else checked_range("identity", identity)
    if wanted and (wanted[0] < 0 or wanted[1] > 1):
        raise InputError("identity is a share from 0 to 1, such as 0.2 to 0.4, not a percentage")

    genome = None if reference is None else _read_genome(reference)
    files = _listed(paths, str | os.PathLike, "for rows that are loaded, use Pair(row_a, row_b)")
    sample, formats = _Sample(core, wanted, as_given), dict[Path, str]()
    for path in dict.fromkeys(map(Path, files)):
        with located(str(path)):
            formats[path], found = read_alignments(path, format, genome, as_given=as_given)
            if isinstance(found, Reads):
                sample.add_reads(found, path)
                continue
        for number, family in enumerate(found, start=1):
            with located(name := f"{path}, family {number}" if len(found) > 1 else str(path)):
                sample.add_family(family, name, per_family, seed)
    if window is not None:
        sample.cut_into_pieces(window)
    reading = sample.reading(list(dict.fromkeys(formats.values())))
    if not sample.pairs:
        raise InputError(
            f"{files[0]}: there is no pair to score; two rows must share a column under "
            f"core={core!r}{', within the identity range' if wanted else ''}. "
            + ". ".join(reading.notes[1:])
        )
    return ReadList(sample.pairs, reading)


def read_sequences(sources: PathLike | Seq | Iterable[PathLike | Seq]) -> ReadList[Pair]:
    """Read plain sequences, and pair the first with each of the others.

    Args:
        sources: FASTA files, or Biopython's `Seq`s. Any gaps are dropped.

    Returns:
        Pairs for `Result.apply` and `partition`. `reading.facts["names"]` names the sequences.

    Raises:
        InputError: If a file cannot be read, or there are fewer than two sequences.

    Example:
        >>> read_sequences([Seq("HEAGAWGHEE"), Seq("PAWHEAE")])
        [<Pair of 10 and 7 residues, 0 scored columns>]
    """
    records: list[tuple[str, str]] = []
    for each in _listed(sources, str | os.PathLike | Seq, "for letters, use Pair.unaligned(a, b)"):
        records += [("", str(each))] if isinstance(each, Seq) else read_fasta(Path(each))
    kept = [(name, row) for name, row in records if not ANNOTATION.fullmatch(name)]
    if len(kept) < 2:
        raise InputError(f"aligning takes at least two sequences, but there are {len(kept)}")
    titles = [f"record {n!r}" if n else f"the letters {reprlib.repr(row)}" for n, row in kept]
    pairs = [
        named(Pair.unaligned(kept[0][1], row), titles[0], title, None)
        for (_, row), title in zip(kept[1:], titles[1:], strict=True)
    ]
    notes = [f"Sequences: {' and '.join(titles) if len(kept) == 2 else len(kept)}"]
    if kept != records:
        notes.append(f"{_SKIPPED}: {len(records) - len(kept)}")
    return ReadList(pairs, Reading(notes, facts={"names": [name for name, _ in kept]}))


def read_alignments(
    path: Path, format: str | None, genome: Mapping[str, str] | None, *, as_given: bool = False
) -> tuple[str, list[MultipleAlignment] | Reads]:
    """Return a file's format, and its multiple alignments or, for SAM, BAM and MAF, its reads.

    `genome` holds, by name, the sequences that SAM and BAM records refer to.
    """
    content = read_bytes(path)
    for start, refusal in _NOT_READ.items():
        if re.match(start, content):
            raise InputError(refusal)
    if content.startswith(b"BAM\1"):
        return "bam", SamReads(bam_as_lines(content), genome, as_given)
    text = text_of(content)
    format = format or next((name for name, start in STARTS.items() if start.match(text)), None)
    if format in ("sam", "bam"):
        return "sam", SamReads(iter(text.splitlines()), genome, as_given)
    if format == "maf":
        return "maf", read_maf(text)
    return parse_families(text, format, path, as_given=as_given)


class _Sample:
    """The pairs that are drawn from some files, with counts of what is used and left out.

    `core` and `as_given` are those of `read_pairs`, and `wanted` is its range of `identity`.
    """

    def __init__(self, core: str, wanted: Range | None, as_given: bool) -> None:
        self.core, self.wanted, self.as_given = core, wanted, as_given
        self.pairs: list[Pair] = []
        self._used = Counter(families=0, reads=0)
        # How often each thing was left out or assumed, by the text of the note that reports it.
        self._counts = Counter[str]()
        self._faults: list[str] = []

    def take(self, pairs: Iterable[Pair], most: int | None = None) -> int:
        """Add up to `most` pairs that can be scored and have the wanted identity. Count them."""
        taken = 0
        for pair in pairs:
            if not pair._scored:
                self._counts[_UNSCORED] += 1
            elif self.wanted is None or self.wanted[0] <= _identity(*pair._rows) <= self.wanted[1]:
                self.pairs.append(pair)
                if (taken := taken + 1) == most:
                    break
        return taken

    def add_reads(self, reads: Reads, path: Path) -> None:
        reads.check(as_given=self.as_given)
        self._used["reads"] += self.take(
            self._pair(rows, (name, contig), f"{path}, read {name}", None)
            for name, contig, *rows in reads.aligned
        )
        self._counts.update({f"Records left out, {why}": n for why, n in reads.left_out.items()})
        self._counts["Files of a mapper's output, used as given"] += bool(reads.mapper)
        if reads.first_fault:
            self._faults.append(f"The first faulty record of {path}: {reads.first_fault}")

    def add_family(self, family: MultipleAlignment, name: str, most: int | None, seed: int) -> None:
        """Add up to `most` random pairs of a family's rows. `name` becomes their group."""
        if _looks_unaligned(family):
            refuse_doubt(
                "no row has a gap before its last letter, so these sequences look unaligned and "
                f"are no reference; leave them out, or {PAIR_ADVICE}",
                as_given=self.as_given,
            )
            self._counts["Families that look unaligned, used as given"] += 1
        rows, ids = family.rows, family.ids
        pairs = (
            self._pair((rows[i], rows[j]), (ids[i], ids[j]), name, family)
            for i, j in _shuffled_pairs(len(rows), seed, most)
        )
        taken = self.take(pairs, most)
        self._used["families"] += bool(taken)
        self._counts["Families that gave no pair"] += not taken
        self._counts.update({_A2M: family.has_inserts, _SKIPPED: family.skipped_rows})

    def cut_into_pieces(self, window: int) -> None:
        """Replace each pair by its pieces, which are kept whatever their own identity."""
        whole_pairs, self.pairs, self.wanted = self.pairs, [], None
        self.take(piece for pair in whole_pairs for piece in pieces(pair, window))

    def _pair(
        self, rows: Sequence[str], ids: Sequence[str], group: str, family: MultipleAlignment | None
    ) -> Pair:
        """Make a pair of two rows, whose scored columns follow `core`."""
        by_case = self.core == "upper" or (family and family.has_inserts)
        pair = Pair(rows[0], rows[1], "upper" if by_case else "all")
        if self.core == "rf":
            if not family or family.reference_line is None:
                raise InputError("core='rf' needs a Stockholm '#=GC RF' line")
            pair._score_columns([mark not in GAPS + "_" for mark in family.reference_line])
        return named(pair, f"record {ids[0]!r}", f"record {ids[1]!r}", group)

    def reading(self, formats: list[str]) -> Reading:
        """Return the notes and facts that tell the user how the files were read."""
        used = {"pairs": len(self.pairs), **self._used}
        counts = +self._counts  # The plus drops the counts of 0.
        notes = [
            "; ".join(f"{what}: {n}" for what, n in used.items() if n).capitalize(),
            f"Format: {', '.join(formats)}",
            *(f"{what}: {n:d}" for what, n in counts.items()),
            *self._faults,
        ]
        if self.core == "all" and not (counts[_A2M] or used["reads"]):
            rows = "".join(row for pair in self.pairs for row in pair._rows)
            if rows not in (rows.upper(), rows.lower()):
                notes.append("Lower case is scored too; to leave it out, pass --core upper")
        facts = {"unscored_pairs": counts[_UNSCORED], "formats": formats, "counts": dict(counts)}
        return Reading(notes, facts=used | facts)


def _listed(given: Any, kinds: Any, remedy: str) -> list[Any]:
    """Return one source or several as a list, and refuse any that is not of these types."""
    is_several = isinstance(given, Iterable) and not isinstance(given, kinds)
    if not (listed := list(given) if is_several else [given]):
        raise InputError("there are no files to read")
    if not all(isinstance(each, kinds) for each in listed):
        raise InputError(f"this reader takes paths; {remedy}")
    return listed


def _read_genome(path: object) -> dict[str, str]:
    if not isinstance(path, str | os.PathLike):
        raise InputError("reference must be the path of a FASTA file")
    genome: dict[str, str] = {}
    for name, letters in read_fasta(Path(path)):
        if genome.setdefault(name, letters) != letters:
            raise InputError(f"{path}: two different sequences are named {name!r}")
    return genome


def _looks_unaligned(family: MultipleAlignment) -> bool:
    """Return whether the rows are plain sequences, which an editor may have padded with gaps."""
    rows = sorted(filter(None, (row.rstrip(GAPS) for row in family.rows)))
    # Two or more rows of FASTA with no gap at all count as unaligned.
    if len(rows) < 2 or family.is_gapless_fasta:
        return len(rows) > 1
    is_padded = len(set(map(len, rows))) > 1 and all(row == without_gaps(row) for row in rows)
    # Close relatives may truly differ only at their ends, but then most of their letters agree.
    # So the rows are unaligned only if their mean identity with the first is below a half.
    return is_padded and 2 * sum(_identity(rows[0], row) for row in rows[1:]) < len(rows[1:])


def _shuffled_pairs(rows: int, seed: int, per_family: int | None) -> Iterator[tuple[int, int]]:
    """Yield distinct pairs of a family's row numbers, in random order."""
    count = math.comb(rows, 2)
    draws = count if per_family is None else min(count, max(per_family, _MOST_DRAWS))
    for number in np.random.default_rng(seed).choice(count, draws, replace=False).tolist():
        # The pairs are numbered in the order (0, 1), (0, 2), (1, 2), (0, 3) and so on. So `second`
        # is the largest n with comb(n, 2) <= number.
        second = (1 + math.isqrt(1 + 8 * number)) // 2
        yield number - math.comb(second, 2), second


def _identity(a: str, b: str) -> Fraction:
    """Return the share of the columns with two letters in which these are equal."""
    columns = zip(a.upper().replace("U", "T"), b.upper().replace("U", "T"), strict=False)
    same = [x == y for x, y in columns if x not in GAPS and y not in GAPS]
    return Fraction(sum(same), len(same))
