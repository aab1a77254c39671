"""`Family`: the base class of what users pass to `tune`, such as `Linkage` or `Tariff`.

A family is only a public shell. Its workings are in a private `Definition`, which `definition_of`
returns. Some defaults depend on the examples, so a result holds a copy of the family with those
decided, which `holding` makes.
"""

import copy
from importlib import import_module
from importlib.util import find_spec
from typing import Any, ClassVar, Self, TypeVar

from exactune._errors import InputError
from exactune._pickles import Pickled
from exactune._results._definition import Definition
from exactune._solve import Algorithm


class Family(Pickled):
    """A family of algorithms, such as `Linkage` or `Tariff`.

    It only holds a `Definition`, so that none of the members that exactune needs become public.
    A subclass names the class of its definition, and passes its arguments on to that.
    """

    _kind: ClassVar[type[Definition]]

    def __init_subclass__(cls, definition: type[Definition] | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        if definition:
            cls._kind = definition

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._hold(self._kind(*arguments, **options))

    def __repr__(self) -> str:
        return repr(self._definition)

    def _hold(self, definition: Definition) -> Self:
        """Take a definition as this family's own, and give it the name of this class."""
        definition.name = type(self).__name__
        self._definition = definition
        return self

    def _to_pickle(self) -> dict[str, Any]:
        return self._definition.to_pickle()

    @classmethod
    def _from_pickle(cls, plain: dict[str, Any]) -> Self:
        return object.__new__(cls)._hold(cls._kind.from_pickle(plain))

    def _functions(self) -> dict[str, Any]:
        return self._definition.functions()

    def _take_functions(self, functions: dict[str, Any]) -> None:
        # The restored object may be of the user's subclass, whose name the definition takes on.
        self._hold(self._definition)
        self._definition.take_functions(functions)


_Family = TypeVar("_Family", bound=Family)


def definition_of(family: object) -> Definition:
    if not isinstance(family, Family):
        raise InputError(f"the first argument must be a family of algorithms, not {family!r}")
    return family._definition


def holding(family: _Family, definition: Algorithm) -> _Family:
    """Return a family of the same class for a changed definition, such as a decided one."""
    assert isinstance(definition, Definition)
    return family if definition is family._definition else copy.copy(family)._hold(definition)


def family_from_settings(kind: type[_Family], settings: dict[str, Any]) -> _Family:
    return object.__new__(kind)._hold(kind._kind.from_settings(settings))


def role_of(family: Family, module: str, name: str) -> Any:
    """Return a name from the module of that name nearest the family's class, or else None.

    A family's `_presentation.py` and `_exports.py` import both the family and `Result`. They are
    looked up by name, since importing them from either would make a circle.
    """
    # A user's subclass lies in another package than the public class.
    homes = (kind.__module__.split(".") for kind in type(family).__mro__)
    home = next(parts for parts in homes if parts[0] == "exactune")
    paths = (".".join([*home[:depth], module]) for depth in range(len(home) - 1, 1, -1))
    path = next(filter(find_spec, paths), None)
    return getattr(import_module(path), name, None) if path else None
