"""Results as JSON files."""

import copy
import hashlib
import json
import os
from collections.abc import Callable, Mapping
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
from exactune._text import read_text
from exactune.geometry._space import Space
from exactune.search._family import Family, Request
from exactune.search._record import Record
from exactune.search._result import Result, Scored
from exactune.search._runner import Runner
from exactune.search._validation import HeldOut
from exactune.search._verbs import checked_gap

_FORMAT = "exactune result"
# Version 2 differs only in that it has numbers in hexadecimal, so a file without them stays at 1.
_VERSION = 2
# Checking a file's settings takes about the square of their long numbers' length, in characters,
# once per parameter and constraint. This much takes some seconds.
_MAX_WORK = 10**12
_STATUSES = ("optimal", "gap", "time_limit", "limit", "interrupted")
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


def as_json(result: Result) -> str:
    content: dict[str, Any] = {
        "format": _FORMAT,
        "version": 1,
        "family": _kind(result.family),
        "settings": result.family._settings(),
        "decided": result.family._decided(),
        **_as_plain(result),
    }
    if _long_length([content["score"], content["bound"], content["baselines"], _inputs(content)]):
        content["version"] = 2
    return json.dumps({**content, "checksum": _checksum(content)}, indent=1) + "\n"


def as_pickled(result: Result) -> dict[str, Any]:
    """Return what a file would hold, with the family itself and all that resampling has found."""
    record = result._record
    return _as_plain(result) | {
        "family": result.family,
        "stable_by_seed": {seed: as_texts(setting) for seed, setting in record.stable.items()},
        "held_out": {name: list(each) for name, each in record.held_out.items()},
    }


def from_pickled(plain: dict[str, Any]) -> Result:
    """Build the result that `as_pickled` described."""
    result = _from_plain(plain, plain["family"])
    record = result._record
    record.stable = {seed: from_texts(texts) for seed, texts in plain["stable_by_seed"].items()}
    record.held_out = {name: HeldOut(*each) for name, each in plain["held_out"].items()}
    return result


def _as_plain(result: Result) -> dict[str, Any]:
    """Return all but the family, in JSON's values."""
    record, space, bound = result._record, result.space, result.bound
    assert record.request, "every result that users see has one"
    return {
        "params": as_texts(result.exact_params),
        "stable": as_texts(record.stable[0]) if 0 in record.stable else None,
        "score": to_text(result.score),
        "bound": str(bound) if isinstance(bound, float) else to_text(bound),
        "status": result.status,
        "on_boundary": result.on_boundary,
        "baselines": {
            name: {"params": as_texts(setting), "score": to_text(score)}
            for name, (setting, score) in result._baselines.items()
        },
        "space": space._as_plain(),
        "search": _search_as_plain(record.request),
        "reading": record.reading,
        "fingerprint": record.fingerprint,
    }


def load(path: str | os.PathLike[str], *, family: Family | None = None) -> Result:
    """Open what `Result.save` wrote. Nothing in the file is run.

    Args:
        family: The tuned family again, if it holds a function of yours, which no file can.
    """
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
    """Count the characters of the numbers that are written in hexadecimal."""
    return sum(len(found) for found in LONG_INTEGER.findall(json.dumps(value)) if len(found) > 999)


def _require_quick_to_check(content: dict[str, Any]) -> None:
    passes = len(content["space"]["ranges"]) + len(content["space"]["constraints"])
    if passes * (length := _long_length(_inputs(content))) ** 2 > _MAX_WORK:
        raise LimitError(
            f"its settings hold {length:,} digits, too many to check in good time; "
            "tune with rounder ranges and constraints"
        )


def _checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _kind(family: Family) -> str:
    public = next(kind for kind in type(family).__mro__ if kind.__module__.startswith("exactune."))
    return f"{public.__module__.split('.')[1]}.{public.__name__}"


def _family_from_plain(content: dict[str, Any], given: Family | None) -> Family:
    package, name = content["family"].split(".")
    kind = None if package.startswith("_") else getattr(import_module(f"exactune.{package}"), name)
    if not (isinstance(kind, type) and issubclass(kind, Family)):
        raise InputError(f"{content['family']!r} is no family")
    family = kind._from_settings(content["settings"])
    if family._settings() != content["settings"]:
        raise ValueError("no family has these settings")
    if given is not None:
        if not isinstance(given, kind) or given._settings() != family._settings():
            raise InputError(f"it holds {family!r}, which {given!r} is not")
        family = copy.copy(given)
    family._decide(content["decided"])
    return family


def _from_plain(content: dict[str, Any], family: Family) -> Result:
    """A program that edits a file can renew its checksum, so nothing is taken on trust."""
    space, bound, stable = Space._from_plain(content["space"]), content["bound"], content["stable"]
    if space.names != family._space.names:
        raise ValueError("the space has other parameters than the family")
    require_choice("status", content["status"], _STATUSES)

    def setting(texts: Mapping[str, str]) -> Setting:
        return family._setting(from_texts(texts), "a saved setting")

    return Result(
        exact_params=setting(content["params"]),
        score=from_text(content["score"]),
        bound=float(bound) if bound in ("inf", "-inf") else from_text(bound),
        status=content["status"],
        on_boundary=_typed(content["on_boundary"], bool),
        space=space,
        family=family,
        _baselines={
            name: Scored(setting(each["params"]), from_text(each["score"]))
            for name, each in content["baselines"].items()
        },
        _record=Record(
            _search_from_plain(content["search"], family, space),
            known_fingerprint=_typed(content["fingerprint"], str),
            stable={} if stable is None else {0: setting(stable)},
            reading=_typed(content["reading"], dict),
        ),
    )


def _search_as_plain(request: Request) -> dict[str, Any]:
    def text(number: object) -> str | None:
        return None if number is None else to_text(exact(number, "a saved number"))

    step, weights, groups = request.step, list(request.weights or []), list(request.groups or [])
    # Python's JSON cannot write or read very long integers.
    stored = [to_text(each) if is_long(each) else each for each in map(int, weights)]
    return {
        "weights": stored if len(set(weights)) > 1 else None,
        "groups": groups or None,
        "step": {n: text(each) for n, each in step.items()}
        if isinstance(step, Mapping)
        else text(step),
        "baseline": request.baseline and as_texts(request.baseline),
        "gap": to_text(request.gap),
        "time_limit": text(request.runner.time_limit),
        "method": request.method,
    }


def _search_from_plain(search: dict[str, Any], family: Family, space: Space) -> Request:
    def optional(key: str, read: Callable[[Any], _Value]) -> _Value | None:
        return None if search[key] is None else read(search[key])

    def integers(values: object) -> list[int]:
        return [
            int(each, 16) if isinstance(each, str) and "x" in each else _typed(each, int)
            for each in _typed(values, list)
        ]

    step = (
        from_texts(given)
        if isinstance(given := search["step"], dict)
        else optional("step", from_text)
    )
    family._check_method(search["method"], step)
    return Request(
        (),
        optional("weights", integers),
        Runner(None, None, optional("time_limit", from_text)),
        limits=space._range_of,
        where=[space._as_constraint(form) for form in space._constraints],
        step=step,
        baseline=optional("baseline", lambda texts: family._setting(from_texts(texts), "baseline")),
        gap=checked_gap(from_text(search["gap"])),
        method=search["method"],
        groups=optional("groups", integers),
    )


def _typed(value: object, kind: type[_Value]) -> _Value:
    if type(value) is not kind:
        raise TypeError(f"{kind.__name__} was expected, not {type(value).__name__}")
    return value
