"""Reading reads and their alignments from SAM and BAM files."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from exactune._errors import InputError, listing, located
from exactune.alignment._reads import Reads

_REVERSE, _UNMAPPED, _SECONDARY = 0x10, 0x4, 0x100
_FIELDS = 11
_CIGAR = re.compile(r"(\d{1,9})([MIDNSHP=X])")
_MD = re.compile(r"(\d{1,9})|\^?([A-Za-z]+)")
_MAPPERS = re.compile(
    r"\b(?:PN|ID):(minimap2|bwa|bowtie|winnowmap|ngmlr|pbmm2|hisat|star\b|strobealign|blasr)", re.I
)
# A wrong reference matches a quarter of the letters, and the noisiest reads three quarters.
_LEAST_IDENTITY = 0.45
_TELLING_COLUMNS = 100


class _Record(NamedTuple):
    """The fields of a SAM record that say how a read is aligned."""

    name: str
    flags: int
    contig: str
    # Counting from 0.
    start: int
    cigar: str
    letters: str
    tags: dict[str, str]


def read_sam(text: str, genome: Mapping[str, str] | None) -> Reads:
    """Read a SAM file, with or without its header. `genome` holds the reference's sequences."""
    lines = enumerate(text.splitlines(), 1)
    return _SamReader(genome).read((f"line {number}", line) for number, line in lines)


def read_bam(content: bytes, genome: Mapping[str, str] | None) -> Reads:
    """Read a BAM file from its unpacked bytes."""
    return _SamReader(genome).read(_bam_as_lines(content))


def _bam_as_lines(content: bytes) -> Iterator[tuple[str, str]]:
    """Yield the lines of a BAM file as SAM text, each after its place for messages."""
    try:
        import pysam
    except ImportError:
        raise InputError(
            "reading BAM needs pysam; pip install 'exactune[reads]', or convert the file to SAM"
        ) from None
    # pysam reads only files, and the user's may have been a pipe.
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, "reads.bam")).write_bytes(content)
        # htslib would warn that the unpacked copy lacks the marker that ends a packed file.
        verbosity = pysam.set_verbosity(0)
        try:
            with pysam.AlignmentFile(str(copy), check_sq=False) as file:
                yield from (("the header", line) for line in str(file.header).splitlines())
                for number, record in enumerate(file, 1):
                    yield f"record {number}", record.to_string()
        except (OSError, ValueError):
            raise InputError("this BAM file is damaged or cut short") from None
        finally:
            pysam.set_verbosity(verbosity)


class _SamReader:
    """Turns SAM records into aligned rows, and checks that they fit their reference."""

    def __init__(self, genome: Mapping[str, str] | None) -> None:
        self._genome, self._reads = genome, Reads()
        self._stated_lengths: dict[str, int] = {}
        # By strand, the columns with two letters, and those of them that match.
        self._compared = {"forward": [0, 0], "reverse": [0, 0]}

    def read(self, lines: Iterable[tuple[str, str]]) -> Reads:
        for place, line in lines:
            line = line.strip()
            if line.startswith("@"):
                self._take_header(line)
            elif line and not line.startswith("#"):
                with located(place):
                    self._take(_parsed(line))
        for strand, (columns, matches) in self._compared.items():
            if columns >= _TELLING_COLUMNS and matches < _LEAST_IDENTITY * columns:
                raise InputError(
                    f"only {matches / columns:.0%} of the aligned letters on the {strand} strand "
                    "match the reference; it must be the one that the reads were aligned to, and "
                    "SAM holds every read as on the forward strand"
                )
        return self._reads

    def _take_header(self, line: str) -> None:
        if line.startswith("@PG") and (mapper := _MAPPERS.search(line)):
            self._reads.mapper = mapper[1]
        name, length = re.search(r"\sSN:(\S+)", line), re.search(r"\sLN:(\d{1,18})\b", line)
        if line.startswith("@SQ") and name and length:
            self._stated_lengths[name[1]] = int(length[1])

    def _take(self, record: _Record) -> None:
        """Add a record's alignment by following its CIGAR, or count it as left out."""
        if reason := _reason_to_leave_out(record):
            self._reads.left_out[reason] += 1
            return
        if "AS" in record.tags:
            self._reads.mapper = self._reads.mapper or "an aligner"
        operations = _operations(record)
        is_from_md = self._genome is None
        # The MD tag leaves out the introns.
        self._reads.require_room(sum(n for n, kind in operations if kind in "MID=X"))
        source = _from_md(record, operations) if is_from_md else self._contig(record, operations)
        in_read, in_source = 0, 0 if is_from_md else record.start
        read_row: list[str] = []
        reference_row: list[str] = []
        for length, kind in [*operations, (0, "N")]:
            if kind in "MID=X":
                own = record.letters[in_read : in_read + length]
                read_row.append("-" * length if kind == "D" else own)
                other = source[in_source : in_source + length]
                reference_row.append("-" * length if kind == "I" else other)
            elif kind == "N":  # An intron is no gap, so each exon is an alignment of its own.
                self._add(record, "".join(read_row), "".join(reference_row).upper())
                read_row, reference_row = [], []
            in_read += length * (kind in "MIS=X")
            in_source += length * (kind in "MD=X" or (kind == "N" and not is_from_md))

    def _add(self, record: _Record, read_row: str, reference_row: str) -> None:
        if "=" in read_row:
            columns = zip(read_row, reference_row, strict=True)
            read_row = "".join(y if x == "=" else x for x, y in columns)
        same = [
            x == y
            for x, y in zip(read_row, reference_row, strict=True)
            if x in "ACGT" and y in "ACGT"
        ]
        counts = self._compared["reverse" if record.flags & _REVERSE else "forward"]
        counts[0] += len(same)
        counts[1] += sum(same)
        self._reads.add(record.name, read_row, record.contig, reference_row)

    def _contig(self, record: _Record, operations: list[tuple[int, str]]) -> str:
        """Return the reference sequence that a record names, if the record fits on it."""
        assert self._genome is not None
        if (contig := self._genome.get(record.contig)) is None:
            raise InputError(
                f"the read lies on {record.contig!r}, but the reference has only "
                f"{listing(self._genome)}"
            )
        if (stated := self._stated_lengths.get(record.contig, len(contig))) != len(contig):
            raise InputError(
                f"the header gives {record.contig!r} {stated:,} letters, but it has "
                f"{len(contig):,} in the reference; pass the one that the reads were aligned to"
            )
        end = record.start + sum(length for length, kind in operations if kind in "MDN=X")
        if record.start < 0 or end > len(contig):
            raise InputError(
                f"the read covers positions {record.start + 1:,} to {end:,} of {record.contig!r}, "
                f"which has {len(contig):,} letters in the reference"
            )
        return contig


