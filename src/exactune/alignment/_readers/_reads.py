"""Reading SAM, BAM and MAF files, which align each read to its place in a reference.

Tuning needs true alignments, as read simulators such as ART and pbsim write them.

A SAM record gives its alignment as a CIGAR, such as 5S20M1I30M: lengths, each with an operation. M,
= and X align letters of both sequences, I has letters of the read alone, and D of the reference
alone. S clips letters of the read, N skips an intron of the reference, and H and P use no letters.
"""

import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import TypeAlias

from exactune._errors import InputError, LimitError, listing, located, refuse_doubt
from exactune.alignment._examples import UPPER_CASE, without_gaps

# Pairs take about 100 bytes a column once they are prepared.
MAX_COLUMNS = 10_000_000
# Simulators spoil a record now and then. With more than this share, the others are in doubt too.
_MOST_FAULTY = 0.05

# Any blank lines and lines that start with "#".
_COMMENT_LINES = r"(?:\s*+#[^\r\n]*+)*+\s*+"
_SAM_START = re.compile(
    _COMMENT_LINES + r"(?:@(?:HD|SQ|RG|PG|CO)\s"  # A line of the header,
    r"|(?!>)"  # or else a record, and not a FASTA title:
    r"(?:[^\t\n]+\t\d+\t[^\t\n]+|\S+ +\d+ +\S+)"  # name, FLAG and contig, between tabs or spaces,
    r"(?:[ \t]+\d+){2}"  # position and mapping quality,
    r"[ \t]+(?:\*|(?:\d+[MIDNSHP=X])+)[ \t])"  # and the CIGAR.
)
# MAF's header, or else the "a" line that opens a block and the "s" that opens its first row.
_MAF_START = re.compile(r"\s*(?:##maf|track )|" + _COMMENT_LINES + r"a(?:[ \t][^\r\n]*)?\s+s\s")
STARTS = {"sam": _SAM_START, "maf": _MAF_START}

# A reference's sequences by name.
Genome: TypeAlias = Mapping[str, str]
# A CIGAR as a list of lengths and kinds, such as [(20, "M"), (1, "I")].
_Operations: TypeAlias = list[tuple[int, str]]

# Bits of a SAM record's FLAG.
_REVERSE, _UNMAPPED, _SECONDARY = 0x10, 0x4, 0x100
# The fields that every SAM record has. Optional tags, such as MD:Z:10A5, follow them.
_FIELDS = 11
_CIGAR = re.compile(r"(\d{1,9})([MIDNSHP=X])")
# One part of an MD tag: a count of matches, or reference letters ("^" marks deleted ones).
_MD = re.compile(r"(\d{1,9})|\^?([A-Za-z]+)")
# A header line that names a known read mapper as the program that wrote the file.
_MAPPER_HEADER = re.compile(
    r"@PG\s.*?\b(?:PN|ID):(minimap2|bwa|bowtie|winnowmap|ngmlr|pbmm2|hisat|star\b|strobealign|blasr"
    r"|bbmap|novoalign|gsnap|gmap|tophat|subread|segemehl|smalt|graphmap|razers|yara|lra\b)",
    re.I,
)
# A header line that gives a reference sequence's name and length.
_SEQUENCE_HEADER = re.compile(r"@SQ(?=.*\sSN:(\S+)).*\sLN:(\d{1,18})\b")
# A SAM record whose CIGAR has a gap. The group captures its FLAG.
_GAPPED_RECORD = re.compile(r"[^\t]*\t(\d{1,9})\t(?:[^\t]*\t){3}\S*[M=X]\d+[ID]")
# A wrong reference matches a quarter of the letters, and the noisiest reads three quarters.
_LEAST_IDENTITY = 0.45
# A strand's identity is judged only if it has this many columns.
_LEAST_JUDGED_COLUMNS = 100
# This many lines are enough to see whether ART left out the gaps of reversed reads.
_SAMPLED_LINES = 100_000

