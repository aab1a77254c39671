"""Examples from scikit-learn's copy of the UCI handwritten digits."""

from collections.abc import Sequence

import numpy as np

from exactune._numbers import Floats
from exactune.clustering._examples import Points

_CLASSES = 5


def images_by_digit() -> list[Floats]:
    # scikit-learn is slow to load.
    from sklearn.datasets import load_digits

    images, labels = load_digits(return_X_y=True)
    return [images[labels == digit] for digit in range(10)]


def draw_example(pool: Sequence[Floats], points: int, rng: np.random.Generator) -> Points:
    """Draw equally many images of each of 5 random digits."""
    digits = rng.choice(len(pool), _CLASSES, replace=False)
    images = [rng.choice(pool[digit], points // _CLASSES, replace=False) for digit in digits]
    return Points(np.vstack(images), np.repeat(digits, points // _CLASSES).tolist())


def split_examples(
    points: int, training: int, new: int, seed: int
) -> tuple[list[Points], list[Points]]:
    """Draw two lists of examples that share no image."""
    rng = np.random.default_rng(seed)
    shuffled = [rng.permutation(images) for images in images_by_digit()]
    first, second = ([images[start::2] for images in shuffled] for start in (0, 1))
    return (
        [draw_example(first, points, rng) for _ in range(training)],
        [draw_example(second, points, rng) for _ in range(new)],
    )
