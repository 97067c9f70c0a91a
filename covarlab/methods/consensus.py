"""Contact prediction by a small network over other methods' maps and the columns' profiles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import ClassVar, Self

import numpy as np
import scipy

from covarlab.errors import InputError
from covarlab.methods.base import Combined, Fit, Method
from covarlab.methods.corrections import apc
from covarlab.methods.pair_features import MOST_ROWS, TRAITS, describe_pairs
from covarlab.models import contact_network, interface, local_structure
from covarlab.models.networks import Network, load
from covarlab.msa.sample import Sample
from covarlab.work import Cost, Workers

BETWEEN_CHAINS = "gremlin"  # a further input, for a complex

Between = tuple[np.ndarray, ...]  # what indexes the pairs between two chains


@dataclass(frozen=True, kw_only=True)
class Consensus(Combined):
    """Predict which residues of a protein touch, with a network that was fitted to known structures.

    It reads the maps of `mi` and `mfdca` and the columns' profiles, so it knows more than covariation, and helps most
    in shallow alignments. The score is the probability that two Cβ atoms lie within 8 Å. In a complex it also reads
    `gremlin`, for the pairs between chains. Their probabilities assume that the chains touch: `interface` tests that.

    Args:
        inputs: The labels of the methods that it reads. It was fitted on these, at their usual settings.
        member: For cross-validation, the one of its five networks to use, from 0. None averages them all.

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(*cl.example("rhomboid"), methods=cl.Consensus())
        >>> bool(cl.precision(cl.top_pairs(result, n=20)) > 0.7)  # the share that touch in the structure
        True
    """

    name = "consensus"
    colour = "#EE3377"
    parameter_files: ClassVar[tuple[str, ...]] = ("consensus", "local_structure", interface.WEIGHTS)
    predicts_contacts = True
    cheaper = "mfdca"

    inputs: Sequence[str] = ("mi", "mfdca")
    member: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_whole(0, member=self.member)

    def cost(self, rows: int, columns: int, q: int) -> Cost:
        used, size = min(rows, MOST_ROWS), TRAITS * columns
        of_traits = used * size * (1.5e-11 * used + 8e-12 * size)
        seconds = 0.1 + 7e-6 * columns**2 + 1e-7 * rows * columns + of_traits
        return Cost(seconds, 700 * columns**2 + 10 * rows * columns + 10 * used * size)

    def for_complex(self) -> Self:
        return self if BETWEEN_CHAINS in self.inputs else replace(self, inputs=(*self.inputs, BETWEEN_CHAINS))

    def check_inputs(self, inputs: Sequence[Method]) -> None:
        fitted_on = type(self).inputs
        inputs = inputs[:-1] if self.inputs[-1] == BETWEEN_CHAINS else inputs
        if len(inputs) != len(fitted_on):
            raise InputError(f"{self.name} was fitted on {', '.join(fitted_on)}. Leave inputs= as it is.")
        for name, method in zip(fitted_on, inputs, strict=True):
            usual = type(method)().under("default")
            same = all(getattr(method, k, None) == getattr(usual, k, None) for k in ("identity", "pseudocount"))
            if method.name != name or not same:
                raise InputError(f"{self.name} was fitted on the usual {name}. Give your variant a label of its own.")

    def combine(self, sample: Sample, fits: Sequence[Fit]) -> Fit:
        names = (*type(self).inputs, BETWEEN_CHAINS)
        raws = {name: fit.raw for name, fit in zip(names, fits, strict=False)}
        logits, interfaces = self.describe_interfaces(sample, raws)
        for between, described in interfaces:
            logits[between] = logits.T[between] = interface.log_odds(described)
        np.fill_diagonal(logits, np.nan)
        probability = scipy.special.expit(logits)
        return Fit(logits, probability, probability=probability)

    def _network(self) -> Network:
        return load(self.parameter_files[0], self.member)

    def describe_interfaces(
        self, sample: Sample, raws: Mapping[str, np.ndarray]
    ) -> tuple[np.ndarray, list[tuple[Between, interface.Described]]]:
        """The log-odds of contacts within chains; and for each two chains, what the interface model reads of them."""
        network = self._network()
        local_network = load(self.parameter_files[1], self.member)

        logits = np.full((sample.shape[1],) * 2, np.nan)
        chains = sample.chains
        depth = sample.usual_weights.sum()
        features = [local_structure.features(sample.codes[:, own], local_network) for own in chains]
        interfaces = []
        with Workers(self.name) as workers:

            def as_one_chain(*chosen: int) -> np.ndarray:
                own = np.concatenate([chains[k] for k in chosen])
                own_raws = {name: raws[name][np.ix_(own, own)] for name in type(self).inputs}
                pairs = describe_pairs(sample, own, own_raws, workers)
                positions = {name: np.vstack([features[k][name] for k in chosen]) for name in features[0]}
                return contact_network.log_odds(network, pairs, positions, depth, workers)

            for k, own in enumerate(chains):
                logits[np.ix_(own, own)] = as_one_chain(k)
            if BETWEEN_CHAINS not in raws or len(chains) == 1:
                return logits, []

            contacts = scipy.special.expit(logits)
            np.fill_diagonal(contacts, 1)
            sides = [
                interface.Side(known, contacts[np.ix_(own, own)]) for known, own in zip(features, chains, strict=True)
            ]
            couplings = apc(raws[BETWEEN_CHAINS], sample.chain)
            for a, b in combinations(range(len(chains)), 2):
                size = len(chains[a])
                between = np.ix_(chains[a], chains[b])
                maps = as_one_chain(a, b)[:size, size:], couplings[between], sample.both_present[between]
                interfaces.append((between, interface.describe(sides[a], sides[b], *maps, depth)))
        return logits, interfaces


@dataclass(frozen=True, kw_only=True)
class ConsensusESM2(Consensus):
    """Predict which residues touch as `Consensus` does, with the ESM-2 language model's map as one more input.

    It needs the `esm` extra: `pip install ".[esm]"`. Pairs between chains get NaN.

    Args:
        inputs: The labels of the methods that it reads. It was fitted on these, at their usual settings.
        member: For cross-validation, the one of its five networks to use, from 0. None averages them all.
    """

    name = "consensus_esm2"
    colour = "#AA3355"
    parameter_files = ("consensus_esm2", "local_structure")

    inputs: Sequence[str] = ("mi", "mfdca", "esm2")

    def for_complex(self) -> Self:
        return self
