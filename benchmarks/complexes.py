"""The paired alignments whose interfaces are known, described as the interface model sees them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import covarlab as cl
from benchmarks.families import DATA
from covarlab.methods import resolve
from covarlab.methods.corrections import apc
from covarlab.methods.scoring import fitted_columns
from covarlab.msa.filters import resolve_filters
from covarlab.msa.selection import select

# `consensus` was fitted on relatives of a chain of these three, by hmmsearch at E < 0.001. This member of it was not.
_UNSEEN_BY = {"1BXR_A_1BXR_B": 0, "1ZUN_A_1ZUN_B": 3, "2Y69_A_2Y69_B": 1}


@dataclass(frozen=True, eq=False)
class Complex:
    """Each array has an entry for each pair between the chains. Complexes that share a chain share a `group`."""

    group: str
    described: dict[str, np.ndarray]
    gremlin: np.ndarray
    touches: np.ndarray


def names() -> list[str]:
    return sorted(path.name.removesuffix(".a3m.gz") for path in (DATA / "complexes").glob("*.a3m.gz"))


def complex_of(job: tuple[str, int, bool]) -> Complex:
    """From a name, every how many rows to take, and whether to pair them at random, as in a family with no signal."""
    name, step, at_random = job
    alignment = cl.read_alignment(DATA / "complexes" / f"{name}.a3m.gz")[::step]
    selection = select(alignment, 0, resolve_filters(None), None, alignment.lengths)
    (block,) = selection.blocks
    sample = selection.sample(block)
    if at_random:
        codes = sample.codes.copy()
        second = sample.chains[1]
        codes[1:, second] = np.random.default_rng(0).permutation(codes[1:, second])
        sample = replace(sample, codes=codes)
    kept = fitted_columns(sample)
    sample = sample.columns(kept)
    consensus, *inputs = resolve(cl.Consensus(member=_UNSEEN_BY.get(name)).for_complex(), "default")
    raws = {method.label: method.fit(sample).raw for method in inputs}  # type: ignore[attr-defined]
    ((between, described),) = consensus.describe_interfaces(sample, raws)[1]  # type: ignore[attr-defined]

    close = pd.read_csv(DATA / "complexes" / f"{name}.csv.gz").query("distance < 8")
    touches = np.zeros((len(kept),) * 2, bool)
    touches[close.i - 1, close.j - 1] = True
    return Complex(
        group=name.partition("_")[0],
        described={measure: values.ravel().astype(np.float32) for measure, values in described.items()},
        gremlin=apc(raws["gremlin"], sample.chain)[between].ravel(),
        touches=touches[np.ix_(kept, kept)][between].ravel(),
    )