# A row of MAF: "s", name, start, size, strand, source size and letters. The groups capture the
# name, the size and the letters. Biopython refuses pbsim's files, which lack the header and may
# have spaces in a name.
_MAF_ROW = re.compile(r"s\s+(\S+)(?:\s.*?)?\s\d+\s+(\d{1,18})\s+[-+]\s+\d+\s+([A-Za-z.*-]+)")
# A comment, a line of annotation, or an empty line.
_UNUSED_MAF_LINE = re.compile(r"#|(?:[ieqp]|track)(?:\s|$)|$")


@dataclass
class Reads:
    """The aligned reads of one file, and what was wrong with its other records."""

    # For each read its name, that of the reference sequence under it, and the rows of the two.
    aligned: list[tuple[str, str, str, str]] = field(default_factory=list)
    # How many records are not used, by the reason.
    left_out: Counter[str] = field(default_factory=Counter)
    first_fault: str = ""
    # The program that aligned the reads, if the file shows that one did.
    mapper: str = ""
    _columns: int = 0

    @contextmanager
    def record(self, place: str) -> Iterator[None]:
        """Count a record as faulty, and go on, if reading it raises InputError."""
        try:
            with located(place):
                yield
        except LimitError:
            raise
        except InputError as fault:
            self.left_out["faulty"] += 1
            self.first_fault = self.first_fault or str(fault)

    def reserve(self, columns: int) -> None:
        """Count a record's columns toward the limit for a file."""
        self._columns += columns
        if self._columns > MAX_COLUMNS:
            raise LimitError(
                f"the alignments pass {MAX_COLUMNS:,} columns here, which is the limit; use fewer "
                "reads, since a million columns are plenty"
            )

    def check(self, *, as_given: bool) -> None:
        """Refuse a mapper's output, and a file with more than a few faulty records."""
        faulty = self.left_out["faulty"]
        if faulty and not self.aligned:
            raise InputError(self.first_fault)
        if self.mapper:
            refuse_doubt(
                f"it was made by {self.mapper}, and tuning on a mapper's output only returns that "
                "mapper's own costs; use a simulator's true alignments",
                as_given=as_given,
            )
        if faulty > _MOST_FAULTY * (faulty + len(self.aligned)):
            refuse_doubt(
                f"{self.first_fault}; faulty records in all: {faulty:,}, which is over "
                f"{_MOST_FAULTY:.0%}, so mend or remove them",
                as_given=as_given,
            )


def bam_as_lines(content: bytes) -> Iterator[str]:
    """Yield the lines of SAM that the unpacked bytes of a BAM file stand for."""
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
                yield from filter(None, str(file.header).splitlines())
                yield from (record.to_string() for record in file)
        except (OSError, ValueError):
            raise InputError("this BAM file is damaged or cut short") from None
        finally:
            pysam.set_verbosity(verbosity)


