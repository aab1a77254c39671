"""Lists the parts of any Python object, one level deep, so that it can be fingerprinted.

Attributes are read directly, since a class's own `__getstate__` or `__reduce__` may leave some out.
A class that is *compiled*, as in C, hides its state, so each known one has a reader here and any
other is refused. Saved results hold fingerprints, so what is listed for an object must not change.
"""

import array
import collections
import datetime
import enum
import functools
import gc
import re
import struct
import sys
import types
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from pathlib import PurePath
from typing import Any

import numpy as np


class OpaqueError(Exception):
    """Raised when part of an object cannot be read. The message names it, as in "a generator"."""


# The types that have no parts, each with the function that turns a value into bytes.
ATOMS: dict[type, Callable[[Any], bytes]] = {
    type(None): lambda _: b"n",
    type(...): lambda _: b".",
    bool: lambda value: b"t" if value else b"f",
    int: lambda value: b"i%x" % value,
    float: lambda value: b"d" + struct.pack("<d", value),
    complex: lambda value: b"c" + struct.pack("<dd", value.real, value.imag),
    str: lambda value: b"s" + value.encode(errors="surrogatepass"),
    bytes: lambda value: b"b" + value,
}
_VALUE_TYPES = {
    *(tuple, frozenset, range, slice, Fraction, Decimal, types.CodeType, re.Pattern),
    *(datetime.date, datetime.time, datetime.datetime, datetime.timedelta, datetime.timezone),
}
# The compiled classes of these modules put their whole state in a pickle.
_PICKLED_WHOLE = ("datetime", "decimal", "operator", "zoneinfo", "numpy.random", "pandas._libs")
# The names of the types of Cython's functions and of NumPy's.
_COMPILED_FUNCTIONS = ("cython_function_or_method", "_ArrayFunctionDispatcher")
# CPython's flags for a class without instances of its own and for an immutable one.
_COMPILED_FLAGS = 1 << 7 | 1 << 8


def is_a_value(value: object) -> bool:
    """Tell whether an object is immutable, so that an equal one could take its place."""
    package = _package(value)
    return (
        type(value) in _VALUE_TYPES
        or (package in ("numpy", "pathlib") and isinstance(value, np.generic | np.dtype | PurePath))
        or (package == "pandas" and _is_a_pandas_value(value))
    )


def contents(value: Any, *, incidental: bool) -> list[object]:
    """Return the objects that make up `value`, apart from the members of a set.

    With `incidental`, that includes what can differ between two loads of the same data: an array's
    layout in memory, and the values that cached properties hold so far.
    """
    kind = type(value)
    if kind in (list, tuple, dict):
        # These types are the commonest, and have no attributes to look for.
        return [kind, *_READERS[kind](value)]
    if isinstance(value, type):
        return ["class", *_class(value)]
    if isinstance(value, types.ModuleType):
        return ["module", value.__name__]
    if isinstance(value, np.dtype):
        return ["dtype", repr(value), value.metadata]
    if (known := _library_object(value)) is not None:
        return [kind, *known]
    base = next(filter(_is_compiled, kind.__mro__))
    parts = [kind, tuple(_attributes(value, incidental))]
    if base is object and kind is not object:
        return parts
    if isinstance(value, np.ndarray | np.generic):
        return [*parts, *_array(np.asarray(value)), value.strides if incidental else None]
    if kind is np.ufunc and getattr(np, name := value.__name__, None) is value:
        return [kind, name]
    if kind.__name__ in _COMPILED_FUNCTIONS and _is_importable(value):
        return ["function", value.__module__, value.__qualname__]
    if base in _READERS:
        return [*parts, *_READERS[base](value)]
    if str(kind.__module__).startswith(_PICKLED_WHOLE):
        with suppress(TypeError):
            return [*parts, value.__reduce_ex__(4)]
    raise OpaqueError(f"an object of type {kind.__name__}")


def _package(value: object) -> str:
    return str(type(value).__module__).partition(".")[0]


