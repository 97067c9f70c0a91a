"""Fit the model of interfaces, and print its precision and calibration with each complex left out in turn."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy

from benchmarks.complexes import Complex, complex_of, names
from benchmarks.running import in_parallel, markdown
from covarlab.io.files import write_text
from covarlab.models.interface import RANKING, WEIGHTS, Described, log_odds, with_ranks
from covarlab.models.networks import path_of

CASES = {"all rows": (1, False), "a quarter of the rows": (4, False), "half, paired at random": (2, True)}
_RIDGE = 1
_EASY_SHARE = 0.02  # of the pairs that are plainly apart, so many stand for the rest
_BINS = (0.02, 0.1, 0.3, 0.5, 0.7, 1)


def regression(complexes: Sequence[Complex], measures: Sequence[Described]) -> dict[str, float]:
    """Logistic, by Newton's method, with a slight ridge."""
    rng = np.random.default_rng(0)
    rows, touches, counts = [], [], []
    for own, described in zip(complexes, measures, strict=True):
        network = own.described["network"]
        is_hard = own.touches | (own.described["coupling"] > 2.5) | (network > np.quantile(network, 0.98))
        kept = is_hard | (rng.random(len(is_hard)) < _EASY_SHARE)
        rows.append(np.column_stack([values[kept] for values in described.values()]))
        touches.append(own.touches[kept])
        counts.append(np.where(is_hard[kept], 1, 1 / _EASY_SHARE))
    x, y, count = np.vstack(rows).astype(float), np.concatenate(touches), np.concatenate(counts)
    ridge = _RIDGE * x.var(0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = x @ weights
        value = count @ np.logaddexp(0, logits) - logits[y].sum() + ridge @ weights**2
        return value, x.T @ (count * scipy.special.expit(logits) - y) + 2 * ridge * weights

    def curvature(weights: np.ndarray) -> np.ndarray:
        p = scipy.special.expit(x @ weights)
        return x.T * (count * p * (1 - p)) @ x + 2 * np.diag(ridge)

    start = np.where(np.array(list(measures[0])) == "constant", scipy.special.logit(y.sum() / count.sum()), 0)
    best = scipy.optimize.minimize(loss, start, jac=True, hess=curvature, method="trust-exact", options={"gtol": 0.01})
    return dict(zip(measures[0], best.x.round(4).tolist(), strict=True))


def fit_ranking(complexes: Sequence[Complex]) -> dict[str, float]:
    return regression(complexes, [{name: own.described[name] for name in RANKING} for own in complexes])


def fit(complexes: Sequence[Complex]) -> dict[str, dict[str, float]]:
    """The probabilities are fitted on scores that are themselves held out, as a user's complex will be."""
    groups = sorted({own.group for own in complexes})
    without = {group: fit_ranking([own for own in complexes if own.group != group]) for group in groups}
    ranked = [with_ranks(own.described, without[own.group]) for own in complexes]
    return {"ranking": fit_ranking(complexes), "probability": regression(complexes, ranked)}


def top_ten(scores: np.ndarray, own: Complex) -> float:
    return float(own.touches[np.argsort(-scores, kind="stable")[:10]].mean())


def main() -> None:
    cases = [(depth, name) for name in names() for depth in CASES]
    described = in_parallel(complex_of, [(name, *CASES[depth]) for depth, name in cases], "complexes")
    fit_and_report(dict(zip(cases, described, strict=True)))


def fit_and_report(complexes: dict[tuple[str, str], Complex]) -> None:
    groups = sorted({own.group for own in complexes.values()})
    without = {group: fit([own for own in complexes.values() if own.group != group]) for group in groups}
    precision, pairs = {}, []
    for (depth, name), own in complexes.items():
        p = scipy.special.expit(log_odds(own.described, without[own.group]))
        precision[depth, name] = {"interface": top_ten(p, own), "gremlin": top_ten(own.gremlin, own)}
        pairs.append(pd.DataFrame({"depth": depth, "probability": p, "touch": own.touches})[p > _BINS[0]])
    table = pd.DataFrame(precision).T.rename_axis(["depth", "complex"])
    print(markdown(table, 1), markdown(table.groupby("depth").mean(), 2), sep="\n\n")

    pooled = pd.concat(pairs, ignore_index=True)
    bins = pooled.groupby(["depth", pd.cut(pooled["probability"], _BINS).rename("bin")], observed=True)
    print("", markdown(bins.mean().assign(pairs=bins.size()), 2), sep="\n")
    write_text(path_of(WEIGHTS), json.dumps(fit(list(complexes.values())), indent=1) + "\n")


if __name__ == "__main__":
    main()