class SamReads(Reads):
    """The reads in the lines of a SAM file."""

    def __init__(self, lines: Iterator[str], genome: Genome | None, as_given: bool) -> None:
        super().__init__()
        self._genome = genome
        self._stated_lengths: dict[str, int] = {}
        # By strand, how many columns with two letters match, and how many do not.
        self._matches = {"forward": Counter[bool](), "reverse": Counter[bool]()}
        first_lines = list(islice(lines, _SAMPLED_LINES))
        self._lacks_reverse_gaps = _omits_gaps_of_reverse_reads(first_lines)
        for number, line in enumerate(map(str.strip, chain(first_lines, lines)), 1):
            if mapper := _MAPPER_HEADER.match(line):
                self.mapper = mapper[1]
            elif stated := _SEQUENCE_HEADER.match(line):
                self._stated_lengths[stated[1]] = int(stated[2])
            elif line and not line.startswith(("@", "#")):
                with self.record(f"line {number}"):
                    fields = line.split("\t" if "\t" in line else None)
                    self._add_record(list(map(str.strip, fields)))
        # Reads that hardly match their reference show that it is the wrong one.
        for strand, same in self._matches.items():
            columns = same.total()
            if columns >= _LEAST_JUDGED_COLUMNS and same[True] < _LEAST_IDENTITY * columns:
                refuse_doubt(
                    f"only {same[True] / columns:.0%} of the aligned letters on the {strand} "
                    "strand match the reference; it must be the one that the reads were aligned "
                    "to, and SAM holds every read as on the forward strand",
                    as_given=as_given,
                )

    def _add_record(self, fields: list[str]) -> None:
        """Add a record's alignment by following its CIGAR, or count it as left out."""
        if len(fields) < _FIELDS:
            raise InputError(f"a SAM record has {_FIELDS} fields or more, not {len(fields)}")
        name, flag, contig, position, _, cigar, _, _, _, letters = fields[:10]
        for what, number in (("FLAG", flag), ("POS", position)):
            if not re.fullmatch("[0-9]{1,18}", number):
                raise InputError(f"{what} must be a whole number, not {number!r}")
        reasons = {
            "unmapped": int(flag) & _UNMAPPED or "*" in (contig, cigar),
            "secondary": int(flag) & _SECONDARY,
            "without a sequence": letters == "*",
            "reversed, whose gaps ART omits": int(flag) & _REVERSE and self._lacks_reverse_gaps,
        }
        if reason := next(filter(reasons.get, reasons), None):
            self.left_out[reason] += 1
            return
        # A tag is NAME:TYPE:VALUE, with two letters for the name and one for the type.
        tags = {tag[:2]: tag[5:] for tag in fields[_FIELDS:]}
        # AS is an alignment's score, which a mapper computes and a simulator has no need of.
        if "AS" in tags:
            self.mapper = self.mapper or "an aligner"
        operations = _operations(cigar, letters)
        self.reserve(_length(operations, "MID=X"))
        letters = letters.upper().replace(".", "N")
        # art_454 names a sequence by its whole title, and FASTA by the first word.
        contig = next(iter(contig.split()), "")
        if self._genome is None:
            under = _from_md(tags.get("MD"), letters, operations)
        else:
            under = self._from_genome(contig, int(position) - 1, operations)
        row = _row(letters, operations, gap="D", skip="S")
        # The genome has the introns' letters, which must be skipped. An MD tag leaves them out.
        skip = "" if self._genome is None else "N"
        reference = _row(under, operations, gap="I", skip=skip).translate(UPPER_CASE)
        # In a read, "=" stands for the reference's letter.
        if "=" in row:
            row = "".join(y if x == "=" else x for x, y in zip(row, reference, strict=True))
        self._matches["reverse" if int(flag) & _REVERSE else "forward"].update(
            x == y for x, y in zip(row, reference, strict=True) if x in "ACGT" and y in "ACGT"
        )
        # An intron is no gap, so each exon is an alignment of its own.
        exons = zip(row.split(" "), reference.split(" "), strict=True)
        self.aligned += [(name, contig, *rows) for rows in exons]

    def _from_genome(self, name: str, start: int, operations: _Operations) -> str:
        """Return the reference under a read, if the read fits on the sequence that it names."""
        assert self._genome is not None
        if (contig := self._genome.get(name)) is None:
            raise InputError(
                f"the read lies on {name!r}, but the reference has only {listing(self._genome)}"
            )
        if (stated := self._stated_lengths.get(name, len(contig))) != len(contig):
            raise InputError(
                f"the header gives {name!r} {stated:,} letters, but it has {len(contig):,} in the "
                "reference; pass the one that the reads were aligned to"
            )
        end = start + _length(operations, "MDN=X")
        if start < 0 or end > len(contig):
            raise InputError(
                f"the read covers positions {start + 1:,} to {end:,} of {name!r}, which has "
                f"{len(contig):,} letters in the reference"
            )
        return contig[start:end]


def _omits_gaps_of_reverse_reads(lines: list[str]) -> bool:
    """Return whether the lines are from ART, and only their forward reads have gaps.

    ART writes a reverse read's CIGAR as one operation, whatever gaps the read has.
    """
    if not any(line.startswith("@PG") and "PN:ART_" in line for line in lines):
        return False
    flags_of_gapped = [int(found[1]) for found in map(_GAPPED_RECORD.match, lines) if found]
    return bool(flags_of_gapped) and not any(flag & _REVERSE for flag in flags_of_gapped)