def _is_compiled(kind: type) -> bool:
    has_compiled_new = isinstance(vars(kind).get("__new__"), types.BuiltinFunctionType)
    return has_compiled_new or bool(kind.__flags__ & _COMPILED_FLAGS)


def _attributes(value: object, incidental: bool) -> Iterator[object]:
    """Yield the name and then the value of each entry in an object's dictionary and slots."""
    kind, own = type(value), {}
    with suppress(AttributeError):
        own = object.__getattribute__(value, "__dict__")
    for name, attribute in own.items():
        if incidental or not isinstance(getattr(kind, str(name), None), functools.cached_property):
            yield from (name, attribute)
    for base in kind.__mro__:
        if "__slots__" not in vars(base):
            continue
        for name, slot in vars(base).items():
            if isinstance(slot, types.MemberDescriptorType):
                with suppress(AttributeError):
                    yield from (name, slot.__get__(value))


def _library_object(value: Any) -> list[object] | None:
    """Return the state of a library's object whose attributes change with use, or else None."""
    package = _package(value)
    if isinstance(value, enum.Enum):
        return [value._name_, value._value_]
    if package == "pathlib" and isinstance(value, PurePath):
        return [str(value)]
    if package == "scipy" and hasattr(value, "tocoo") and not isinstance(value, dict):
        names = sorted(name for name in vars(value) if not name.startswith("_has_"))
        return list(_flattened((name, vars(value)[name]) for name in names))
    if type(value) is np.ma.MaskedArray:
        return [*_array(value.data), *_array(np.ma.getmaskarray(value)), value.fill_value]
    if type(value) is np.memmap:
        return _array(np.asarray(value))
    return _pandas_object(value) if package == "pandas" else None


def _array(values: np.ndarray[Any, Any]) -> list[object]:
    dtype = values.dtype
    if dtype.names:
        return [dtype, values.shape, *(tuple(_array(values[name])) for name in dtype.names)]
    if dtype.hasobject:
        return [dtype, values.shape, *values.ravel().tolist()]
    if dtype.type in (np.longdouble, np.clongdouble):
        # The bytes of long doubles include arbitrary padding.
        return [dtype, values.shape, *map(str, values.flat)]
    return [dtype, values.shape, values.tobytes()]


def _is_a_pandas_value(value: object) -> bool:
    pandas = sys.modules["pandas"]
    return isinstance(value, pandas.Index) or bool(pandas.api.types.is_scalar(value))


def _pandas_object(value: Any) -> list[object] | None:
    pandas = sys.modules["pandas"]
    if isinstance(value, pandas.DataFrame | pandas.Series):
        own = _flattened(item for item in vars(value).items() if not item[0].startswith("_"))
        shared = [value.index, tuple(_flattened(value.attrs.items())), tuple(own)]
        if isinstance(value, pandas.Series):
            return [*shared, value.name, _column(value)]
        return [*shared, value.columns, *(_column(column) for _, column in value.items())]
    if isinstance(value, pandas.MultiIndex):
        return [tuple(value.names), *value.levels, *(tuple(_array(each)) for each in value.codes)]
    if isinstance(value, pandas.Index):
        return [value.name, getattr(value, "freqstr", None), _column(value)]
    if isinstance(value, pandas.api.extensions.ExtensionArray):
        return [_column(value)]
    return [value.__reduce_ex__(4)] if pandas.api.types.is_scalar(value) else None


def _column(column: Any) -> tuple[object, ...]:
    if isinstance(dtype := column.dtype, np.dtype):
        return tuple(_array(column.to_numpy()))
    categories = getattr(dtype, "categories", None), getattr(dtype, "ordered", None)
    return (str(dtype), *categories, *column.tolist())


def _is_importable(value: Any) -> bool:
    found: object = sys.modules.get(value.__module__)
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is value


