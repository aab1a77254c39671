"""Examples from scikit-learn's copy of the UCI handwritten digits."""

import numpy as np
from sklearn.datasets import load_digits

from exactune.clustering._examples import Points
from exactune.clustering._matrices import Floats

_CLASSES = 5


class Digits:
    """A pool of images, from which each example takes 5 random classes in equal parts."""

    def __init__(self, by_class: list[Floats]) -> None:
        self._by_class = by_class

    @classmethod
    def load(cls) -> "Digits":
        images, labels = load_digits(return_X_y=True)
        return cls([images[labels == digit] for digit in range(10)])

    def halves(self, rng: np.random.Generator) -> tuple["Digits", "Digits"]:
        """Two pools that share no image."""
        shuffled = [rng.permutation(images) for images in self._by_class]
        return Digits([each[::2] for each in shuffled]), Digits([each[1::2] for each in shuffled])

    def examples(self, count: int, points: int, rng: np.random.Generator) -> list[Points]:
        return [self._example(points // _CLASSES, rng) for _ in range(count)]

    def _example(self, per_class: int, rng: np.random.Generator) -> Points:
        classes = rng.choice(len(self._by_class), _CLASSES, replace=False)
        images = [rng.choice(self._by_class[digit], per_class, replace=False) for digit in classes]
        return Points(np.vstack(images), np.repeat(classes, per_class).tolist())
