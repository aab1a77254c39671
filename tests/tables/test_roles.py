"""Answer columns by their roles, and matching the rows of several inputs."""

import pickle
import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import exactune as et
from exactune._io import (
    KEY,
    LABEL,
    WEIGHT,
    Reading,
    ReadList,
    ReadOptions,
    Role,
    Source,
    matching_rows,
)
from exactune.classification import read_predictions
from exactune.pricing import Tariff

QUERY = Role("query", "query", ["qid|query id", "query|topic"])
DOCUMENT = Role("document", "document", ["docno", "docid|document"])
P = [0.1, 0.2, 0.3, 0.4]


def as_csv(columns, name):
    pd.DataFrame(columns).to_csv(name, index=False)
    return Path(name)


def as_parquet(columns, name):
    pd.DataFrame(columns).to_parquet(name)
    return Path(name)


FORMS = [
    as_csv,
    as_parquet,
    lambda columns, _: pd.DataFrame(columns),
    lambda columns, _: pl.DataFrame(columns),
    lambda columns, _: columns,
]
any_form = pytest.mark.parametrize("form", FORMS, ids=range(len(FORMS)))


def opened(data, **options):
    return Source.open(data, ReadOptions(**options), with_index=True)


def matched(first, other, form=FORMS[-1], *, key=None, as_given=False):
    """Return the order of the other's rows, and the titles of its values."""
    inputs = form(first, "a.csv"), form(other, "b.csv")
    sources = [opened(data, as_given=as_given) for data in inputs]
    for source in sources:
        label = "y" if source.table.named("y") else None
        source.assign({KEY: key, LABEL: label}, optional=[KEY, LABEL])
    match = matching_rows(*sources, [LABEL])
    sources[1].take_values(None, "scores")
    return match.order.tolist(), sources[1].used_titles


@any_form
def test_a_role_goes_by_the_option_and_then_by_the_best_title(form):
    source = opened(form({"docid": [0], "Topic": [3], "docno": ["d"], "s": [0.5]}, "a.csv"))
    source.assign({QUERY: None, DOCUMENT: None, LABEL: None}, optional=[LABEL])
    assert (source[QUERY], source[DOCUMENT], LABEL in source) == (1, 2, False)
    source.take_values(["s"], "scores")
    assert source.notes() == [
        "Columns used: 's'; 'Topic' as the query, 'docno' as the document",
        "Columns not used: 'docid'",
    ]
    source = opened(form({"docno": [1], "qid": [2]}, "a.csv"))
    source.assign({DOCUMENT: "qid", QUERY: "1"})
    assert (source[QUERY], source[DOCUMENT]) == (0, 1)


@pytest.mark.parametrize(
    ("titles", "named", "message"),
    [
        (["query", "topic"], {QUERY: None}, "'query', 'topic' may each be the query; .* --query"),
        (["a", "b"], {QUERY: None}, "no column is known to hold the query; .* --query"),
        (["a", "b"], {QUERY: "a", LABEL: "a"}, "'a' holds the query, so --label cannot"),
        (["a", "b"], {WEIGHT: "c"}, "there is no column 'c'"),
    ],
)
def test_a_role_is_never_guessed(titles, named, message):
    with pytest.raises(et.InputError, match=message):
        opened({title: [1] for title in titles}).assign(named)


@any_form
@pytest.mark.parametrize("titles", [("rowIndex",) * 2, ("case", "case"), ("Case", "sample_id")])
def test_rows_go_by_a_key_of_any_title(form, titles):
    first, other = {titles[0]: [7, 5, 9, 6], "p": P}, {"p": P, titles[1]: [5, 6, 7, 9]}
    assert matched(first, other, form) == ([2, 0, 3, 1], ["p"])


def test_the_files_of_tidymodels_go_by_their_row_and_not_by_their_fold():
    folds = ["Fold1", "Fold1", "Fold2", "Fold2"]
    first = {"id": folds, ".row": [1, 3, 2, 4], "p": P, "model_id": ["a"] * 4}
    for title in (".row", "rowIndex"):
        other = {"id": folds, title: [4, 1, 2, 3], "p": P, "model_id": ["b"] * 4}
        assert matched(first, other) == ([1, 3, 2, 0], ["p"])
    with pytest.raises(et.InputError, match=r"has the \.row '3', which .* lacks"):
        matched(first, {"id": folds, ".row": [4, 1, 2, 5], "p": P})


def test_row_numbers_that_a_program_wrote_give_way_to_ids():
    first = {"": [1, 2, 3, 4], "name": list("abcd"), "p": P}
    assert matched(first, first | {"name": list("dcba")}, as_csv)[0] == [3, 2, 1, 0]
    first = {"": [0, 1, 2, 3], "p": P}
    assert matched(first, first | {"": [1, 2, 3, 4]}, as_csv)[0] == [0, 1, 2, 3]
    assert matched(first, first | {"": [1, 0, 3, 2]}, as_csv)[0] == [1, 0, 3, 2]


