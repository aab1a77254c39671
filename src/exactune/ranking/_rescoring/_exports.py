"""Tuned weights as NumPy code, or as a search engine's boosts if the features are fields' scores.

All three engines rest on Lucene, which takes no negative boost and gives no negative score.
"""

import json
import re
from typing import Any, cast

import numpy as np

from exactune._errors import listing
from exactune._numbers import as_floats
from exactune._results import PYTHON, Export, Exporter, Family, InexpressibleError, definition_of
from exactune.ranking._rescoring._family import RescoringDefinition

_RANKS = '''def ranks(features, lists):
    """Takes a column per feature, and each row's list. Gives each row its rank there, from 1."""
    terms = np.array([w * np.asarray(features[name], dtype=float) for name, w in WEIGHTS.items()])
    sums, lists = terms.sum(axis=0), np.unique(np.asarray(lists), return_inverse=True)[1]
    order = np.lexsort((-sums, lists))
    # Sums that only rounding has parted are tied, and the earlier row goes first.
    sizes = np.abs(terms).sum(axis=0)[order]
    is_lower = -np.diff(sums[order]) > 1e-15 * (sizes[1:] + sizes[:-1])
    order = order[np.lexsort((order, np.cumsum([0, *is_lower]), lists[order]))]
    found = np.empty(len(order), dtype=int)
    found[order] = np.arange(len(order)) - np.searchsorted(lists[order], lists[order]) + 1
    return found'''


class RescoringExporter(Exporter):
    """Writes the weights as they are, since each tool adds up the same sum."""

    @classmethod
    def tools(cls, family: Family) -> list[str]:
        return [PYTHON, "elasticsearch", "opensearch", "solr"]

    def write(self, tool: str) -> Export:
        weights = as_floats(self.setting)
        if tool == PYTHON:
            return Export(
                f"import numpy as np\n\nWEIGHTS = {weights!r}\n\n{_RANKS}", params=weights
            )
        signed = cast(RescoringDefinition, definition_of(self.family)).signed
        if unfit := [name for name in signed if weights[name]]:
            raise InexpressibleError(f"no field's score is negative, as {listing(unfit)} can be")
        if unfit := [name for name, weight in weights.items() if weight < 0]:
            raise InexpressibleError(
                f"it takes no negative boost, as {listing(unfit)} would need; tune with ranges "
                "that start at 0"
            )
        if not any(weights.values()):
            raise InexpressibleError("with every boost at 0, it does not keep the rows' order")
        note = (
            "a search's body; put the user's words in place of <query>; each feature must be the "
            "score of those words in the field of its name, and the engine breaks ties its own way"
        )
        if tool != "solr":
            # The clauses are added up. A field of boost 0 still brings its documents.
            clauses = [{"match": {n: {"query": "<query>", "boost": x}}} for n, x in weights.items()]
            body: dict[str, Any] = {"query": {"bool": {"should": clauses}}}
        elif unfit := [name for name in weights if not re.fullmatch(r"\w[\w.-]*", name)]:
            raise InexpressibleError(f"its list of fields cannot hold the name {listing(unfit)}")
        else:
            fields = (f"{n}^{np.format_float_positional(x, trim='-')}" for n, x in weights.items())
            qf = " ".join(fields)
            # `tie` makes Solr add the fields up, and `mm` lets any one word match.
            body = {"params": {"defType": "dismax", "q": "<query>", "qf": qf, "tie": 1, "mm": 1}}
        return Export(json.dumps(body, indent=2), note, weights)


EXPORTER = RescoringExporter
