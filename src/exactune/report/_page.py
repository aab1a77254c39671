"""A result or a partition as one HTML file."""

import base64
import io
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader
from matplotlib.colors import to_hex
from matplotlib.image import imsave
from matplotlib.ticker import MaxNLocator

from exactune._errors import InputError
from exactune._numbers import Floats, setting_as_text
from exactune.report._picture import Picture, View, of_partition, of_result
from exactune.report._words import advice, advised, title, verdict
from exactune.search._partition import Partition
from exactune.search._result import Result
from exactune.search._runner import Runner
from exactune.search._study import Study
from exactune.search._validation import OPTIMUM, STABLE, HeldOut, distinct

_LISTED_EXAMPLES = 5
_TEMPLATES = Environment(
    loader=PackageLoader("exactune.report"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def result_table(result: Result) -> str:
    return _TEMPLATES.get_template("table.html").render(
        verdict=verdict(result), rows=_comparison(result, None, {}), family=result.family
    )


def result_page(result: Result, study: Study) -> str:
    family, held_out = result.family, result._record.held_out
    if study.is_quick and not held_out:
        with suppress(InputError):  # There may be nothing to hold out.
            held_out = result.cross_validate()
    stable = result._stable_if_quick()
    picture = Picture(family, [], caveat="The search was stopped before the map was known.")
    if study.is_complete:
        picture = of_result(result, study)
        _add_regions(picture, result, study)
    return _TEMPLATES.get_template("page.html").render(
        family=family,
        verdict=verdict(result),
        on_boundary=result.on_boundary,
        advice=advice(family, held_out, stable) if held_out and stable else "",
        rows=_comparison(result, study, held_out),
        changes=_changes(result, study),
        usage=_usage(result, held_out),
        **_drawing(picture),
    )


def partition_page(partition: Partition) -> str:
    return _TEMPLATES.get_template("page.html").render(
        family=partition._family,
        verdict=f"The space falls into {len(partition):,} regions.",
        **_drawing(of_partition(partition)),
    )


def _usage(result: Result, held_out: dict[str, HeldOut]) -> str:
    """For the advised setting, or without advice for the best."""
    name = advised(held_out) if held_out else OPTIMUM
    lines = [f"# The setting is {name!r}."]
    if result._record.reading.get("standardize"):
        lines.append("# It was tuned on standardised columns, so standardise the new data first.")
    return "\n".join([*lines, result.family._usage(result._named_settings()[name])])


def _add_regions(picture: Picture, result: Result, study: Study) -> None:
    """For one example, if its family can describe an outcome."""
    if len(study.weights) == 1 and result.family._describes_outcomes:
        partition = result.family._partition(
            replace(study.request, runner=Runner(1, progress=False))
        )
        regions = of_partition(partition, through=result.exact_params)
        picture.views, picture.cells = regions.views, regions.cells


def _comparison(
    result: Result, study: Study | None, held_out: dict[str, HeldOut]
) -> list[dict[str, Any]]:
    rows = [(OPTIMUM, result.exact_params, float(result.score))]
    if study and (stable := result._record.stable.get(0)):
        rows.append((STABLE, stable, float(study.shares(study.weights > 0) @ study.scores(stable))))
    rows += [
        (distinct(n), each.setting, float(each.score)) for n, each in result._baselines.items()
    ]
    return [
        {
            "name": title(name, result),
            "setting": setting_as_text(setting),
            "score": score,
            "held_out": held_out.get(name),
        }
        for name, setting, score in rows
    ]


def _changes(result: Result, study: Study) -> dict[str, Any] | None:
    """The examples that gain and lose most against the best baseline."""
    if not result.baselines:
        return None
    sign = -result.family._sign
    name = max(result.baselines, key=lambda name: sign * result.baselines[name].score)
    before = study.scores(result._baselines[name].setting)
    after = study.scores(result.exact_params)
    gains = sign * (after - before) * (study.weights > 0)

    def largest(amounts: Floats) -> list[tuple[str, float, float]]:
        order = np.argsort(-amounts, kind="stable")[:_LISTED_EXAMPLES].tolist()
        return [(study.name(i), before[i], after[i]) for i in order if amounts[i] > 0]

    return {"baseline": name, "gain": largest(gains), "lose": largest(-gains)}


def _drawing(picture: Picture) -> dict[str, Any]:
    family = picture.family
    regions = [
        f"{100 * float(cell.share):.3g}% of the space, around {setting_as_text(cell.point)}\n"
        + family._describe(cell.outcome)
        for cell in (picture.cells if family._describes_outcomes else [])
        if cell.outcome is not None
    ]
    views = [_view(view, picture) for view in picture.views]
    data = {
        "panels": [view.pop("data") for view in views],
        "regions": regions,
        "scoreName": family._score_name if picture.has_score else None,
        "isShare": family._is_a_share,
    }
    scale = None
    if picture.has_score and any(view.edges is None for view in picture.views):
        colours, norm = picture.colours()
        stops = np.linspace(0, 1, 9)
        scale = {"colours": list(map(to_hex, colours(stops))), "labels": norm.inverse(stops[::4])}
    marks = {mark["label"]: mark for view in views for mark in view["marks"]}
    legend = {"scale": scale, "marks": list(marks.values()), "caveat": picture.caveat}
    return {"views": views, "data": data, **legend}


def _view(view: View, picture: Picture) -> dict[str, Any]:
    panel = view.panel
    shown: dict[str, Any] = {"caption": panel.caption, "axes": panel.axes, "marks": []}
    if len(panel.axes) < 3:
        shown["x_ticks"] = _ticks(*panel.ends(0))
    if view.edges is None:
        colours, norm = picture.colours()
        pixels = colours(norm(np.ma.masked_invalid(view.scores)))
        imsave(png := io.BytesIO(), pixels, origin="lower", metadata={"Software": "exactune"})
        shown["image"] = base64.b64encode(png.getvalue()).decode()
        shown["y_ticks"] = _ticks(*panel.ends(1)) if len(panel.axes) == 2 else []
    else:
        margin = np.ptp(view.scores) / 12 or abs(view.scores[0]) / 100 or 1
        low, high = view.scores.min() - margin, view.scores.max() + margin
        heights = (view.scores - low) / (high - low)
        steps = (f"V{1 - y:.4f}H{x:.5f}" for y, x in zip(heights, view.edges[1:], strict=True))
        shown["path"] = f"M0 {1 - heights[0]:.4f}{''.join(steps)}"
        scale = 100 if picture.family._is_a_share else 1
        ticks = _ticks(low * scale, high * scale) if picture.has_score else []
        shown["y_ticks"] = [(place, text + "%" * (scale > 1)) for place, text in ticks]
    for number, (kind, name, params) in enumerate(picture.marks, start=1):
        if place := panel.place(params):
            u, v = place
            if view.edges is not None:
                v = heights[view.step_at(u)]
            symbol = {"optimum": "\u2605", "stable": ""}.get(kind, str(number))
            shown["marks"].append({"kind": kind, "label": name, "symbol": symbol, "u": u, "v": v})
    shown["data"] = {
        "names": panel.frame.space.names,
        **{name: getattr(panel, name).tolist() for name in ("origin", "across", "up")},
        **{name: _packed(getattr(view, name)) for name in ("scores", "edges", "regions")},
    }
    return shown


def _ticks(low: float, high: float) -> list[tuple[float, str]]:
    values = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
    places = (((value - low) / (high - low), f"{value + 0:,.10g}") for value in values)
    return [(place, text) for place, text in places if -1e-9 <= place <= 1 + 1e-9]


def _packed(values: Floats | None) -> str | None:
    return None if values is None else base64.b64encode(values.astype("<f4").tobytes()).decode()
