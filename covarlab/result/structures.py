"""Several structures in one result, one of which is active."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import xarray as xr

from covarlab.errors import InputError, TooLargeError, check_choice
from covarlab.io.files import FilePath, Source, unzipped
from covarlab.result import layout
from covarlab.result.placement import ChainChoice, Placement, placement_for, record_of, restored, write_structure
from covarlab.result.settings import settings_of
from covarlab.result.structure_record import StructureRecord
from covarlab.structure.fetching import read_structure
from covarlab.structure.reading import SUFFIXES, Structure, parse_models
from covarlab.structure.superposition import superpose

MAX_STRUCTURES = 100

Structures: TypeAlias = Mapping[str, Source | Structure] | Iterable[Source | Structure] | FilePath | Structure


def with_structures(
    result: xr.Dataset,
    structures: Structures,
    *,
    chain: ChainChoice | Mapping[str, ChainChoice] = None,
    assembly: str | int | Mapping[str, str | int] | None = None,
) -> xr.Dataset:
    """Hold the same scores against several structures: a protein's conformations, or competing models of it.

    Args:
        structures: Up to 100: a mapping from names, a list of files, or a folder of them. Files are named without
            their endings. A lone file gives each of its models, as "model_1" and so on; among others, its first.
        chain, assembly: As in `analyze`, for them all; or a mapping from some of their names.

    Returns:
        A new result with these in place of any others. The first is active: `distance` and the residues' numbers are
        its own, until `use_structure` switches. `compare_structures`, `support` and the Explorer see them all.

    Example:
        >>> import covarlab as cl
        >>> result = cl.analyze(cl.example("kaib")[0], methods="mi")
        >>> cl.structure_names(cl.with_structures(result, cl.example_structures("kaib")))
        ['ground', 'switched']
    """
    layout.check_result(result)
    named = _named(structures)
    chains, assemblies = _for_each(named, chain), _for_each(named, assembly)
    alignment = layout.alignment_of(result)
    placements = {
        name: placement_for(result, alignment, own, chains.get(name), assemblies.get(name))
        for name, own in named.items()
    }
    texts = list(dict.fromkeys(own.text for own in named.values()))
    first = next(iter(placements.values()))
    records = [
        replace(
            record_of(result, alignment, own),
            name=name,
            file=texts.index(own.structure.text),
            motion=None if own is first else _onto(first, own),
        )
        for name, own in placements.items()
    ]
    labels = np.array([own.labels() for own in placements.values()])
    return write_structure(layout.with_several(result, records, texts, labels), first, records[0])


def use_structure(result: xr.Dataset, name: str) -> xr.Dataset:
    """Make another of a result's structures the active one, by which distances and residues' numbers go.

    Args:
        name: One of `structure_names`.

    Returns:
        A new result, which still holds the others.
    """
    names = structure_names(result)
    layout.need_structure(result)
    check_choice("structure", name, names)
    return next(each_structure(result, [name]))[1]


def structure_names(result: xr.Dataset) -> list[str]:
    """List the structures that a result holds, by the names that `use_structure` takes.

    Returns:
        Their names, in the order in which they were given; none without a structure.
    """
    layout.check_result(result)
    made = settings_of(result)
    return [own.name for own in made.structures] or ([active_name(result)] if layout.has_structure(result) else [])


def active_name(result: xr.Dataset) -> str:
    """The name of the active structure; empty if there is none."""
    record = settings_of(result).structure
    return record.name or _name_of(record.source) if record else ""


def each_structure(result: xr.Dataset, names: Sequence[str] | None = None) -> Iterator[tuple[str, xr.Dataset]]:
    """Each structure's name, with the result in which it is active. A file of many models is read once."""
    layout.need_structure(result)
    records = settings_of(result).structures
    if not records or names == [active_name(result)]:
        yield active_name(result), result
        return
    texts, labels = layout.several_of(result)
    wanted = [own for own in records if names is None or own.name in names]
    for file, group in groupby(wanted, lambda own: own.file):
        from_file: list[StructureRecord] = list(group)
        models = parse_models(from_file[0].source, texts[file], [own.model for own in from_file])
        for record, structure in zip(from_file, models, strict=True):
            placement = restored(structure, record, labels[records.index(record)], settings_of(result).alphabet)
            yield record.name, write_structure(result, placement, record)


def _named(structures: Any) -> dict[str, Structure]:
    if isinstance(structures, str | os.PathLike) and (folder := Path(structures).expanduser()).is_dir():
        structures = _in_folder(folder)
    elif isinstance(structures, str | os.PathLike | Structure) or hasattr(structures, "read"):
        structures = [structures]
    sources = list(structures.values() if isinstance(structures, Mapping) else structures)
    _check_count(len(sources), "were given")
    read = [read_structure(source) for source in sources]
    if isinstance(structures, Mapping):
        return dict(zip(_checked_names(structures), read, strict=True))
    if len(read) == 1 and (lone := read[0]).models > 1:
        _check_count(lone.models, f"are in {lone.source}")
        numbers = range(1, lone.models + 1)
        return {f"model_{own.number}": own for own in parse_models(lone.source, lone.text, numbers)}
    return dict(zip(_checked_names(_name_of(own.source) for own in read), read, strict=True))


def _in_folder(folder: Path) -> list[Path]:
    """In the order in which people count: model_2 before model_10."""
    files = [path for path in folder.iterdir() if unzipped(path).suffix.lower() in SUFFIXES and path.name[0] != "."]
    if not files:
        raise InputError(f"{folder} holds no structures. Their names must end in {', '.join(SUFFIXES)}, or .gz too.")
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.lower()))


def _check_count(count: int, where: str) -> None:
    if not count:
        raise InputError("No structures were given. Give a mapping from names, a list of files, or a folder.")
    if count > MAX_STRUCTURES:
        raise TooLargeError(f"{count:,} structures {where}, past the limit of {MAX_STRUCTURES}. Choose some of them.")


def _name_of(source: str) -> str:
    file = unzipped(Path(source))
    return (file.stem if file.suffix.lower() in SUFFIXES else file.name).replace(",", "_")


def _checked_names(given: Iterable[object]) -> list[str]:
    names = [str(name).strip() for name in given]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"Several structures are called {name!r}. Give a mapping from names of your own.")
        if not name or "," in name:
            raise InputError(f"A structure can't be called {name!r}. Give a name, with no comma in it.")
    return names


def _for_each(names: Iterable[str], choice: Any) -> dict[str, Any]:
    """One choice for all the structures, or a mapping from some of them, as a mapping."""
    if not isinstance(choice, Mapping):
        return dict.fromkeys(names, choice)
    for name in choice:
        check_choice("structure", str(name), names)
    return {str(name): own for name, own in choice.items()}


def _onto(fixed: Placement, moving: Placement) -> list[list[float]]:
    """The motion that lays the largest rigid part of one structure on another, so that what moves stands out."""
    positions = np.arange(len(fixed.trace()))
    return superpose(fixed.trace(), moving.trace(), np.c_[positions, positions]).motion.matrix[:3].round(6).tolist()
