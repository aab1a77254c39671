"""What the text of a cell says: a number with either decimal mark, a gap, an error or a name."""

import re
import reprlib
import unicodedata
from collections.abc import Callable, Iterable, Sequence

from exactune._errors import InputError, LimitError, listing, refuse_doubt

# This length suffices for any float written out in full. The patterns are slow on a long text.
LONGEST_NUMBER = 400
# Anything shaped like a bare number, however long.
_NUMERAL = re.compile(r"[-+]?\d[\d.,]*(?:[eE][-+]?(?P<exponent>\d+))?", re.ASCII)
# A whole number written as a float, such as 7.0 or 7.000e+00.
_ZERO_DECIMALS = re.compile(r"^(-?\d+)\.0+(e\+00)?$")

MARKS = (".", ",")
MARK_NAMES = {".": "point", ",": "comma"}

# The words and signs that programs and people put where a number is missing.
MISSING = re.compile(r"|[-+]?(nan|inf|infinity|\u221e)|n/?a|null|none|missing|[-?.]+", re.I)
# The text that stands for a workbook's formula whose value was never worked out.
NO_STORED_VALUE = "#(a formula with no stored value)"
# The text that stands for a frame's cell with several values, such as an embedding.
NESTED = "(a list or a record)"
# A spreadsheet's errors, in any of its languages, and the ### of a column that was too narrow.
BROKEN = re.compile(
    r"#[¡¿]?[^\sa-z]+[!?]|#(\w/\w|NA|NV|ERROR|GETTING_DATA|SAKNAS)|###+|Err:\d{3}|-?1\.#[A-Z]+\d*|"
    + re.escape(NO_STORED_VALUE)
)

# These currencies count only as words of their own, since CAD1, Rs429358 and Euro 5 are names.
_CURRENCY_WORDS = (
    "AUD|BRL|CAD|CNY|CZK|DKK|HKD|HUF|INR|JPY|KRW|MXN|NOK|NZD|PLN|RUB|SEK|SGD|ZAR"
    r"|Euro(?! \d)|Ft|Fr\.|Rs\.?|lei"
)
# A currency sign or code, such as $, US$, € or CHF.
CURRENCY = (
    r"(?:(?:US|CA?|AU?|NZ|HK|MX|NT|R|S)?\$|[£¥￥฿元円\u20a0-\u20bf]|zł|Kč|kr\.?|USD|EUR|GBP|CHF"
    rf"|(?<![A-Za-z])(?:{_CURRENCY_WORDS})(?!\w))"
)
# A spreadsheet's accounting format shows 0 as a dash, and a debt in brackets after the currency.
_NO_MONEY = re.compile(rf"{CURRENCY} ?-|- {CURRENCY}")
_IN_BRACKETS = re.compile(rf"(?:{CURRENCY} ?)?\((.*)\)")
# Digits with any sign, currency or percent sign around them, such as -$5, $-5, 5 € or 5%.
_DECORATED = re.compile(
    rf"(?P<sign>[-+\u2212]?)\s*(?:{CURRENCY}\s*(?P<late_sign>-?))?(?P<digits>[\d.,].*?)"
    rf"\s*(?:{CURRENCY}|(?P<percent>%))?"
)


def _digits_pattern(mark: str, grouping: str) -> re.Pattern[str]:
    """Match an unsigned number with this decimal mark, whose thousands may be set apart."""
    separator = rf"[{grouping} '\u2019]"
    # Groups of two before the last are the Indian style.
    grouped = (
        rf"[1-9]\d{{0,2}}(?:{separator}\d{{3}})+|[1-9]\d?(?:{separator}\d\d)+{separator}\d{{3}}"
    )
    return re.compile(
        rf"(?=[{mark}]?\d)(?P<whole>\d*|{grouped})(?:[{mark}](?P<fraction>\d*))?"
        r"(?:[eE](?P<exponent>[-+]?\d{1,3}))?",
        re.ASCII,
    )


_DIGITS = {".": _digits_pattern(".", ","), ",": _digits_pattern(",", ".")}
# By mark, the cells that `float` and `Fraction` read correctly as they stand.
_PLAIN = {
    ".": re.compile(r"-?\d+(\.\d*)?([eE][-+]?\d{1,3})?", re.ASCII),
    ",": re.compile(r"-?\d+([eE][-+]?\d{1,3})?", re.ASCII),
}


