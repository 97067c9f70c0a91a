"""The bundled families and fitted parameters. README.md beside this file gives their sources and licences."""

from pathlib import Path

import pandas as pd

from covarlab.errors import check_choice

FOLDER = Path(__file__).parent
EXAMPLES = {"dhfr": "3QL0", "trypsin": "3TGI", "rhomboid": "2NRF", "venom_protease": "1BQY", "collagenase": "1HYL"}
FOLD_SWITCHERS = {"kaib": ("ground", "switched"), "rfah": tuple(f"rank_{k}" for k in range(1, 6))}


def example(name: str) -> tuple[Path, Path]:
    """A protein family that comes with covarlab, to try things on, as in `analyze(*example("trypsin"))`.

    Args:
        name: "dhfr" (4,422 rows), "trypsin" (1,470) or "rhomboid" (2,767, a membrane protein); or "venom_protease"
            and "collagenase", two halves of the trypsin family to try `align` on; or "kaib" and "rfah", which switch
            folds, with the first of their `example_structures`.

    Returns:
        The paths of its alignment and of its structure.

    Example:
        >>> import covarlab as cl
        >>> [path.name for path in cl.example("trypsin")]
        ['trypsin.fasta.gz', '3TGI.pdb.gz']
    """
    check_choice("example", name, [*EXAMPLES, *FOLD_SWITCHERS])
    if name in FOLD_SWITCHERS:
        return FOLDER / "mechanism" / f"{name}.a3m.gz", next(iter(example_structures(name).values()))
    return FOLDER / "examples" / f"{name}.fasta.gz", FOLDER / "examples" / f"{EXAMPLES[name]}.pdb.gz"


def example_structures(name: str) -> dict[str, Path]:
    """Several structures of a bundled family, to try `with_structures` on.

    Args:
        name: "kaib", for its "ground" and "switched" folds; or "rfah", for five models by AlphaFold.

    Returns:
        Their paths, by name.
    """
    check_choice("example", name, FOLD_SWITCHERS)
    return {own: FOLDER / "mechanism" / f"{name}_{own}.pdb.gz" for own in FOLD_SWITCHERS[name]}


def example_groups(name: str) -> Path:
    """The subfamilies of a bundled family's rows, to try `specificity` on.

    Args:
        name: "trypsin": each protease's `specificity` and `taxon`, as Halabi et al. 2009 labelled them.

    Returns:
        The path of its table.
    """
    check_choice("example", name, ["trypsin"])
    return FOLDER / "examples" / f"{name}_groups.csv.gz"


def example_database() -> Path:
    """A small FASTA file of unaligned proteins, to try `search` on: 900 DHFRs, 400 rhomboids and 400 serine proteases.

    Returns:
        Its path.
    """
    return FOLDER / "examples" / "proteins.fasta.gz"


def example_partners() -> tuple[Path, Path, Path]:
    """Two subunits of ABC transporters, MalG and MalK, with several paralogs to a species, to try `pair_alignments` on.

    Returns:
        The paths of the two alignments, and of a table of the true partners, which are known from their operons.
    """
    folder = FOLDER / "partners"
    return folder / "malg.fasta.gz", folder / "malk.fasta.gz", folder / "mal_partners.csv.gz"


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
