"""What every family's result does alike: settings by name, exports and the summary."""

import pickle
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from saved_cases import CASES

import exactune as et
from exactune import _pickles
from exactune._results._record import Record
from exactune.ranking import export


@cache
def tuned(name):
    family, examples, options, _ = CASES[name]
    return et.tune(family, examples, **options)


@pytest.fixture
def loaded(tmp_path):
    def load(name, *, skips_advice=False):
        family, examples, tuning, _ = CASES[name]
        result = et.tune(family, examples, **tuning)
        result._record.skips_advice = skips_advice
        result.save(tmp_path / "r.json")
        return et.load(tmp_path / "r.json")

    return load


@pytest.mark.parametrize("name", CASES)
def test_every_family_exports_python_and_names_its_tools(name):
    exports = tuned(name).export()
    assert exports["python"] == tuned(name).export("python")
    assert exports["python"].params == tuned(name).advice().params
    compile(exports["python"].code, name, "exec")
    assert pickle.loads(pickle.dumps(exports)) == exports
    with pytest.raises(et.InputError) as refusal:
        tuned(name).export("excel")
    assert all(repr(tool) in str(refusal.value) for tool in exports)


@pytest.mark.parametrize("name", CASES)
def test_the_summary_and_the_notebook_share_the_verdict_and_the_scores(name):
    text, notebook = tuned(name).summary(), tuned(name)._repr_html_()
    score = tuned(name).family._definition.score_style.show(tuned(name).score)
    for part in ("Best setting: ", "Proved optimal", score):
        assert part in text
        assert part in notebook


def test_a_setting_goes_by_its_name():
    result, (new, _) = tuned("class_weights"), CASES["class_weights"][3]
    named = {"optimum": result.params, "stable": result.stable(), "advised": result.advice().params}
    named |= {name: each.params for name, each in result.baselines.items()}
    assert len({tuple(result.apply(new, params=name)) for name in named}) > 1
    for name, params in named.items():
        assert result.export("python", params=name).params == params
        assert np.array_equal(result.apply(new, params=name), result.apply(new, params=params))
    with pytest.raises(et.InputError, match=r"'advised', 'equal', .*'baseline', 'stable'"):
        result.apply(new, params="best")


def test_a_result_without_saved_advice_says_so(loaded):
    result, (new, _) = loaded("fusion", skips_advice=True), CASES["fusion"][3]
    for params in (None, "advised"):
        with pytest.warns(UserWarning, match="has no advice"):
            assert result.apply(new, params=params) == result.apply(new, params="optimum")
    with pytest.raises(et.InputError, match="no stable setting was saved"):
        result.apply(new, params="stable")


def test_a_scored_export_uses_the_examples_and_weights_of_tuning(loaded):
    result, (_, queries, options, _) = loaded("fusion"), CASES["fusion"]
    assert result.export("python").code
    with pytest.raises(et.InputError, match="pass them as examples="):
        result.export("elasticsearch")
    with pytest.raises(et.InputError, match="not the examples"):
        result.export("elasticsearch", examples=queries[:2])

    family = type(result.family)(["bm25", "dense"], metric="map@2")
    weighted = et.tune(family, queries, **options)
    expected = export(weighted, queries, **options)
    assert {tool: weighted.export(tool) for tool in expected} == expected
    assert expected != export(weighted, queries)


@pytest.mark.parametrize(("kind", "key"), [("alignment", "accuracy"), ("ranking", "score")])
def test_pickles_of_the_families_former_export_types_open(kind, key):
    plain = {"code": "-O6", "note": "", "params": {"open": 6.0}, key: Fraction(1, 3)}
    restored = _pickles.restore(1, f"{kind}.Export", plain)
    assert type(restored) is type(tuned("fusion").export("python"))
    assert {name: getattr(restored, name) for name in plain} == plain


def test_advice_that_was_interrupted_is_not_started_again_by_saving(monkeypatch, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    result = et.tune(*CASES["fusion"][:2])
    monkeypatch.setattr(Record, "cross_validate", interrupt)
    with pytest.raises(KeyboardInterrupt):
        result.advice()
    monkeypatch.setattr(Record, "cross_validate", lambda *_: pytest.fail("it resampled"))
    result.save(tmp_path / "r.json")
    assert et.load(tmp_path / "r.json") == result
