"""A structure from a file, or by its code from the PDB or the AlphaFold database."""

import json
import os
import re
from pathlib import Path
from typing import Any

from covarlab.errors import InputError
from covarlab.io.download import cache_folder
from covarlab.io.files import Source, replacing
from covarlab.structure.reading import Structure, read_file

PDB_URL = "https://files.rcsb.org/download"
ALPHAFOLD_URL = "https://alphafold.ebi.ac.uk/api/prediction"
_CODE = re.compile(
    r"""
    (PDB_0000)?(?P<pdb>\d[A-Z0-9]{3})
    | (?P<extended_pdb>PDB_[A-Z0-9]{8})
    | (
        (AF-)?(?P<uniprot>[A-Z]\d[A-Z0-9]{3}\d([A-Z][A-Z0-9]{2}\d)?(-\d+)?)(-F(?P<fragment>\d+))?
        | (?P<numbered_model>AF-\d{16})
    )(-MODEL)?([-_]V\d+)?
    """,
    re.VERBOSE,
)


def fetch_structure(code: str) -> Path:
    """Download a structure from the PDB, or the latest version of a model from the AlphaFold database.

    It is downloaded once, into the folder that the environment variable `COVARLAB_CACHE` names, or the system's cache.
    `COVARLAB_PDB_URL` and `COVARLAB_ALPHAFOLD_URL` name mirrors.

    Args:
        code: A PDB id such as "1JZW" or "pdb_00001jzw"; or for a model, a UniProt accession such as "P0ABQ4", an
            isoform such as "P04637-2", or a model's name such as "AF-P0ABQ4-F1".

    Returns:
        The path of the mmCIF file in the cache.

    Raises:
        ConnectionError: If there is no such entry, or no network.
    """
    code = code.upper()
    found = _CODE.fullmatch(code)
    if not found:
        raise InputError(f"{code!r} is neither a PDB id nor a UniProt accession. Give one, or a file's path.")
    if found["pdb"] or found["extended_pdb"]:
        target = cache_folder() / f"{found['pdb'] or code.lower()}.cif.gz"
        address = f"{os.environ.get('COVARLAB_PDB_URL', PDB_URL).rstrip('/')}/{target.name}"
        return _cached(code, target, address)
    model = found["numbered_model"] or f"AF-{found['uniprot']}-F{found['fragment'] or 1}"
    target = cache_folder() / "alphafold" / f"{model}.cif"
    address = f"{os.environ.get('COVARLAB_ALPHAFOLD_URL', ALPHAFOLD_URL).rstrip('/')}/{found['uniprot'] or model}"
    return _cached(code, target, address, model)


def _cached(code: str, target: Path, address: str, model: str | None = None) -> Path:
    """Download a structure unless it is there. With a `model`, the address is that of a list which holds it."""
    import pooch

    if target.exists():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with replacing(target) as scratch:
            if model:  # the file's name holds a version, which only the database knows
                pooch.HTTPDownloader()(address, scratch, None)
                address = _address_of(model, json.loads(scratch.read_bytes()))
            pooch.HTTPDownloader()(address, scratch, None)
            read_file(scratch)  # an error page must not stay in the cache
    except (OSError, ValueError, LookupError, AttributeError) as error:
        cause = error if isinstance(error, _NotListedError) else type(error).__name__
        raise ConnectionError(
            f"There is no file {code!r}, and no structure came from {address} ({cause}). "
            "Check the code and the network, or download the file and give its path."
        ) from error
    return target


class _NotListedError(LookupError):
    """The AlphaFold database has other models of the protein, but not the one that was asked for."""


def _address_of(model: str, entries: list[dict[str, Any]]) -> str:
    """The database lists a protein's isoforms, fragments and other groups' models together, in no fixed order."""
    by_name = {entry.get("modelEntityId") or entry.get("entryId") or _file_stem(entry): entry for entry in entries}
    if model in by_name:
        return by_name[model]["cifUrl"]
    accession = model.removeprefix("AF-").removesuffix("-F1")
    for name, entry in by_name.items():  # some proteins have only another group's model, which is named by a number
        is_this_protein = entry.get("uniprotAccession", accession) == accession and not entry.get("isComplex")
        if is_this_protein and not re.fullmatch(r"AF-.+-F\d+", name):
            return entry["cifUrl"]
    raise _NotListedError(f"it lacks {model}, and lists {', '.join(by_name) or 'nothing'}")


def _file_stem(entry: dict[str, Any]) -> str:
    return entry["cifUrl"].rpartition("/")[2].partition("-model")[0]


def read_structure(source: Source | Structure) -> Structure:
    """Read a protein's or a nucleic acid's structure, to see its chains or to use it with several alignments.

    Args:
        source: A PDB or mmCIF file, plain or gzipped, as a path or an open file. Text that names no file may be a
            PDB id or a UniProt accession, which `fetch_structure` downloads.

    Returns:
        The first model without hydrogens or water, for any argument called `structure`. Its `chains` each have a
        `name` and `residues`.

    Example:
        >>> import covarlab as cl
        >>> [chain.name for chain in cl.read_structure(cl.example("trypsin")[1]).chains]
        ['E', 'I']
    """
    if isinstance(source, Structure):
        return source
    if isinstance(source, str) and _CODE.fullmatch(source.upper()) and not Path(source).exists():
        return read_file(fetch_structure(source))
    return read_file(source)
