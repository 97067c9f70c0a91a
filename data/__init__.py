"""The bundled families and fitted parameters. README.md beside this file gives their sources and licences."""

from pathlib import Path

import pandas as pd

from covarlab.errors import check_choice

FOLDER = Path(__file__).parent
EXAMPLES = {"dhfr": "3QL0", "trypsin": "3TGI", "rhomboid": "2NRF", "venom_protease": "1BQY", "collagenase": "1HYL"}


def example(name: str) -> tuple[Path, Path]:
    """The alignment and the structure of a bundled family, as in `analyze(*example("trypsin"))`."""
    check_choice("example", name, EXAMPLES)
    return FOLDER / "examples" / f"{name}.fasta.gz", FOLDER / "examples" / f"{EXAMPLES[name]}.pdb.gz"


def homolog_benchmark() -> pd.DataFrame:
    """The stored means of `python -m benchmarks.homologs`, by depth, SCOP level, identity and mode."""
    return pd.read_csv(FOLDER / "fitted" / "homolog_benchmark.csv", dtype={"rows": str})
