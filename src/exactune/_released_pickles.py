"""Opens the unversioned pickles of the first release.

Those pickles hold that release's private attributes, under the names of its private modules. So
every private name here is one of that release, and none may follow a renaming. Two things open
them:

- `install` supplies a stand-in for each of those modules that no longer exists. One that remains
  but loses a name listed here needs `__getattr__ = partial(released_member, find, __name__)`.
- `converted` turns the attributes into version 1 of the plain data that `_pickles` restores.
"""

import sys
from collections.abc import Callable, Mapping
from enum import Enum
from functools import partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Self

_Plain = dict[str, Any]
# Returns today's class or function for a name such as "clustering.Linkage".
_Find = Callable[[str], Any]


class _Attributes:
    """Stands in for a private class whose instances were stored by their attributes."""


class _Fields(tuple[Any, ...]):
    """Stands in for a private named tuple."""

    def __new__(cls, *fields: Any) -> Self:
        return super().__new__(cls, fields)


def _missing_function(*_: object) -> None:
    """Stands in for the mark that a loaded result had in place of the user's function."""


# What stands in for each name of each released module. Text is a name for `_pickles.find`.
_MEMBERS: dict[str, dict[str, Any]] = {
    "_errors": {"missing_function": _missing_function},
    "_native": {
        "Cut": Enum("Cut", "best count threshold", start=0),
        "Linkage": Enum("Linkage", "single complete average median_low ward", start=0),
        "Loss": Enum("Loss", "hamming ari pair_f1", start=0),
    },
    "alignment._aligner": {"Aligner": "alignment.Aligner"},
    "alignment._export": {"Export": "alignment.Export", "export": "alignment.export"},
    "alignment._matrices": {"Matrix": _Attributes},
    "alignment._model": {"Model": _Attributes, "StepCost": _Fields},
    "alignment._outcome": {"Outcome": "alignment.Outcome", "Rows": "alignment.Rows"},
    "alignment._pair": {"Pair": "alignment.Pair"},
    "alignment._sampling": {"read_pairs": "alignment.read_pairs"},
    # The second release had this function here, and a pickle names a function by its module.
    "clustering._definition": {"linkage_matrix": "clustering.linkage_matrix"},
    "clustering._estimators": {
        "LinkageClustering": "clustering.LinkageClustering",
        "TunedClustering": "clustering.TunedClustering",
    },
    "clustering._examples": {
        "Distances": "clustering.Distances",
        "Origin": _Attributes,
        "Points": "clustering.Points",
    },
    "clustering._family": {"linkage_matrix": "clustering.linkage_matrix"},
    "clustering._linkage": {
        "Linkage": "clustering.Linkage",
        "MixedMetric": "clustering.MixedMetric",
    },
    "clustering._model": {"Component": _Fields, "Metric": _Fields, "Model": _Attributes},
    "custom._linear_objective": {"LinearObjective": "custom.LinearObjective"},
    "custom._local_separators": {"LocalSeparators": "custom.LocalSeparators"},
    "custom._recurrence": {"Recurrence": "custom.Recurrence"},
    "custom._traced": {"Traced": "custom.Traced"},
    "geometry._space": {"Space": "Space"},
    "pricing._items": {"ItemPrices": "pricing.ItemPrices", "Purchase": "pricing.items.Purchase"},
    "pricing._tariff": {"Purchase": "pricing.tariff.Purchase", "Tariff": "pricing.Tariff"},
    "search._affine": {"Affine": "Affine"},
    "search._budget": {"Budget": _Attributes},
    "search._cache": {"Cache": _Attributes},
    "search._family": {"Request": _Attributes},
    "search._record": {"Record": _Attributes},
    "search._result": {"Baseline": "Baseline", "Result": "Result", "Scored": _Fields},
    "search._runner": {"Runner": _Attributes},
    "search._saved": {"load": "load"},
    "search._validation": {"HeldOut": "HeldOut"},
    "search._verbs": {"evaluate": "evaluate", "partition": "partition", "tune": "tune"},
}


class _StandIns:
    """An import hook for the released modules. It comes last, so it shadows none that exists."""

    def __init__(self, find: _Find) -> None:
        self._find = find

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        is_package = any(f"exactune.{module}".startswith(f"{name}.") for module in _MEMBERS)
        if name.startswith("exactune.") and (is_package or name.partition(".")[2] in _MEMBERS):
            return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Ask for an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(released_member, self._find, module.__name__)