def _class(kind: type) -> list[object]:
    """Return what identifies a class: its name or, if it was made at run time, its members too.

    Several classes made at run time can share a name.
    """
    if _is_compiled(kind) or _is_importable(kind):
        return [kind.__module__, kind.__qualname__]
    members = (
        (name, member)
        for name, member in vars(kind).items()
        if (isinstance(member, types.FunctionType) or not name.startswith(("__", "_abc_")))
        and not hasattr(member, "__objclass__")
        # From Python 3.14, annotations are a function that refers to the whole class.
        and name != "__annotate_func__"
        and name not in getattr(kind, "_fields", ())
    )
    return [kind.__qualname__, kind.__bases__, *_flattened(members)]


def _function(function: types.FunctionType) -> list[object]:
    """Return what identifies a function.

    For a library's that is its name. For a user's it is the code, with the globals that it reads.
    """
    is_installed = "-packages" in function.__code__.co_filename
    is_standard = str(function.__module__).partition(".")[0] in sys.stdlib_module_names
    if (is_installed or is_standard) and _is_importable(function):
        return [function.__module__, function.__qualname__]
    known = function.__globals__
    read = _flattened((name, known[name]) for name in _names(function.__code__) if name in known)
    defaults = [function.__defaults__, function.__kwdefaults__]
    return [function.__name__, function.__code__, function.__closure__, *defaults, *read]


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)


def _code(code: types.CodeType) -> list[object]:
    """Return what identifies compiled code, without its file and lines, so that it may move."""
    arguments = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
    names = code.co_names, code.co_varnames, code.co_freevars
    return [code.co_code, code.co_exceptiontable, code.co_consts, arguments, names]


def _flattened(items: Iterable[tuple[object, object]]) -> Iterator[object]:
    return chain.from_iterable(items)


def _fields(*names: str) -> Callable[[Any], Iterable[object]]:
    return lambda value: [getattr(value, name, None) for name in names]


# The reader for each compiled base class. It calls that class's methods, never a subclass's.
_READERS: dict[type, Callable[[Any], Iterable[object]]] = {
    # Adding 0 gives a subclass's value as a plain int.
    int: lambda value: [int.__add__(value, 0)],
    float: lambda value: [float.hex(value)],
    str: lambda value: [str.encode(value, errors="surrogatepass")],
    bytes: lambda value: [bytes.hex(value)],
    bytearray: lambda value: [bytearray.hex(value)],
    array.array: lambda value: [value.typecode, array.array.tobytes(value)],
    list: list.__iter__,
    tuple: tuple.__iter__,
    # `_fingerprint.py` reads a set's members itself, since they must be put in order.
    set: _fields(),
    frozenset: _fields(),
    dict: lambda value: _flattened(dict.items(value)),
    collections.OrderedDict: lambda value: _flattened(collections.OrderedDict.items(value)),
    collections.defaultdict: lambda value: [value.default_factory, *_flattened(dict.items(value))],
    collections.deque: lambda value: [value.maxlen, *collections.deque.__iter__(value)],
    # Proxies, closures' cells and dictionaries' views refer to nothing but what they show.
    **dict.fromkeys([types.MappingProxyType, types.CellType], gc.get_referents),
    **dict.fromkeys(map(type, [{}.keys(), {}.values(), {}.items()]), gc.get_referents),
    range: _fields("start", "stop", "step"),
    slice: _fields("start", "stop", "step"),
    re.Pattern: _fields("pattern", "flags"),
    types.SimpleNamespace: _fields(),
    types.FunctionType: _function,
    types.CodeType: _code,
    types.MethodType: _fields("__func__", "__self__"),
    # Some compiled methods, such as a pattern's, have a type of their own.
    **dict.fromkeys(
        [types.BuiltinFunctionType, type(re.compile("").match)],
        _fields("__module__", "__qualname__", "__self__"),
    ),
    types.MethodDescriptorType: _fields("__objclass__", "__name__"),
    functools.partial: _fields("func", "args", "keywords"),
    property: _fields("fget", "fset"),
    classmethod: _fields("__func__"),
    staticmethod: _fields("__func__"),
}