def literal(cell: str, mark: str) -> str | None:
    """Return the cell's number, spelled for `float` or `Fraction`, or None if it holds none.

    With the mark ",", the cell "1.234,5%" gives "1234.5e-2".
    """
    if len(cell) > LONGEST_NUMBER:
        return None
    if _PLAIN[mark].fullmatch(cell):
        return cell
    if _NO_MONEY.fullmatch(cell):
        return "0"
    in_brackets = _IN_BRACKETS.fullmatch(cell)
    outer = _DECORATED.fullmatch(in_brackets[1] if in_brackets else cell)
    if not outer or not (digits := _DIGITS[mark].fullmatch(outer["digits"])):
        return None
    is_negative = in_brackets or outer["sign"] not in ("", "+") or outer["late_sign"]
    whole = "".join(filter(str.isdigit, digits["whole"]))
    exponent = int(digits["exponent"] or 0) - 2 * bool(outer["percent"])
    return f"{'-' if is_negative else ''}{whole}.{digits['fraction'] or ''}e{exponent}"


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number under either decimal mark."""
    return bool(literal(cell, ".") or literal(cell, ","))


def holds_no_value(cell: str) -> bool:
    """Tell whether a cell is missing or broken, and so is neither a word nor a number."""
    return bool(MISSING.fullmatch(cell) or BROKEN.fullmatch(cell))


def without_zero_decimals(names: Iterable[str]) -> list[str]:
    """Return labels or ids with 1 for 1.0, which a program writes once its column has a gap."""
    return [_ZERO_DECIMALS.sub(r"\1", name) if "." in name else name for name in names]


def loose_id(name: str) -> str:
    """Return an id without what programs change in passing, as from 007 to 7 or 7.0, or a to A."""
    return name.strip().casefold().removesuffix(".0").lstrip("0")


def check_digits(cell: str, place: str) -> None:
    """Refuse a cell that would be a number, were it not for its length or its exponent's."""
    numeral = _NUMERAL.fullmatch(cell)
    if numeral and (len(cell) > LONGEST_NUMBER or len(numeral["exponent"] or "") > 3):
        raise LimitError(
            f"{place} holds {reprlib.repr(cell)}, and the limit for a number is {LONGEST_NUMBER} "
            "characters, with 3 digits in its exponent; round or rescale it"
        )


def tidy(cell: str) -> str:
    """Return a cell's text with single spaces, and with each letter in one spelling."""
    if not cell.isascii():
        # Text pasted from a web page brings spaces of no width.
        cell = unicodedata.normalize("NFC", cell).replace("\u200b", "").replace("\ufeff", "")
    return " ".join(cell.split())


def comparable(name: str) -> str:
    """Return a header in a form that ignores case, spacing and underscores."""
    return tidy(name.replace("_", " ")).casefold()


def refuse_broken(cells: Sequence[str], place: Callable[[int], str]) -> None:
    """Refuse a spreadsheet's error, such as #DIV/0!, which must not pass for a gap or a name.

    `place` turns a cell's index into its name in the message.
    """
    if broken := set(filter(BROKEN.fullmatch, set(cells))):
        at = next(row for row, cell in enumerate(cells) if cell in broken)
        raise InputError(
            f"{place(at)} holds {cells[at].removeprefix('#(').removesuffix(')')}; correct or "
            "recalculate the cell in a spreadsheet, and save the file again"
        )


def refuse_twins(names: Iterable[str], what: str, *, as_given: bool) -> None:
    """Refuse names that differ only in case, spacing or closing punctuation.

    Merging them would be a guess, since "a" and "A" may well be two classes.
    """
    spellings: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        key = comparable(unicodedata.normalize("NFKC", name)).rstrip(".,;:") or name
        spellings.setdefault(key, []).append(name)
    if twins := [name for alike in spellings.values() if len(alike) > 1 for name in alike]:
        refuse_doubt(
            f"{listing(twins)} would be read as different {what}; spell alike those that are "
            "the same",
            as_given=as_given,
        )
