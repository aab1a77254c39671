"""Loading substitution matrices and terms: by name, from a file, or from a mapping.

A *term* is a further matrix, which the aligner adds to its own with a tuned weight.
"""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement, product
from pathlib import Path, PureWindowsPath
from typing import Any, TypeAlias

from Bio.Align import substitution_matrices
from Bio.Align.substitution_matrices import Array

from exactune._errors import InputError, listing, located, refuse_doubt
from exactune._io import WORKBOOK_SUFFIXES, check_digits, literal, read_raw_table, without_notes
from exactune._numbers import exact, from_text, to_text
from exactune._text import read_text
from exactune.alignment._examples import NUCLEOTIDES

MatrixSource: TypeAlias = str | os.PathLike[str] | Array | Mapping[Any, Any]
# Scores with a row and a column for each letter.
Scores: TypeAlias = tuple[tuple[Fraction, ...], ...]

# The name of a matrix that is neither built in nor read from a file.
CUSTOM = "custom"
# The ready-made terms: for each, the pairs of letters that score 1. The classes are the usual three
# grades of hydrophobicity.
_CLASSES = {"hydrophobic": "CFILMVW", "neutral": "AGHPSTY", "polar": "DEKNQR"}
_READY_TERMS = {
    "classes": {name: list(product(own, own)) for name, own in _CLASSES.items()},
    "pairs": {x + y: [(x, y)] for x, y in combinations_with_replacement("ACGT", 2)},
}


@dataclass(frozen=True)
class Matrix:
    """A substitution matrix: the score that each two letters earn when they are aligned."""

    # Biopython's name, the path of the file, `CUSTOM`, or the name of a set of ready-made terms.
    name: str
    is_file: bool
    letters: str
    scores: Scores

    @property
    def title(self) -> str:
        """The name without a file's folder, which saved results and pages must not reveal."""
        return without_folder(self.name)

    @property
    def is_built_in(self) -> bool:
        return not self.is_file and self.name != CUSTOM

    @property
    def is_for_nucleotides(self) -> bool:
        return set(self.letters) <= set(NUCLEOTIDES + "UX*")

    def on(self, letters: str) -> Scores:
        """Return the scores for these letters, with 0 for those that the matrix lacks."""
        places = list(map(self.letters.find, letters))
        return tuple(
            tuple(Fraction(0) if -1 in (i, j) else self.scores[i][j] for j in places)
            for i in places
        )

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


def load_matrix(source: object, *, as_given: bool = False, is_term: bool = False) -> Matrix:
    """Return Biopython's matrix of this name, the one in this file, or that of a mapping.

    A matrix that seems to hold costs, and not scores, is refused unless `as_given` is true. A term
    may hold any scores, and a mapping for one may leave out those that are 0.
    """
    if isinstance(source, Matrix):
        return source
    if not isinstance(source, str | os.PathLike | Array | Mapping):
        raise InputError(
            "a matrix must be a name, a path, a Biopython array or a mapping, "
            f"not a {type(source).__name__}"
        )
    if isinstance(source, Array | Mapping):
        name, matrix = "the matrix", _from_mapping(CUSTOM, source, is_term=is_term)
    else:
        name, names = os.fspath(source), substitution_matrices.load()
        if isinstance(source, str) and name.upper() in names:
            return _built_in(name.upper())
        if not Path(name).is_file():
            known = listing(names, 40)
            raise InputError(f"the matrix {name!r} is neither a file nor one of {known}")
        with located(name):
            matrix = _from_file(name)
    on_diagonal = sum(row[i] for i, row in enumerate(matrix.scores))
    # This compares the mean of the diagonal with the mean of all scores.
    if on_diagonal * len(matrix.letters) < sum(map(sum, matrix.scores)):
        refuse_doubt(
            f"{name}: equal letters score less than unequal ones on average, so these look like "
            "costs or distances; a matrix holds scores, so negate them",
            as_given=as_given or is_term,
        )
    return matrix


def load_terms(terms: object) -> dict[str, Matrix]:
    """Return each term's matrix, given a mapping by name or the name of ready-made terms."""
    if isinstance(terms, str) and terms in _READY_TERMS:
        return {
            name: _from_mapping(terms, dict.fromkeys(pairs, 1), is_term=True)
            for name, pairs in _READY_TERMS[terms].items()
        }
    if not isinstance(terms, Mapping) or not all(isinstance(name, str) for name in terms):
        raise InputError("terms must be 'classes', 'pairs', or a mapping from names to matrices")
    loaded = {}
    for name, source in terms.items():
        with located(f"the term {name!r}"):
            loaded[name] = load_matrix(source, is_term=True)
    return loaded


@cache
def _built_in(name: str) -> Matrix:
    return _from_mapping(name, substitution_matrices.load(name), is_term=False)


def _from_mapping(name: str, mapping: Array | Mapping[Any, Any], *, is_term: bool) -> Matrix:
    """Read scores by "AG", by ("A", "G"), or by "A" and then "G". One order serves for both."""
    given: dict[str, Fraction] = {}
    for key, entry in mapping.items():
        is_row = isinstance(entry, Mapping)
        for own, score in [((key, y), n) for y, n in entry.items()] if is_row else [(key, entry)]:
            pair = "".join(map(str, own)) if isinstance(own, tuple) else str(own)
            if not re.fullmatch("[!-~]{2}", pair):
                raise InputError(
                    f"a matrix scores two single letters, and not codons or others such as {own!r}"
                )
            number = exact(score, f"the score of {pair}")
            if given.setdefault(pair.upper(), number) != number:
                raise InputError(f"the matrix has two scores for {pair.upper()}")
    if not (letters := "".join(dict.fromkeys("".join(given)))):
        raise InputError("the matrix is empty")
    given = {pair[::-1]: score for pair, score in given.items()} | given
    missing = [x + y for x in letters for y in letters if x + y not in given]
    if missing and not is_term:
        raise InputError(f"the matrix lacks a score for {listing(missing)}")
    scores = tuple(tuple(given.get(x + y, Fraction(0)) for y in letters) for x in letters)
    return Matrix(name, False, letters, scores)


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
