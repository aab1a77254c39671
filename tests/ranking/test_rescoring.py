import json
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from brute_force.rescoring import candidates_of, random_table
from samples import seeded

import exactune as et
from exactune.geometry.internal import ranges_of
from exactune.ranking import Candidates, Rescoring, read_candidates

FEATURES = {"am": [-1, -1, -2, -5, -3], "lm": [-9, -8, -6, -7, -7]}
LISTS, ERRORS = ["u2", "u1", "u2", "u1", "u3"], [1, 0, 0, 2, 1]
NBEST = Candidates(FEATURES, LISTS, errors=ERRORS, lengths=[4, 5, 4, 5, 1])
SVMLIGHT = (
    "# A comment\n2 qid:a 1:0.5 3:-1 # d1\n0 qid:a 1:0.7\n\n1 qid:7 3:2e-1\n0 qid:7 1:1 3:4\n"
)


def noisy(count=60, seed=0):
    rng = seeded(seed)
    gains = rng.integers(3, size=5 * count)
    features = {name: rng.normal(gains, 1).round(2) + 9 for name in ("title", "body")}
    return features, np.arange(5 * count) // 5, gains


def test_lists_go_by_first_appearance_and_ranks_by_row():
    result = et.tune(Rescoring(["am", "lm"]), NBEST)
    assert (result.score, result.baselines["as listed"].score) == (Fraction(1, 10), Fraction(1, 5))
    assert result.apply(Candidates(FEATURES, LISTS), params="optimum").tolist() == [2, 1, 1, 2, 1]
    assert et.evaluate(result.family, NBEST, {"lm": 0}, weights=[1, 0, 0]) == Fraction(1, 4)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames_may_hold_text_beside_the_features(frame):
    table = frame(FEATURES | {"utterance": LISTS, "errors": ERRORS, "text": list("abcde")})
    lists = Candidates(table, table["utterance"], errors=table["errors"])
    assert et.evaluate(Rescoring(["am", "lm"]), lists, {"lm": 1}) == Fraction(1, 3)


def test_pandas_columns_are_matched_by_their_index():
    table = pd.DataFrame(FEATURES | {"list": LISTS, "errors": ERRORS}, index=list("vwxyz"))
    lists = Candidates(table, table["list"][::-1], errors=table["errors"].sort_values())
    assert et.evaluate(Rescoring(["am", "lm"]), lists, {"lm": 1}) == Fraction(1, 3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"gains": ERRORS}, "not both"),
        ({"errors": None, "lengths": ERRORS}, "give errors too"),
        ({"lengths": [4, 5, 3, 5, 1]}, "'u2' differ in their length"),
        ({"lengths": [0] * 5}, "all lengths are 0"),
        ({"errors": [1, 2]}, "errors: there are 2 rows, but 5"),
        ({"errors": [1, 2, np.nan, 0, 0]}, "row 2.*'errors' is missing"),
        ({"errors": None}, "no gains or errors"),
        ({"lists": [1, 1, None, 2, 2]}, "no name for its list"),
        ({"lists": np.array([1, 1, np.nan, 2, 2])}, "no name for its list"),
        ({"lists": pd.Series(["a", "a", pd.NA, "b", "b"], dtype="string")}, "no name for its list"),
        ({"errors": [0, 0, 0, 0, 1e60]}, "errors hold a number beyond"),
        ({"features": FEATURES | {"lm": np.arange(5) * 1e-60}}, "take its logarithm"),
        ({"features": np.zeros((5, 2))}, "must be a data frame"),
        ({"features": {"am": ERRORS}}, "no numbers for 'lm'"),
        ({"features": FEATURES | {"lm": [0, 0, 0, 0, -np.inf]}}, "not a finite number"),
    ],
)
def test_bad_candidates_are_refused(changes, message):
    given = {"features": FEATURES, "lists": LISTS, "errors": ERRORS} | changes
    with pytest.raises(et.InputError, match=message):
        et.tune(Rescoring(["am", "lm"]), Candidates(**given))


def test_what_the_family_cannot_score_is_refused():
    with pytest.raises(et.InputError, match="takes gains as its grades"):
        et.tune(Rescoring(["am"], metric="ndcg@3"), NBEST)
    with pytest.raises(et.InputError, match="no list has a gain above 0"):
        et.tune(Rescoring(["am"], metric="ndcg@3"), Candidates(FEATURES, LISTS, gains=[0] * 5))
    with pytest.raises(et.InputError, match="some amounts"):
        et.tune(Rescoring(["am"]), NBEST, require={"cost": (0, 1)})
    with pytest.raises(et.InputError, match="takes one Candidates"):
        et.tune(Rescoring(["am"]), [NBEST])


