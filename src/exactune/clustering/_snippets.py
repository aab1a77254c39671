"""Code that clusters new points with tuned weights."""

from typing import Any

from exactune._numbers import Setting, as_floats, from_texts
from exactune.clustering._model import Model


def estimator_code(
    model: Model, settings: dict[str, Any], weights: Setting, columns: list[str] | None
) -> str:
    """Return code for a `LinkageClustering`. `settings` are the family's, as it saves them."""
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
