"""Users' files as text."""

import gzip
import os
import uuid
import zlib
from contextlib import suppress
from pathlib import Path

import chardet

from exactune._errors import InputError

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_GZIP_MARK = b"\x1f\x8b"


def read_text(path: Path) -> str:
    try:
        content = path.read_bytes()
        content = gzip.decompress(content) if content.startswith(_GZIP_MARK) else content
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {error}") from None
    found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)
    try:
        return content.decode(found["encoding"] or "")
    except (LookupError, UnicodeError):
        raise InputError("this is not text in a known encoding; save it as UTF-8") from None


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_bytes(path: Path, content: bytes) -> None:
    """All of it or nothing: an older file survives a failure, and another writer."""
    draft = path.resolve().with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        # A pipe or a device must not be replaced by a file.
        if path.exists() and not path.is_file():
            path.write_bytes(content)
            return
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path.resolve())
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