def _parsed(line: str) -> _Record:
    fields = [field.strip() for field in line.split("\t" if "\t" in line else None)]
    if len(fields) < _FIELDS:
        raise InputError(f"a SAM record has {_FIELDS} fields or more, but this has {len(fields)}")
    name, flags, contig, position, _, cigar, _, _, _, letters = fields[:10]
    for what, number in (("FLAG", flags), ("POS", position)):
        if not re.fullmatch("[0-9]{1,18}", number):
            raise InputError(f"{what} must be a whole number, not {number!r}")
    if wrong := re.search(r"[^A-Za-z=.]", letters.removeprefix("*")):
        raise InputError(f"the read's sequence holds {wrong[0]!r}, which is no letter")
    tags = {tag[:2]: tag[5:] for tag in fields[_FIELDS:]}
    letters = letters.upper().replace(".", "N")
    return _Record(name, int(flags), contig, int(position) - 1, cigar, letters, tags)


def _reason_to_leave_out(record: _Record) -> str:
    if record.flags & _UNMAPPED or "*" in (record.contig, record.cigar):
        return "unmapped"
    if record.flags & _SECONDARY:
        return "secondary"
    return "without a sequence" if record.letters == "*" else ""


def _operations(record: _Record) -> list[tuple[int, str]]:
    """Return the CIGAR as lengths and kinds, checked against the read."""
    if _CIGAR.sub("", record.cigar):
        raise InputError(f"{record.cigar[:40]!r} is no CIGAR, such as 5S20M1I30M")
    operations = [(int(length), kind) for length, kind in _CIGAR.findall(record.cigar)]
    covered = sum(length for length, kind in operations if kind in "MIS=X")
    if covered != len(record.letters):
        raise InputError(
            f"the CIGAR covers {covered:,} letters, but the read has {len(record.letters):,}"
        )
    return operations


def _from_md(record: _Record, operations: list[tuple[int, str]]) -> str:
    """Return the reference under the read. The MD tag spells out only where the two differ."""
    if (tag := record.tags.get("MD")) is None or "=" in record.letters:
        lack = "has no MD tag" if tag is None else "writes its matching letters as '='"
        raise InputError(
            f"the read {lack}, so its reference is unknown; name the FASTA file with --reference"
        )
    opposite, position = [], 0
    for length, kind in operations:
        if kind in "MD=X":
            own = record.letters[position : position + length]
            opposite.append("-" * length if kind == "D" else own)
        position += length * (kind in "MIS=X")
    read, parts, position = "".join(opposite), [], 0
    for matches, letters in _MD.findall(tag):
        parts.append(letters or read[position : position + int(matches)])
        position += len(letters) or int(matches)
    reference = "".join(parts)
    if position != len(read) or "-" in reference or _MD.sub("", tag):
        raise InputError(
            f"the MD tag {tag[:40]!r} does not fit the CIGAR; name the reference's FASTA file "
            "with --reference"
        )
    return reference
