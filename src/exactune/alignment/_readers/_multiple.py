"""Reading alignment files: telling their format, and parsing multiple alignments and FASTA."""

import io
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from Bio import Align, AlignIO, BiopythonWarning
from Bio.SeqIO.FastaIO import SimpleFastaParser

from exactune._errors import InputError, listing, located, refuse_doubt
from exactune._text import decoded, read_bytes
from exactune.alignment._examples import ANNOTATION, GAPS, look_like_nucleotides, without_gaps
from exactune.alignment._readers._reads import Reads, SamReader, bam_as_lines, read_maf

# Options follow the two counts. Some bring a line of numbers, which may wrap.
_PHYLIP_HEADER = [
    (r"\A(\d+ +\d+) *[A-Za-z].*\n(?:(?:[A-Z]\S*)? +\d[\d. ]*\n)+", r"\1\n"),
    (r"\A(\d+ +\d+).*\n", r"\1\n"),
]
_COMMENTS = (r"(?m)^[;#].*\n", "")
# By format, each pattern and what replaces it.
_REWRITES = {
    "fasta": [_COMMENTS],
    # Of all the annotation, only the reference line is used.
    "stockholm": [(r"(?m)^# STOCKHOLM.*", "# STOCKHOLM 1.0"), (r"(?m)^#=G(?!C +RF ).*\n", "")],
    # Biopython needs the conservation marks padded to full width, which editors undo.
    "clustal": [(r"(?m)^ [ *:.]*\n", ""), (r"\ACLUSTAL\S*", "CLUSTAL"), _COMMENTS],
    # Any text may stand above the line with "MSF:", and none need.
    "msf": [
        (r"(?s)\A.*?MSF: *(\d+) +Type:[^\n]*", r"PileUp\nMSF: \1 Type: P Check: 0 .."),
        (r"(?m)^ *!.*\n", ""),
        (r"(?m)^ *//\n", "//\n\n"),
    ],
    # The line below a name describes it, whatever it holds. Notes may follow that, and the "*".
    "pir": [
        (r"(?m)^(>.*\n.*\n)|^(?:[A-Z]?;|#).*\n", r"\1"),
        (r"\A\n+", ""),
    ],
    # MATCHCHAR may be cut short, and a symbol may stand in quotes.
    "nexus": [
        (r"(?i)\bmatch(?=\s*=)", "matchchar"),
        (r"(?i)\b((?:gap|missing|matchchar)\s*=\s*)(['\"])(\S)\2", r"\1\3"),
    ],
    "phylip": _PHYLIP_HEADER,
}


def in_standard_form(text: str, format: str) -> str:
    """Return a file's text without the comments and options that Biopython cannot parse."""
    # Biopython would pass over the word, and take the sites for sequences.
    if format == "nexus" and re.search(r"\bTRANSPOSE\b(?!\s*=\s*NO)", _nexus_format(text)):
        raise InputError("the matrix is transposed; save it with a row for each sequence")
    for pattern, replacement in _REWRITES[format.partition("-")[0]]:
        text = re.sub(pattern, replacement, text)
    # Biopython needs Clustal's rows to start in one column, which tabs do not give.
    if format == "clustal":
        width = max(map(len, re.findall(r"(?m)^\S*", text))) + 1
        text = re.sub(r"(?m)^(\S+) +", lambda start: start[1].ljust(width), text)
    return text


def _nexus_format(text: str) -> str:
    """Return a NEXUS file's FORMAT commands, in upper case."""
    return " ".join(re.findall(r"\bFORMAT\b[^;]*", re.sub(r"\[[^][]*\]", "", text).upper()))


def nexus_symbols(text: str) -> dict[str, str]:
    """Return a mapping from a NEXUS file's own gap and missing symbols to "-" and "?"."""
    declared = dict(re.findall(r"(GAP|MISSING)\s*=\s*(\S)", _nexus_format(text)))
    gap, missing = declared.get("GAP", "-"), declared.get("MISSING", "?")
    unknown = {} if missing.isalpha() or missing in GAPS else {missing: "?"}
    return unknown | ({} if gap in GAPS else {gap: "-", gap.lower(): "-"})


def phylip_by_words(text: str) -> tuple[list[str], list[str]] | None:
    """Return the names and rows of a PHYLIP file as PAML writes it, or None if it is not one.

    There a name has any length, and its whole row follows on any number of lines.
    """
    first, _, body = in_standard_form(text, "phylip").partition("\n")
    count, width = map(int, first.split())
    ids: list[str] = []
    rows: list[str] = []
    for words in filter(None, map(str.split, body.splitlines())):
        if not rows or len(rows[-1]) >= width:
            ids.append(words.pop(0))
            rows.append("")
        rows[-1] += "".join(words)
    fits = all(len(row) == width and not re.search(r"[\d_]", row) for row in rows)
    return (ids, rows) if fits and len(rows) == count > 0 else None


