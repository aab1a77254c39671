"""Parsing multiple alignments and FASTA, with Biopython wherever it can be made to.

`parse_families` recognises the format, rewrites the valid files that Biopython would refuse, and
lets Biopython parse them. FASTA's aligned variant A2M needs more: upper case and "-" form its
*match columns*, which all rows share. Lower case marks *inserts* between them, which dots may pad.
"""

import io
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from Bio import Align, AlignIO, BiopythonWarning
from Bio.SeqIO.FastaIO import SimpleFastaParser

from exactune._errors import InputError, listing, located, refuse_doubt
from exactune._text import as_utf8, read_bytes
from exactune.alignment._examples import GAPS, look_like_nucleotides, without_gaps

_PHYLIPS = ["phylip", "phylip-relaxed", "phylip-sequential"]
FORMATS = ["fasta", "a2m", "stockholm", "clustal", "msf", "nexus", "pir", *_PHYLIPS]
FORMATS += ["sam", "bam", "maf"]
PAIR_ADVICE = "to see how two plain sequences align, run: exactune alignment --pair A B"
# The names under which HH-suite keeps secondary structure among the sequences.
ANNOTATION = re.compile(r"(ss|sa|aa)_(dssp|pred|conf)")

# By format, a pattern that its files match. The first that fits decides.
_SIGNATURES = {
    "pir": r"\A([A-Z];.*\n+)*>(P1|F1|DL|DC|RL|RC|N1|N3|XX);",
    "fasta": r"\A>",
    "stockholm": r"\A# STOCKHOLM",
    "nexus": r"(?i)\A#NEXUS",
    "msf": r"MSF: *\d+ +Type:",
    "clustal": r"\A(CLUSTAL|MUSCLE|PROBCONS|MSAPROBS|Kalign|Biopython)",
    "phylip": r"\A\d{1,9} +\d{1,9}\b",
}
# PHYLIP's options follow its two counts. Some options add a line of numbers, which may wrap.
_PHYLIP_HEADER = [
    (r"\A(\d+ +\d+) *[A-Za-z].*\n(?:(?:[A-Z]\S*)? +\d[\d. ]*\n)+", r"\1\n"),
    (r"\A(\d+ +\d+).*\n", r"\1\n"),
]
# A pattern and a replacement that drop the lines which start with ";" or "#".
_COMMENTS = (r"(?m)^[;#].*\n", "")
# Biopython refuses some valid files. By format, the patterns and replacements that mend them.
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
    # Keep each name with the description below it, and drop the comment lines elsewhere.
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

# The name of a row that sums up the others, such as "Consensus/80%".
_CONSENSUS = re.compile(r"consensus([/_]\d+%?)?", re.I)
# Comment lines at the top of a file, other than the lines that announce a format.
_LEADING_COMMENTS = re.compile(r"\A(?:(?!# STOCKHOLM|#NEXUS)[#;].*\n+)+", re.I)
# NUL bytes at the end of the file, or between the entries of a Stockholm database.
_CLOSING_NUL = re.compile(r"\0(?<!\0\0)\0*+(?=\s*(?:# STOCKHOLM|\Z))")
# Some editors write a dot for "as in the first row". Fewer dots than this are no evidence of that.
_LEAST_DOTS = 10
# How often `_EndingStream` lets a parser ask for a line after the last one.
_MOST_READS_PAST_END = 100


@dataclass
class MultipleAlignment:
    """The aligned rows of one family of sequences.

    With `has_inserts`, lower case marks A2M's inserts, which are not aligned with each other.
    """

    ids: list[str]
    rows: list[str]
    # Stockholm's "#=GC RF" line, which marks the trusted columns.
    reference_line: str | None = None
    has_inserts: bool = False
    # FASTA does not say whether it is aligned, and rows of one length need not be.
    is_gapless_fasta: bool = False

    def __post_init__(self) -> None:
        """Set aside the rows that only annotate or sum up the others, and count them."""
        sequences = [i for i, name in enumerate(self.ids) if not ANNOTATION.fullmatch(name)]
        consensus = {i for i in sequences if _CONSENSUS.fullmatch(self.ids[i])}
        # HH-suite names its consensus "..._consensus", and puts it first. Where other rows have
        # that ending too, they are samples' assembled genomes, and are kept.
        with_ending = [i for i in sequences if self.ids[i].endswith("_consensus")]
        if with_ending == sequences[:1]:
            consensus.update(sequences[:1])
        others = [i for i in sequences if i not in consensus]
        kept = others if len(others) > 1 else sequences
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


