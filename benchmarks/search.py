"""`search` against the jackhmmer program, with the same settings and threads: python -m benchmarks.search [SIZE ...]

A database is the rows of the reference families without their gaps, shuffled. Both programs run in turn on the same
file, so the ratios of their times hold on other machines better than the seconds do.
"""

import argparse
import os
import random
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numba
import pandas as pd

import covarlab as cl
import covarlab.msa.database
from benchmarks.families import DATA
from covarlab.msa.search import EVALUE, ITERATIONS

QUERIES = ["contacts/1a70A", "contacts/1abaA", "contacts/1d1qA", "enzymes/1AST_A"]
# The most rows from each query's own family, and from each of the others.
SIZES = {"small": (1000, 0), "deep": (4000, 0), "large": (1000, 300)}


def sequences_of(path: Path, most: int) -> list[str]:
    """A family's query, and others spread through its file."""
    family = cl.read_alignment(path).subsample(most)
    return [row.replace("-", "").upper() for row in family.rows]


def write_database(path: Path, own_rows: int, other_rows: int) -> int:
    """Returns the number of sequences."""
    records = []
    for file in sorted([*DATA.glob("contacts/*.aln.gz"), *DATA.glob("enzymes/*.aln.gz")]):
        family = f"{file.parent.name}/{file.name.removesuffix('.aln.gz')}"
        if most := own_rows if family in QUERIES else other_rows:
            sequences = sequences_of(file, most)[1:]
            records += [f">{family}:{k}\n{sequence}\n" for k, sequence in enumerate(sequences) if sequence]
    random.Random(0).shuffle(records)
    path.write_text("".join(records))
    return len(records)


def covarlab_hits(query: Path, database: Path, iterations: int) -> set[str]:
    found = cl.search(query, database, iterations=iterations)
    found.write(query.with_suffix(".a3m"))
    return {name.rpartition("/")[0] for name in found.names[1:]}


def jackhmmer_hits(query: Path, database: Path, iterations: int) -> set[str]:
    output = query.with_suffix(".sto")
    settings = f"-N {iterations} --incE {EVALUE} --incdomE {EVALUE} --cpu {numba.get_num_threads()} --noali"
    subprocess.run(["jackhmmer", *settings.split(), "-o", os.devnull, "-A", output, query, database], check=True)
    with output.open() as lines:
        return {line.split()[1].rpartition("/")[0] for line in lines if line.startswith("#=GS")}


def placed_alike(ours: Path, theirs: Path) -> float:
    """Of the residues in jackhmmer's columns, the share that we have in the same column, for hits with one row each."""
    first, second = cl.read_alignment(ours), cl.read_alignment(theirs)
    our_rows, their_rows = only_rows(first), only_rows(second)
    shared = sorted(our_rows.keys() & their_rows.keys())
    our_codes = first.codes[[our_rows[name] for name in shared]]
    their_codes = second.codes[[their_rows[name] for name in shared]]
    return float((our_codes == their_codes)[their_codes != second.alphabet.gap].mean())


def only_rows(alignment: cl.Alignment) -> dict[str, int]:
    names = [name.rpartition("/")[0] for name in alignment.names]
    counts = Counter(names)
    return {name: row for row, name in enumerate(names) if name and counts[name] == 1}


def timed(find: Callable[..., set[str]], *args: object) -> tuple[set[str], float, float]:
    """The hits, and the seconds that they took by the clock and on all processors together."""
    start, used = time.perf_counter(), sum(os.times()[:4])
    hits = find(*args)
    return hits, time.perf_counter() - start, sum(os.times()[:4]) - used


def compare(query: Path, database: Path, iterations: int) -> dict[str, float]:
    theirs, their_seconds, their_cpu = timed(jackhmmer_hits, query, database, iterations)
    ours, seconds, cpu = timed(covarlab_hits, query, database, iterations)
    return {
        "jackhmmer's hits": len(theirs),
        "share found": len(ours & theirs) / len(theirs),
        "extra": len(ours - theirs),
        "placed alike": placed_alike(*(query.with_suffix(ending) for ending in (".a3m", ".sto"))),
        "jackhmmer's seconds": their_seconds,
        "time ratio": seconds / their_seconds,
        "CPU ratio": cpu / their_cpu,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=list(SIZES), help=", ".join(SIZES))
    parser.add_argument("--streamed", action="store_true", help="read the file in each round, as if it were huge")
    parser.add_argument("--iterations", type=int, default=ITERATIONS)
    args = parser.parse_args()
    if args.streamed:
        covarlab.msa.database.KEPT_LETTERS = 0
    with tempfile.TemporaryDirectory() as folder:
        query, database = Path(folder, "query.fasta"), Path(folder, "database.fasta")
        for size in args.sizes:
            count = write_database(database, *SIZES[size])
            table = {}
            for family in QUERIES:
                query.write_text(f">query\n{sequences_of(DATA / f'{family}.aln.gz', 1)[0]}\n")
                table[family] = compare(query, database, args.iterations)
            print(f"{size}: {count:,} sequences\n{pd.DataFrame(table).T.round(3).to_string()}\n")


if __name__ == "__main__":
    main()