_PHYLIPS = ["phylip", "phylip-relaxed", "phylip-sequential"]
FORMATS = ["fasta", "a2m", "stockholm", "clustal", "msf", "nexus", "pir", *_PHYLIPS]
FORMATS += ["sam", "bam", "maf"]
PAIR_ADVICE = "to see how two plain sequences align, run: exactune alignment --pair A B"

_SIGNATURES = {
    "pir": r"\A([A-Z];.*\n+)*>(P1|F1|DL|DC|RL|RC|N1|N3|XX);",
    "fasta": r"\A>",
    "stockholm": r"\A# STOCKHOLM",
    "nexus": r"(?i)\A#NEXUS",
    "msf": r"MSF: *\d+ +Type:",
    "clustal": r"\A(CLUSTAL|MUSCLE|PROBCONS|MSAPROBS|Kalign|Biopython)",
    "phylip": r"\A\d{1,9} +\d{1,9}\b",
}
_COMMENT_LINES = r"(?:\s*+#[^\r\n]*+)*+\s*+"
# A line of the header, or else a record's first six fields. Between tabs, names may have spaces.
_SAM_START = re.compile(
    _COMMENT_LINES + r"(?:@(?:HD|SQ|RG|PG|CO)\s|(?!>)(?:[^\t\n]+\t\d+\t[^\t\n]+|\S+ +\d+ +\S+)"
    r"(?:[ \t]+\d+){2}[ \t]+(?:\*|(?:\d+[MIDNSHP=X])+)[ \t])"
)
_MAF_START = re.compile(r"\s*(?:##maf|track )|" + _COMMENT_LINES + r"a(?:[ \t][^\r\n]*)?\s+s\s")
# What simulators and mappers also write, by its first bytes.
_NOT_READ = {
    rb"CRAM": "this is a CRAM file; convert it with samtools view -b",
    rb"##ART_": "this is ART's own format; have ART write SAM too, with -sam or -s",
    rb"@.*\n[A-Za-z]+\r?\n\+": "this is FASTQ, which holds no alignments; use a simulator that "
    "writes the true ones as SAM or MAF, such as pbsim, ART or Mason",
}
_CONSENSUS = re.compile(r"consensus([/_]\d+%?)?", re.I)
_LEADING_COMMENTS = re.compile(r"\A(?:(?!# STOCKHOLM|#NEXUS)[#;].*\n+)+", re.I)
_CLOSING_NUL = re.compile(r"\0(?<!\0\0)\0*+(?=\s*(?:# STOCKHOLM|\Z))")
_TELLING_DOTS = 10
_MOST_READS_PAST_END = 100


@dataclass
class Reference:
    """A multiple alignment that is trusted: the aligned rows of one family of sequences.

    With `has_inserts`, lower case marks A2M's inserts, which are not aligned with each other.
    """

    ids: list[str]
    rows: list[str]
    reference_line: str | None = None
    has_inserts: bool = False
    # FASTA does not say whether it is aligned, and rows of one length need not be.
    is_gapless_fasta: bool = False

    def __post_init__(self) -> None:
        """Set aside the rows that only annotate or sum up the others, and count them."""
        named = [i for i, name in enumerate(self.ids) if not ANNOTATION.fullmatch(name)]
        # HH-suite names its one first row so. Several such rows are samples' assembled genomes.
        suffixed = [i for i in named if self.ids[i].endswith("_consensus")]
        plain = [i for i in named if not _CONSENSUS.fullmatch(self.ids[i])]
        plain = [i for i in plain if not suffixed == [i] == named[:1]]
        kept = plain if len(plain) > 1 else named
        self.skipped_rows = len(self.ids) - len(kept)
        self.ids, self.rows = [self.ids[i] for i in kept], [self.rows[i] for i in kept]


class _EndingStream(io.StringIO):
    """A text stream that raises once it has been read past its end many times.

    Biopython would otherwise read forever from a Clustal file that stops after its header.
    """

    _reads_past_end = 0

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(size)
        self._reads_past_end += not line
        if self._reads_past_end > _MOST_READS_PAST_END:
            raise EOFError("the file ends too early")
        return line


