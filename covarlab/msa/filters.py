"""Choosing the rows to score."""

import numpy as np

from covarlab.work import kernel

MIN_COVERAGE = 0.5


def coverage(codes: np.ndarray, gap: int, chain: np.ndarray) -> np.ndarray:
    """The share of the columns in which each row has a residue; with several chains, the least of their shares."""
    present = codes != gap
    return np.min([present[:, chain == part].mean(1) for part in np.unique(chain)], axis=0)


@kernel
def non_redundant(codes: np.ndarray, gap: int, max_identity: float) -> np.ndarray:
    """Keep the first row and, in order, each that is not above `max_identity` to one already kept.

    Identity is over the columns where both rows have residues.
    """
    kept, size = np.empty(len(codes), np.int64), 0
    for row in range(len(codes)):
        for other in kept[:size]:
            both, same = np.uint16(0), np.uint16(0)
            for column in range(codes.shape[1]):
                a, b = codes[row, column], codes[other, column]
                both = np.uint16(both + ((a != gap) & (b != gap)))
                same = np.uint16(same + ((a != gap) & (a == b)))
            if same > max_identity * both + 1e-9:
                break
        else:
            kept[size] = row
            size += 1
    return kept[:size]
