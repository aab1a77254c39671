"""A data frame gets the care that a file gets."""

import pickle
from fractions import Fraction
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from table_files import read_table

import exactune as et
from exactune._io import frame_table
from exactune.classification import Predictions
from exactune.clustering import Distances, Linkage, Points, TunedClustering
from exactune.pricing import ItemPrices, Tariff

any_frame = pytest.mark.parametrize(
    "frame", [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch]
)
NAMES, LABELS = list("abcdef"), [0, 0, 1, 1, 2, 2]
X = np.random.default_rng(0).normal(size=(6, 2)) + np.array(LABELS)[:, None] * 9
SHUFFLED = pd.Series(LABELS, NAMES).iloc[[4, 0, 2, 5, 1, 3]]


@any_frame
def test_prices_go_by_the_columns_names(frame):
    data = {"buyer": [101, 102, 103], "v2": [16, 12, 12], "v1": [10, 6, 7], "town": list("xyz")}
    values = [[10, 16], [6, 12], [7, 12]]
    for family in (Tariff(), ItemPrices(["v1", "v2"], demand="unit")):
        assert et.tune(family, frame(data)).params == et.tune(family, values).params
    stocked = ItemPrices(["v1", "v2"], demand="unit", supply=1)
    assert et.tune(stocked, [frame(data)]).params == et.tune(stocked, [values]).params
    bundles = ItemPrices(["a", "b"], demand="bundles")
    named = frame({"b+a": [9], "b": [1], "a": [5]})
    assert et.tune(bundles, named).params == et.tune(bundles, [[5, 1, 9]]).params


@any_frame
def test_a_missing_value_is_named_by_row_and_column(frame):
    gap = frame({"v1": [1, None, 3], "v2": [4.5, 5.0, 6.0]})
    for read in (Points, lambda rows: et.tune(Tariff(), rows)):
        with pytest.raises(et.InputError, match=r"row 1 \(counting from 0\), column 'v1' is miss"):
            read(gap)


@pytest.mark.parametrize("kind", ["float32", "Float32", "Float64", "float32[pyarrow]", object])
def test_money_is_the_decimal_that_a_column_shows(kind):
    assert et.tune(Tariff(), pd.DataFrame({"v1": [3.1]}).astype(kind)).score == Fraction("3.1")


def test_fractions_stay_exact():
    assert et.tune(Tariff(), pd.DataFrame({"v1": [Fraction(1, 3)]})).score == Fraction(1, 3)


def test_a_column_of_weights_is_not_passed_over():
    buyers = pd.DataFrame({"a": [3, 9], "weight": [70, 1]})
    with pytest.raises(et.InputError, match="'weight' looks like the buyers' weights"):
        et.tune(Tariff(), buyers)
    assert et.tune(Tariff(), buyers, weights=buyers["weight"]).score == 3


@any_frame
def test_points_leave_out_ids_text_and_their_own_labels(frame):
    data = frame({"id": range(6), "name": NAMES, "x": X[:, 0], "y": X[:, 1], "kind": LABELS})
    points = pickle.loads(pickle.dumps(Points(data, pd.Series(LABELS, name="kind"))))
    assert points._coordinates.tolist() == X.tolist()
    assert points._positions((3, "x"), "m") == [1, 0]


@any_frame
def test_a_metrics_positions_count_the_columns_set_aside(frame):
    data = {"id": range(6), "x": np.array(LABELS) * 9.0, "y": [0, 90, 0, 90, 0, 99]}
    family = Linkage(["single:m", "average:m"], metrics={"m": ("euclidean", [1])})
    et.tune(family, [Points(frame(data), LABELS)]).save("r.json")
    whole = pd.DataFrame(data).to_numpy()
    for new in (frame(data), frame({"y": data["y"], "x": data["x"]}), whole, whole[:, 1:]):
        assert et.load("r.json").apply(new, n_clusters=3).tolist() == LABELS


def test_numbers_that_may_be_a_feature_are_not_left_out_unasked():
    for name, values in [("time", range(12)), ("row", [0, 1] * 6)]:
        data = pd.DataFrame({name: values, "x": np.arange(12) / 2})
        with pytest.raises(et.InputError, match=f"column '{name}' would be left out"):
            Points(data)
    data = pd.DataFrame({"patient_no": range(5, 17), "x": np.arange(12) / 2})
    assert Points(data)._coordinates.shape == (12, 1)


def test_labels_weights_and_groups_go_by_index():
    assert Points(pd.DataFrame(X, NAMES), SHUFFLED)._codes == LABELS
    assert TunedClustering(n_clusters=3).fit(pd.DataFrame(X, NAMES), SHUFFLED).result_.score == 0
    values, weights = pd.DataFrame({"v1": [1, 9]}, ["a", "b"]), pd.Series([0, 1], ["b", "a"])
    assert et.tune(Tariff(), values, weights=weights).score == 1
    with pytest.raises(et.InputError, match="index of groups lacks the row 'b'"):
        et.tune(Tariff(), values, groups=pd.Series([0, 1], ["c", "a"]))