def read_alignments(
    path: Path, format: str | None, genome: Mapping[str, str] | None, *, as_given: bool = False
) -> tuple[str, list[Reference] | Reads]:
    """Return a file's format, and its multiple alignments or, for SAM, BAM and MAF, its reads.

    `genome` holds, by name, the sequences that SAM and BAM records refer to.
    """
    content = read_bytes(path)
    for refusal in (why for start, why in _NOT_READ.items() if re.match(start, content)):
        raise InputError(refusal)
    if content.startswith(b"BAM\1"):
        return "bam", SamReader(genome).read(bam_as_lines(content), as_given=as_given)
    text = _text_of(content)
    if format in ("sam", "bam") or (not format and _SAM_START.match(text)):
        return "sam", SamReader(genome).read(iter(text.splitlines()), as_given=as_given)
    if format == "maf" or (not format and _MAF_START.match(text)):
        return "maf", read_maf(text)
    text = _trimmed(text)
    shown = (name for name, mark in _SIGNATURES.items() if re.search(mark, text[:50_000]))
    if not (found := format or next(shown, "")):
        raise InputError(f"the format is not recognised; name it with --format: {listing(FORMATS)}")
    if found in ("fasta", "a2m"):
        is_named_a2m = not {".a2m", ".a3m"}.isdisjoint(map(str.lower, path.suffixes))
        references = [_parse_fasta(text, format or ("a2m" if is_named_a2m else None))]
        found = "a2m" if references[0].has_inserts else "fasta"
    elif found == "phylip" and not format:
        references = _parse_any_phylip(text)
    else:
        references = _parse(text, found)
    for reference in references:
        if _has_dots_for_repeats(rows := reference.rows):
            refuse_doubt(
                "a dot seems to mean 'as in the first row' here, but it would be read as a gap; "
                "save the alignment with every letter written out",
                as_given=as_given,
            )
        if any("?" in row for row in rows):
            known = (without_gaps(row).replace("?", "") for row in rows)
            unknown = "N" if look_like_nucleotides(known) else "X"
            reference.rows = [row.replace("?", unknown) for row in rows]
    return found, references


def read_fasta(path: Path) -> list[tuple[str, str]]:
    """Return the name and the letters of each record in a FASTA file."""
    with located(str(path)):
        return _fasta_records(_trimmed(_text_of(read_bytes(path))))


def _text_of(content: bytes) -> str:
    """Return a file's text without the NUL with which HH-suite and MMseqs2 close it."""
    # UTF-16 has NULs throughout, and its last one is half of a character.
    unclosed = content.rstrip(b"\0")
    return decoded(content if b"\0" in unclosed else unclosed)


def _has_dots_for_repeats(rows: Sequence[str]) -> bool:
    """Return whether a dot seems to mean "the same letter as in the first row"."""
    dots = 0
    for row in rows[1:]:
        for above, own in zip(rows[0], row, strict=False):
            if above == "." or (above == own and own.isalpha()):
                return False
            dots += own == "."
    return dots >= _TELLING_DOTS


def _trimmed(text: str) -> str:
    """Return the text without leading comments, tabs, trailing spaces and closing NUL bytes."""
    # A database's entries each close with a NUL. In a name or a comment, one does no harm.
    text = _CLOSING_NUL.sub("", text)
    lines = text.replace("\t", " ").replace("\xa0", " ").splitlines()
    for number in (n for n, line in enumerate(lines, 1) if line.startswith("\0")):
        raise InputError(
            f"line {number} starts with a NUL byte, so the file is damaged or joins several; "
            "give each alignment a file of its own"
        )
    text = _LEADING_COMMENTS.sub("", "\n".join(map(str.rstrip, lines)).lstrip()).strip()
    if not text:
        raise InputError("the file is empty")
    return text + "\n"


def _shows_inserts(rows: list[str]) -> bool:
    """Return whether rows that fit A2M line up only without their lower-case letters."""
    if len(set(map(len, rows))) > 1:
        return True
    columns = map("".join, zip(*rows, strict=True))
    if "." in "".join(rows) or all(c in (c.lower(), c.upper()) for c in columns):
        return False
    # Rows of one length may be either, and the right reading sets more letters under their like.
    as_fasta, as_a2m = (
        sum(a == b and a.isupper() for row in others for a, b in zip(first, row, strict=True))
        for first, *others in (rows, [re.sub("[a-z]", "", row) for row in rows])
    )
    if as_fasta == as_a2m:
        raise InputError("lower case may mark inserts here, or not; pass --format a2m or fasta")
    return as_a2m > as_fasta


