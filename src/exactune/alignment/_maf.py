"""Reading reads and their true alignments from MAF files, as simulators write them."""

import re
from typing import NamedTuple

from exactune._errors import InputError, located
from exactune.alignment._letters import without_gaps
from exactune.alignment._reads import Reads

# Biopython refuses pbsim's files, which lack the header and may have spaces in a name.
_ROW = re.compile(r"s\s+(\S+)(?:\s.*?)?\s\d+\s+(\d{1,18})\s+[-+]\s+\d+\s+([A-Za-z.*-]+)")
_OTHER_LINES = ("", "i", "e", "q", "p", "track")


class _Row(NamedTuple):
    """One sequence of a block, with its gaps."""

    name: str
    text: str


def read_maf(text: str) -> Reads:
    """Pair each block's first row, the reference, with each of its other rows.

    MAF holds a read of the reverse strand already turned to fit its reference.
    """
    reads, block = Reads(), list[_Row]()
    for number, line in enumerate([*text.splitlines(), "a"], 1):
        kind = next(iter(line.split(maxsplit=1)), "")
        with located(f"line {number}"):
            if kind == "a":
                if len(block) == 1:
                    reads.left_out["with one row only"] += 1
                block = []
                if re.search(r"\bscore=-?0*\.?0*[1-9]", line):
                    reads.mapper = "an aligner"
            elif kind == "s":
                block.append(_parsed(line.strip()))
                if len(block) > 1:
                    _add(reads, block[-1], block[0])
            elif kind not in _OTHER_LINES and not kind.startswith("#"):
                raise InputError(f"no line of a MAF file starts with {kind[:20]!r}")
    return reads


def _parsed(line: str) -> _Row:
    if not (found := _ROW.fullmatch(line)):
        raise InputError(
            "a MAF row holds s, a name, its start, size, strand and source size, and the letters"
        )
    name, size, text = found.groups()
    if (letters := len(without_gaps(text))) != int(size):
        raise InputError(f"{name!r} states {int(size):,} letters, but has {letters:,}")
    return _Row(name, text)


def _add(reads: Reads, read: _Row, reference: _Row) -> None:
    if len(read.text) != len(reference.text):
        raise InputError(
            f"{read.name!r} has {len(read.text):,} columns, but {reference.name!r} above it has "
            f"{len(reference.text):,}"
        )
    reads.add(read.name, read.text, reference.name, reference.text)
