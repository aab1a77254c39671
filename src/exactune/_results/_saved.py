"""Writes the record of a run as JSON or as a pickle's plain data, and reads it back.

A saved result holds the family's arguments, the answer, the options of the search and the advice,
but no example. Numbers are exact, and are written as text such as "1/3". Loading runs nothing from
the file and checks every value, since a file may be damaged or edited. Files of all earlier
versions must still open.

A record keeps its stable setting and its advice by random seed. A file holds only those of the
default seed, 0, and a pickle holds all. The key "settings" is the family's arguments, while
"params" is the best setting.
"""

import copy
import hashlib
import json
import math
import os
from collections.abc import Callable, Mapping
from fractions import Fraction
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from exactune._errors import InputError, LimitError, located, require_choice
from exactune._numbers import (
    LONG_INTEGER,
    Setting,
    as_texts,
    exact,
    from_text,
    from_texts,
    is_long,
    to_text,
)
from exactune._results._advice import Advice
from exactune._results._family import Family, definition_of, family_from_settings, holding
from exactune._results._record import ADVISED, Record
from exactune._results._validation import OPTIMUM, HeldOut
from exactune._runtime import Runner
from exactune._solve import Algorithm, Answer, Request, Requirement, Scored, as_require, checked_gap
from exactune._text import read_text
from exactune.geometry.internal import (
    Space,
    as_constraint,
    constraints_of,
    ranges_of,
    space_as_plain,
    space_from_plain,
)

_FORMAT = "exactune result"
# Each version only adds to what a file may hold, so one reader opens them all.
_VERSION = 3
# Checking a file's settings takes about the square of their long numbers' length, in characters,
# once per parameter and constraint. This much takes some seconds.
_MAX_WORK = 10**12
_STATUSES = ("optimal", "gap", "unproved", "time_limit", "limit", "interrupted")
# What reading a value of the wrong kind raises.
_DAMAGE = (
    ArithmeticError,
    AttributeError,
    ImportError,
    LookupError,
    RecursionError,
    TypeError,
    ValueError,
)

_Value = TypeVar("_Value")


def as_json(record: Record) -> str:
    content: dict[str, Any] = {
        "format": _FORMAT,
        "version": _VERSION,
        "family": _kind(record.family),
        "settings": record.definition.settings(),
        "decided": record.definition.decided(),
        **_as_plain(record),
    }
    return json.dumps({**content, "checksum": _checksum(content)}, indent=1) + "\n"


def as_pickled(record: Record) -> dict[str, Any]:
    """Return what a file would hold, with the family itself and all that resampling has found."""
    return _as_plain(record) | {
        "family": record.family,
        "stable_by_seed": {seed: as_texts(setting) for seed, setting in record.stable.items()},
        "held_out": {name: list(each) for name, each in record.held_out.items()},
        "advice_by_seed": record.advised,
    }


def from_pickled(plain: dict[str, Any]) -> Record:
    """Build the record that `as_pickled` described."""
    record = _from_plain(plain, plain["family"])
    record.stable = {seed: from_texts(texts) for seed, texts in plain["stable_by_seed"].items()}
    record.held_out = {name: HeldOut(*each) for name, each in plain["held_out"].items()}
    record.advised = dict(plain.get("advice_by_seed", {}))
    return record


def _as_plain(record: Record) -> dict[str, Any]:
    """Return all but the family, in JSON's values."""
    answer = record.answer
    space, bound = answer.space, answer.bound
    ranges = {name: list(map(to_text, ends)) for name, ends in (record.ranges or {}).items()}
    return {
        "params": as_texts(answer.setting),
        "stable": as_texts(record.stable[0]) if 0 in record.stable else None,
        "score": to_text(answer.score),
        "bound": str(bound) if isinstance(bound, float) else to_text(bound),
        "status": answer.status,
        **({"reason": answer.reason} if answer.reason else {}),
        **({"given_up": True} if answer.was_given_up else {}),
        **({"outcomes": as_texts(answer.outcomes)} if answer.outcomes else {}),
        **({"work": answer.work} if answer.work else {}),
        "on_boundary": answer.on_boundary,
        "baselines": {
            name: {"params": as_texts(setting), "score": to_text(score)}
            for name, (setting, score) in answer.baselines.items()
        },
        "space": space_as_plain(space),
        "search": _search_as_plain(record.request),
        "reading": record.reading,
        "fingerprint": record.fingerprint,
        **({"advice": _advice_as_plain(record)} if record.known_advice else {}),
        **({} if record.ranges is None else {"ranges": ranges}),
        "use": OPTIMUM if record.applies_optimum else ADVISED,
        **({"weight_unit": to_text(record.weight_unit)} if record.weight_unit != 1 else {}),
    }


