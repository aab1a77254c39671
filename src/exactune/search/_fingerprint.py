"""A digest of the examples that is the same in every release and on every machine."""

import hashlib
from collections.abc import Iterator, Mapping, Set
from decimal import Decimal
from numbers import Number

import numpy as np


def fingerprint(content: object) -> str:
    digest = hashlib.sha256()
    for part in _parts(content, frozenset()):
        digest.update(len(part).to_bytes(8, "little") + part)
    return digest.hexdigest()


def _parts(value: object, outer: frozenset[int]) -> Iterator[bytes]:
    """Of an object that is no number, text or container, only its attributes count."""
    if id(value) in outer:
        return
    inner = outer | {id(value)}
    if isinstance(value, str | bytes | Number | Decimal | None):
        yield str(value).encode(errors="backslashreplace")
    elif hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.kind in "biuf" and array.ndim:
            yield str(array.shape).encode()
            yield array.astype("<f8" if array.dtype.kind == "f" else "<i8").tobytes()
        else:
            yield from _parts(array.tolist(), inner)
    elif isinstance(value, Mapping | Set):
        members = value.items() if isinstance(value, Mapping) else value
        yield from sorted(b"\0".join(_parts(member, inner)) for member in members)
    elif isinstance(value, list | tuple):
        yield str(len(value)).encode()
        for member in value:
            yield from _parts(member, inner)
    else:
        yield from _parts(getattr(value, "__dict__", None), inner)
