"""Reading what `align` returned, and finding its two seeds in structures."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from covarlab.io.files import Source
from covarlab.msa.alignment import from_parsed
from covarlab.msa.formats import Parsed
from covarlab.result.kinds import PAIR, check_kind
from covarlab.structure.fetching import read_structure
from covarlab.structure.mapping import Match, match_structure
from covarlab.structure.reading import Structure


class Seed(NamedTuple):
    """A family's first row, with its whole sequence."""

    name: str
    sequence: str

    def match(self, structure: Source | Structure) -> Match:
        """The chain that holds this sequence."""
        alone = from_parsed(f"the sequence {self.name}", Parsed([self.name], [self.sequence]), "protein")
        return match_structure(alone, read_structure(structure))

    def trace(self, structure: Source | Structure) -> np.ndarray:
        """Each residue's Cα, NaN where the structure lacks it: residues × 3."""
        return self.match(structure).trace


def seeds(pair: xr.Dataset) -> tuple[Seed, Seed]:
    """The query's seed, and the template's. Anything but an aligned pair is refused."""
    check_kind(pair, PAIR)
    query = Seed(pair.attrs["query"], pair.attrs["query_sequence"])
    template = Seed(pair.attrs["template"], pair.attrs["template_sequence"])
    return query, template


def offsets(pair: xr.Dataset) -> np.ndarray:
    """The aligned pairs' offsets into the two sequences: pairs × 2."""
    return np.c_[pair.query_position.values, pair.template_position.values] - 1