def _advice_as_plain(record: Record) -> dict[str, Any]:
    """Return the advice, without its setting if the file already holds that under its name."""
    advice = record.advised[0]
    is_named = record.setting_of(advice) == record.named_settings()[advice.name]
    plain = vars(advice) | {"warnings": list(advice.warnings)}
    return {key: value for key, value in plain.items() if key != "params" or not is_named}


def _advice_from_plain(plain: dict[str, Any], record: Record) -> Advice:
    score, error = (
        None if plain[k] is None else _typed(plain[k], float) for k in ("score", "error")
    )
    warnings = tuple(_typed(each, str) for each in _typed(plain["warnings"], list))
    params = record.definition.as_params(record.named_settings()[plain["name"]])
    params = {name: _typed(plain.get("params", params)[name], float) for name in params}
    outcomes = {
        name: (_typed(value, float), _typed(its_error, float))
        for name, (value, its_error) in plain.get("outcomes", {}).items()
    }
    reason = _typed(plain["reason"], str)
    return Advice(plain["name"], params, reason, score, error, warnings, outcomes)


def load_record(path: str | os.PathLike[str], family: Family | None) -> Record:
    """Open what `as_json` wrote. `family` brings the user's functions."""
    with located(str(path)):
        try:
            content = _verified(json.loads(read_text(Path(path))))
            _require_quick_to_check(content)
            return _from_plain(content, _family_from_plain(content, family))
        except InputError:
            raise
        except _DAMAGE as error:
            raise InputError(f"this is no saved result, or a damaged one: {error}") from None


def _verified(content: Any) -> dict[str, Any]:
    if not isinstance(content, dict) or content.get("format") != _FORMAT:
        raise InputError("this is no saved result; --save and Result.save write one")
    if (version := _typed(content["version"], int)) > _VERSION:
        raise InputError(f"it is of the newer version {version}; upgrade exactune to open it")
    if content.pop("checksum", None) != _checksum(content):
        raise InputError("the file is damaged or was edited; save the result again")
    return content


def _inputs(content: dict[str, Any]) -> list[Any]:
    """Return the parts with numbers that loading computes with. Scores are only read."""
    baselines = [each["params"] for each in content["baselines"].values()]
    return [baselines, *(content[k] for k in ("settings", "params", "stable", "space", "search"))]


def _long_length(value: object) -> int:
    """Count the characters of the numbers that are written in hexadecimal.

    Only numbers of thousands of digits are written so, and a short match does not count.
    """
    return sum(len(found) for found in LONG_INTEGER.findall(json.dumps(value)) if len(found) > 999)


def _require_quick_to_check(content: dict[str, Any]) -> None:
    """Refuse a file whose numbers are so long that loading it would seem to hang."""
    passes = len(content["space"]["ranges"]) + len(content["space"]["constraints"])
    if passes * (length := _long_length(_inputs(content))) ** 2 > _MAX_WORK:
        raise LimitError(
            f"its settings hold {length:,} digits, too many to check in good time; "
            "tune with rounder ranges and constraints"
        )


def _checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _kind(family: Family) -> str:
    """Return the family's public name, such as "clustering.Linkage", even for a subclass."""
    public = next(kind for kind in type(family).__mro__ if kind.__module__.startswith("exactune."))
    return f"{public.__module__.split('.')[1]}.{public.__name__}"


def _family_from_plain(content: dict[str, Any], given: Family | None) -> Family:
    package, name = content["family"].split(".")
    kind = None if package.startswith("_") else getattr(import_module(f"exactune.{package}"), name)
    if not (isinstance(kind, type) and issubclass(kind, Family)):
        raise InputError(f"{content['family']!r} is no family")
    family = family_from_settings(kind, content["settings"])
    # A file from an earlier release lacks the options that have been added since.
    settings = definition_of(family).settings()
    if settings | definition_of(family).current_settings(content["settings"]) != settings:
        raise ValueError("no family has these settings")
    if given is not None:
        if not isinstance(given, kind) or definition_of(given).settings() != settings:
            raise InputError(f"it holds {family!r}, which {given!r} is not")
        family = holding(given, copy.copy(definition_of(given)))
    definition_of(family).restore_decided(content["decided"])
    return family