def _operations(cigar: str, letters: str) -> _Operations:
    """Parse a CIGAR, and check it against the read."""
    if _CIGAR.sub("", cigar):
        raise InputError(f"{cigar[:40]!r} is no CIGAR, such as 5S20M1I30M")
    if wrong := re.search(r"[^A-Za-z=.]", letters):
        raise InputError(f"the read's sequence holds {wrong[0]!r}, which is no letter")
    operations = [(int(length), kind) for length, kind in _CIGAR.findall(cigar)]
    if (covered := _length(operations, "MIS=X")) != len(letters):
        raise InputError(f"the CIGAR covers {covered:,} letters, but the read has {len(letters):,}")
    return operations


def _length(operations: _Operations, kinds: str) -> int:
    """Return the total length of the operations of these kinds."""
    return sum(length for length, kind in operations if kind in kinds)


def _row(letters: str, operations: _Operations, *, gap: str, skip: str) -> str:
    """Return letters as an aligned row, in which a space marks each intron.

    The CIGAR's operation `gap` becomes dashes, and those in `skip` drop their letters.
    """
    parts, at = [], 0
    for length, kind in operations:
        if kind == "N":
            parts.append(" ")
        if kind in skip:
            at += length
        elif kind == gap:
            parts.append("-" * length)
        elif kind in "MID=X":
            parts.append(letters[at : (at := at + length)])
    return "".join(parts)


def _from_md(tag: str | None, letters: str, operations: _Operations) -> str:
    """Return the reference under a read's exons. The MD tag spells out only where they differ."""
    remedy = "name the reference's FASTA file with --reference"
    if tag is None or "=" in letters:
        lack = "has no MD tag" if tag is None else "writes its matching letters as '='"
        raise InputError(f"the read {lack}, so its reference is unknown; {remedy}")
    read, parts, at = _row(letters, operations, gap="D", skip="SI").replace(" ", ""), [], 0
    for matches, own in _MD.findall(tag):
        parts.append(own or read[at : at + int(matches)])
        at += len(own) or int(matches)
    if "-" in (reference := "".join(parts)) or at != len(read) or _MD.sub("", tag):
        raise InputError(f"the MD tag {tag[:40]!r} does not fit the CIGAR; {remedy}")
    return reference


def read_maf(text: str) -> Reads:
    """Pair each block's first row, the reference, with each of its other rows.

    MAF holds a read of the reverse strand already turned to fit its reference.
    """
    # Each block is a list of rows, as their line numbers and texts.
    reads, blocks = Reads(), [list[tuple[int, str]]()]
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if re.match(r"a(\s|$)", line):
            blocks.append([])
            # A score other than 0 shows that a mapper found the alignment.
            if re.search(r"\bscore=-?0*\.?0*[1-9]", line):
                reads.mapper = "an aligner"
        elif not _UNUSED_MAF_LINE.match(line):
            blocks[-1].append((number, line))
    for block in blocks:
        if len(block) == 1:
            reads.left_out["with one row only"] += 1
        for number, line in block[1:]:
            with reads.record(f"lines {block[0][0]} and {number}"):
                (contig, reference), (name, row) = _maf_row(block[0][1]), _maf_row(line)
                if len(row) != len(reference):
                    raise InputError(
                        f"{name!r} has {len(row):,} columns, but {contig!r} has {len(reference):,}"
                    )
                reads.reserve(len(row))
                reads.aligned.append((name, contig, row, reference))
    return reads


def _maf_row(line: str) -> tuple[str, str]:
    """Return the name and the letters of a row."""
    if not (found := _MAF_ROW.fullmatch(line)):
        raise InputError(
            f"{line[:30]!r} is no row of a MAF file, which holds s, a name, its start, size, "
            "strand and source size, and the letters"
        )
    name, size, row = found.groups()
    if (letters := len(without_gaps(row))) != int(size):
        raise InputError(f"{name!r} states {int(size):,} letters, but has {letters:,}")
    return name, row