def test_open_ranges_follow_the_spreads_and_give_way_to_limits():
    features = FEATURES | {"tiny": np.array(FEATURES["am"]) * 1e-9, "flat": [1, 2, 1, 2, 3]}
    family, lists = Rescoring(["am", "tiny", "flat"]), Candidates(features, LISTS, errors=ERRORS)
    ranges = ranges_of(et.tune(family, lists).space)
    assert ranges == {"am": (1, 1), "tiny": (-5 * 10**10, 5 * 10**10), "flat": (0, 0)}
    assert ranges_of(et.tune(family, lists, limits={"flat": (2, 3)}).space)["flat"] == (2, 3)


@pytest.mark.parametrize("size", [1e-49, 1e49])
def test_features_of_extreme_sizes_give_the_same_score(size):
    sized = {"am": np.array(FEATURES["am"]) * size, "lm": np.array(FEATURES["lm"]) / size}
    result = et.tune(Rescoring(["am", "lm"]), Candidates(sized, LISTS, errors=ERRORS))
    assert result.score == Fraction(1, 3)
    assert result.advice().score <= 1


def test_a_baseline_counts_by_its_ratios():
    result = et.tune(Rescoring(["am", "lm"]), NBEST, baseline={"am": 0.4, "lm": 0.6})
    assert result.baselines["baseline"].params == {"am": 1, "lm": 1.5}


def test_a_cost_cannot_take_the_weight_1_unasked():
    features, lists, gains = noisy()
    costs = {"title": -features["title"], "body": features["body"]}
    with pytest.raises(et.InputError, match="'title' is lower for better candidates"):
        et.tune(Rescoring(list(costs)), Candidates(costs, lists, gains=gains))
    assert et.tune(Rescoring(list(costs)), Candidates(costs, lists, gains=gains, as_given=True))
    turned = et.tune(Rescoring({"title": -1, "body": None}), Candidates(costs, lists, gains=gains))
    plain = et.tune(Rescoring(list(costs)), Candidates(features, lists, gains=gains))
    assert turned.score == plain.score
    read = read_candidates(costs | {"list": lists, "gain": gains})
    assert read.reading.facts["features"] == ["body", "title"]


def test_a_feature_with_a_budget_does_not_lead():
    features, lists, gains = noisy()
    read = read_candidates(features | {"list": lists, "gain": gains}, amounts=["title"])
    assert read.reading.facts["features"] == ["body", "title"]
    with pytest.raises(et.InputError, match="'title' has a budget"):
        et.tune(Rescoring(list(features)), read, require={"title": (None, 10)})


def test_a_feature_that_falls_only_on_its_own_may_lead():
    """The noise in `a` is that of `b`, so a - b is the gain, although `a` alone falls with it."""
    _, lists, gains = noisy(200)
    b = seeded(0).normal(-3 * gains, 1).round(2)
    best = gains.reshape(-1, 5).max(axis=1).sum()
    candidates = Candidates({"a": b + gains, "b": b}, lists, gains=gains)
    assert et.tune(Rescoring(["a", "b"]), candidates).score * 200 == best


def test_a_feature_that_clearly_rises_leads_whatever_the_columns_order():
    features, lists, gains = noisy()
    table = {"words": seeded(1).integers(9, size=len(gains)), **features}
    read = read_candidates(table | {"list": lists, "gain": gains})
    assert read.reading.facts["features"] == ["title", "words", "body"]


def test_an_order_by_the_gains_is_never_advised():
    features, lists, gains = noisy()
    order = np.argsort(-gains)
    features = {name: values[order] for name, values in features.items()}
    candidates = Candidates(features, lists[order], gains=gains[order])
    result = et.tune(Rescoring(list(features)), candidates)
    assert result.baselines["as listed"].score > result.score
    assert result.advice().params["title"] == 1
    assert "'as listed' is never advised" in result.summary()
    with pytest.raises(et.InputError, match="shuffle the rows"):
        et.tune(Rescoring(dict.fromkeys(features, (0, 1))), candidates)


