"""Fingerprints: digests that tell whether examples are the same as before.

A saved result holds no examples, so it recognises them by their fingerprint, as the cache does its
entries. The built-in families reduce their examples to numbers, text and arrays, for
`plain_fingerprint`. A user's function takes any Python object, so its examples need
`object_fingerprint`, which walks through all that they refer to.
"""

import hashlib
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Set
from decimal import Decimal
from numbers import Number
from typing import Any

import numpy as np

from exactune._runtime._contents import ATOMS, OpaqueError, contents, is_a_value

# The prefixes of an object's fingerprint, and of one that could not be taken.
OF_OBJECTS = "objects-1:"
UNREADABLE = "unreadable:"
# The members of a set are put in order by what they hold down to this depth.
_SKETCH_DEPTH = 6
# Longer text is digested once, however often it is referred to.
_SHORT = 64


def plain_fingerprint(content: object) -> str:
    """Return a digest of numbers, text and arrays in containers.

    It ignores types and a mapping's order. Saved results and cache entries depend on it, so it must
    stay the same in every release.
    """
    digest = hashlib.sha256()
    for part in _parts(content, frozenset()):
        digest.update(len(part).to_bytes(8, "little") + part)
    return digest.hexdigest()


def _parts(value: object, outer: frozenset[int]) -> Iterator[bytes]:
    """Yield the bytes to digest.

    Of an object that is no number, text or container, only its attributes count.
    """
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


def object_fingerprint(content: object, *, incidental: bool = False) -> str:
    """Return a digest of all that a function can read from `content`.

    If part of it cannot be read, the result is `UNREADABLE` followed by the obstacle. It is the
    same in every process. With `incidental` it need not be, as it then also covers what varies
    between loads of the same data, such as the order of a set of strings.
    """
    try:
        return OF_OBJECTS + _Walk(incidental).digest(content)
    except OpaqueError as error:
        return f"{UNREADABLE}{error}"
    except MemoryError:
        raise
    except Exception as error:  # A user's object may raise anything, and a result must still save.
        return f"{UNREADABLE}an object that raises {type(error).__name__}"


class _Walk:
    """One pass over a graph of objects, without recursion, that reads each object once.

    Each object gets a short token. An immutable one's is a digest of its parts' tokens. Any other
    is numbered when first met and read later, which ends cycles and shows what is shared.
    """

    def __init__(self, incidental: bool) -> None:
        self._incidental = incidental
        # Both go by id, and hold the objects too, since the id of a freed one is used again.
        self._tokens: dict[int, tuple[bytes, object]] = {}
        self._sketches: dict[tuple[int, int], tuple[bytes, object]] = {}
        self._unread: deque[object] = deque()
        self._numbered = 0

    def digest(self, root: object) -> str:
        whole = hashlib.sha256(self._token(root))
        while self._unread:
            whole.update(_joined(map(self._token, self._parts(self._unread.popleft()))))
        return whole.hexdigest()

    def _token(self, value: object) -> bytes:
        if token := self._token_without_parts(value):
            return token
        # A stack of immutable objects, each with its unread parts and the tokens of the read ones.
        pending: list[tuple[object, Iterator[object], list[bytes]]] = []
        pending.append((value, iter(self._parts(value)), []))
        while pending:
            outer, parts, tokens = pending[-1]
            for part in parts:
                if not (token := self._token_without_parts(part)):
                    pending.append((part, iter(self._parts(part)), []))
                    break
                tokens.append(token)
            else:
                self._tokens[id(outer)] = _joined(tokens), outer
                pending.pop()
                if pending:
                    pending[-1][2].append(self._tokens[id(outer)][0])
        return self._tokens[id(value)][0]

    def _token_without_parts(self, value: object) -> bytes | None:
        """Return an object's token, or None if it is immutable and its parts must be read first."""
        if known := self._tokens.get(id(value)):
            return known[0]
        if encode := ATOMS.get(type(value)):
            if len(token := encode(value)) <= _SHORT:
                return token
            token = _joined([token])
        elif is_a_value(value):
            return None
        else:
            self._numbered += 1
            token = b"@%d" % self._numbered
            self._unread.append(value)
        self._tokens[id(value)] = token, value
        return token

    def _parts(self, value: Any) -> list[object]:
        parts = contents(value, incidental=self._incidental)
        if not (members := _set_members(value)):
            return parts
        # Only numbers come in the same order in every process.
        if self._incidental or all(type(each) in (int, float, bool) for each in members):
            return parts + members
        by_sketch = {self._sketch(each, _SKETCH_DEPTH): each for each in members}
        if len(by_sketch) < len(members):
            raise OpaqueError("a set of objects that look alike")
        return parts + [by_sketch[sketch] for sketch in sorted(by_sketch)]

    def _sketch(self, value: object, depth: int) -> bytes:
        """Return a digest of an object's first levels, by which a set's members are put in order.

        Unlike a token, a sketch does not depend on the walk so far.
        """
        if type(value) in ATOMS:
            return self._token(value)
        if depth and (id(value), depth) not in self._sketches:
            parts = [self._sketch(each, depth - 1) for each in contents(value, incidental=False)]
            members = sorted(self._sketch(each, depth - 1) for each in _set_members(value))
            self._sketches[id(value), depth] = _joined(parts + members), value
        return self._sketches[id(value), depth][0] if depth else b""


def _set_members(value: object) -> list[object]:
    if isinstance(value, set):
        return list(set.__iter__(value))
    return list(frozenset.__iter__(value)) if isinstance(value, frozenset) else []


def _joined(tokens: Iterable[bytes]) -> bytes:
    return b"#" + hashlib.sha256(b"".join(b"%d:%b" % (len(t), t) for t in tokens)).digest()
