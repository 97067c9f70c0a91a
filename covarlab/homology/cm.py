"""Correlated mutation (CM) profiles: how each column covaries with all the others, in a few numbers."""

from itertools import product

import numpy as np

from covarlab.homology import lpc
from covarlab.msa.alphabet import PROTEIN
from covarlab.work import Workers, kernel, spans

RESIDUE_PAIRS = ["".join(pair) for pair in product(PROTEIN.residues, repeat=2)]
_PSEUDOCOUNT = 0.05


def cepstra(codes: np.ndarray) -> np.ndarray:
    """The LPC cepstra of each column's `log_odds`, each order standardised: columns × 400 × 9."""
    rows, columns = codes.shape

    def part(span: tuple[int, int]) -> np.ndarray:
        autocorrelation = np.stack([lpc.autocorrelation(log_odds(codes, i)) for i in range(*span)], axis=1)
        return lpc.cepstra(lpc.predictor(autocorrelation))

    tasks = spans(columns, columns * max(400, rows))
    with Workers("CM profile", len(tasks)) as workers:
        by_order = np.concatenate(list(workers.map(part, tasks)), axis=1)
    spread = by_order.std((1, 2), keepdims=True)
    standard = (by_order - by_order.mean((1, 2), keepdims=True)) / np.where(spread > 0, spread, 1)
    return standard.astype(np.float32).transpose(1, 2, 0)


@kernel
def log_odds(codes: np.ndarray, i: int) -> np.ndarray:
    """ln f(a, b) / (f(a) f(b)), for a in column i and b in each other column: columns × 400."""
    rows, columns = codes.shape
    counts = np.zeros((columns, 21, 21), np.int32)
    for row in range(rows):
        for j in range(columns):
            counts[j, codes[row, i], codes[row, j]] += 1
    logs = np.log(np.arange(rows + 1) + _PSEUDOCOUNT)  # of every possible count
    odds = np.zeros((columns, 400))
    own, other = np.empty(20), np.empty(20)
    for j in range(columns):
        if j != i:
            own[:] = other[:] = 20 * _PSEUDOCOUNT
            for a in range(20):
                for b in range(20):
                    own[a] += counts[j, a, b]
                    other[b] += counts[j, a, b]
            log_own, log_other = np.log(own / own.sum()), np.log(other)
            for a in range(20):
                for b in range(20):
                    odds[j, 20 * a + b] = logs[counts[j, a, b]] - log_own[a] - log_other[b]
    return odds