def _parse_any_phylip(text: str) -> list[Reference]:
    """Parse the text in each PHYLIP dialect, and refuse it if those that fit disagree."""
    readings, errors = {}, []
    first_line = text.partition("\n")[0].upper()
    width = int(re.findall(r"\d+", first_line)[1])
    for dialect in _PHYLIPS:
        try:
            references = _parse(text, dialect)
        except InputError as error:
            errors.append(str(error))
            continue
        # The wrong dialect takes names for residues, and names mostly have digits or underscores.
        if all(re.fullmatch(rf"[^\d_]{{{width}}}", row) for row in references[0].rows):
            readings[dialect] = references
    if not readings and (records := phylip_by_words(text)):
        return [Reference(*records)]
    # The first line's option I or S says whether the rows are interleaved or sequential.
    if ("I" in first_line) != ("S" in first_line):
        meant = _PHYLIPS[:2] if "I" in first_line else _PHYLIPS[2:]
        readings = {name: readings[name] for name in meant if name in readings} or readings
    if not readings:
        raise InputError(next(iter(errors), f"the rows are not {width} letters and gaps long"))
    first, *others = readings.values()
    if any(other[0].rows != first[0].rows for other in others):
        raise InputError(f"it reads differently as {listing(readings)}; choose one with --format")
    return first


def _parse(text: str, format: str) -> list[Reference]:
    text = in_standard_form(text, format)
    # Biopython would never end on it.
    if format in _PHYLIPS and re.search(r"(?m)^ *(?:-\d+|\+?0+) +[-+]?\d+$", text):
        raise InputError("it announces no rows, so there is no alignment")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", BiopythonWarning)
            references = _parse_with_biopython(_EndingStream(text), format)
    # Biopython's parsers raise errors of many kinds on a damaged file.
    except Exception as error:
        raise InputError(f"cannot be read as {format}: {error or type(error).__name__}") from None
    if not references or not references[0].rows:
        raise InputError(f"there is no alignment in {format} format")
    symbols = {"_": "-"} if format == "stockholm" else {}
    table = str.maketrans({" ": ""} | (nexus_symbols(text) if format == "nexus" else symbols))
    for reference in references:
        reference.rows = [row.translate(table) for row in reference.rows]
    return references


def _parse_with_biopython(stream: io.StringIO, format: str) -> list[Reference]:
    if format == "msf":
        # AlignIO refuses MSF files whose header understates the length, which occur in the wild.
        alignment = Align.read(stream, format)
        ids = [record.id for record in alignment.sequences]
        return [Reference(ids, [alignment[i] for i in range(len(ids))])]
    return [
        Reference(
            [record.id for record in alignment],
            [str(record.seq) for record in alignment],
            alignment.column_annotations.get("reference_annotation"),
        )
        for alignment in AlignIO.parse(stream, format)
    ]


def _fasta_records(text: str) -> list[tuple[str, str]]:
    records = [
        (next(iter(title.split()), ""), "".join(row.split()))
        for title, row in SimpleFastaParser(io.StringIO(in_standard_form(text, "fasta")))
    ]
    if not records:
        raise InputError("there is no FASTA record, which would start with '>'")
    return records


def _parse_fasta(text: str, format: str | None) -> Reference:
    """Parse FASTA or A2M. Without a `format`, the rows show which it is."""
    records = _fasta_records(text)
    family = Reference([name for name, _ in records], [row for _, row in records])
    ids, rows = family.ids, family.rows
    family.is_gapless_fasta = all(row == without_gaps(row) for row in rows)
    if _fits_a2m(rows) and (format == "a2m" if format else _shows_inserts(rows)):
        family.rows, family.has_inserts = _with_padded_inserts(rows), True
        return family
    first = next((i for i, row in enumerate(rows) if row), 0)
    for name, row in zip(ids, rows, strict=True):
        if row and len(row) != len(rows[first]):
            raise InputError(
                f"{ids[first]!r} has {len(rows[first])} columns and {name!r} has {len(row)}, so "
                f"these sequences are unaligned and no reference; {PAIR_ADVICE}"
            )
    family.rows = [row or GAPS[0] * len(rows[first]) for row in rows]
    return family


def _fits_a2m(rows: Sequence[str]) -> bool:
    """Return whether the rows have equally many match columns, as in A2M, and at least one."""
    counts = {len(re.sub(r"[a-z.]", "", row)) for row in rows}
    return len(counts) == 1 and counts != {0}


def _with_padded_inserts(rows: Sequence[str]) -> list[str]:
    """Return A2M rows at one length, by adding the dots that the format may leave out."""
    parts = [re.split(r"([^a-z])", row.replace(".", "")) for row in rows]
    widths = [max(map(len, column)) for column in zip(*parts, strict=True)]
    return ["".join(map(lambda part, width: part.ljust(width, "."), row, widths)) for row in parts]
