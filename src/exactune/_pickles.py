"""Pickles that do not depend on where the code lives.

A pickle holds a version, the name of a kind such as "clustering.Linkage", and plain data. Stored
pickles name this module, `restore` and `complete`, so those three can never move.
"""

import copy
from importlib import import_module
from typing import Any, Self, TypeVar

from exactune._errors import InputError
from exactune._released_pickles import converted, was_released

VERSION = 2

_Instance = TypeVar("_Instance", bound="Pickled")

# The kinds that no package exports, and where each is today. Their names are in stored pickles.
_HOMES = {
    "Affine": "_solve._problem",
    "Baseline": "_results._result",
    "HeldOut": "_results._validation",
    "ReadList": "_io._reading",
    "Reading": "_io._reading",
    "TradeOff": "_results._trade_off",
    "TradeOffPoint": "_results._trade_off",
    "alignment.Export": "_results._exports",
    "alignment.Outcome": "alignment._objective",
    "alignment.Rows": "alignment._objective",
    "pricing.ShareCurve": "pricing._shares",
    "pricing.SharePoint": "pricing._shares",
    "pricing.Valuations": "pricing._examples",
    "pricing.items.Purchase": "pricing._family._items",
    "pricing.tariff.Purchase": "pricing._family._tariff",
    "ranking.Export": "_results._exports",
}

# The attributes that each kind's plain data stands for. Any other attribute is the user's.
_own_attributes: dict[str, frozenset[str]] = {}


class Pickled:
    """A base class that pickles a public object as plain data.

    Users may subclass such an object or give it further attributes, and both survive.
    """

    def _to_pickle(self) -> dict[str, Any]:
        """Return the state as built-in values, arrays and public objects, with no functions."""
        raise NotImplementedError

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Any:
        """Build an object from what `_to_pickle` returned, in this release or an earlier one."""
        raise NotImplementedError

    def _functions(self) -> dict[str, Any]:
        """Return the user's functions.

        They are pickled last, since one may be a method of this object.
        """
        return {}

    def _take_functions(self, functions: dict[str, Any]) -> None:
        """Put back what `_functions` returned."""

    def __reduce__(self) -> str | tuple[Any, ...]:
        if (name := _name_of(type(self))) is None:
            return object.__new__, (type(self),), self.__getstate__()
        kind, plain = find(name), self._to_pickle()
        if name not in _own_attributes:
            _own_attributes[name] = frozenset(vars(kind._from_pickle(plain)))
        subclass = None if type(self) is kind else type(self)
        rest = self._functions(), _without(self.__getstate__(), _own_attributes[name])
        # Unpickling calls `restore` with these arguments, and then `complete` with the rest.
        return restore, (VERSION, name, plain, subclass), rest, None, None, complete

    def __setstate__(self, state: Any) -> None:
        name = _name_of(type(self))
        if name is None or vars(self) or not was_released(name):
            return _set_attributes(self, state)
        # Only an unversioned pickle makes an empty object and then hands it its attributes.
        plain, functions, users_own = converted(name, state)
        # `converted` gives version 1 of the plain data.
        vars(self).update(vars(restore(1, name, plain)))
        self._take_functions(functions)
        return _set_attributes(self, users_own)

    def __copy__(self) -> Self:
        return _filled(object.__new__(type(self)), self.__getstate__())

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        memo[id(self)] = twin = object.__new__(type(self))
        return _filled(twin, copy.deepcopy(self.__getstate__(), memo))


def restore(version: int, name: str, plain: dict[str, Any], subclass: type | None = None) -> Any:
    """Build the object that a pickle describes, as an instance of the user's `subclass` if any."""
    if version > VERSION:
        raise InputError(
            f"this pickle is of the newer version {version}; upgrade exactune to open it"
        )
    kind = find(name)
    restored = kind._from_pickle(plain) if hasattr(kind, "_from_pickle") else kind(**plain)
    if subclass is None:
        return restored
    instance: object = object.__new__(subclass)
    vars(instance).update(vars(restored))
    return instance


def complete(restored: Pickled, rest: tuple[dict[str, Any], Any]) -> None:
    """Give a restored object the user's functions and attributes."""
    functions, state = rest
    restored._take_functions(functions)
    _filled(restored, state)


def pickled_as(name: str, plain: dict[str, Any]) -> tuple[Any, ...]:
    """Return the value of `__reduce__` for a small object whose constructor takes `plain`."""
    return restore, (VERSION, name, plain)


def find(name: str) -> Any:
    """Return today's class or function for a name such as "clustering.Linkage"."""
    package, _, member = f"exactune.{name}".rpartition(".")
    return getattr(import_module(f"exactune.{_HOMES[name]}" if name in _HOMES else package), member)


def _name_of(kind: type) -> str | None:
    """Return the name of the public class that this is or extends, if there is one."""
    for each in kind.__mro__:
        top, *parts = each.__module__.split(".")
        if top != "exactune":
            continue
        for package in ["", *parts[:1]]:
            module = import_module(f"exactune.{package}".rstrip("."))
            if each.__name__ in getattr(module, "__all__", []):
                return f"{package}.{each.__name__}".lstrip(".")
    return None


def _without(state: Any, names: frozenset[str]) -> Any:
    """Return what `__getstate__` gave, without the attributes of these names."""
    if not isinstance(state, dict):
        return (_without(state[0], names), state[1]) if _has_slots(state) else state
    return {name: value for name, value in state.items() if name not in names}


def _has_slots(state: object) -> bool:
    """Tell whether this is what `object.__getstate__` returns for a class with slots."""
    return isinstance(state, tuple) and [type(part) for part in state] == [dict, dict]


def _filled(instance: _Instance, state: Any) -> _Instance:
    """Set the state, in the way of the user's subclass if it has one."""
    if type(instance).__setstate__ is Pickled.__setstate__:
        _set_attributes(instance, state)
    else:
        instance.__setstate__(state)
    return instance


def _set_attributes(instance: object, state: Any) -> None:
    attributes, slots = state if _has_slots(state) else (state, {})
    vars(instance).update(attributes or {})
    for name, value in slots.items():
        setattr(instance, name, value)
