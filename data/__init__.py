"""The bundled families and fitted parameters. README.md beside this file gives their sources and licences."""

from pathlib import Path

import pandas as pd

from covarlab.errors import check_choice

FOLDER = Path(__file__).parent
EXAMPLES = {"dhfr": "3QL0", "trypsin": "3TGI", "rhomboid": "2NRF", "venom_protease": "1BQY", "collagenase": "1HYL"}


def example(name: str) -> tuple[Path, Path]:
    """A protein family that comes with covarlab, to try things on, as in `analyze(*example("trypsin"))`.

    Args:
        name: "dhfr" (4,422 rows), "trypsin" (1,470) or "rhomboid" (2,767, a membrane protein); or "venom_protease"
            and "collagenase", two halves of the trypsin family to try `align` on.

    Returns:
        The paths of its alignment and of its structure.

    Example:
        >>> import covarlab as cl
        >>> [path.name for path in cl.example("trypsin")]
        ['trypsin.fasta.gz', '3TGI.pdb.gz']
    """
    check_choice("example", name, EXAMPLES)
    return FOLDER / "examples" / f"{name}.fasta.gz", FOLDER / "examples" / f"{EXAMPLES[name]}.pdb.gz"


def example_scan(name: str) -> Path:
    """The measured effects of substitutions in a bundled family, to try `compare_scan` on.

    Args:
        name: "dhfr": growth with E. coli's DHFR mutants, in cells that have the Lon protease (Thompson et al. 2020).

    Returns:
        The path of its table.
    """
    check_choice("scan", name, ["dhfr"])
    return FOLDER / "examples" / f"{name}_scan.csv.gz"


def homolog_benchmark() -> pd.DataFrame:
    """The stored means of `python -m benchmarks.homologs`, by depth, SCOP level, identity and mode."""
    return pd.read_csv(FOLDER / "fitted" / "homolog_benchmark.csv", dtype={"rows": str})
