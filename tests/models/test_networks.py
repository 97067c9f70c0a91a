import json
import os
import shutil

import numpy as np
import pytest
import scipy

import covarlab as cl
from covarlab.models import networks
from tests.helpers import ROWS, fasta

ALIGNERS_FILES = ["aligner", "aligner_consensus", "aligner_local_structure"]


@pytest.fixture
def rewrite(tmp_path, monkeypatch):
    """Use a scratch copy of the fitted files. Gives a function that edits one's architecture and weights."""
    monkeypatch.setattr(networks, "FITTED", shutil.copytree(networks.FITTED, tmp_path / "fitted"))

    def rewrite(name, edit):
        weights = dict(np.load(networks.path_of(name)))
        architecture = json.loads(weights.pop("architecture").item())
        edit(architecture, weights)
        described = {"architecture": json.dumps(architecture)} if architecture else {}
        np.savez(networks.path_of(name), **described, **weights)

    return rewrite


NETWORKS = ("consensus", "local_structure")


def refit(architecture, weights):
    weights["last.weight"] *= 0.5


def consensus():
    return cl.analyze(fasta(ROWS), methods="consensus").score.values[0]


def two_families():
    return cl.read_family(fasta(ROWS)), cl.read_family(fasta([row[3:] for row in ROWS[::2]]))


@pytest.mark.parametrize("name", NETWORKS)
def test_scores_and_digests_follow_a_file_that_changes(rewrite, name):
    rewrite(name, refit)
    scores, digests = consensus(), networks.digests(cl.Consensus.parameter_files)
    before = networks.path_of(name).stat()
    rewrite(name, refit)
    os.utime(networks.path_of(name), ns=(before.st_atime_ns, before.st_mtime_ns))  # only the content tells
    assert not np.allclose(consensus(), scores, equal_nan=True)
    assert [key for key, digest in networks.digests(digests).items() if digest != digests[key]] == [name]


@pytest.mark.parametrize("mode", [None, "ppa_ss"])
def test_the_aligner_does_not_change_when_the_other_networks_do(rewrite, mode):
    before = cl.align(*two_families(), mode=mode)
    for name in NETWORKS:
        rewrite(name, refit)
    assert cl.align(*two_families(), mode=mode).identical(before)


@pytest.mark.parametrize("name", ALIGNERS_FILES[1:])
def test_families_that_were_read_earlier_follow_the_aligners_own_files(rewrite, name):
    families = two_families()
    before = cl.align(*families)
    rewrite(name, refit)
    after = cl.align(*families)
    assert not after.equals(before)
    assert after.identical(cl.align(*two_families()))


@pytest.mark.parametrize(
    ("options", "also"), [({}, []), ({"mode": "ppa"}, ["modes.json"]), ({"mode": "ppa", "preset": "paper"}, [])]
)
def test_an_alignment_records_the_files_that_made_it(options, also):
    pair = cl.align(*two_families(), **options)
    assert cl.settings(pair)["parameters"] == networks.digests(ALIGNERS_FILES + also)


def test_the_dilations_are_the_files(rewrite):
    before = consensus()
    rewrite("local_structure", lambda architecture, _: architecture["dilations"].reverse())
    assert not np.allclose(between := consensus(), before, equal_nan=True)
    rewrite("consensus", lambda architecture, _: architecture.update(steps=[4, *architecture["steps"][1:]]))
    assert not np.allclose(consensus(), between, equal_nan=True)


def test_the_order_of_the_inputs_is_the_files(rewrite):
    def put_the_first_last(architecture, weights):
        pairs = architecture["inputs"]["pairs"]
        pairs["log_separation"] = pairs.pop("log_separation")
        of_pairs = weights["first.weight"][:, :, : len(pairs)]
        of_pairs[:] = np.roll(of_pairs, -1, axis=2)

    before = consensus()
    rewrite("consensus", put_the_first_last)
    np.testing.assert_allclose(consensus(), before, atol=1e-5)


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (lambda architecture, _: architecture["inputs"]["pairs"].update(tree=1), "'tree' of pairs .* gets none"),
        (lambda architecture, _: architecture["inputs"]["positions"].update(torsion=9), "'torsion' .* 9 .* gets 8"),
        (lambda architecture, _: architecture["steps"].pop(), "each of its 16 layers"),
        (lambda architecture, _: architecture.clear(), "does not describe its architecture"),
        (lambda _, weights: weights.update({"steps.0.bias": np.zeros((5, 24))}), "multiple of 32"),
    ],
    ids=["unknown input", "wider input", "too few dilations", "no architecture", "odd width"],
)
def test_a_file_that_the_code_cannot_run_is_refused(rewrite, edit, reason):
    rewrite("consensus", edit)
    with pytest.raises(cl.InputError, match=rf"consensus\.npz does not suit .*{reason}"):
        consensus()


def test_the_aligner_does_not_hide_a_contact_predictor_that_it_cannot_run(rewrite):
    rewrite("aligner_consensus", lambda architecture, _: architecture["inputs"]["pairs"].update(tree=1))
    with pytest.raises(cl.InputError, match=r"aligner_consensus\.npz does not suit"):
        cl.align(*two_families())


@pytest.mark.parametrize(("shape", "dilation"), [((7, 5), 1), ((7, 4), 8), ((9, 9), 2)])
def test_a_convolution_against_scipy(shape, dilation):
    rng = np.random.default_rng(0)
    grid, taps, bias = (rng.normal(size=size).astype(np.float32) for size in [(*shape, 32), (3, 3, 32, 32), 32])
    spread = np.zeros((2 * dilation + 1, 2 * dilation + 1, 32, 32))
    spread[::dilation, ::dilation] = taps
    padded = np.pad(grid.clip(0), [(dilation, dilation), (dilation, dilation), (0, 0)])
    expected = np.dstack([scipy.signal.correlate(padded, spread[..., k], "valid") for k in range(32)]) + bias
    np.testing.assert_allclose(networks.convolved(grid, taps, bias, dilation, slice(2, 7)), expected[2:7], atol=1e-4)


@pytest.mark.parametrize(("shape", "dilation", "width"), [((9,), 2, 64), ((4,), 8, 32)])
def test_the_network_against_scipy(shape, dilation, width):
    rng, ones = np.random.default_rng(0), [1] * len(shape)
    sizes = {"first": (width, 3, *ones), "blocks.0": (width, width, *[3] * len(shape)), "last": (2, width, *ones)}
    member = {f"{name}.weight": rng.normal(size=size).astype(np.float32) / 4 for name, size in sizes.items()}
    member |= {f"{name}.bias": rng.normal(size=size[0]).astype(np.float32) for name, size in sizes.items()}

    def layer(channels, name):
        weight = member[f"{name}.weight"]
        spread = np.zeros((*weight.shape[:2], *[(taps - 1) * dilation + 1 for taps in weight.shape[2:]]))
        spread[(..., *[slice(None, None, dilation)] * len(shape))] = weight
        return np.array(
            [
                bias + sum(scipy.signal.correlate(*both, "same") for both in zip(channels, own, strict=True))
                for own, bias in zip(spread, member[f"{name}.bias"], strict=True)
            ]
        )

    values = rng.normal(size=(3, *shape))
    hidden = layer(values, "first")
    expected = layer((hidden + layer(hidden.clip(0), "blocks.0")).clip(0), "last")
    found = networks.residual_network(np.moveaxis(values, 0, -1).astype(np.float32), member, [dilation])
    np.testing.assert_allclose(found, np.moveaxis(expected, 0, -1), atol=1e-4)
