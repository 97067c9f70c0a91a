from importlib.util import find_spec

import numpy as np
import pytest

from covarlab.models.contact_network import Layers, calibrated, forward
from covarlab.models.networks import FITTED, load
from covarlab.work import Workers


def inputs(size):
    network, rng = load("consensus"), np.random.default_rng(0)
    channels = {of: sum(own.values()) for of, own in network.architecture["inputs"].items()}
    pairs = rng.normal(0, 0.5, (size, size, channels["pairs"])).astype(np.float32)
    return pairs, rng.normal(0, 0.3, (size, channels["positions"])).astype(np.float32)


def run(pairs, positions):
    network = load("consensus")
    with Workers("test") as workers:
        return forward(Layers(network.members[0], workers), network.architecture["steps"], pairs, positions)


def test_numpy_runs_what_torch_was_trained_as(need):
    need(find_spec("torch"), "torch is not installed")
    import torch

    from fitting.contact_training import TorchLayers

    network = load("consensus")
    pairs, positions = inputs(136)
    layers = TorchLayers({name: torch.tensor(value) for name, value in network.members[0].items()})
    expected = forward(layers, network.architecture["steps"], torch.tensor(pairs), torch.tensor(positions))
    np.testing.assert_allclose(run(pairs, positions), expected.numpy(), atol=2e-3)


def test_a_pair_hears_of_partners_at_the_far_end_of_the_chain():
    pairs, positions = inputs(320)
    changed = pairs.copy()
    changed[:40, 290:] += 2
    changed[290:, :40] += 2
    assert np.abs(run(changed, positions) - run(pairs, positions))[:10, 30:40].mean() > 0.01


@pytest.mark.parametrize("name", ["consensus", "consensus_esm2"])
def test_calibration_never_reorders_pairs(name):
    logits = np.linspace(-20, 12, 200)[:, None, None]
    for member in load(name).members:
        found = calibrated(logits, np.geomspace(3, 10_000, 9)[:, None], np.geomspace(1, 1e6, 9), member["calibration"])
        assert (np.diff(found, axis=0) > 0).all()


def test_the_parameters_stay_small():
    assert sum(path.stat().st_size for path in FITTED.iterdir()) < 6e6
