from fractions import Fraction

import numpy as np
import pytest
from samples import random_examples, seeded
from saved_cases import CASES, VALUES

import exactune as et
from exactune._results import _pictures, definition_of
from exactune._results._pictures import picture_of_result, picture_of_tiling
from exactune.classification import Blend, Predictions
from exactune.cli._demo_tasks import _hypotheses
from exactune.clustering import Linkage
from exactune.pricing import ItemPrices, Tariff
from exactune.ranking import Fusion, Query, Rescoring

EXAMPLES = random_examples(seeded(0), 3, 12)
LINKAGES = ["ward", "single", "complete", "average"]
MORE = {
    "triangle": (Linkage(LINKAGES[:3]), EXAMPLES, {"limits": {"ward": (0.1, 0.8)}}),
    "slices": (Linkage(LINKAGES), EXAMPLES, {}),
    "many items": (
        ItemPrices(list("abcdefgh"), demand="additive"),
        seeded(0).integers(0, 9, (4, 8)),
        {},
    ),
    "many buyers": (Tariff(), seeded(0).integers(1, 50, (200, 2)).cumsum(axis=1), {}),
    "one price": (Tariff(), VALUES, {"limits": {"fee": (1, 1)}}),
}


def assert_shows_the_plain_run(picture, family, examples, weights=None):
    rng = seeded(1)
    assert picture.views
    for view in picture.views:
        wrong = 0
        for index in rng.choice(np.flatnonzero(~np.isnan(view.scores)), 12):
            pixels = len(view.scores)
            u, v = (np.array([[index % pixels], [index // pixels]]) + 0.5) / pixels
            if view.edges is not None:
                u, v = view.edges[None, index : index + 2].mean(axis=1), np.zeros(1)
            params = dict(
                zip(definition_of(family).space.names, view.panel.settings(u, v)[0], strict=True)
            )
            plain = et.evaluate(family, examples, params, weights=weights)
            wrong += view.scores.flat[index] != pytest.approx(float(plain))
        # A pixel's centre may fall on a tie.
        assert wrong <= 1


@pytest.mark.parametrize("name", [*CASES, *MORE])
def test_a_plot_shows_the_mean_score(name):
    family, examples, options, *_ = (CASES | MORE)[name]
    result = et.tune(family, examples, **options)
    picture = picture_of_result(result._record, result._record.resampler.problem)
    assert_shows_the_plain_run(picture, result.family, examples, options.get("weights"))
    figure = result.plot()
    assert "optimum" in [text.get_text() for text in figure.legends[0].get_texts()]
    assert figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("method", ["auto", "walk"])
@pytest.mark.parametrize("name", ["aligner", "tariff", "triangle", "slices", "traced"])
def test_a_partition_is_drawn_too(name, method):
    family, examples, *_ = (CASES | MORE)[name]
    cells = et.partition(family, examples[:1], method=method)
    assert_shows_the_plain_run(
        picture_of_tiling(definition_of(family), cells._tiling), family, examples[:1]
    )
    assert cells.plot().axes


def test_a_curve_has_every_step():
    family = Linkage(LINKAGES[:2])
    result, cells = et.tune(family, EXAMPLES), et.partition(family, EXAMPLES)
    (view,) = picture_of_result(result._record, result._record.resampler.problem).views
    area = sum((cell.score * cell.share for cell in cells), Fraction(0))
    assert np.diff(view.edges) @ view.scores == pytest.approx(float(area), rel=1e-12)


def test_a_very_wide_signed_range_is_cropped_to_the_marks():
    family, lists = Rescoring(["acoustic", "lm", "words"]), _hypotheses(seeded(0), 40)
    result = et.tune(family, lists)
    picture = picture_of_result(result._record, result._record.resampler.problem)
    places = np.array([picture.views[0].panel.place(mark.params) for mark in picture.marks])
    assert np.abs(places - 0.5).max(axis=0).min() > 0.12
    assert "Only the best region" in picture.caveat
    assert_shows_the_plain_run(picture, family, lists)


def many_models(**options):
    rng = seeded(0)
    labels = rng.integers(0, 2, 60)
    scores = {f"<m{i}>": (labels * 0.2 + rng.random(60)) / 1.2 for i in range(30)}
    rows = Predictions(scores, labels)
    return et.tune(Blend(list(scores)), rows, time_limit=0.01, **options), rows


@pytest.mark.parametrize(
    "options", [{}, {"limits": {"<m0>": (0.01, 0.05)}, "where": [({"<m1>": 1}, "<=", 0.04)]}]
)
def test_many_weights_are_drawn_by_size_and_along_the_largest(options, tmp_path):
    result, rows = many_models(**options)
    picture = picture_of_result(result._record, result._record.resampler.problem)
    by_size = sorted(result.params, key=lambda name: -result.params[name])
    assert picture.bars.values == {name: result.params[name] for name in by_size[:20]}
    assert [view.panel.axes[0] for view in picture.views] == by_size[:5]
    assert_shows_the_plain_run(picture, result.family, rows)
    for view in picture.views:
        ends = view.panel.settings(np.array([0, 1]), np.zeros(2))
        assert ends.min() > -1e-12
        assert not options or (ends[:, :2].max(axis=0) <= [0.0500001, 0.0400001]).all()
        place, _ = view.panel.place(result.params)
        assert view.scores[view.step_at(place)] == pytest.approx(float(result.score))
    assert len(result.plot().axes) == 6
    result.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "The 20 largest of 30 weights" in page
    assert "<m1>" not in page


def test_text_lists_the_largest_weights_and_the_best_baselines():
    result, _ = many_models(baseline={f"<m{i}>": int(i == 0) for i in range(30)})
    lines = result.summary().splitlines()
    assert len(lines) <= 30
    assert max(map(len, lines)) <= 200
    named = [line.split("  ")[0] for line in lines]
    alone = {name: each.score for name, each in result.baselines.items() if name.startswith("<")}
    assert {"equal", "your present setting", max(alone, key=alone.get)} <= set(named)
    assert f"{30 - len(alone.keys() & named)} more baselines" in named
    assert f"<Result {max(result.params, key=result.params.get)}=" in repr(result)
    assert len(result.to_frame()) == len(result.baselines) + 2 > 33


def test_a_notebook_shows_names_as_text():
    family, examples, *_ = CASES["item_prices"]
    html = et.tune(family, examples)._repr_html_()
    assert "&lt;b&gt;=" in html
    assert "<b>" not in html


def test_a_deep_cutoff_is_drawn_from_samples(monkeypatch):
    monkeypatch.setattr(_pictures, "_MOST_SAMPLES", 8)
    rng, documents = seeded(0), list(map(str, range(1000)))
    scores = {name: dict(zip(documents, rng.random(1000), strict=True)) for name in "ab"}
    result = et.tune(Fusion(["a", "b"], metric="map@1000"), [Query(scores, {"7": 1})] * 6)
    picture = picture_of_result(result._record, result._record.resampler.problem)
    assert "8 sampled settings" in picture.caveat
    assert 0 < picture.views[0].scores.max() <= float(result.score) + 1e-12
