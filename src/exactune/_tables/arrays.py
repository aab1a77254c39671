"""NumPy's .npy files."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactune._errors import InputError


def is_array_file(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def read_array(path: Path) -> NDArray[Any]:
    try:
        with path.open("rb") as file:
            array: NDArray[Any] = np.lib.format.read_array(file, allow_pickle=False)
        # Damaged text shows only as it is decoded.
        return np.array(array.tolist()) if array.dtype.kind == "U" else array
    # NumPy parses the header as Python, which fails in many ways.
    except Exception as error:
        raise InputError(f"cannot be read as an array of numbers or text: {error}") from None
