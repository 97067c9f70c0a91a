"""Whether a file's B-factors are a prediction's confidence (pLDDT)."""

import re

import numpy as np
import scipy

from covarlab.structure.chains import Chain

_PREDICTED = re.compile(r"(?m)_ma_qa_metric|^PARENT |(?i:^(TITLE|REMARK|HEADER).*(alphafold|esmfold|plddt))")
_EXPERIMENTAL = re.compile(r"(?m)^(EXPDTA|_exptl\.)")
_SMALLEST_CORE = 50  # residues
_AROUND = 12.0  # Å between trace atoms
_CLEAR_TREND = 0.3


def holds_plddt(text: str, chain: Chain) -> bool:
    """The header says so or, in a file without one, the chain's values look like it."""
    plddt = chain.plddt
    if _PREDICTED.search(text):
        return bool(plddt.any())
    if _EXPERIMENTAL.search(text) or len(set(plddt)) == 1 or not 50 < plddt.max() <= 100:
        return False
    trend = _trend_with_burial(chain)
    one_value_each = all(len({atom.b_iso for atom in residue}) == 1 for residue in chain.residues)
    if one_value_each and all(len(residue) > 1 for residue in chain.residues):
        return trend > -_CLEAR_TREND
    if np.median(plddt) <= 50:
        return False
    out_of_one = all(atom.b_iso <= 1 for residue in chain.residues for atom in residue)
    return trend > (-_CLEAR_TREND if out_of_one else _CLEAR_TREND)


def _trend_with_burial(chain: Chain) -> float:
    """A correlation: towards a molecule's core, confidence rises and B-factors fall."""
    if len(chain.residues) < _SMALLEST_CORE:
        return 0.0
    neighbours = scipy.spatial.KDTree(chain.trace).query_ball_point(chain.trace, _AROUND, return_length=True)
    return float(scipy.stats.spearmanr(chain.b_factors, neighbours).statistic)
