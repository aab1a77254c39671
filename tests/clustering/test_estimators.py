import pickle

import numpy as np
import pandas as pd
import pytest
from samples import seeded
from sklearn import config_context
from sklearn.base import clone
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import pair_confusion_matrix
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import exactune as et
from exactune.clustering import Linkage, LinkageClustering, Points, TunedClustering

LABELS, GROUPS = np.arange(90) % 3, np.arange(90) // 30
FRAME = pd.DataFrame(seeded(0).normal(size=(90, 3)) + 5 * np.eye(3)[LABELS], columns=list("xyz"))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_passes_scikit_learns_checks():
    outcomes = [
        each["status"] for each in check_estimator(LinkageClustering({"ward": 0.5, "single": 0.5}))
    ]
    assert outcomes.count("passed") > 30


def test_by_default_it_is_ward_linkage():
    own, theirs = (
        kind(n_clusters=7).fit(FRAME) for kind in (LinkageClustering, AgglomerativeClustering)
    )
    assert adjusted_rand_score(own.labels_, theirs.labels_) == 1
    assert own.linkage_matrix_.shape == (89, 4)


def test_the_learned_weights_are_those_of_tune():
    examples = [Points(FRAME[group == GROUPS], LABELS[group == GROUPS]) for group in range(3)]
    expected = et.tune(Linkage(["ward", "single"], cut="threshold", loss="ari"), examples)
    assert TunedClustering(loss="ari").fit(FRAME, LABELS, groups=GROUPS).result_ == expected


@pytest.mark.parametrize(
    "options",
    [
        {"n_clusters": 3},
        {"n_clusters": None, "scale": True},
        {"n_clusters": 3, "linkage": "complete", "metrics": {"flat": ("cityblock", ["x", "y"])}},
    ],
)
def test_both_work_in_a_cloned_and_pickled_pipeline(options):
    def pipeline(last):
        return clone(make_pipeline(StandardScaler().set_output(transform="pandas"), last))

    components = ["euclidean", "flat"] if "linkage" in options else ["ward", "single"]
    tuned = pipeline(TunedClustering(components, **options))
    tuned = pickle.loads(pickle.dumps(tuned.fit(FRAME, LABELS, tunedclustering__groups=GROUPS)))
    found = tuned.predict(FRAME)
    assert adjusted_rand_score(found, LABELS) > 0.8
    assert tuned.score(FRAME, LABELS) > 0.9
    plain = pickle.loads(pickle.dumps(pipeline(LinkageClustering(tuned[-1].weights_, **options))))
    assert (plain.fit_predict(FRAME) == found).all()


def test_apply_matches_a_data_frames_columns_by_name():
    result = et.tune(
        Linkage(["ward:flat"], metrics={"flat": ("euclidean", [0])}), [Points(FRAME, LABELS)]
    )
    shuffled = result.apply(FRAME[list("zxy")].reset_index(), n_clusters=3)
    assert (shuffled == result.apply(FRAME.to_numpy(), n_clusters=3)).all()
    with pytest.raises(et.InputError, match="'z', which are missing"):
        result.apply(FRAME[["x", "y"]], n_clusters=3)


def test_more_rows_than_in_tuning_need_a_choice_of_scale():
    tuned = TunedClustering().fit(FRAME, LABELS, GROUPS)
    for use in (tuned.predict, lambda X: tuned.score(X, LABELS)):
        with pytest.raises(et.InputError, match="scale=False"):
            use(FRAME)


def test_apply_takes_only_the_columns_that_were_tuned_on():
    family = Linkage(["ward:flat"], metrics={"flat": ("euclidean", [0])})
    named, bare = (et.tune(family, [Points(X, LABELS)]) for X in (FRAME, FRAME.to_numpy()))
    for result in (named, bare):
        for wrong in (np.c_[range(90), FRAME], Points(FRAME.to_numpy()[:, :2])):
            with pytest.raises(et.InputError, match="needs 3 columns"):
                result.apply(wrong, n_clusters=3)
    turned = named.apply(Points(FRAME[list("zxy")]), n_clusters=3)
    assert (turned == bare.apply(FRAME, n_clusters=3)).all()


def test_standardising_is_part_of_the_family(tmp_path):
    X, standard = FRAME * [1, 1, 1000], StandardScaler().fit_transform(FRAME)
    result = et.tune(Linkage(["ward", "single"], standardize=True), [Points(X, LABELS)])
    plain = et.tune(Linkage(["ward", "single"]), [Points(standard, LABELS)])
    expected = plain.apply(standard, n_clusters=3, params=result.params)
    result.save(tmp_path / "result.json")
    for each in (et.load(tmp_path / "result.json"), pickle.loads(pickle.dumps(result))):
        assert (each.apply(X, n_clusters=3, params=result.params) == expected).all()
    scope = {"X": X, "k": 3}
    exec(result.export("python", params="optimum").code, scope)
    assert (result.score, scope["labels"].tolist()) == (plain.score, expected.tolist())


def test_bad_input():
    with pytest.raises(ValueError, match="go together"):
        LinkageClustering({"ward": 1, "threshold": 2}).fit(FRAME)
    with pytest.raises(ValueError, match="groups needs one value"):
        TunedClustering().fit(FRAME, LABELS, groups=[1, 2])
    tuned = TunedClustering().fit(FRAME[:12], LABELS[:12])
    with pytest.raises(ValueError, match="no weights"):
        tuned.score(FRAME, LABELS, sample_weight=LABELS)
    with pytest.raises(ValueError, match="as Distances"):
        tuned.result_.apply({"name": np.eye(3)})
    with pytest.raises(ValueError, match="not its blocks"):
        tuned.result_.apply([Points(FRAME)])


@pytest.mark.parametrize("n_clusters", [2, 3, 7, None])
@pytest.mark.parametrize("loss", ["ari", "pooled_pair_f1"])
def test_the_score_is_that_of_each_groups_predicted_clusters(loss, n_clusters):
    tuned = TunedClustering(n_clusters=n_clusters, loss=loss, scale=False)
    tuned.fit(FRAME[:12], LABELS[:12])
    for groups in (None, np.arange(90) // 35):
        parts = [slice(None)] if groups is None else [groups == each for each in range(3)]
        both = [(LABELS[own], tuned.predict(FRAME[own])) for own in parts]
        (_, false), (missed, right) = sum(pair_confusion_matrix(*each) for each in both)
        expected = {
            "ari": np.mean([adjusted_rand_score(*each) for each in both]),
            "pooled_pair_f1": 2 * right / (2 * right + false + missed),
        }
        assert tuned.score(FRAME, LABELS, groups) == pytest.approx(expected[loss])


@pytest.mark.parametrize("wrap", [clone, make_pipeline])
def test_cross_validation_hands_the_groups_to_fit_and_score(wrap):
    # Clustered together, the groups would be told apart in place of the labels.
    groups = np.arange(90) // 15
    X, tuned = FRAME + 100 * groups[:, None], TunedClustering(n_clusters=3, loss="ari")
    with config_context(enable_metadata_routing=True):
        scores = cross_val_score(
            wrap(tuned), X, LABELS, cv=GroupKFold(2), params={"groups": groups}
        )
    assert scores.min() > 0.9
