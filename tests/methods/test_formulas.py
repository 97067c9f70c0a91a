"""Methods against their definitions, written out slowly in plain NumPy. Nothing here calls the package's own steps."""

import io
import itertools

import numpy as np
import pytest
import scipy

import covarlab as cl

Q, GAP = 21, 20
COLUMNS = 12
OFF_DIAGONAL = ~np.eye(COLUMNS, dtype=bool)


@pytest.fixture(scope="module")
def codes():
    """A stretch of the bundled trypsins, with gaps and with near-identical rows."""
    whole = cl.read_alignment(cl.example("trypsin")[0]).codes
    codes = whole[:, whole[0] != GAP][::12, 14 : 14 + COLUMNS]
    assert (codes == GAP).any()
    return codes


def analyze(codes, *methods):
    rows = np.array(list("ACDEFGHIKLMNPQRSTVWY-"))[codes]
    text = "".join(f">row{k}\n{''.join(row)}\n" for k, row in enumerate(rows))
    return cl.analyze(io.StringIO(text), methods=list(methods), preset="paper")


def assert_close(found, expected, tolerance):
    """Off the diagonal, to a share of the largest value."""
    expected = expected[OFF_DIAGONAL]
    assert expected.std() > 0
    np.testing.assert_allclose(found.values[OFF_DIAGONAL], expected, rtol=0, atol=tolerance * np.abs(expected).max())


def matches(codes):
    return (codes[:, None] == codes).sum(2)


def counts(codes, weights):
    """The summed weights of each symbol, [i, a], and of each pair of symbols, [i, a, j, b]."""
    onehot = np.eye(Q)[codes]
    return np.einsum("n,nia->ia", weights, onehot), np.einsum("n,nia,njb->iajb", weights, onehot, onehot, optimize=True)


def apc(scores):
    scores = np.where(OFF_DIAGONAL, scores, np.nan)
    means = np.nanmean(scores, 1)
    return scores - np.outer(means, means) / np.nanmean(scores)


def zpx(scores):
    spread = np.nanstd(scores, 1, ddof=1)
    z = (scores - np.nanmean(scores, 1)[:, None]) / np.where(spread > 0, spread, np.inf)[:, None]
    return np.where((z < 0) & (z.T < 0), -z * z.T, z * z.T)


def least_squares_multiple(scores, target):
    return scores * np.nansum(scores * target) / np.nansum(scores * scores)


def shrunk(covariance):
    """The first of the mixtures with a multiple of the identity, in steps of 1e-4, that is positive definite."""
    mean = np.diag(covariance).mean()
    least = np.linalg.eigvalsh(covariance)[0]  # mixing moves every eigenvalue alike
    t = next(t for t in np.arange(10_001) / 10_000 if (1 - t) * least + t * mean > 0)
    return (1 - t) * covariance + t * mean * np.eye(len(covariance)), t


def sparse_inverse(covariance, penalty, held_at_zero=False):
    """The minimum of −ln det Θ + tr(CΘ) + penalty Σ|Θ|, by ADMM (Boyd et al. 2011): not the package's algorithm."""
    rho = np.diag(covariance).mean() ** 2
    sparse = dual = np.zeros_like(covariance)
    for _ in range(5000):
        values, vectors = np.linalg.eigh(rho * (sparse - dual) - covariance)
        dense = vectors * (values + np.sqrt(values**2 + 4 * rho)) / (2 * rho) @ vectors.T
        before = sparse
        sparse = np.sign(dense + dual) * np.maximum(np.abs(dense + dual) - penalty / rho, 0)
        sparse = np.where(held_at_zero, 0, sparse)
        dual = dual + dense - sparse
        if max(np.abs(dense - sparse).max(), np.abs(before - sparse).max()) < 1e-7 * sparse.max():
            return sparse
    raise AssertionError("The test's own solver did not converge.")


