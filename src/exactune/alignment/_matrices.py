"""Loading substitution matrices, by Biopython's name or from a file."""

import os
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Any

from Bio.Align import substitution_matrices

from exactune._errors import InputError, listing, located, refuse_doubt
from exactune._io import WORKBOOK_SUFFIXES, check_digits, literal, read_raw_table, without_notes
from exactune._numbers import exact, from_text, to_text
from exactune._text import read_text
from exactune.alignment._examples import NUCLEOTIDES


@dataclass(frozen=True)
class Matrix:
    """A substitution matrix: the score that each two letters earn when they are aligned."""

    # Biopython's name, or the path of the file.
    name: str
    is_file: bool
    letters: str
    scores: tuple[tuple[Fraction, ...], ...]

    @property
    def title(self) -> str:
        """The name without a file's folder, which saved results and pages must not reveal."""
        return without_folder(self.name)

    @property
    def is_for_nucleotides(self) -> bool:
        return set(self.letters) <= set(NUCLEOTIDES + "UX*")

    def as_plain(self) -> dict[str, Any]:
        scores = [" ".join(map(to_text, row)) for row in self.scores]
        return {**vars(self), "name": self.title, "scores": scores}

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Matrix":
        letters = str(plain["letters"])
        scores = tuple(tuple(map(from_text, row.split())) for row in plain["scores"])
        # The letters are distinct and the table is square if all these sizes are equal.
        sizes = {len(letters), len(set(letters)), len(scores), *map(len, scores)}
        if not letters or len(sizes) > 1:
            raise ValueError("the matrix lacks a score for some of its letters")
        return cls(str(plain["name"]), bool(plain["is_file"]), letters, scores)


def without_folder(path: str) -> str:
    """Return a file's own name, whichever system the path was written on."""
    return PureWindowsPath(path).name


def load_matrix(source: object, *, as_given: bool = False) -> Matrix:
    """Return Biopython's matrix of this name, or else the one in the file at this path.

    A file that seems to hold costs, and not scores, is refused unless `as_given` is true.
    """
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"matrix must be a name, a path or None, not a {type(source).__name__}")
    name = os.fspath(source)
    names = substitution_matrices.load()
    if isinstance(source, str) and name.upper() in names:
        return _built_in(name.upper())
    if not Path(name).is_file():
        raise InputError(f"the matrix {name!r} is neither a file nor one of {listing(names, 40)}")
    with located(name):
        matrix = _from_file(name)
        on_diagonal = sum(row[i] for i, row in enumerate(matrix.scores))
        # This compares the mean of the diagonal with the mean of all scores.
        if on_diagonal * len(matrix.letters) < sum(map(sum, matrix.scores)):
            refuse_doubt(
                "equal letters score less than unequal ones on average, so these look like costs "
                "or distances; a matrix holds scores, so negate them",
                as_given=as_given,
            )
    return matrix


@cache
def _built_in(name: str) -> Matrix:
    array = substitution_matrices.load(name)
    if not isinstance(array.alphabet, str):
        raise InputError(f"{name} is a matrix of codons, but sequences align letter by letter")
    scores = tuple(tuple(exact(score, "each score") for score in row) for row in array.tolist())
    return Matrix(name, False, array.alphabet, scores)


def _from_file(name: str) -> Matrix:
    """Read a matrix file. Biopython's reader would take missing scores for 0."""
    header, *rows = [words for words in _lines(Path(name)) if words] or [[]]
    # The column of the rows' letters may have a title, and stand anywhere.
    letters = "".join(word for word in header if len(word) == 1)
    are_distinct, other_words = len(set(letters)) == len(letters), len(header) - len(letters)
    if not (letters and letters.isascii() and are_distinct) or other_words > 1:
        raise InputError(
            f"a matrix starts with a line of distinct letters, not {listing(header)}; separate "
            "them by spaces, or give a table with other separators a name that ends in .csv"
        )
    # Take each row's own letter out of it, which leaves its scores.
    own = [row.pop(next((i for i, x in enumerate(row) if x in set(letters)), 0)) for row in rows]
    if sorted(own) != sorted(letters):
        raise InputError(f"each of {letters} needs one line, but the lines are of {listing(own)}")
    table = []
    for letter in letters:
        for score in (scores := rows[own.index(letter)]):
            check_digits(score, f"the line of {letter!r}")
        numbers = [literal(score, "," if "," in score else ".") for score in scores]
        if len(numbers) != len(letters) or None in numbers:
            raise InputError(
                f"the line of {letter!r} needs {len(letters)} numbers such as -1 or 2.5, "
                f"but has {' '.join(scores)!r}"
            )
        table.append(tuple(Fraction(number) for number in numbers if number))
    return Matrix(name, True, letters, tuple(table))


def _lines(path: Path) -> list[list[str]]:
    """Return the entries on each line of a matrix file, in NCBI's form or as a spreadsheet."""
    if path.suffix.lower() not in {".csv", *WORKBOOK_SUFFIXES}:
        return [line.partition("#")[0].upper().split() for line in read_text(path).splitlines()]
    rows = without_notes(read_raw_table(path, spaces=True), None)
    return [[cell.upper() for cell in row.cells if cell] for row in rows]
