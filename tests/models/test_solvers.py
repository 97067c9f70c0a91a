"""The solvers against their plain formulas."""

import numpy as np
import pytest
import scipy

import covarlab as cl
from covarlab.kernels.onehot import OneHot
from covarlab.models.graphical_lasso import graphical_lasso
from covarlab.models.solver import Objective, fit_potts
from covarlab.msa.alphabet import NUCLEOTIDE
from covarlab.msa.sample import Sample
from covarlab.work import Workers

Q, FIELD_PENALTY, PENALTY = 5, 0.3, 0.7


def problem(rows, columns=6):
    rng = np.random.default_rng(rows)
    codes = rng.integers(Q, size=(rows, columns), dtype=np.uint8)
    codes[:, 1] = np.where(rng.random(rows) < 0.7, codes[:, 0], 0)
    return codes, rng.uniform(0.2, 1, rows)


def objective(codes, weights, fields, couplings):
    onehot = np.eye(Q)[codes]
    logits = fields.T + np.einsum("aibj,njb->nia", couplings, onehot)
    loss = -np.einsum("n,nia,nia->", weights, scipy.special.log_softmax(logits, 2), onehot)
    return loss + FIELD_PENALTY * np.sum(fields**2) + PENALTY * np.sum(couplings.astype(float) ** 2) / 2


def random_direction(rng, columns=6):
    couplings = rng.normal(size=(Q, columns, Q, columns)) * (1 - np.eye(columns))[:, None]
    return rng.normal(size=(Q, columns)), couplings + couplings.transpose(2, 3, 0, 1)


@pytest.mark.parametrize("rows", [9, 80], ids=["in row space", "in coupling space"])
def test_the_gradient_agrees_with_finite_differences(rows):
    codes, weights = problem(rows)
    with Workers("test") as workers:
        point = Objective(codes, weights, Q, FIELD_PENALTY, PENALTY, workers)
        for _ in range(2):  # the second time, away from the start
            gradient = point.coupling_gradient()
            found = point.space.tables(gradient, np.arange(6)).astype(float)
            fields, couplings = point.fields[:, :6].copy(), point.space.tables(point.couplings, np.arange(6)).copy()
            dh, dj = random_direction(np.random.default_rng(0))
            # The solver's coupling gradient holds the centred fields still.
            moved = dh - np.einsum("aibj,njb,n->ai", dj, np.eye(Q)[codes], weights / weights.sum())
            ends = [objective(codes, weights, fields + e * moved, couplings + e * dj) for e in (1e-5, -1e-5)]
            expected = (ends[0] - ends[1]) / 2e-5
            assert np.sum(point.field_gradient[:, :6] * dh) + np.sum(found * dj) / 2 == pytest.approx(
                expected, rel=1e-4
            )
            squared, along = point.space.dots(gradient, [gradient, point.couplings])
            point.descend(-gradient, -0.1 * point.field_gradient, -squared, -along, squared)


@pytest.mark.parametrize("rows", [9, 80])
def test_the_fit_is_the_minimum_that_scipy_finds(rows):
    codes, weights = problem(rows, 5)
    upper = np.broadcast_to(np.triu(np.ones((5, 5), bool), 1)[:, None], (Q, 5, Q, 5))

    def value(x):
        couplings = np.zeros(upper.shape)
        couplings[upper] = x[5 * Q :]
        return objective(codes, weights, x[: 5 * Q].reshape(Q, 5), couplings + couplings.transpose(2, 3, 0, 1))

    best = scipy.optimize.minimize(value, np.zeros(5 * Q + upper.sum()), method="L-BFGS-B", options={"maxfun": 1e6})
    with Workers("test") as workers:
        model = fit_potts(codes, weights, Q, FIELD_PENALTY, PENALTY, 1e-6, 500, workers).model(NUCLEOTIDE)
    couplings = model.couplings.array.transpose("letter_i", "i", "letter_j", "j").values
    assert objective(codes, weights, model.fields.values.T, couplings) == pytest.approx(best.fun, rel=1e-5)
    assert model.minimum == pytest.approx(best.fun, rel=1e-5)


@pytest.mark.parametrize(("rows", "columns"), [(1500, 70), (60, 70), (40, 450)], ids=["deep", "shallow", "in parts"])
def test_scores_and_substitutions_are_those_of_the_whole_model(rows, columns):
    sample = Sample(np.random.default_rng(0).integers(21, size=(rows, columns), dtype=np.uint8))
    fit, model = cl.Gremlin().fit(sample), cl.Gremlin().model(sample)
    for i, j in [(0, 1), (3, columns - 1), (columns // 2, columns - 2), (columns - 2, columns - 1)]:
        table = model.couplings[i + 1, j + 1].values[:-1, :-1]
        assert fit.raw[i, j] == pytest.approx(np.linalg.norm(table - table.mean()), rel=1e-4)
    expected = model.substitutions(sample.alphabet.decode(sample.codes[0])).values[:, :-1]
    np.testing.assert_allclose(fit.substitutions, expected, atol=1e-4)


def test_one_hot_products_over_several_bands():
    rng = np.random.default_rng(0)
    codes = rng.integers(21, size=(2100, 64), dtype=np.uint8)
    dense = (codes[:, None] == np.arange(21)[:, None]).reshape(2100, -1)
    right, left = (rng.normal(size=(size, 80)).astype(np.float32) for size in dense.shape[::-1])
    with Workers("test") as workers:
        onehot = OneHot(codes, 21, workers)
        np.testing.assert_allclose(onehot.times(right, np.empty_like(left)), dense @ right, atol=1e-3)
        np.testing.assert_allclose(onehot.transposed_times(left, np.empty_like(right)), dense.T @ left, atol=1e-3)


def test_the_graphical_lasso_meets_its_optimality_conditions():
    sample, groups = np.cov(np.random.default_rng(0).normal(size=(12, 9))), np.arange(12) // 3
    with Workers("test") as workers:
        theta = graphical_lasso(sample, 0.1, groups, 1e-8, 500, workers).precision
    excess, held = np.linalg.inv(theta) - sample, (groups[:, None] == groups) & ~np.eye(12, dtype=bool)
    assert not theta[held].any() and 12 < np.count_nonzero(theta) < 120
    np.testing.assert_allclose(excess[theta != 0], 0.1 * np.sign(theta[theta != 0]), atol=1e-6)
    assert np.abs(excess[~held]).max() < 0.1 + 1e-6


@pytest.mark.parametrize("rows", [8, 200], ids=["by Woodbury", "by Cholesky"])
def test_mfdca_equals_the_textbook_inverse(rows):
    codes = problem(rows, 7)[0]
    onehot = np.eye(21)[codes]
    single = onehot.mean(0) / 2 + 0.5 / 21
    joint = np.einsum("nia,njb->iajb", onehot, onehot) / rows / 2 + 0.5 / 21**2
    for i in range(7):
        joint[i, :, i] = np.diag(single[i])
    covariance = (joint - np.multiply.outer(single, single))[:, :20, :, :20].reshape(140, 140)
    blocks = np.pad(np.linalg.inv(covariance).reshape(7, 20, 7, 20), [(0, 0), (0, 1)] * 2)
    blocks -= blocks.mean(1, keepdims=True)
    blocks -= blocks.mean(3, keepdims=True)
    expected = np.sqrt((blocks**2).sum((1, 3))) + np.diag([np.nan] * 7)
    np.testing.assert_allclose(cl.MfDCA(identity=None).under("default").fit(Sample(codes)).raw, expected, rtol=1e-4)
