"""Predicted effects as a table."""

import xarray as xr

from covarlab.export.pairs import as_csv
from covarlab.io.files import FilePath, write_text
from covarlab.result import kinds


def write_mutations(effects: xr.Dataset, path: FilePath) -> None:
    """Write every substitution's predicted effects as a table for a spreadsheet.

    Args:
        path: A .csv file. It gets a row for each substitution: the `variant`, counting in the reference; its position
            `i`, `residue`, `mutant` and `pdb_residue`; and a column for each predictor, blank where there is none.
    """
    write_text(path, mutations_csv(effects))


def mutations_csv(effects: xr.Dataset) -> str:
    kinds.check_kind(effects, kinds.MUTATIONS)
    table = effects.effect.to_dataset("predictor").to_dataframe(["i", "mutant"]).reset_index()
    table = table.rename(columns={"residue_i": "residue", "pdb_residue_i": "pdb_residue"}).query("residue != mutant")
    table = table.assign(variant=table["residue"] + table["i"].astype(str) + table["mutant"])
    return as_csv(table[["variant", "i", "residue", "mutant", "pdb_residue", *effects.predictor.values]])
