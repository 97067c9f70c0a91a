"""Fit `consensus` on both collections at many depths; then, from it, `consensus_esm2` on the PSICOV set.

Run `fitting.local_structure` first. Give one of the two names to fit only that.
"""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.families import CACHE, GROUPS, files, held_out, in_parallel, index
from benchmarks.scores import cb_distances, fit
from covarlab import MI, MfDCA
from covarlab.methods.consensus import describe_pairs, language_channel, network_input
from covarlab.methods.scoring import fitted_columns
from covarlab.models import local_structure
from covarlab.models.networks import channels_of, digests, load, side_by_side
from covarlab.msa.sample import Sample
from fitting.training import ResidualNetwork, arrays, save, train

DILATIONS = (1, 2, 4, 8, 1, 2, 4, 1)
_WIDTH = 32
_EMBED = 10  # channels to which a position's features are reduced
_CROP = 72  # the side of the square of pairs that one step sees
_MOST_ROWS, _MOST_COLUMNS = 4000, 260
_STEPS = {"consensus": 7000, "consensus_esm2": 1500}


def examples(name: str) -> list[Path]:
    """Write a family's features and contacts: very shallow, shallow and, if it has the rows, deep."""
    family = held_out(name)
    codes = family.codes[family.whole_rows]
    rng = np.random.default_rng(list(name.encode()))
    folder = CACHE / "consensus" / digests(["local_structure"])["local_structure"]  # the features depend on it
    depths = codes.shape[1] * np.exp(rng.uniform(np.log([0.1, 0.6, 3]), np.log([0.6, 3, 60])))
    paths = []
    for rows in np.unique(depths.clip(8, min(len(codes), _MOST_ROWS)).astype(int)):
        paths.append(path := folder / f"{name}-{rows}.npz")
        if not path.exists():
            whole = Sample(codes[np.r_[0, 1 + rng.choice(len(codes) - 1, rows - 1, replace=False)]])
            sample = whole.columns(kept := fitted_columns(whole))
            raws = {method.name: method.fit(sample).raw for method in (MI(), MfDCA(zpx=False))}
            pairs = describe_pairs(sample, np.arange(kept.sum()), raws)
            positions = local_structure.features(sample.codes, load("local_structure", family.member))
            path.parent.mkdir(parents=True, exist_ok=True)
            np.savez(
                path,
                inputs=json.dumps({"pairs": channels_of(pairs), "positions": channels_of(positions)}),
                pairs=side_by_side(pairs).astype(np.float16),
                positions=side_by_side(positions),
                kept=kept,
                distance=cb_distances(name).astype(np.float16),
            )
    return paths


def architecture(method: str, example: Path) -> dict[str, Any]:
    """What a method's file says of itself. Its inputs are those of the examples."""
    with np.load(example) as stored:
        inputs = json.loads(stored["inputs"].item())
    if method == "consensus_esm2":
        inputs["pairs"]["esm2"] = 1
    return {"inputs": inputs, "dilations": DILATIONS}


def fit_member(method: str, families: dict[str, list[Path]], group: int) -> dict[str, np.ndarray]:
    torch.manual_seed(group)
    rng = np.random.default_rng(group)
    own = []
    for name, paths in families.items():
        for stored in map(np.load, paths if files(name)[2] != group else []):
            block = np.ix_(stored["kept"], stored["kept"])
            pairs = stored["pairs"]
            if method == "consensus_esm2":
                pairs = np.dstack(
                    [pairs, np.nan_to_num(language_channel(fit(name, "L", "esm2").raw[block])).astype(np.float16)]
                )
            own.append((pairs, torch.from_numpy(stored["positions"]), stored["distance"][block]))
    network = ResidualNetwork(2, (own[0][0].shape[2] + 3 * _EMBED, _WIDTH, 1), DILATIONS, 0)
    embed = 0.1 * torch.randn(own[0][1].shape[1], _EMBED)
    if method == "consensus_esm2":
        start = dict(load("consensus").members[group])
        start["first.weight"] = np.insert(
            start["first.weight"], -3 * _EMBED, rng.normal(0, 0.1, (_WIDTH, 1, 1)), axis=1
        )
        embed = torch.tensor(start.pop("embed"))
        network.load_state_dict({key: torch.tensor(value) for key, value in start.items()})
    else:
        torch.nn.init.constant_(network.last.bias, -3)
    network.to(memory_format=torch.channels_last)

    def loss(example: tuple[np.ndarray, torch.Tensor, np.ndarray]) -> torch.Tensor:
        pairs, positions, distance = example
        starts = rng.integers(-_CROP // 3, len(pairs) - 2 * _CROP // 3, 2) if len(pairs) > _CROP else [0, 0]
        a, b = (slice(start, start + _CROP) for start in np.clip(starts, 0, max(len(pairs) - _CROP, 0)))
        noisy = positions + 0.05 * torch.randn_like(positions)
        values = network_input(torch.from_numpy(pairs[a, b]).float(), noisy[a], noisy[b], embed, torch)
        with torch.autocast("cpu", torch.bfloat16):
            logits = network(values[None].permute(0, 3, 1, 2))[0, 0]
        apart = torch.from_numpy(distance[a, b])
        return (
            torch.nn.functional.binary_cross_entropy_with_logits(
                logits.float(), (apart < 8).float(), (apart > 0).float()
            )
            * 10
        )

    train([*network.parameters(), embed.requires_grad_()], loss, own, _STEPS[method], 2.5e-3, 0.05)
    return arrays({**network.state_dict(), "embed": embed})


def _language_map(name: str) -> None:
    fit(name, "L", "esm2")


def main() -> None:
    domains = index("homologs")
    short = domains[(domains["columns"] <= _MOST_COLUMNS) & (domains["sequences"] >= 8)]
    names = [*index("contacts").index, *short.index]
    families = dict(zip(names, in_parallel(examples, names, "features"), strict=True))
    for method in sys.argv[1:] or _STEPS:
        if method == "consensus_esm2":
            families = {name: families[name] for name in index("contacts").index}
            in_parallel(_language_map, list(families), "ESM-2")
        members = in_parallel(partial(fit_member, method, families), range(GROUPS), method)
        save(method, architecture(method, families[names[0]][0]), members)


if __name__ == "__main__":
    main()
