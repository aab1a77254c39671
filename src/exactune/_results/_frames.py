"""Rows as a pandas frame. Nothing else needs pandas."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def data_frame(
    rows: Sequence[Mapping[str, Any]], names: Sequence[str] | None = None
) -> pd.DataFrame:
    """Return the rows as a frame, in which None is a missing number. `names` are its index."""
    try:
        import pandas as pd
    except ImportError:
        raise ImportError("to_frame needs pandas; pip install pandas") from None
    filled = [{key: math.nan if x is None else x for key, x in row.items()} for row in rows]
    return pd.DataFrame(filled, None if names is None else pd.Index(names, name="name"))


def beside(params: Mapping[str, float], facts: Mapping[str, Any]) -> dict[str, Any]:
    """Return one row of both. A parameter that is named like a fact gets `params_` in front."""
    return {f"params_{n}" if n in facts else n: x for n, x in params.items()} | dict(facts)
