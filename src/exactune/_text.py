"""Reads and writes users' files.

Reading unpacks gzip, finds the encoding, and refuses a file that is binary or too large. Writing
goes through a temporary file, so that a failure never leaves half a file. Every failure is an
`InputError`.
"""

import gzip
import io
import os
import re
import uuid
import zlib
from contextlib import suppress
from pathlib import Path

from exactune._errors import InputError, LimitError

MAX_FILE_BYTES = 10**9

_PIECE_BYTES = 2**20
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_GZIP_MARK = b"\x1f\x8b"
_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/(\d+)")
_STANDARD_NAMES = {"/dev/stdout": "/dev/fd/1", "/dev/stderr": "/dev/fd/2"}


def read_text(path: Path) -> str:
    return as_utf8(read_bytes(path)).decode()


def read_bytes(path: Path) -> bytes:
    """Return the file's content, unpacked if it is gzipped."""
    try:
        check_size(size := path.stat().st_size)
        with path.open("rb") as file:
            if not file.peek(2).startswith(_GZIP_MARK):
                return file.read() if size and path.is_file() else _read_within_limit(file)
            return _read_within_limit(gzip.GzipFile(fileobj=file))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {error}") from None


def as_utf8(content: bytes, *, allows_nul: bool = False) -> bytes:
    """Return a file's text as UTF-8, in which Arrow can read it. A binary file is refused."""
    # chardet is slow to load, and --help reads nothing.
    import chardet

    found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)
    try:
        # ASCII is UTF-8 already, and two copies of a large file would take long.
        if found["encoding"] != "ascii":
            # Python's codec "undefined" refuses any content.
            content = content.decode(found["encoding"] or "undefined").encode()
    except UnicodeError:
        raise InputError(
            f"this is a binary file ({found['mime_type']}), or text in an unknown encoding; unpack "
            "it, or save its content as UTF-8 text, such as CSV"
        ) from None
    if not allows_nul and (at := content.find(b"\0")) >= 0:
        line = content.count(b"\n", 0, at) + 1
        raise InputError(f"line {line} holds a NUL byte, so the file is damaged or is no text")
    return content


def check_size(size: int, limit: int = MAX_FILE_BYTES) -> None:
    """Refuse a file that holds more bytes than the limit, once it is unpacked."""
    if size > limit:
        raise LimitError(
            f"it holds more than {limit / 10**9:g} GB, which is the limit after unpacking; "
            "use a part of it"
        )


def _read_within_limit(stream: io.BufferedIOBase) -> bytes:
    """Read a stream, and refuse it once it is too large.

    Neither a pipe nor gzip tells its size beforehand.
    """
    content = io.BytesIO()
    while piece := stream.read(_PIECE_BYTES):
        check_size(content.tell() + len(piece))
        content.write(piece)
    return content.getvalue()


def write_text(path: Path, text: str) -> None:
    # A file's name that is not UTF-8 can get into a page.
    write_bytes(path, text.encode(errors="backslashreplace"))


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file whole or not at all.

    An older file survives a failure, and two writers never mix their content.
    """
    draft = path.resolve().with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        # Through its name, a file that the shell has opened for appending would be replaced.
        if descriptor := _DESCRIPTOR.fullmatch(_STANDARD_NAMES.get(str(path), str(path))):
            with open(int(descriptor[1]), "wb", closefd=False) as stream:
                stream.write(content)
            return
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
