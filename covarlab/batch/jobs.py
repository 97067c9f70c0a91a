"""Listing a batch's jobs, from a folder, a table or a list."""

import difflib
import os
import re
from collections.abc import Collection, Iterable, Mapping
from inspect import signature
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from covarlab.errors import InputError
from covarlab.io.files import FilePath, read_text, unzipped
from covarlab.io.tables import parse_table
from covarlab.pipeline import analyze
from covarlab.structure.reading import SUFFIXES as STRUCTURES

Jobs: TypeAlias = FilePath | pd.DataFrame | Iterable[Any]
Arguments = dict[str, Any]

TABLES = (".csv", ".tsv")
_NOT_ALIGNMENTS = (*STRUCTURES, *TABLES, ".xlsx", ".nc", ".md", ".ipynb")
_IN_A_TUPLE = ("alignment", "structure", "partner")
_FAMILIES = ("alignment", "partner")
_MAY_BE_FILES = (*_FAMILIES, "structure", "reference")  # or a PDB id; or a row, or a sequence
_COLUMNS = ("name", "partner", *signature(analyze).parameters)
_OTHER_TITLES = {"pdb": "structure", "cif": "structure", "ref": "reference"}


def list_jobs(jobs: Jobs, shared: Arguments | None = None) -> dict[str, Arguments]:
    """By each job's name, its arguments for `analyze`, and any `partner` to pair its alignment with.

    The `shared` arguments go to every job that leaves them open.
    """
    if isinstance(jobs, str | os.PathLike):
        path = Path(jobs).expanduser()
        jobs = _in_folder(path) if path.is_dir() else _in_file(path)
    elif isinstance(jobs, pd.DataFrame):
        jobs = _in_table(jobs.reset_index() if jobs.index.name and jobs.index.name not in jobs else jobs, "The table")
    listed: dict[str, Arguments] = {}
    taken = set()
    for number, job in enumerate(jobs, 1):
        files = job if isinstance(job, tuple | list) else [job]
        arguments: Arguments = dict(job if isinstance(job, Mapping) else zip(_IN_A_TUPLE, files, strict=False))
        if not isinstance(arguments.get("alignment"), str | os.PathLike):
            raise InputError(f"Job {number}, {job!r}, has no alignment. Give its path, or remove the job.")
        families = [unzipped(Path(arguments[key])).stem for key in _FAMILIES if arguments.get(key)]
        name = str(arguments.pop("name", None) or "+".join(families))
        if name.lower() in taken or Path(name).name != name:
            raise InputError(
                f"The job name {name!r} is repeated, or is no file name. Give each job a name, in a table."
            )
        taken.add(name.lower())
        left_open = {key: value for key, value in (shared or {}).items() if arguments.get(key) is None}
        listed[name] = _absolute(arguments | left_open)
    if not listed:
        raise InputError("There are no jobs. Give a folder of alignments, a table or a list.")
    return listed


def _absolute(arguments: Arguments) -> Arguments:
    """With each file as an absolute `Path`. Workers may run in another folder, and a rerun looks for changes in these."""
    files = [key for key in _MAY_BE_FILES if _is_file(arguments.get(key), Path())]
    return arguments | {key: Path(arguments[key]).expanduser().resolve() for key in files}


def _is_file(value: Any, folder: Path) -> bool:
    """`Path`'s own methods raise errors for some text that is no path, such as a protein's sequence."""
    return isinstance(value, str | os.PathLike) and os.path.isfile(folder / os.path.expanduser(value))  # noqa: PTH111, PTH113


def _in_folder(folder: Path) -> list[Arguments]:
    """A structure belongs to the alignment of the same name, in upper or lower case."""
    files = sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))
    stem = {path: unzipped(path).stem for path in files}
    kind = {path: unzipped(path).suffix.lower() for path in files}
    structures = {stem[path]: path for path in files if kind[path] in STRUCTURES}
    in_any_case = {name.lower(): path for name, path in structures.items()}
    return [
        {"alignment": path, "structure": structures.get(stem[path]) or in_any_case.get(stem[path].lower())}
        for path in files
        if kind[path] not in _NOT_ALIGNMENTS
    ]


def _in_file(path: Path) -> list[Arguments]:
    """Paths in a table count from its own folder."""
    name, text = read_text(path, 100_000_000)
    try:
        table = parse_table(text, ["alignment"])
    except InputError as error:
        raise InputError(f"Can't read {name}: {error}.") from None
    jobs = _in_table(table, name)
    for job in jobs:
        for key in job.keys() & _MAY_BE_FILES:
            if key in _FAMILIES or _is_file(job[key], path.parent):
                job[key] = path.parent / Path(job[key]).expanduser()
    return jobs


def _in_table(table: pd.DataFrame, source: str) -> list[Arguments]:
    """Blank cells and columns of remarks are left out."""
    table = table.rename(columns=lambda title: str(title).strip().lower())
    jobs: list[Arguments] = []
    for row in table.to_dict("records"):
        cells = {title: cell for title, cell in row.items() if not _is_blank(cell)}
        try:
            job = {title: _argument(title, cell) for title, cell in cells.items() if title in _COLUMNS}
        except ValueError as error:
            raise InputError(f"{source}, job {len(jobs) + 1}: {error}.") from None
        if job:
            jobs.append(job)
    for title in table.columns.difference(_COLUMNS):
        if meant := _misspelt(title, set(_COLUMNS).difference(table.columns)):
            raise InputError(
                f"{source} has a column {title!r}. If it means {meant!r}, give it that title; if not, call it 'remarks'."
            )
    return jobs


def _is_blank(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str) else pd.isna(cell) is True


def _misspelt(title: str, absent: Collection[str]) -> str | None:
    """The absent column that a title such as "referense", "Structure file" or "PDB ID" was probably meant to be."""
    word = re.sub(r"(?<=.)[\W_]*(file|path|id|name|filename)s?$|^chain[\W_]*(?=length)", "", title)
    close = difflib.get_close_matches(_OTHER_TITLES.get(word, word), absent, n=1, cutoff=0.75)
    return close[0] if close else None


def _argument(title: str, cell: Any) -> Any:
    """A cell as `analyze` takes it."""
    if isinstance(cell, np.ndarray):
        cell = cell.tolist()
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)  # one blank makes pandas hold a column of whole numbers as floats
    if isinstance(cell, str):
        cell = re.sub(r"^(\d+)\.0$", r"\1", cell.strip())  # and save them so

    if title in ("lengths", "positions"):
        if not re.fullmatch(r"\d+( \d+)*", numbers := " ".join(_items(cell))):
            raise InputError(f"{title} is {cell!r}. Give whole numbers, as in '120 85'")
        return [int(number) for number in numbers.split()]
    if title == "chain":
        chains = _items(cell)
        return chains[0] if len(chains) == 1 else chains
    if title == "methods" and isinstance(cell, str):
        return _items(cell)
    if title == "time_limit":
        return float(cell)
    return str(cell) if title == "name" else cell


def _items(cell: Any) -> list[str]:
    """The items of a list, or of text such as "120,85", "A C" or "['A', 'C']"."""
    if isinstance(cell, list | tuple):
        return [str(item) for item in cell]
    return re.findall(r"""[^\s,;:+/|()\[\]'"]+""", str(cell))
