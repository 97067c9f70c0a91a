"""The merge of Clark et al. 2014."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from covarlab.methods.base import Combined, Fit
from covarlab.methods.corrections import scaled_to
from covarlab.msa.sample import Sample


@dataclass(frozen=True, kw_only=True)
class Merged(Combined):
    """The mean of several methods' scores, which favours the pairs that they agree on.

    Choose it to reproduce Clark et al. 2014, or to pool methods of your choice. Each method's scores are first scaled
    to fit the first's, by least squares. `raw` equals `score`.

    Args:
        inputs: The names, or labels, of the methods to merge. Any that were not asked for are added to the result.
    """

    name = "merged"
    colour = "#808080"

    inputs: Sequence[str] = ("mi3d", "plmdca", "gremlin")

    def combine(self, sample: Sample, fits: Sequence[Fit]) -> Fit:
        merged = np.mean([scaled_to(fit.score, fits[0].score) for fit in fits], axis=0)
        return Fit(merged, merged)
