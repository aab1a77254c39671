"""Reading lists of candidates: from a table with a row for each, or from lines in SVMlight's form.

RankLib and the LETOR data use that form too: `grade qid:list 1:value 2:value ... # comment`.
"""

import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from exactune._errors import InputError, LimitError, listing, located
from exactune._io import GROUP, WEIGHT, Data, Reading, ReadOptions, Role, Source, input_name
from exactune.ranking._readers._tables import QUERY, ids_at, text_content
from exactune.ranking._rescoring._examples import Candidates

_LIST = "list|utt(erance)?|sent(ence)?|seg(ment)?|prompt"
LIST = Role("list", "list", (f"({_LIST})[ -]?(id|no|number)", _LIST, *QUERY.titles))
GAINS = Role("gains", "gains", ("gains?|grade|rel(evance)?|label|(is )?correct|bleu|chrf",))
ERRORS = Role("errors", "errors", ("(word |num |n )?errors?|edits",))
LENGTH = Role("length", "length")
# Unless they are named, columns with these titles are no features: most would give the answer away.
_NO_FEATURE = "|".join([*GAINS.titles, *ERRORS.titles, r"rank|position|[wct]er|ref(erence)?\b.*"])
_SVMLIGHT = re.compile(rb"(\s*#[^\r\n]*[\r\n])*\s*[-+.\deE]+[ \t]+qid:")
# A line that is neither empty nor a comment, with its qid, if it has one.
_SVMLIGHT_LINE = re.compile(r"^[ \t]*[^#\s]+(?:[ \t]+qid:([^#\s]+))?", re.MULTILINE)
# The most numbers that such lines may stand for, their zeros included.
_MOST_ENTRIES = 10**8


def read_candidates(
    data: Data,
    *,
    list: str | None = None,
    features: Sequence[str] | None = None,
    gains: str | None = None,
    errors: str | None = None,
    length: str | None = None,
    amounts: Sequence[str] = (),
    weight: str | None = None,
    group: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    as_given: bool = False,
) -> Candidates:
    """Read lists of candidates for `Rescoring`, from a table with a row for each candidate.

    An SVMlight or RankLib file with `qid` counts as a table with the columns `grade`, `qid`, `f1`,
    `f2` and so on. A feature that a line leaves out is 0.

    Args:
        data: A file, a data frame, or a mapping of columns.
        list: The column that names the lists. By default it is titled list, utterance, utt,
            sentence, segment, prompt, query, qid, topic or question, also with "id".
        gains: By default gain, grade, relevance, label, correct, bleu or chrf.
        errors: By default errors, word errors or edits. With neither gains nor errors, the lists
            can only be applied.
        features: By default all other columns of numbers, except ids and those titled as gains,
            errors, rank, position, wer, cer, ter or ref.
        length: The column of the references' lengths, which make the score a rate of errors.
        amounts: Columns such as a cost, for `require`. A feature can be an amount too.
        weight, group: Columns with one value in each list, which `tune` uses.
        sheet, decimal, as_given: The options of every reader; see "Files" in the manual.

    Returns:
        The candidates. `reading.notes` say how they were read, and `reading.facts["features"]` has
        the features' names, with one that can have the weight 1 in front.

    Raises:
        InputError: If the input is unreadable, a column is ambiguous, or a cell is no number.

    Example:
        >>> from exactune.ranking import read_candidates
        >>> read_candidates({"utterance": ["a", "a"], "lm": [-7.1, -6.5], "errors": [1, 0]})
        <Candidates: 2 in 1 lists, with the features 'lm'>
    """
    named = {LIST: list, GAINS: gains, ERRORS: errors, LENGTH: length, WEIGHT: weight, GROUP: group}
    # The user's choice of either gains or errors ends the search for the other.
    sought = [LIST] if gains or errors else [LIST, GAINS, ERRORS]
    roles = {role: title for role, title in named.items() if title or role in sought}
    return candidates_in(data, roles, features, amounts, ReadOptions(sheet, decimal, as_given))