def test_an_index_that_only_counts_settles_nothing():
    with pytest.raises(et.InputError, match="another order"):
        Points(pd.DataFrame(X), pd.Series(LABELS)[::-1])
    with pytest.raises(et.InputError, match="one is shuffled"):
        Points(pd.DataFrame(X), SHUFFLED)
    assert Points(pd.DataFrame(X, NAMES), pd.Series(LABELS))._codes == LABELS


def test_the_row_numbers_that_a_split_has_left_go_by_position():
    labels = pd.Series(LABELS, [17, 3, 8, 0, 11, 5])
    assert Points(pd.DataFrame(X), labels)._codes == LABELS
    for named in (labels.rename_axis("patient"), labels.set_axis([6, 3, 1, 2, 4, 5])):
        with pytest.raises(et.InputError, match="one is shuffled"):
            Points(pd.DataFrame(X), named)


def test_as_given_goes_by_position_beside_an_index_that_only_counts():
    labels, square = pd.Series(LABELS, [5, 0, 3, 1, 4, 2]), pd.DataFrame(squareform(pdist(X)))
    for make in (partial(Points, pd.DataFrame(X)), partial(Distances, {"d": square})):
        with pytest.raises(et.InputError, match="as_given=True"):
            make(labels)
        assert make(labels, as_given=True)._codes == LABELS
    assert Predictions(pd.Series(X[:, 0]), labels, as_given=True)._labels.tolist() == LABELS
    with pytest.raises(et.InputError, match="lacks the row 'a'"):
        Points(pd.DataFrame(X, NAMES), labels, as_given=True)


@pytest.mark.parametrize(
    "column",
    [
        pa.array([[0.5, 1], None]),
        pa.array([["a"], ["b"]], pa.list_(pa.string(), 1)),
        pa.array([{"x": 1, "v1": "a"}, None]),
        pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int8())),
        pa.array([b"\xff\0", b""]),
        pa.array([b"a" * 16] * 2, pa.binary(16)),
        pa.array([None, None]),
        pa.array([1, 2**62], pa.timestamp("ns")),
        pa.array([1, 2], pa.duration("s")),
        pa.array(["a", None]).dictionary_encode(),
        pa.FixedShapeTensorArray.from_numpy_ndarray(np.zeros((2, 3))),
    ],
    ids=lambda column: str(column.type)[:20],
)
def test_an_unused_column_may_have_any_type(column):
    data = pa.table({"other": column, "v1": [3.5, 4]})
    parquet.write_table(data, "data.parquet")
    tables = [read_table(Path("data.parquet")), frame_table(data)]
    tables += [frame_table(data.to_pandas(types_mapper=pd.ArrowDtype))]
    tables += [frame_table(pl.from_arrow(data))]
    for table in tables:
        assert table.floats(table.measured([0, 1])).tolist() == [[3.5], [4]]


def test_an_unused_date_may_be_out_of_range():
    data = pa.table({"day": pa.array([1, 2**30], pa.date32()), "v1": [3, 4]})
    assert frame_table(data).measured([0, 1]) == [1]


def test_a_column_of_lists_is_refused_where_it_is_used():
    for frame in (pd.DataFrame, pa.table):
        with pytest.raises(et.InputError, match="column 'kind' holds a list"):
            frame_table(frame({"kind": [[1], [2]]})).categories(0)


def test_frames_of_distances_go_by_name():
    square = pd.DataFrame(squareform(pdist(X)), NAMES, NAMES)
    mixed = square.loc[SHUFFLED.index, NAMES[::-1]]
    named = pl.DataFrame({"name": NAMES, **square.to_dict("list")})
    example = Distances({"a": square, "b": mixed, "c": named}, SHUFFLED)
    assert [each.tolist() for each in example._matrices.values()] == [pdist(X).tolist()] * 3
    assert et.tune(Linkage(["single:a", "average:b"]), [example]).score == 0


def test_absent_sparse_distances_are_not_zeros():
    with pytest.raises(et.InputError, match="how far apart the absent pairs are"):
        Distances({"d": sparse.csr_array(squareform(pdist(X)))})


def test_a_sparse_frame_must_have_every_pair():
    square = squareform(pdist(X))
    Distances({"d": pd.DataFrame(square).astype(pd.SparseDtype(float, 0))})
    square[square > 9] = 0
    with pytest.raises(et.InputError, match="how far apart the absent pairs are"):
        Distances({"d": pd.DataFrame(square).astype(pd.SparseDtype(float, 0))})
