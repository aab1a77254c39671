"""Rewriting valid alignment files that Biopython's parsers refuse into a form that they read."""

import re

from exactune._errors import InputError
from exactune.alignment._letters import GAPS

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
