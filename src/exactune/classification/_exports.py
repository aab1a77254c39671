"""Tuned cuts and weights as NumPy code, which needs no exactune to run.

With two classes, a model may give a *lone* score: one number per row, and not one per class.
`columns.lone` maps each such model to the class that its score is for. `definition.names` are the
models that have weights, and is empty for class weights or for cuts on one model.
"""

from typing import cast

from exactune._numbers import Setting, as_floats
from exactune._results import Export, Exporter, definition_of
from exactune.classification._classes import Label
from exactune.classification._columns import ColumnClasses
from exactune.classification._family import ClassifierDefinition, CutPointsDefinition
from exactune.classification._rules import ARGMAX_DIGITS, SUM_SLACK


class ClassifierExporter(Exporter):
    """Writes a function `predict`, which takes scores in the form that they had in tuning.

    The code works in floats, so it can differ from `apply` on a row that lies on a cut or a tie.
    """

    def write(self, tool: str) -> Export:
        definition = cast(ClassifierDefinition, definition_of(self.family))
        if isinstance(definition, CutPointsDefinition):
            predict = _cuts_code(definition, self.setting)
        else:
            predict = _argmax_code(definition, self.setting)
        code = _reading_code(definition.columns, definition.classes) + predict
        return Export(code, params=definition.as_params(self.setting))


EXPORTER = ClassifierExporter


def _reading_code(columns: ColumnClasses, classes: list[Label]) -> str:
    """Return the start of the code, whose `read` does what `ColumnClasses.aligned` does."""
    # For each model with titled columns, its titles in the order of the classes.
    titles = {
        name: [title for label in classes for title in own if own[title] == label]
        for name, own in (columns.by_model or {}).items()
        if len(own) > 1
    }
    lines = [
        "import numpy as np\n",
        f"CLASSES = np.array({classes!r})\n",
        'def read(scores, name=""):',
        '    """Takes one model\'s scores, in the form that they had in tuning."""',
    ]
    if titles:
        lines += [
            f"    titles = {titles!r}.get(name)",
            '    if titles and hasattr(scores, "columns"):',
            "        columns = {str(title).strip(): title for title in scores.columns}",
            "        return np.column_stack([scores[columns[title]] for title in titles])",
        ]
    # For each class, its column in a bare array.
    places = list(map(columns.array_order.index, classes))
    reordering = "" if places == sorted(places) else f"[:, {places}]"
    lines += [
        "    scores = np.asarray(scores, dtype=float)",
        "    if scores.size > len(scores):",
        f"        return scores{reordering}",
    ]
    # `predict` needs a lone score to be for the second class. The `turned` models have a score p
    # for the first, which becomes 1 - p.
    if turned := [name for name, label in columns.lone.items() if label == classes[0]]:
        lines += [f"    if name in {turned!r}:", "        return 1 - scores.ravel()"]
    return "\n".join([*lines, "    return scores.ravel()\n\n"])


def _cuts_code(definition: CutPointsDefinition, setting: Setting) -> str:
    """Return a `predict` that finds each row's place among the cuts."""
    lines = [f"CUTS = {[float(setting[name]) for name in definition.cuts]!r}"]
    # A template for the code that turns one model's scores into a number per row.
    number = "{}"
    if definition.names:
        lines += [f"WEIGHTS = { ({name: float(setting[name]) for name in definition.names})!r}"]
    models = len(definition.names) or 1
    # With two classes, every model without a lone score counts as having a column per class.
    some_have_two_columns = len(definition.classes) == 2 and len(definition.columns.lone) < models
    if some_have_two_columns:
        # `second` makes one number of two columns, as in tuning. Of probabilities it takes the
        # second. Other scores a and b give (1 + b - a) / 2, which equals b if a + b = 1. Either
        # way, a cut at 0.5 gives a row the class with the greater score.
        number = "second({})"
        lines += [
            "\ndef second(scores):",
            "    if scores.ndim == 1:",
            "        return scores",
            f"    if np.allclose(scores.sum(axis=1), 1, atol={SUM_SLACK}):",
            "        return scores[:, 1]",
            "    return (1 + scores[:, 1] - scores[:, 0]) / 2",
        ]
    lines += ["\ndef predict(scores):"]
    if definition.names:
        lines += [
            '    """Takes each model\'s name to its scores."""',
            "    values = 0",
            "    for name, weight in WEIGHTS.items():",
            f"        own = {number.format('read(scores[name], name)')}",
            f"        values += weight * own.round({definition.decimals})",
        ]
    else:
        lines += [f"    values = {number.format('read(scores)')}"]
    lines += ['    return CLASSES[np.searchsorted(CUTS, values, side="right")]']
    return "\n".join(lines)


def _argmax_code(definition: ClassifierDefinition, setting: Setting) -> str:
    """Return a `predict` that takes the class with the greatest weighted score."""
    if definition.names:
        given, weights = "each model's name to its", f"{as_floats(setting)!r}"
        sums = "sum(w * by_class(read(scores[name], name)) for name, w in WEIGHTS.items())"
    else:
        given, weights = "the model's", f"np.array({list(as_floats(setting).values())!r})"
        sums = "WEIGHTS * by_class(read(scores))"
    # Sums within `slack` of the greatest are tied, and the first class among them wins. Tuning
    # keeps ARGMAX_DIGITS digits of a row's scores, so the slack is 2 digits finer than that, yet
    # still coarser than the rounding of floats, which would otherwise break exact ties.
    return (
        f"WEIGHTS = {weights}\n\n"
        "def by_class(scores):\n"
        "    return scores if scores.ndim == 2 else np.column_stack([1 - scores, scores])\n\n"
        "def predict(scores):\n"
        f'    """Takes {given} scores."""\n'
        f"    sums = {sums}\n"
        f"    slack = 1e-{ARGMAX_DIGITS + 2} * np.abs(sums).max(axis=1, keepdims=True)\n"
        "    return CLASSES[(sums >= sums.max(axis=1, keepdims=True) - slack).argmax(axis=1)]"
    )
