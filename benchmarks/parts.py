"""Two families side by side, as two domains of one query or two chains: each one's precision, against its own alone."""

import io

import numpy as np
import pandas as pd
import xarray as xr

import covarlab as cl
from benchmarks.families import family, index
from benchmarks.running import in_parallel, markdown
from benchmarks.scores import cb_distances, long_range_precision
from covarlab.msa.alignment import Alignment


def side_by_side(first: Alignment, second: Alignment, both: int = 0, lengths: bool = False) -> io.StringIO:
    """An A3M whose query joins two families' seeds. `both` of the other rows are joined too, at random."""
    a, b = first.rows, second.rows
    rows = [left + right for left, right in zip(a[: both + 1], [b[0], *b[: -both - 1 : -1]], strict=False)]
    rows += [row + "-" * len(b[0]) for row in a[both + 1 :]]
    rows += ["-" * len(a[0]) + row for row in b[1 : len(b) - both]]
    header = f"#{len(a[0])},{len(b[0])}\t1,1\n" if lengths else ""
    return io.StringIO(header + "".join(f">row{k}\n{row}\n" for k, row in enumerate(rows)))


def precisions(result: xr.Dataset, name: str, start: int = 0) -> pd.Series:
    """Each method's top-L/5 precision on a family whose columns begin at an offset."""
    distance = cb_distances(name)
    own = slice(start, start + len(distance))
    scores = result.score.isel(i=own, j=own)
    return pd.Series({str(one.algorithm.item()): long_range_precision(one.values, distance, 5) for one in scores})


def measure(job: tuple[str, str]) -> pd.DataFrame:
    first, second = family(job[0], 600)[0], family(job[1], 300)[0]
    alone = [precisions(cl.analyze(own), name) for own, name in zip((first, second), job, strict=True)]
    changes = {}
    for layout, options in {
        "domains": {},
        "domains, 60 rows with both": {"both": 60},
        "chains, 6 paired rows": {"both": 6, "lengths": True},
    }.items():
        joined = cl.analyze(side_by_side(first, second, **options), methods=alone[0].index)  # type: ignore[arg-type]
        for name, start, own in zip(job, (0, first.codes.shape[1]), alone, strict=True):
            changes[layout, name] = precisions(joined, name, start) - own
    return pd.DataFrame(changes).T.rename_axis(["layout", "family"])


def main() -> None:
    names = np.random.default_rng(0).permutation(index("contacts").index)[:40]
    changes = pd.concat(in_parallel(measure, list(zip(names[::2], names[1::2], strict=True)), "pairs"))
    print(f"The largest change in precision, over 40 families\n{markdown(changes.abs().groupby('layout').max())}")


if __name__ == "__main__":
    main()
