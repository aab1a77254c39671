"""A traced workload: the weights of three classifiers, on the digits that scikit-learn ships."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

import exactune as et
from exactune.custom import Traced

NAMES = ["logistic", "bayes", "neighbours"]
# Each classifier's probabilities for one image, and its true class.
Example: TypeAlias = tuple[np.ndarray, int]


def is_correct(example: Example, params: Mapping[str, Any]) -> bool:
    probabilities, label = example
    weights = np.array([params[name] for name in NAMES])
    return bool(np.argmax(weights @ probabilities) == label)


def predictions(seed: int) -> tuple[list[Example], list[Example]]:
    """For 600 images to tune on and for the rest, from classifiers fitted to 200 others."""
    X, y = load_digits(return_X_y=True)
    fitted, others = np.split(np.random.default_rng(seed).permutation(len(y)), [200])
    models = [LogisticRegression(), GaussianNB(var_smoothing=0.1), KNeighborsClassifier()]
    tables = [m.fit(X[fitted] / 16, y[fitted]).predict_proba(X[others] / 16) for m in models]
    examples = list(zip(np.stack(tables, axis=1), y[others], strict=True))
    return examples[:600], examples[600:]


FAMILY = Traced(is_correct, et.Space.simplex(NAMES), direction="maximize")