def install(find: _Find) -> None:
    """Let `pickle` import the released modules that are gone."""
    sys.meta_path.append(_StandIns(find))


def released_member(find: _Find, module: str, name: str) -> Any:
    """Return what stands in for a name in a released module."""
    if (member := _MEMBERS.get(module.partition(".")[2], {}).get(name)) is None:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return find(member) if isinstance(member, str) else member


def was_released(name: str) -> bool:
    """Tell whether the first release had this kind, so that unversioned pickles of it can exist."""
    return name.startswith("custom.") or name in _CONVERTERS


def converted(name: str, state: Any) -> tuple[_Plain, _Plain, Any]:
    """Return an object's plain data, the user's functions, and the state that the user added."""
    attributes, slots = state if isinstance(state, tuple) else (state, {})
    # Each converter removes the attributes that it knows.
    old = dict(attributes)
    functions = {key: each for key, each in _functions(name, old).items() if not _is_missing(each)}
    plain = _CONVERTERS["custom" if name.startswith("custom.") else name](old)
    return plain, functions, (old, slots)


def _functions(name: str, old: _Plain) -> _Plain:
    if name.startswith("custom."):
        return {"function": old.pop("_function")}
    if name in ("clustering.Linkage", "clustering.MixedMetric"):
        metrics = vars(old["_model"])["metrics"].items()
        return {key: distance for key, (distance, _) in metrics if callable(distance)}
    return {}


def _is_missing(function: object) -> bool:
    place = getattr(function, "__module__", None), getattr(function, "__name__", None)
    return function is _missing_function or place == ("exactune._errors", "missing_function")


def _take(old: _Plain, names: str) -> list[Any]:
    """Remove the attributes whose names are parted by spaces, and return their values."""
    return [old.pop(name) for name in names.split()]


def _text(number: Any) -> str | None:
    from exactune._numbers import exact, to_text

    if number is None:
        return None
    return to_text(number if hasattr(number, "denominator") else exact(number, "a number"))


def _texts(numbers: Mapping[str, Any]) -> _Plain:
    return {name: _text(number) for name, number in numbers.items()}


def _plain_space(space: Any) -> _Plain:
    """Return a space as plain data. It is restored already, as pickle builds the parts first."""
    plain: _Plain = space._to_pickle()
    return plain


def _space(old: _Plain) -> _Plain:
    names, ranges, weights, constraints = _take(old, "names _ranges _weights _constraints")
    return {
        "ranges": [[name, *map(_text, ends)] for name, ends in zip(names, ranges, strict=True)],
        "weights": list(weights),
        "constraints": [list(map(_text, form)) for form in constraints],
    }


def _result(old: _Plain) -> _Plain:
    params, score, bound, baselines = _take(old, "exact_params score bound _baselines")
    record = vars(old.pop("_record"))
    return {
        "family": old.pop("family"),
        "params": _texts(params),
        "score": _text(score),
        "bound": str(bound) if isinstance(bound, float) else _text(bound),
        "status": old.pop("status"),
        "on_boundary": bool(old.pop("on_boundary")),
        "baselines": {
            name: {"params": _texts(setting), "score": _text(its_score)}
            for name, (setting, its_score) in baselines.items()
        },
        "space": _plain_space(old.pop("space")),
        "search": _search(vars(record["request"])),
        "reading": record["reading"],
        "fingerprint": record["known_fingerprint"],
        "stable": None,
        "stable_by_seed": {seed: _texts(setting) for seed, setting in record["stable"].items()},
        "held_out": {name: list(each) for name, each in record["held_out"].items()},
    }


def _search(request: _Plain) -> _Plain:
    step, weights = request["step"], request["weights"] or []
    return {
        "weights": list(weights) if len(set(weights)) > 1 else None,
        "groups": request["groups"] or None,
        "step": _texts(step) if isinstance(step, Mapping) else _text(step),
        "baseline": request["baseline"] and _texts(request["baseline"]),
        "gap": _text(request["gap"]),
        "time_limit": _text(vars(request["runner"])["time_limit"]),
        "method": request["method"],
    }