def test_the_index_of_a_frame_is_a_key():
    first, same = pd.DataFrame({"p": P}, list("abcd")), lambda frame, _: frame
    assert matched(first, first.iloc[::-1], same) == ([3, 2, 1, 0], ["p"])
    assert matched(first, {"name": list("badc"), "p": P}, same)[0] == [1, 0, 3, 2]
    with pytest.raises(et.InputError, match="their order may differ"):
        matched(pd.DataFrame({"p": P}), pd.DataFrame({"p": P}).iloc[::-1], same)


def test_ranks_and_predictions_are_no_keys():
    first = {"rank": [1, 2, 3, 4], "pred": list("abca"), "p": P}
    assert matched(first, {"rank": [4, 3, 2, 1], "pred": list("aabc"), "p": P})[0] == [0, 1, 2, 3]


def test_predictions_may_have_the_title_of_the_labels():
    labels, submission = {"id": [1, 2, 3, 4], "y": [0, 1, 1, 0]}, {"id": [4, 3, 2, 1], "y": P}
    read = read_predictions({"model": submission}, labels=labels)
    assert read._outputs["model"].values.tolist() == P[::-1]


def test_the_index_of_a_frame_moves_no_column_and_matches_the_models():
    labels = pd.DataFrame({"kind": pd.Categorical(list("baab"), list("ba"), True)}, [9, 7, 8, 6])
    scores = pd.DataFrame({"p": P}, [6, 7, 8, 9])
    for label in (None, "1"):
        read = read_predictions({"model": scores}, labels=labels, label=label)
        assert read._outputs["model"].values.tolist() == [0.4, 0.2, 0.3, 0.1]
        assert read._order == ["b", "a"]


@any_form
@pytest.mark.parametrize(
    ("first", "other", "message"),
    [
        ({"y": [0, 1, 0, 1]}, {"y": [0, 1, 1, 0]}, "column 'y' holds '1', but the same row"),
        ({"day": list("abca")}, {"day": list("aabc")}, "values of 'day' in another order"),
        ({"id": [3, 1, 2, 4]}, {}, "names its rows in 'id', but"),
        ({"id": [1, 2, 3, 4]}, {"id": [1, 2, 3, 5]}, "has the id '4', which"),
        ({"image": list("abcd")}, {"image": list("ABCD")}, "has the image 'A', which"),
    ],
)
def test_a_doubtful_position_is_used_only_as_given(form, first, other, message):
    first, other = first | {"p": P}, other | {"p": P}
    with pytest.raises(et.InputError, match=f"{message}.*--as-given"):
        matched(first, other, form)
    assert matched(first, other, form, as_given=True)[0] == [0, 1, 2, 3]


@pytest.mark.parametrize("title", ["name", "sample"])
def test_keys_that_contradict_each_other_need_the_option(title):
    first = {"id": [1, 2, 3, 4], "name": list("abcd"), "p": P}
    other = {"id": [1, 2, 3, 4], title: list("dcba"), "p": P}
    with pytest.raises(et.InputError, match=r"'id' and 'name' match .* different ways"):
        matched(first, other)
    assert matched(first, other, key="id")[0] == [0, 1, 2, 3]


def test_repeated_ids_do_only_in_one_order():
    first = {"id": [1, 1, 2, 3], "p": P}
    assert matched(first, first)[0] == [0, 1, 2, 3]
    with pytest.raises(et.InputError, match="the id '1' more than once"):
        matched(first, first | {"id": [1, 2, 1, 3]}, as_given=True)


def test_an_array_goes_by_position_and_the_note_names_no_folder():
    Path("client").mkdir()
    table = opened(as_csv({"id": [3, 1, 2, 4], "p": P}, "client/a.csv"), as_given=True)
    np.save("client/b.npy", P)
    match = matching_rows(table, Source.of_array("client/b.npy", ReadOptions()))
    assert match.note == "The rows of b.npy are matched to those of a.csv by position"
    with pytest.raises(et.InputError, match=r"the array has 5 rows, but client/a.csv has 4"):
        matching_rows(table, Source.of_array(np.zeros(5), ReadOptions()))