def test_hppca(codes):
    weights = 1 / (10 * matches(codes) > 8 * COLUMNS).sum(1)
    single, joint = counts(codes, weights / weights.sum())
    single = single / 2 + 0.5 / Q
    joint = joint / 2 + 0.5 / Q**2
    for i in range(COLUMNS):
        joint[i, :, i] = np.diag(single[i])
    covariance = (joint - np.multiply.outer(single, single))[:, :20, :, :20]  # one symbol is left out
    whiten = np.linalg.inv(scipy.linalg.block_diag(*(scipy.linalg.sqrtm(covariance[i, :, i]) for i in range(COLUMNS))))
    values, vectors = np.linalg.eigh(whiten @ covariance.reshape(whiten.shape) @ whiten)
    patterns = np.count_nonzero((values < 0.8) | (values > 1.2))
    couplings = np.zeros(whiten.shape)
    for k in np.argsort(values - 1 - np.log(values))[-patterns:]:
        u = whiten @ vectors[:, k]
        couplings += (1 - 1 / values[k]) * np.outer(u, u)
    blocks = np.pad(couplings.reshape(covariance.shape), [(0, 0), (0, 1)] * 2)
    blocks -= blocks.mean(1, keepdims=True)  # the zero-sum gauge
    blocks -= blocks.mean(3, keepdims=True)
    raw = np.sqrt((blocks**2).sum((1, 3)))

    result = analyze(codes, "hppca")
    assert cl.settings(result)["fits"]["hppca"]["patterns"] == patterns
    assert_close(result.raw[0], raw, 1e-9)
    assert_close(result.score[0], zpx(apc(raw)), 1e-9)


def test_psicov(codes):
    mean_identity = matches(codes)[np.triu_indices(len(codes), 1)].mean() / COLUMNS
    differing = COLUMNS - matches(codes)
    weights = 1 / (differing < int(min(0.6, 0.1216 / mean_identity) * COLUMNS)).sum(1)
    single, joint = counts(codes, weights)
    single = (single + 1) / (weights.sum() + Q)
    joint = (joint + 1 / Q) / (weights.sum() + Q)
    covariance = joint - np.multiply.outer(single, single)
    for i in range(COLUMNS):
        covariance[i, :, i] = np.diag(single[i] * (1 - single[i]))
    covariance, shrinkage = shrunk(covariance.reshape(COLUMNS * Q, -1))
    within_a_column = np.kron(np.eye(COLUMNS), 1 - np.eye(Q)) == 1
    theta = sparse_inverse(covariance, 0.001, within_a_column).reshape(joint.shape)
    raw = np.abs(theta[:, :GAP, :, :GAP]).sum((1, 3))

    result = analyze(codes, "psicov")
    assert cl.settings(result)["fits"]["psicov"]["shrinkage"] == shrinkage
    assert_close(result.raw[0], raw, 1e-3)
    assert_close(result.score[0], zpx(apc(raw)), 1e-3)


def test_slpsicov(codes):
    present = codes != GAP
    same_residues = ((codes[:, None] == codes) & present).sum(2)
    shorter = np.minimum.outer(present.sum(1), present.sum(1))
    neighbours = (10 * same_residues >= 9 * shorter) & (shorter > 0)
    weights = 1 / (neighbours | np.eye(len(codes), dtype=bool)).sum(1)
    tables = []
    for column, has_residue in zip(codes.T, present.T, strict=True):
        table = np.eye(Q)[column, :GAP]
        never_seen = np.outer(has_residue, ~table.any(0))
        table[never_seen] = 1 / max(never_seen.sum(), 1)
        table *= weights[:, None]
        table /= table.sum()
        table[has_residue] -= table[has_residue].mean(0)
        tables.append(table)
    norms = [np.linalg.norm(a.T @ b) for a, b in itertools.product(tables, repeat=2)]
    covariance, shrinkage = shrunk(np.reshape(norms, (COLUMNS, COLUMNS)))

    result = analyze(codes, "slpsicov")
    fit = cl.settings(result)["fits"]["slpsicov"]
    theta = sparse_inverse(covariance, fit["penalty"])  # any penalty that gives the density is right
    assert np.mean(theta[OFF_DIAGONAL] != 0) == pytest.approx(0.35, abs=0.015)
    assert fit["shrinkage"] == shrinkage
    assert_close(result.raw[0], -theta, 1e-3)

    plain = apc(-theta)
    partial = apc(-theta / np.sqrt(np.outer(np.diag(theta), np.diag(theta))))
    score = zpx(plain + least_squares_multiple(partial, plain))
    both_present = (present[:, :, None] & present[:, None]).mean(0)
    assert_close(result.score[0], (score - np.nanmin(score)) * both_present, 1e-3)


def test_merged(codes):
    mi3d, plmdca, gremlin = analyze(codes, "mi3d", "plmdca", "gremlin").score.values
    expected = (mi3d + least_squares_multiple(plmdca, mi3d) + least_squares_multiple(gremlin, mi3d)) / 3

    result = analyze(codes, "merged").sel(algorithm="merged")
    assert_close(result.score, expected, 1e-12)
    assert_close(result.raw, expected, 1e-12)
