"""ESM-2's contact map for the reference sequence (Lin et al. 2023). Only this module needs torch."""

from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from covarlab.errors import InputError, TooLargeError
from covarlab.methods.base import Fit, Method
from covarlab.methods.corrections import symmetric
from covarlab.msa.sample import Sample
from covarlab.work import Cost, Workers

_LONGEST = 1022  # residues, as in its training


@dataclass(frozen=True, kw_only=True)
class ESM2(Method):
    """Predict which residues touch from the reference sequence alone, with the ESM-2 protein language model.

    The alignment's other rows are not used. It takes up to 1,022 residues, and needs the `esm` extra:
    `pip install ".[esm]"`.

    Args:
        model: A name on the Hugging Face hub, downloaded at its first use, or a folder that holds the model.
    """

    name = "esm2"
    colour = "#44AA99"
    predicts_contacts = True
    cheaper = "consensus"

    model: str = "facebook/esm2_t30_150M_UR50D"

    def __post_init__(self) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            raise InputError('esm2 needs torch and transformers. In your clone of covarlab, run: pip install ".[esm]"')

    def cost(self, rows: int, columns: int, q: int) -> Cost:
        return Cost(5 + 2e-5 * columns**2, 1e9 + 12_000 * min(columns, _LONGEST) ** 2)

    def fit(self, sample: Sample) -> Fit:
        raw = np.full((sample.shape[1],) * 2, np.nan)
        sequence = sample.sequence or sample.alphabet.decode(sample.codes[0]).replace("-", "X")
        with Workers(self.name) as workers:
            for own in sample.chains:
                places = sample.places[own]
                is_whole = len(sample.chains) == 1 and len(sequence) <= _LONGEST
                start, end = (0, len(sequence)) if is_whole else (places[0], places[-1] + 1)
                if end - start > _LONGEST:
                    raise TooLargeError(
                        f"esm2 takes up to {_LONGEST:,} residues. Cut them with positions=(first, last)"
                    )
                contacts = workers.call(_contacts, self.model, sequence[start:end])
                raw[np.ix_(own, own)] = contacts[np.ix_(places - start, places - start)]
        np.fill_diagonal(raw, np.nan)
        raw = symmetric(raw)
        return Fit(raw, raw)


@lru_cache(1)
def _load(name: str) -> tuple[Any, Any]:
    from transformers import AutoTokenizer, EsmForMaskedLM

    return AutoTokenizer.from_pretrained(name), EsmForMaskedLM.from_pretrained(name, attn_implementation="eager").eval()


@lru_cache(4)  # each domain of a protein asks for the same map
def _contacts(name: str, sequence: str) -> np.ndarray:
    import torch

    tokenizer, model = _load(name)
    tokens = tokenizer(sequence.replace("J", "X"), return_tensors="pt")
    with torch.inference_mode():
        return model.predict_contacts(tokens["input_ids"], tokens["attention_mask"])[0].float().numpy()
