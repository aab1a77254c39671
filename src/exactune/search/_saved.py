"""Results as JSON files."""

import copy
import hashlib
import json
import os
from collections.abc import Mapping
from fractions import Fraction
from importlib import import_module
from pathlib import Path
from typing import Any

from exactune._errors import InputError, located
from exactune._numbers import as_texts, exact, from_texts
from exactune._text import read_text
from exactune.geometry._space import Space
from exactune.search._family import Family, Request
from exactune.search._record import Record
from exactune.search._result import Baseline, Result
from exactune.search._runner import Runner

_FORMAT = "exactune result"
_VERSION = 1


def as_json(result: Result) -> str:
    record, space = result._record, result.space
    assert record.request, "every result that users see has one"
    content = {
        "format": _FORMAT,
        "version": _VERSION,
        "family": _kind(result.family),
        "settings": result.family._settings(),
        "decided": result.family._decided(),
        "params": as_texts(result.exact_params),
        "stable": as_texts(record.stable[0]) if 0 in record.stable else None,
        "score": str(result.score),
        "bound": str(result.bound),
        "status": result.status,
        "on_boundary": result.on_boundary,
        "baselines": {
            name: {"params": params, "score": str(score)}
            for name, (params, score) in result.baselines.items()
        },
        "space": space._as_plain(),
        "search": _search_as_plain(record.request),
        "reading": record.reading,
        "fingerprint": record.fingerprint,
    }
    return json.dumps({**content, "checksum": _checksum(content)}, indent=1) + "\n"


def load(path: str | os.PathLike[str], *, family: Family | None = None) -> Result:
    """Open what `Result.save` wrote. Nothing in the file is run.

    Args:
        family: The tuned family again, if it holds a function of yours, which no file can.
    """
    with located(str(path)):
        try:
            content = json.loads(read_text(Path(path)))
        except (ValueError, RecursionError) as error:
            if isinstance(error, InputError):
                raise
            raise InputError(f"this is no saved result, or a damaged one: {error}") from None
        if not isinstance(content, dict) or content.get("format") != _FORMAT:
            raise InputError("this is no saved result; --save and Result.save write one")
        if isinstance(version := content.get("version"), int) and version > _VERSION:
            raise InputError(f"it is of the newer version {version}; upgrade exactune to open it")
        if content.pop("checksum", None) != _checksum(content):
            raise InputError("the file is damaged or was edited; save the result again")
        try:
            return _from_plain(content, family)
        except InputError:
            raise
        except (LookupError, TypeError, ValueError, AttributeError, ImportError) as error:
            raise InputError(f"the file is damaged: {error!r}") from None


def _checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _kind(family: Family) -> str:
    public = next(kind for kind in type(family).__mro__ if kind.__module__.startswith("exactune."))
    return f"{public.__module__.split('.')[1]}.{public.__name__}"


def _from_plain(content: dict[str, Any], given: Family | None) -> Result:
    package, name = content["family"].split(".")
    kind = None if package.startswith("_") else getattr(import_module(f"exactune.{package}"), name)
    if not (isinstance(kind, type) and issubclass(kind, Family)):
        raise InputError(f"{content['family']!r} is no family")
    family = kind._from_settings(content["settings"])
    if given is not None:
        if not isinstance(given, kind) or given._settings() != family._settings():
            raise InputError(f"it holds {family!r}, which {given!r} is not")
        family = copy.copy(given)
    family._decide(content["decided"])
    space, bound = Space._from_plain(content["space"]), content["bound"]
    return Result(
        exact_params=from_texts(content["params"]),
        score=Fraction(content["score"]),
        bound=float(bound) if bound.endswith("inf") else Fraction(bound),
        status=content["status"],
        on_boundary=content["on_boundary"],
        space=space,
        baselines={
            name: Baseline(each["params"], Fraction(each["score"]))
            for name, each in content["baselines"].items()
        },
        family=family,
        _record=Record(
            _search_from_plain(content["search"], space),
            known_fingerprint=content["fingerprint"],
            stable={} if content["stable"] is None else {0: from_texts(content["stable"])},
            reading=content["reading"],
        ),
    )


def _search_as_plain(request: Request) -> dict[str, Any]:
    def text(number: object) -> str | None:
        return None if number is None else str(exact(number, "a saved number"))

    step, weights, groups = request.step, list(request.weights or []), list(request.groups or [])
    return {
        "weights": weights if len(set(weights)) > 1 else None,
        "groups": groups or None,
        "step": {n: text(each) for n, each in step.items()}
        if isinstance(step, Mapping)
        else text(step),
        "baseline": request.baseline and as_texts(request.baseline),
        "gap": str(request.gap),
        "time_limit": text(request.runner.time_limit),
        "method": request.method,
    }


def _search_from_plain(search: dict[str, Any], space: Space) -> Request:
    step, time_limit = search["step"], search["time_limit"]
    return Request(
        (),
        search["weights"],
        Runner(None, None, time_limit and Fraction(time_limit)),
        limits=dict(zip(space.names, space._ranges, strict=True)),
        where=[space._as_constraint(form) for form in space._constraints],
        step=from_texts(step) if isinstance(step, dict) else step and Fraction(step),
        baseline=search["baseline"] and from_texts(search["baseline"]),
        gap=Fraction(search["gap"]),
        method=search["method"],
        groups=search["groups"],
    )