@pytest.mark.parametrize("metric", [None, "ndcg@3"])
def test_a_result_is_shown_stored_and_compared(metric, tmp_path):
    features, lists, gains = noisy()
    lists = Candidates(features, lists, gains=gains)
    families = {"one": Rescoring(["title"], metric=metric)}
    families["two"] = Rescoring({"title": (0.5, 1), "body": None}, metric=metric)
    result = et.compare(families, lists, groups=np.arange(60) // 2).results["two"]
    assert result.advice().params["body"] > 0
    result.report(tmp_path / "page.html")
    assert "WEIGHTS" in (tmp_path / "page.html").read_text()
    restored, examples = pickle.loads(pickle.dumps((result, lists)))
    assert restored == result
    assert repr(restored.family) == repr(families["two"])
    assert restored.plot(examples=examples).axes


def test_scores_at_many_points_equal_the_plain_run():
    from exactune._results import record_of

    lists = candidates_of(random_table(seeded(0), "abc", 9, 6, levels=10**6))
    for metric in (None, "ndcg@2"):
        result = et.tune(Rescoring({"a": 1, "b": (-2, 2), "c": (-2, 2)}, metric=metric), lists)
        problem = record_of(result).get_resampler().problem
        settings = np.column_stack([np.ones(20), seeded(0).uniform(-2, 2, (20, 2))])
        plain = [problem.evaluate(dict(zip("abc", row, strict=True))) for row in settings]
        assert problem.objective.surface(problem, settings) == pytest.approx(np.array(plain, float))


@pytest.mark.parametrize("seed", range(3))
def test_the_numpy_code_ranks_alike_ties_included(seed):
    names = ["a", 'b"""\\', "{c}\n"]
    table = random_table(seeded(seed), names, 30, 6, unit=10)
    result = et.tune(Rescoring(names), lists := candidates_of(table))
    for params in ["optimum", "as listed", dict(zip(names, [1, Fraction(1, 3), -2], strict=True))]:
        exec(result.export("python", params=params).code, code := {})
        assert (
            code["ranks"](table, table["list"]).tolist()
            == result.apply(lists, params=params).tolist()
        )


def test_boosts_are_written_where_an_engine_can_take_them():
    features, lists, gains = noisy()
    features |= {'a "b"': features["body"][::-1], "signed": features["body"] - 9}
    result = et.tune(
        Rescoring(dict.fromkeys(features, 1)), Candidates(features, lists, gains=gains)
    )

    def exports(*weights):
        return result.export(params=dict(zip(features, weights, strict=True)))

    found = exports(2, 1e-5, 1, 0)
    assert found["opensearch"] == found["elasticsearch"]
    clauses = json.loads(found["opensearch"].code)["query"]["bool"]["should"]
    assert clauses[2] == {"match": {'a "b"': {"query": "<query>", "boost": 1}}}
    assert (found["solr"].code, 'a "b"' in found["solr"].note) == (None, True)
    for weights, name in [((1, -1, 0, 0), "'body'"), ((1, 1, 0, 1), "'signed'"), ([0] * 4, "at 0")]:
        refusal = exports(*weights)["elasticsearch"]
        assert (refusal.code, name in refusal.note) == (None, True)
    result = et.tune(Rescoring(["title", "body"]), Candidates(features, lists, gains=gains))
    solr = json.loads(result.export("solr", params={"body": 1e-5}).code)["params"]
    assert (solr["qf"], solr["tie"]) == ("title^1 body^0.00001", 1)


def test_a_table_gives_its_roles_features_and_weights(tmp_path):
    (path := tmp_path / "n.csv").write_text(
        "utt_id;rank;text;am;WER;errors;words;n;speaker\n"
        "u1;1;a;-1,5;0,5;2;4;3;x\nu2;1;b;-2;0;0;5;1;y\nu1;2;c;-1;0;0;4;3;x\n"
    )
    lists = read_candidates(path, length="words", weight="n", group="speaker", amounts=["am"])
    assert lists.reading.facts == {"lists": 2, "features": ["am"]}
    assert (lists.reading.weights, lists.reading.groups) == ([3, 1], ["x", "y"])
    assert et.evaluate(Rescoring(["am"]), lists, {"am": -1}) == Fraction(6, 17)
    with pytest.raises(et.InputError, match=r"n.csv: .*'u1' differ in their weight"):
        read_candidates(path, weight="rank")
    with pytest.raises(et.InputError, match="'label', 'errors' may each be the score"):
        read_candidates(FEATURES | {"qid": LISTS, "label": ERRORS, "errors": ERRORS})


def test_a_column_with_trailing_minus_signs_is_not_passed_over():
    with pytest.raises(et.InputError, match="'am' holds '1-'"):
        read_candidates(FEATURES | {"am": ["1-"] * 5, "list": LISTS, "errors": ERRORS})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_svmlight_lines_are_read_with_their_zeros(tmp_path, encoding):
    (path := tmp_path / "judged.svm").write_text(SVMLIGHT, encoding, newline="\r\n")
    lists = read_candidates(path)
    assert lists.reading.facts == {"lists": 2, "features": ["f1", "f3"]}
    assert et.evaluate(Rescoring(["f1", "f3"]), lists, {"f3": -1}) == 1.5
    assert len(read_candidates(path, features=["f1", "f2"])) == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [("1 1:2", "line 7 has no qid"), ("1 qid:7 1:x", "a line is not"), ("1 qid:7 1:nan", "'f1'")],
)
def test_a_faulty_svmlight_line_is_refused(tmp_path, line, message):
    (path := tmp_path / "judged.svm").write_text(SVMLIGHT + line)
    with pytest.raises(et.InputError, match=f"judged.svm: .*{message}"):
        read_candidates(path)