@pytest.mark.slow
def test_renaming_reordering_and_shuffling_give_the_same_rows_or_a_refusal():
    rng, read = random.Random(0), 0
    for _ in range(300):
        size = rng.randint(12, 20)
        names = rng.choice([list(range(size)), rng.sample(range(999), size)])
        names = rng.choice([names, [f"n{name}" for name in names]])
        queries, labels = rng.choices("qr", k=size), rng.sample([0, 1] * size, size)
        scores = [[rng.random() for _ in names] for _ in "ab"]
        has_key, sources = rng.random() < 0.8, []
        for name, own in zip("ab", scores, strict=True):
            query = rng.choice(["qid", "Query_ID", "TOPIC", "need"])
            columns = [(query, queries), ("y", labels), ("p", own)]
            key = rng.choice(["id", "rowIndex", ".row", "case", "Image", "sample_no"])
            columns += [(key, names)] * has_key
            order = rng.choice([range(size), rng.sample(range(size), size)])
            shuffled = rng.sample(columns, len(columns))
            data = {title: [cells[row] for row in order] for title, cells in shuffled}
            sources.append(opened(rng.choice(FORMS)(data, f"{name}.csv")))
            sources[-1].assign({QUERY: "need" if query == "need" else None, LABEL: "y"})
        try:
            match = matching_rows(*sources, [LABEL])
        except et.InputError as error:
            assert not has_key, error  # noqa: PT017
            continue
        a, b = (each.table.floats(each.take_values(None, "scores")) for each in sources)
        asked = sources[0].categories(QUERY)
        found = zip(*a.T.tolist(), *b[match.order].T.tolist(), asked, strict=True)
        assert sorted(found) == sorted(zip(*scores, queries, strict=True))
        read += 1
    assert read > 240


def test_a_mapping_takes_any_kind_of_column():
    table = opened(
        {
            "mixed": [1, "a", None],
            "third": [Fraction(1, 3)] * 3,
            "vectors": np.zeros((3, 2)),
            "first": pd.Series([1, 2, 3], list("abc")),
            "second": pd.Series([3, 2, 1], list("cba")),
            "tuple": (1.0, 2, 3),
            "polars": pl.Series([1, 2, 3]),
        }
    ).table
    assert (table.cells(0), table.columns[1].fractions) == (["1", "a", ""], [Fraction(1, 3)] * 3)
    assert table.floats([3, 4, 5, 6]).T.tolist() == [[1, 2, 3]] * 4
    for bad, message in [({"a": [1], "b": [1, 2]}, "1 to 2 rows"), ({"a": 1}, "'a' holds no col")]:
        with pytest.raises(et.InputError, match=message):
            opened(bad)


def buyers():
    reading = Reading(weights=[Fraction(9), 1, 1, 1], groups=list("aabb"), ids=list("wxyz"))
    return ReadList([[2], [5], [6], [7]], reading)


def test_the_weights_and_groups_of_a_reading_reach_every_verb():
    given = {"weights": [9, 1, 1, 1], "groups": list("aabb")}
    result, plain = et.tune(Tariff(), buyers()), et.tune(Tariff(), list(buyers()), **given)
    assert result.score == plain.score == et.evaluate(Tariff(), buyers(), result.exact_params) == 2
    assert et.compare({"one": Tariff()}, buyers()).results["one"].score == 2
    assert et.tune(Tariff(), buyers(), weights=[1] * 4).score == Fraction(15, 4)
    cells = [
        et.partition(Tariff(), examples, weights=weights).to_frame().to_dict()
        for examples, weights in [(buyers(), None), (list(buyers()), given["weights"])]
    ]
    assert cells[0] == cells[1]
    result.save("r.json")
    held_out = et.load("r.json").cross_validate(2, examples=buyers())
    assert held_out == plain.cross_validate(2)
    assert held_out != et.tune(Tariff(), list(buyers()), weights=[9, 1, 1, 1]).cross_validate(4)


def test_a_reading_stays_with_its_examples():
    examples = pickle.loads(pickle.dumps(buyers()))
    assert (examples, examples.reading) == (buyers(), buyers().reading)
    examples.reverse()
    assert (examples.reading.weights, examples[2:].reading.ids) == ([1, 1, 1, 9], ["x", "w"])
    examples.append([3])
    with pytest.raises(et.InputError, match="examples were added"):
        et.tune(Tariff(), examples)


@any_form
def test_negative_numbers_are_a_key_too(form):
    first, other = {"day": [-2, -1, 0, 1], "p": P}, {"day": [1, 0, -1, -2], "p": P}
    assert matched(first, other, form)[0] == [3, 2, 1, 0]


@any_form
def test_a_shuffled_column_of_decimals_is_not_matched_by_position(form):
    times = [row + 0.25 for row in range(30)]
    assert matched({"time": times}, {"time": times}, form)[0] == list(range(30))
    with pytest.raises(et.InputError, match="values of 'time' in another order"):
        matched({"time": times}, {"time": times[::-1]}, form)


@any_form
def test_ids_that_repeat_say_nothing_about_the_order(form):
    assert matched({"site_id": [2, 1, 2, 1], "p": P}, {"p": P}, form)[0] == [0, 1, 2, 3]