def _clustering(old: _Plain, *, mixes_metrics: bool) -> _Plain:
    model, _, columns, takes_points, shown = _take(
        old, "_model _space _columns _takes_points _repr"
    )
    model = vars(model)
    names, linkages, _ = zip(*model["components"], strict=True)
    if isinstance(scale := model["scale"], Mapping):
        scale = {metric or "euclidean": _text(each) for metric, each in scale.items()}
    settings = {
        "cut": model["cut"].name,
        "loss": model["loss"].name,
        "scale": scale,
        "metrics": {name: _metric(*each) for name, each in model["metrics"].items()},
    }
    if mixes_metrics:
        settings |= {"linkage": linkages[0].name, "names": list(names)}
    else:
        settings |= {"components": list(names)}
    decided = {"columns": columns, "takes_points": takes_points}
    return {"settings": settings, "decided": decided, "shown": shown}


def _metric(distance: Any, columns: Any) -> _Plain:
    named = {"distance": distance if isinstance(distance, str) else None}
    if isinstance(columns, slice):
        return named | {"slice": [columns.start, columns.stop, columns.step]}
    return named | {"columns": list(columns)}


def _aligner(old: _Plain) -> _Plain:
    matrix, costs, model, space = _take(old, "_matrix _costs _decided_model _space")
    if matrix is not None:
        rows = [" ".join(str(_text(score)) for score in row) for row in vars(matrix)["scores"]]
        matrix = vars(matrix) | {"scores": rows}
    settings = {
        "matrix": matrix,
        "costs": {
            name: list(map(_text, cost)) if isinstance(cost, tuple) else _text(cost)
            for name, cost in costs.items()
        },
        "nucleotides": model and vars(model)["nucleotides"],
        "mode": old.pop("_mode"),
        "ties": old.pop("_ties"),
    }
    return {"settings": settings, "is_auto": old.pop("_is_auto"), "space": _plain_space(space)}


def _tariff(old: _Plain) -> _Plain:
    tariffs, cost, ties, _, _ = _take(old, "_tariffs _unit_cost _ties _methods _space")
    settings = {"menu": len(tariffs), "unit_cost": _text(cost), "ties": ties}
    return {"settings": settings, "decided": {}}


def _item_prices(old: _Plain) -> _Plain:
    items, costs, supply, _ = _take(old, "_items _costs _supply _space")
    settings = {
        "items": list(items),
        "demand": old.pop("_demand"),
        "supply": supply and list(supply),
        "costs": list(map(_text, costs)),
        "ties": old.pop("_ties"),
    }
    return {"settings": settings, "decided": {}}


def _custom(old: _Plain) -> _Plain:
    space, direction, version, _ = _take(old, "_space _direction _version _is_maximised")
    settings = {"space": _plain_space(space), "direction": direction}
    return {"settings": settings, "decided": {}, "version": version}


def _labelled(old: _Plain) -> _Plain:
    codes, origin, group, _, _ = _take(old, "_codes _origin group _size _label_count")
    return {"labels": codes, "origin": origin and dict(vars(origin)), "group": group}


def _points(old: _Plain) -> _Plain:
    coordinates, columns = _take(old, "_coordinates _column_names")
    return _labelled(old) | {"coordinates": coordinates, "columns": columns}


def _distances(old: _Plain) -> _Plain:
    return _labelled(old) | {"matrices": old.pop("_matrices")}


def _pair(old: _Plain) -> _Plain:
    rows, names, partners, group, _, _ = _take(
        old, "_rows _names _partners group _sequences _scored"
    )
    return {"rows": rows, "names": names, "partners": partners, "group": group}


def _estimator(old: _Plain) -> _Plain:
    """Convert nothing: all of an estimator's attributes are public, so they stay as they are."""
    return {}


_CONVERTERS: dict[str, Any] = {
    "Result": _result,
    "Space": _space,
    "alignment.Aligner": _aligner,
    "alignment.Pair": _pair,
    "clustering.Distances": _distances,
    "clustering.Linkage": partial(_clustering, mixes_metrics=False),
    "clustering.LinkageClustering": _estimator,
    "clustering.MixedMetric": partial(_clustering, mixes_metrics=True),
    "clustering.Points": _points,
    "clustering.TunedClustering": _estimator,
    "custom": _custom,
    "pricing.ItemPrices": _item_prices,
    "pricing.Tariff": _tariff,
}
