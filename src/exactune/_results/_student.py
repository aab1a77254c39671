"""Student's t distribution, which says how many standard errors are beyond noise."""

import numpy as np


def t_quantile(freedom: int, tail: float) -> float:
    """Return the value that Student's t exceeds with this chance, to about five digits.

    Loading SciPy for this would take longer than many commands. With t = sqrt(freedom) tan(angle),
    the angle's density is a power of its cosine, which the midpoint rule adds up.
    """
    ends = np.linspace(0, min(np.pi / 2, 10 / freedom**0.5), 4001)
    masses = np.cumsum([0, *np.cos(ends[1:] - ends[1] / 2) ** (freedom - 1)])
    return float(freedom**0.5 * np.tan(np.interp((1 - 2 * tail) * masses[-1], masses, ends)))