def candidates_in(
    data: Data,
    roles: Mapping[Role, str | None],
    features: Sequence[str] | None,
    amounts: Sequence[str],
    options: ReadOptions,
) -> Candidates:
    """Read the columns of these roles, each by the title that it has there, or by a usual one."""
    for titles in (each for each in (features, amounts) if isinstance(each, str)):
        raise InputError(f"give a list of titles, such as {[titles]}, in place of {titles!r}")
    source = _opened(data, features or (), options)
    with source.located() as table:
        table.needs_every_column = True
        source.assign({role: title for role, title in roles.items() if title})
        columns = source.use_as_values([table.find(title) for title in features or ()])
        source.assign({r: None for r in roles if r not in source}, optional=[GAINS, ERRORS])
        if GAINS in source and ERRORS in source:
            both = listing(table.title(source[role]) for role in (GAINS, ERRORS))
            raise InputError(f"{both} may each be the score; name one with --gains or --errors")
        if not columns:
            spare = source.titled(_NO_FEATURE)
            columns = source.use_as_values(table.measured(c for c in source.free if c not in spare))
        if not columns:
            raise InputError("no column looks like a feature; name them with --features")
        names = features or source.used_titles
        given: dict[str, Any] = {
            keyword: table.floats([source[role]], as_printed=True)[:, 0]
            for keyword, role in [("gains", GAINS), ("errors", ERRORS), ("lengths", LENGTH)]
            if role in source
        }
        for title in amounts:
            if (column := table.find(title)) in source.free:
                source.give(Role("amount", f"amounts {title}"), column)
            given.setdefault("amounts", {})[title] = table.floats([column], as_printed=True)[:, 0]
        # A feature such as -9999 is a real score, and no code for a missing answer.
        values = dict(zip(names, table.floats(columns, are_answers=False).T, strict=True))
        lists = ids_at(source, LIST, range(table.size))
        candidates = Candidates(values, lists, **given, as_given=options.as_given)
        weights = _by_list(candidates, source.weights(), "weight")
        groups = _by_list(candidates, source.categories(GROUP), "group")
    facts = {"lists": len(candidates), "features": features or _with_a_leader(candidates)}
    used = {"list": table.title(source[LIST]), "decimal": options.decimal}
    candidates.reading = Reading(source.notes(), weights, groups, facts=facts, options=used)
    return candidates


def _by_list(candidates: Candidates, by_row: list[Any] | None, what: str) -> list[Any] | None:
    return by_row and list(candidates._by_list(np.array(by_row, object)[candidates._rows], what))


def _with_a_leader(candidates: Candidates) -> list[str]:
    """Return the features' names, led by one that suits the weight 1.

    That is the first that clearly rises with the merit, or else the first that varies and does not
    clearly fall. An amount comes last, since a budget may need a negative weight on it.
    """
    varying = [name for name, own in candidates._features.items() if candidates._ranges(own).any()]
    fitness = {n: (n not in candidates._amounts, np.sign(candidates._trend(n))) for n in varying}
    leader = max(varying, key=fitness.__getitem__, default=None)
    return sorted(candidates._features, key=lambda name: name != leader)


def _opened(data: Data, features: Sequence[str], options: ReadOptions) -> Source:
    with located(input_name(data)):
        content = text_content(data)
        columns = content and _SVMLIGHT.match(content) and _svmlight_columns(content, features)
    if columns:
        return Source(Source.open(columns, options).table, str(data))
    return Source.open(data, options, content, spaces=True)


def _svmlight_columns(content: bytes, features: Sequence[str]) -> dict[str, Any]:
    """Return the lines as columns. Those of the `features` that no line has are all 0."""
    # scikit-learn is slow to load.
    from sklearn.datasets import load_svmlight_file

    text = "\n".join(line.decode() for line in content.splitlines())
    # Its own reading of qids takes only numbers, and time in the square of the lines.
    lists = _SVMLIGHT_LINE.findall(text)
    if "" in lists:
        start = next(line.start() for line in _SVMLIGHT_LINE.finditer(text) if not line[1])
        raise InputError(f"line {text.count(chr(10), 0, start) + 1} has no qid; give each line one")
    try:
        matrix, grades = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise InputError(f"a line is not 'grade qid:list 1:value 2:value ...': {error}") from None
    numbers, places = np.unique(matrix.indices, return_inverse=True)
    if len(numbers) * len(lists) > _MOST_ENTRIES:
        raise LimitError(f"its lines times its features are more than {_MOST_ENTRIES:,}; use fewer")
    table = np.zeros((len(numbers), len(lists)))
    table[places, np.repeat(np.arange(len(lists)), np.diff(matrix.indptr))] = matrix.data
    absent = {name: np.zeros(len(lists)) for name in features if re.fullmatch(r"f\d+", name)}
    present = {f"f{number}": values for number, values in zip(numbers, table, strict=True)}
    return {"grade": grades, "qid": lists} | absent | present
