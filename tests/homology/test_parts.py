"""Each part of the second paper against a slow, direct formula."""

import itertools

import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st

import covarlab as cl
from covarlab.homology import crf, lpc
from covarlab.homology.modes import Comparison
from covarlab.kernels.pairwise import best_path
from covarlab.msa.profile import BACKGROUND
from covarlab.structure.superposition import superpose
from tests.helpers import AMINO_ACIDS, ROWS, fasta

seeds = st.integers(0, 10**6)


@given(seeds)
def test_lpc_against_scipy_and_cepstra_against_an_fft(seed):
    signal = np.random.default_rng(seed).normal(0.5, 1, 40)
    r = np.correlate(signal, signal, "full")[39:46]
    a = lpc.predictor(lpc.autocorrelation(signal))
    np.testing.assert_allclose(a, scipy.linalg.solve_toeplitz(r[:6], r[1:]), atol=1e-10)
    spectrum = 1 / np.abs(np.fft.rfft(np.r_[1, -a], 8192)) ** 2
    np.testing.assert_allclose(lpc.cepstra(a), np.fft.irfft(np.log(spectrum))[1:10], atol=1e-8)
    assert not lpc.cepstra(lpc.predictor(lpc.autocorrelation(0 * signal[:3]))).any()


def every_alignment(rows, columns):
    for size in range(min(rows, columns) + 1):
        for a, b in itertools.product(*(itertools.combinations(range(n), size) for n in (rows, columns))):
            yield list(zip(a, b, strict=True))


def value(path, scores, opening, extension):
    """At each end, the overhang of one sequence is free."""

    def cost(*gaps):
        return [opening + (gap - 1) * extension if gap else 0 for gap in gaps]

    if not len(path):
        return 0
    ends = min(cost(*path[0])) + min(cost(*(np.array(scores.shape) - 1 - path[-1])))
    return sum(scores[i, j] for i, j in path) - ends - sum(cost(*(np.diff(path, axis=0) - 1).ravel()))


@given(seeds, st.integers(1, 5), st.integers(1, 5), st.floats(0.3, 2), st.floats(0, 0.3))
def test_dynamic_programming_against_brute_force(seed, rows, columns, opening, extension):
    scores = np.random.default_rng(seed).normal(0, 2, (rows, columns))
    path, found = best_path(scores, opening, extension)
    best = max(value(other, scores, opening, extension) for other in every_alignment(rows, columns))
    assert found == pytest.approx(best) == value(path, scores, opening, extension)


@given(seeds, st.integers(1, 4), st.integers(1, 4))
def test_the_posterior_against_every_alignment(seed, rows, columns):
    odds, moves = np.exp(np.random.default_rng(seed).normal(size=(5, rows + 1, columns + 1))), []
    for path in every_alignment(rows, columns):
        own, (i, j) = [], (0, 0)
        for a, b in [*path, (rows, columns)]:
            own += [(crf.OPEN_DOWN + (k > i), k + 1, j) for k in range(i, a)]
            own += [(crf.OPEN_ACROSS + (k > j), a, k + 1) for k in range(j, b)]
            own += [(crf.MATCH, a + 1, b + 1)] * (a < rows)
            i, j = a + 1, b + 1
        moves.append(tuple(np.transpose(own)))
    expected, total = np.zeros_like(odds), sum(odds[own].prod() for own in moves)
    for own in moves:
        expected[own] += odds[own].prod() / total
    found, log_total = crf.marginals(odds)
    found[crf.MATCH, 0, 0] = 0  # the start
    np.testing.assert_allclose(found, expected, atol=1e-12)
    assert log_total == pytest.approx(np.log(total))


def direct_maxsub(fixed, moving):
    def distances(chosen):
        centres = fixed[chosen].mean(0), moving[chosen].mean(0)
        turn = scipy.spatial.transform.Rotation.align_vectors(fixed[chosen] - centres[0], moving[chosen] - centres[1])[
            0
        ]
        return np.linalg.norm(turn.apply(moving - centres[1]) + centres[0] - fixed, axis=1)

    found = []
    for first in range(len(fixed) - 3):
        chosen = np.isin(np.arange(len(fixed)), range(first, first + 4))
        for k in (1, 2, 3, 4):
            chosen |= distances(chosen) <= 3.5 * k / 4
        d = distances(chosen)
        found.append(d[chosen & (d <= 3.5)])
    return np.sum(1 / (1 + (max(found, key=len) / 3.5) ** 2)) / len(fixed)


@pytest.mark.parametrize("noise", [0, 1, 2.5])
def test_maxsub_against_the_direct_formula(noise):
    rng = np.random.default_rng(1)
    fixed = np.cumsum(rng.normal(0, 2.2, (40, 3)), axis=0)
    moving = scipy.spatial.transform.Rotation.from_rotvec([1, 2, 2]).apply(fixed) + 30 + rng.normal(0, noise, (40, 3))
    found = superpose(fixed, moving, np.c_[:40, :40]).score
    assert found == pytest.approx(direct_maxsub(fixed, moving) if noise else 1, abs=1e-6)
    assert superpose(fixed, -fixed, np.c_[:40, :40]).score < 0.7  # a mirror image is no match


def test_thinning():
    seed = AMINO_ACIDS
    rows = [seed, seed[:14] + "A" * 6, seed[:13] + "A" * 7, "W" * 9 + "-" * 11, "W" * 10 + "-" * 10, "W" * 20]
    assert cl.read_family(fasta(rows)).thinned.row.values.tolist() == [0, 2, 4]


def test_the_sequence_profile():
    found = cl.read_family(fasta(["WA", "WA", "WD", "-D"])).sequence_profile
    weights = np.array([1 / 3 + 1 / 4] * 3 + [1 / 4]) / 2
    assert found.frequency.sel(position=2, residue="A") == pytest.approx(weights[:2].sum())
    np.testing.assert_allclose(2 ** (found.pssm.values / 2) @ BACKGROUND, 1)
    alone = cl.read_family(fasta(["WA"])).sequence_profile.pssm.sel(position=1)
    assert alone.sel(residue=["W", "F", "D"]).values == pytest.approx([11, 1, -4], abs=0.4)  # BLOSUM62's


def test_log_odds_and_cm_scores():
    query, template = cl.read_family(fasta(ROWS)), cl.read_family(fasta([row[3:] for row in ROWS[::2]]))
    onehot = np.eye(21)[query.thinned.values][..., :20]
    joint = onehot[:, 2].T @ onehot[:, 21] + 0.05
    expected = np.log(joint * joint.sum() / np.outer(joint.sum(1), joint.sum(0)))
    np.testing.assert_allclose(query.log_odds(3).sel(other=22), expected.ravel(), atol=1e-12)
    assert not query.log_odds(3).sel(other=3).any()
    np.testing.assert_allclose(query.cm_profile.std(["position", "residues"]), 1, atol=1e-4)
    apart = np.linalg.norm(query.cm_profile[4].values - template.cm_profile[7].values, axis=1)
    assert Comparison(query, template).term("cm_score", 3.2)[4, 7] == pytest.approx(
        0.025 * np.sum(3.2 - apart), abs=1e-4
    )
    np.testing.assert_array_equal(np.sort(query.shuffled().thinned, 0), np.sort(query.thinned, 0))