def parse_families(
    text: str, format: str | None, path: Path, *, as_given: bool
) -> tuple[str, list[MultipleAlignment]]:
    """Return the format of a file's text, and the multiple alignments that it holds."""
    text = _trimmed(text)
    shown = (name for name, mark in _SIGNATURES.items() if re.search(mark, text[:50_000]))
    if not (found := format or next(shown, "")):
        raise InputError(f"the format is not recognised; name it with --format: {listing(FORMATS)}")
    if found in ("fasta", "a2m"):
        is_named_a2m = not {".a2m", ".a3m"}.isdisjoint(map(str.lower, path.suffixes))
        families = [_parse_fasta(text, format or ("a2m" if is_named_a2m else None))]
        found = "a2m" if families[0].has_inserts else "fasta"
    elif found == "phylip" and not format:
        families = _parse_any_phylip(text)
    else:
        families = _parse(text, found)
    for family in families:
        if _has_dots_for_repeats(rows := family.rows):
            refuse_doubt(
                "a dot seems to mean 'as in the first row' here, but it would be read as a gap; "
                "save the alignment with every letter written out",
                as_given=as_given,
            )
        # A "?" is an unknown residue, which is N in DNA and X in a protein.
        if any("?" in row for row in rows):
            known = (without_gaps(row).replace("?", "") for row in rows)
            unknown = "N" if look_like_nucleotides(known) else "X"
            family.rows = [row.replace("?", unknown) for row in rows]
    return found, families


def read_fasta(path: Path) -> list[tuple[str, str]]:
    """Return the name and the letters of each record in a FASTA file."""
    with located(str(path)):
        return _fasta_records(_trimmed(text_of(read_bytes(path))))


def text_of(content: bytes) -> str:
    """Return a file's text without the NUL with which HH-suite and MMseqs2 close it."""
    # UTF-16 has NULs throughout, and its last one is half of a character.
    unclosed = content.rstrip(b"\0")
    return as_utf8(content if b"\0" in unclosed else unclosed, allows_nul=True).decode()


def _has_dots_for_repeats(rows: Sequence[str]) -> bool:
    """Return whether a dot seems to mean "the same letter as in the first row"."""
    dots = 0
    for row in rows[1:]:
        for above, own in zip(rows[0], row, strict=False):
            if above == "." or (above == own and own.isalpha()):
                return False
            dots += own == "."
    return dots >= _LEAST_DOTS


def _trimmed(text: str) -> str:
    """Return the text without leading comments, tabs, trailing spaces and closing NUL bytes."""
    text = _CLOSING_NUL.sub("", text)
    lines = text.replace("\t", " ").replace("\xa0", " ").splitlines()
    for number, line in enumerate(lines, 1):
        if line.startswith("\0"):
            raise InputError(
                f"line {number} starts with a NUL byte, so the file is damaged or joins several; "
                "give each alignment a file of its own"
            )
    text = _LEADING_COMMENTS.sub("", "\n".join(map(str.rstrip, lines)).lstrip()).strip()
    if not text:
        raise InputError("the file is empty")
    return text + "\n"


def _parse_any_phylip(text: str) -> list[MultipleAlignment]:
    """Parse the text in each PHYLIP dialect, and refuse it if those that fit disagree."""
    readings, errors = {}, []
    first_line = text.partition("\n")[0].upper()
    # The first line holds the number of rows, and then the number of columns.
    width = int(re.findall(r"\d+", first_line)[1])
    for dialect in _PHYLIPS:
        try:
            families = _parse(text, dialect)
        except InputError as error:
            errors.append(str(error))
            continue
        # The wrong dialect takes names for residues, and names mostly have digits or underscores.
        if all(re.fullmatch(rf"[^\d_]{{{width}}}", row) for row in families[0].rows):
            readings[dialect] = families
    if not readings and (family := _parse_paml(text)):
        return [family]
    # The first line's option I or S says whether the rows are interleaved or sequential.
    if ("I" in first_line) != ("S" in first_line):
        # The first two dialects are interleaved, and the last is sequential.
        meant = _PHYLIPS[:2] if "I" in first_line else _PHYLIPS[2:]
        readings = {name: readings[name] for name in meant if name in readings} or readings
    if not readings:
        raise InputError(next(iter(errors), f"the rows are not {width} letters and gaps long"))
    first, *others = readings.values()
    if any(other[0].rows != first[0].rows for other in others):
        raise InputError(f"it reads differently as {listing(readings)}; choose one with --format")
    return first


def _parse_paml(text: str) -> MultipleAlignment | None:
    """Parse PAML's dialect of PHYLIP, or return None if the text is not in it.

    In that dialect a name has any length, and its whole row follows on any number of lines.
    """
    first, _, body = _in_standard_form(text, "phylip").partition("\n")
    count, width = map(int, first.split())
    ids: list[str] = []
    rows: list[str] = []
    for words in filter(None, map(str.split, body.splitlines())):
        if not rows or len(rows[-1]) >= width:
            ids.append(words.pop(0))
            rows.append("")
        rows[-1] += "".join(words)
    fits = all(len(row) == width and not re.search(r"[\d_]", row) for row in rows)
    return MultipleAlignment(ids, rows) if fits and len(rows) == count > 0 else None