def _from_plain(content: dict[str, Any], family: Family) -> Record:
    """Build a record and check every value, since whoever edits a file can renew its checksum."""
    space, bound, stable = space_from_plain(content["space"]), content["bound"], content["stable"]
    if space.names != (algorithm := definition_of(family)).space.names:
        raise ValueError("the space has other parameters than the family")
    require_choice("status", content["status"], _STATUSES)

    def setting(texts: Mapping[str, str]) -> Setting:
        return algorithm.checked_setting(from_texts(texts), "a saved setting")

    request = _search_from_plain(content["search"], algorithm, space)
    answer = Answer(
        setting(content["params"]),
        from_text(content["score"]),
        float(bound) if bound in ("inf", "-inf") else from_text(bound),
        content["status"],
        _typed(content["on_boundary"], bool),
        space,
        {
            name: Scored(setting(each["params"]), from_text(each["score"]))
            for name, each in content["baselines"].items()
        },
        _typed(content["reason"], str) if "reason" in content else None,
        _typed(content.get("given_up", False), bool),
        {name: from_text(content["outcomes"][name]) for name, *_ in request.requirements},
        _typed(content.get("work", 0.0), float),
    )
    record = Record(
        family,
        answer,
        request,
        known_fingerprint=_typed(content["fingerprint"], str),
        stable={} if stable is None else {0: setting(stable)},
        reading=_typed(content["reading"], dict),
        weight_unit=from_text(content.get("weight_unit", "1")),
        # A result from before this key goes on giving the answers that it gave.
        applies_optimum={OPTIMUM: True, ADVISED: False}[content.get("use", OPTIMUM)],
    )
    if "ranges" in content:
        ends = content["ranges"].items()
        record.ranges = {name: (from_text(low), from_text(high)) for name, (low, high) in ends}
        if record.ranges.keys() - set(space.names):
            raise ValueError("the ranges are for other parameters than the family's")
    algorithm.restore_reading(record.reading)
    if "advice" in content:
        record.advised[0] = _advice_from_plain(content["advice"], record)
    return record


def _search_as_plain(request: Request) -> dict[str, Any]:
    def text(number: object) -> str | None:
        return None if number is None else to_text(exact(number, "a saved number"))

    def texts(given: object) -> dict[str, str | None] | str | None:
        return {n: text(x) for n, x in given.items()} if isinstance(given, Mapping) else text(given)

    weights, groups = list(request.weights or []), list(request.groups or [])
    limit = request.runner.time_limit
    # Python's JSON cannot write or read very long integers.
    stored = [to_text(each) if is_long(each) else each for each in map(int, weights)]
    required = [[*rest, to_text(end)] for *rest, end in request.requirements]
    return {
        "weights": stored if len(set(weights)) > 1 else None,
        "groups": groups or None,
        "step": texts(request.step),
        **({"offset": texts(request.offset)} if request.offset else {}),
        "baseline": None if request.baseline is None else as_texts(request.baseline),
        **({"require": required} if required else {}),
        "gap": to_text(request.gap),
        "time_limit": "inf" if limit == math.inf else text(limit),
        "method": request.method,
    }


def _search_from_plain(search: dict[str, Any], algorithm: Algorithm, space: Space) -> Request:
    def optional(key: str, read: Callable[[Any], _Value]) -> _Value | None:
        return None if search[key] is None else read(search[key])

    def integers(values: object) -> list[int]:
        return [
            int(each, 16) if isinstance(each, str) and "x" in each else _typed(each, int)
            for each in _typed(values, list)
        ]

    def numbers(given: Any) -> Setting | Fraction:
        return from_texts(given) if isinstance(given, dict) else from_text(given)

    step, offset = optional("step", numbers), numbers(search.get("offset", "0"))
    limit = math.inf if search["time_limit"] == "inf" else optional("time_limit", from_text)
    algorithm.check_method(search["method"], step)
    algorithm.check_offset(offset)
    # A loaded request has no examples, and its runner the default threads and progress bar.
    return Request(
        (),
        optional("weights", integers),
        Runner(None, None, limit),
        limits=ranges_of(space),
        where=[as_constraint(space, form) for form in constraints_of(space)],
        step=step,
        offset=offset,
        baseline=optional(
            "baseline", lambda texts: algorithm.checked_setting(from_texts(texts), "baseline")
        ),
        gap=checked_gap(from_text(search["gap"])),
        method=search["method"],
        groups=optional("groups", integers),
        require=as_require(
            Requirement(_typed(name, str), direction, from_text(end))
            for name, direction, end in search.get("require", [])
        ),
    )


def _typed(value: object, kind: type[_Value]) -> _Value:
    if type(value) is not kind:
        raise TypeError(f"{kind.__name__} was expected, not {type(value).__name__}")
    return value
