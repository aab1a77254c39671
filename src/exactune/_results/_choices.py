"""The options of `tune`, shared out among families whose parameters differ."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from exactune._errors import InputError, listing
from exactune._results._definition import Definition
from exactune._results._family import Family, definition_of


def options_by_choice(
    families: Mapping[str, Family], options: dict[str, Any]
) -> dict[str, dict[str, Any]]:
    """Check that the families can be compared, and return each one's options."""
    if not isinstance(families, Mapping) or not families:
        raise InputError("compare takes a dictionary from names to families, then the examples")
    definitions = {name: definition_of(family) for name, family in families.items()}
    if len(scores := {each.score_kind: None for each in definitions.values()}) > 1:
        raise InputError(f"the families must share one score, but they have {listing(scores)}")
    shared = {key: reusable(value) for key, value in options.items()}
    known = {parameter for each in definitions.values() for parameter in each.space.names}
    baselines = _baselines(definitions, shared.get("baseline"))
    return {
        name: shared
        | _without(known - set(each.space.names), shared, name)
        | {"baseline": baselines.get(name)}
        for name, each in definitions.items()
    }


def reusable(values: Any) -> Any:
    """Return what can be read only once as a list, and anything else as it is."""
    return list(values) if isinstance(values, Iterator) else values


def _without(foreign: set[str], options: dict[str, Any], choice: str) -> dict[str, Any]:
    """Leave out what names the parameters of other families. A name that none has stays in."""
    own: dict[str, Any] = {}
    for key, given in options.items():
        if key in ("limits", "step", "offset") and isinstance(given, Mapping):
            own[key] = {name: each for name, each in given.items() if name not in foreign} or None
    limited = set(options["limits"]) if "limits" in own else set()
    if isinstance(where := options.get("where"), list | tuple):
        own["where"] = [each for each in where if foreign.isdisjoint(_named_in(each))]
        for named in map(set, map(_named_in, where)):
            if named & foreign and named - foreign:
                raise InputError(
                    f"a constraint ties {listing(sorted(named - foreign))} to "
                    f"{listing(sorted(named & foreign))}, which {choice} lacks; tune the families "
                    "one by one, each with its own constraints"
                )
            limited |= named
    if lacking := sorted(limited & foreign):
        warnings.warn(
            f"{choice} has no parameter {listing(lacking)}, so it is tuned without those limits",
            stacklevel=4,
        )
    return own


def _named_in(constraint: Any) -> list[str]:
    """A malformed constraint names nothing here, and `tune` refuses it."""
    has_terms = isinstance(constraint, list | tuple) and constraint
    return list(constraint[0]) if has_terms and isinstance(constraint[0], Mapping) else []


def _baselines(definitions: Mapping[str, Definition], baseline: Any) -> dict[str, Any]:
    """Give the user's setting to the families that can run it. At least one must."""
    if baseline is None:
        return {}
    taken, refusals = {}, []
    for name, definition in definitions.items():
        try:
            taken[name] = definition.checked_setting(baseline, "baseline")
        except InputError as refusal:
            refusals.append(refusal)
    if not taken:
        raise refusals[0]
    return taken