def _parse(text: str, format: str) -> list[MultipleAlignment]:
    """Parse text of a known format with Biopython, and translate the format's own gap symbols."""
    text = _in_standard_form(text, format)
    # Biopython would loop forever on a PHYLIP header that announces no rows.
    if format in _PHYLIPS and re.search(r"(?m)^ *(?:-\d+|\+?0+) +[-+]?\d+$", text):
        raise InputError("it announces no rows, so there is no alignment")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", BiopythonWarning)
            families = _parse_with_biopython(_EndingStream(text), format)
    # Biopython's parsers raise errors of many kinds on a damaged file.
    except Exception as error:
        raise InputError(f"cannot be read as {format}: {error or type(error).__name__}") from None
    if not families or not families[0].rows:
        raise InputError(f"there is no alignment in {format} format")
    symbols = {"_": "-"} if format == "stockholm" else {}
    table = str.maketrans({" ": ""} | (_nexus_symbols(text) if format == "nexus" else symbols))
    for family in families:
        family.rows = [row.translate(table) for row in family.rows]
    return families


def _parse_with_biopython(stream: io.StringIO, format: str) -> list[MultipleAlignment]:
    if format == "msf":
        # AlignIO refuses MSF files whose header understates the length, which occur in the wild.
        alignment = Align.read(stream, format)
        ids = [record.id for record in alignment.sequences]
        return [MultipleAlignment(ids, [alignment[i] for i in range(len(ids))])]
    return [
        MultipleAlignment(
            [record.id for record in alignment],
            [str(record.seq) for record in alignment],
            alignment.column_annotations.get("reference_annotation"),
        )
        for alignment in AlignIO.parse(stream, format)
    ]


def _in_standard_form(text: str, format: str) -> str:
    """Return a file's text without the comments and options that Biopython cannot parse."""
    # Biopython would ignore TRANSPOSE, and take the sites for sequences.
    if format == "nexus" and re.search(r"\bTRANSPOSE\b(?!\s*=\s*NO)", _nexus_format(text)):
        raise InputError("the matrix is transposed; save it with a row for each sequence")
    # All "phylip-..." dialects share the rewrites of "phylip".
    for pattern, replacement in _REWRITES[format.partition("-")[0]]:
        text = re.sub(pattern, replacement, text)
    # Biopython needs Clustal's rows to start in one column, which tabs do not give.
    if format == "clustal":
        width = max(map(len, re.findall(r"(?m)^\S*", text))) + 1
        text = re.sub(r"(?m)^(\S+) +", lambda start: start[1].ljust(width), text)
    return text


def _nexus_format(text: str) -> str:
    """Return a NEXUS file's FORMAT commands, in upper case and without [comments]."""
    return " ".join(re.findall(r"\bFORMAT\b[^;]*", re.sub(r"\[[^][]*\]", "", text).upper()))


def _nexus_symbols(text: str) -> dict[str, str]:
    """Return a mapping from a NEXUS file's own gap and missing symbols to "-" and "?"."""
    declared = dict(re.findall(r"(GAP|MISSING)\s*=\s*(\S)", _nexus_format(text)))
    gap, missing = declared.get("GAP", "-"), declared.get("MISSING", "?")
    unknown = {} if missing.isalpha() or missing in GAPS else {missing: "?"}
    return unknown | ({} if gap in GAPS else {gap: "-", gap.lower(): "-"})


def _fasta_records(text: str) -> list[tuple[str, str]]:
    records = [
        (next(iter(title.split()), ""), "".join(row.split()))
        for title, row in SimpleFastaParser(io.StringIO(_in_standard_form(text, "fasta")))
    ]
    if not records:
        raise InputError("there is no FASTA record, which would start with '>'")
    return records


def _parse_fasta(text: str, format: str | None) -> MultipleAlignment:
    """Parse FASTA or A2M. Without a `format`, the rows show which it is."""
    records = _fasta_records(text)
    family = MultipleAlignment([name for name, _ in records], [row for _, row in records])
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


def _shows_inserts(rows: list[str]) -> bool:
    """Return whether rows that fit A2M line up only without their lower-case letters."""
    if len(set(map(len, rows))) > 1:
        return True
    columns = map("".join, zip(*rows, strict=True))
    # With padding dots, or with no column of mixed case, the rows line up as they stand.
    if "." in "".join(rows) or all(c in (c.lower(), c.upper()) for c in columns):
        return False
    # Rows of one length may be FASTA or A2M. The right reading aligns more equal letters.
    as_fasta, as_a2m = (
        sum(a == b and a.isupper() for row in others for a, b in zip(first, row, strict=True))
        for first, *others in (rows, [re.sub("[a-z]", "", row) for row in rows])
    )
    if as_fasta == as_a2m:
        raise InputError("lower case may mark inserts here, or not; pass --format a2m or fasta")
    return as_a2m > as_fasta


def _with_padded_inserts(rows: Sequence[str]) -> list[str]:
    """Return A2M rows at one length, by adding the dots that the format may leave out."""
    # Each row becomes a list in which inserts, perhaps empty, alternate with match columns.
    parts = [re.split(r"([^a-z])", row.replace(".", "")) for row in rows]
    widths = [max(map(len, column)) for column in zip(*parts, strict=True)]
    return ["".join(map(lambda part, width: part.ljust(width, "."), row, widths)) for row in parts]
