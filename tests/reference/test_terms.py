"""Predicted terms and matches, on synthetic patterns."""

import numpy as np
import pandas as pd
import pytest
from sklearn.kernel_ridge import KernelRidge as Peer
from sklearn.metrics import roc_auc_score

from embryomap.annotations import collect
from embryomap.imaging.stain import STAIN
from embryomap.mesh.cells import given_cells
from embryomap.patterns import Patterns
from embryomap.reference.matching import Matcher
from embryomap.reference.predicting import (
    MISSING,
    UNSUPPORTED,
    borrow_terms,
    learn_terms,
    write_predictor,
)
from embryomap.reference.term_model import KernelRidge, auc, fit_logistic
from embryomap.tissue import is_unstained

X, Y = (np.mgrid[:30, :6].reshape(2, -1) + 0.5) / [[30], [6]]
CELLS = given_cells([f"p{n}" for n in range(len(X))], np.column_stack([X, Y]))
ORGANS = {"head": X < 0.25, "tail": X > 0.75, "belly": Y > 0.7}


def study(organs, seed=0):
    names = [f"g{n:03}" for n in range(len(organs))]
    rows = pd.DataFrame({"image": names, "gene": names, "symbol": names, "condition": ""})
    noise = np.random.default_rng(seed).random((len(organs), len(X)))
    return Patterns.from_rows(
        rows, CELLS.names, np.array([ORGANS[o] for o in organs]) + noise / 3, CELLS
    )


@pytest.fixture(scope="module")
def learnt():
    organs, rng = list(ORGANS) * 40, np.random.default_rng(1)
    terms = {(f"g{n:03}",): {o, f"coin{rng.integers(2)}"} for n, o in enumerate(organs[:-1])}
    terms["g000",] = {"tail"}
    return learn_terms(study(organs), [collect("anatomy", terms)], seed=0)


def test_only_terms_that_pictures_show_are_offered(learnt):
    accuracy = learnt[1].accuracy.set_index("term")
    assert set(accuracy.index[accuracy["offered"]]) == set(ORGANS)
    assert accuracy["auc"][["coin0", "coin1"]].max() < 0.65


def test_a_miscurated_gene_is_listed_and_an_uncurated_one_is_predicted(learnt):
    assert learnt[1].conflicts[["gene", "term", "conflict"]].to_numpy().tolist()[0] == [
        "g000",
        "head",
        MISSING,
    ]
    assert set(learnt[1].conflicts["gene"]) == {"g000"}
    assert set(learnt[1].conflicts["conflict"]) <= {MISSING, UNSUPPORTED}
    assert list(learnt[1].predictions.query("gene == 'g119' and likely")["term"]) == ["belly"]


@pytest.mark.parametrize(("unstained", "terms"), [([0, 0, 1], ["tail", "head"]), ([1, 1, 1], [])])
def test_a_stored_model_names_new_stained_images(learnt, tmp_path, monkeypatch, unstained, terms):
    write_predictor(learnt[0], path := tmp_path / "model.npz")
    monkeypatch.setattr("embryomap.reference.predicting.read_cells", lambda _: CELLS)
    new, source = study(["tail", "head", "belly"], seed=5), {"term_model": path, "cells": ""}
    # A faint copy has the same pattern, but as the absorbance of a dye it is no stain.
    values = new.values * np.where(unstained, 0.01, 1)[:, None]
    dyed = new.with_rows(new.rows.assign(measure=STAIN), values=values)
    table = borrow_terms(dyed, source, dyed.rows.assign(match=True))["predictions"]
    assert list(table["term"][table["likely"]]) == terms


def test_a_stored_model_names_only_matches_of_a_contrast_that_it_knows(
    learnt, tmp_path, monkeypatch
):
    write_predictor(learnt[0], path := tmp_path / "model.npz")
    monkeypatch.setattr("embryomap.reference.predicting.read_cells", lambda _: CELLS)
    new = study(["tail", "head", "belly"], seed=5)
    new = new.with_rows(new.rows, values=new.values + np.array([[0], [0], [5]]))
    placed = new.rows.assign(match=[True, False, True])
    table = borrow_terms(new, {"term_model": path, "cells": ""}, placed)["predictions"]
    assert set(table["gene"]) == {"g000"}


def test_a_gene_without_stain_is_given_no_term_by_its_own_study():
    organs = list(ORGANS) * 21
    patterns = study(organs)
    values = patterns.values * np.where(np.arange(len(organs)) == 0, 0.01, 1)[:, None]
    dyed = patterns.with_rows(patterns.rows.assign(measure=STAIN), values=values)
    terms = {(f"g{n:03}",): {organ} for n, organ in enumerate(organs)}
    predictions = learn_terms(dyed, [collect("anatomy", terms)], seed=0)[1].predictions
    assert set(predictions["gene"]) == set(patterns.genes) - {"g000"}


def test_a_folds_ridge_is_that_of_its_own_genes():
    rng = np.random.default_rng(0)
    features, targets, used = (
        rng.normal(size=(30, 8)),
        rng.normal(size=(20, 2)),
        np.arange(30) % 3 > 0,
    )
    duals, left_out = KernelRidge.of(features @ features.T, 2).fit(targets, used)
    assert duals == pytest.approx(Peer(alpha=2).fit(features[used], targets).dual_coef_)
    without_first = Peer(alpha=2).fit(features[used][1:], targets[1:])
    assert left_out[:1] == pytest.approx(without_first.predict(features[used][:1]))


def test_calibration_finds_the_true_line_and_auc_is_the_usual_one():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, 1)).round(1)
    labels = rng.logistic(size=scores.shape) < 2 * scores - 1
    assert fit_logistic(scores, labels)[:, 0] == pytest.approx([2, -1], abs=0.08)
    assert auc(scores, labels)[0] == pytest.approx(roc_auc_score(labels, scores))


def test_a_like_pattern_matches_and_noise_does_not():
    matcher = Matcher.of(study(list(ORGANS) * 10).values, np.arange(30), CELLS, seed=0)
    head = study(["head"], seed=3).values
    assert set(np.flatnonzero(matcher.likeness(head)[0] > matcher.chance(head)) % 3) == {0}
    noise = np.random.default_rng(4).random((20, 1, len(X)))
    assert sum(matcher.likeness(each).max() > matcher.chance(each) for each in noise) <= 1


def test_faint_dye_is_no_stain_and_faint_fluorescence_may_be():
    faint = 0.02 * ORGANS["head"][None]
    assert is_unstained(faint, STAIN)[0]
    assert not is_unstained(faint, "brightness")[0]
