"""The Python code that `Result.export` writes for a tuned clustering.

Where it can, the code builds a `LinkageClustering` with the tuned weights, which needs no saved
result. Otherwise the code loads the result and calls `apply`. The package `_results` finds the
exporter by the name `EXPORTER`.
"""

from dataclasses import replace
from typing import cast

from exactune._numbers import Setting, as_floats, from_texts
from exactune._results import Export, Exporter, definition_of
from exactune.clustering._family import ClusteringDefinition


class ClusteringExporter(Exporter):
    """Writes an estimator that stands alone where it can, and otherwise a call of `apply`."""

    def write(self, tool: str) -> Export:
        definition = cast(ClusteringDefinition, definition_of(self.family))
        export = super().write(tool)
        model, tuned_on = definition.model, definition.tuned_on
        # An estimator with given weights knows neither the sizes nor the columns of the examples.
        needs_columns = tuned_on.frame_columns and model.metrics
        needs_result = needs_columns or definition.clusterer.depends_on_size(self.setting)
        if tuned_on.takes_points and not model.has_a_function and not needs_result:
            return replace(export, code=_estimator_code(definition, self.setting))
        if model.has_threshold:
            return export
        # A cut by count needs `n_clusters`, so add that to the generic call of `apply`.
        return replace(export, code=str(export.code).replace("data, ", "data, n_clusters=k, "))


EXPORTER = ClusteringExporter


def _estimator_code(definition: ClusteringDefinition, weights: Setting) -> str:
    model, settings, columns = definition.model, definition.settings(), definition.tuned_on.columns
    options = {
        "linkage": settings.get("linkage"),
        "metrics": {name: tuple(metric) for name, metric in model.metrics.items()},
        "standardize": model.standardize,
    }
    lines = [f"{as_floats(weights)!r}", f"n_clusters={None if model.has_threshold else 'k'}"]
    lines += [f"{name}={value!r}" for name, value in options.items() if value]
    if isinstance(scale := settings["scale"], dict):
        lines.append(f"scale={as_floats(from_texts(scale))!r}")
    elif not scale:
        lines.append("scale=False")
    arguments = "".join(f"    {line},\n" for line in lines)
    about = f"# X has just the columns {columns!r}.\n" if columns else ""
    return (
        f"from exactune.clustering import LinkageClustering\n\n{about}"
        f"labels = LinkageClustering(\n{arguments}).fit_predict(X)"
    )
