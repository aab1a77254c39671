"""NumPy's .npy files."""

import math
import os
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError, LimitError
from exactune._text import check_size

# The square matrix of the most points that can be clustered takes half of this.
_MAX_ARRAY_BYTES = 4 * 10**9


def is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def is_array_file(data: Any) -> bool:
    return is_path(data) and Path(data).suffix.lower() == ".npy"


def read_array(path: Path) -> NDArray[Any]:
    try:
        with path.open("rb") as file:
            check_size(_claimed_bytes(file), _MAX_ARRAY_BYTES)
            file.seek(0)
            array: NDArray[Any] = np.lib.format.read_array(file, allow_pickle=False)
        if array.dtype.kind == "U":
            # NumPy makes strings of any numbers, also of those that stand for no character.
            array.astype(array.dtype.newbyteorder("<")).tobytes().decode("utf-32-le")
        return array
    except LimitError:
        raise
    # NumPy parses the header as Python, which fails in many ways.
    except Exception as error:
        raise InputError(f"cannot be read as an array of numbers or text: {error}") from None


def _claimed_bytes(file: BinaryIO) -> int:
    """Return the array's size by its header, which NumPy allocates before it reads any entry."""
    if np.lib.format.read_magic(file) == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(file)
    # Empty rows and empty texts take no room in the file, but do once they are listed.
    return math.prod(max(length, 1) for length in (*shape, dtype.itemsize))
