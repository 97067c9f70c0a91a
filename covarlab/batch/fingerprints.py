"""What a batch has done already, and what it must not replace.

A result's fingerprint is two digests: of what went into it, and of what it held when the batch saved it.
"""

import hashlib
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from covarlab.errors import InputError
from covarlab.methods import DEFAULTS, parameters_of, resolve
from covarlab.msa.filters import resolve_filters
from covarlab.result.kinds import FORMAT_VERSION
from covarlab.result.storage import saved_attributes
from covarlab.version import __version__


def with_fingerprint(result: xr.Dataset, inputs: str) -> xr.Dataset:
    """`inputs` is what `digest_of_inputs` gave."""
    return result.assign_attrs(fingerprint=f"{inputs}:{_digest_of_contents(result)}")


def is_done(path: Path, inputs: str) -> bool:
    """Whether a file holds a batch's result of these inputs."""
    saved_inputs, _ = _saved_digests(path)
    return saved_inputs == inputs


def _saved_digests(path: Path) -> tuple[str, str]:
    """The digests of the inputs and of the contents that a batch wrote into its result; empty where there is none."""
    attributes = saved_attributes(path)
    if attributes and "fingerprint" not in attributes:
        raise InputError(f"{path} exists, and no batch made it. Move it, or choose another output folder.")
    inputs, _, contents = attributes.get("fingerprint", "").partition(":")
    return inputs, contents


def check_unchanged(path: Path) -> None:
    """Refuse to go on if a batch's result was changed, and saved back."""
    _, contents = _saved_digests(path)
    if not contents:
        return
    as_saved = xr.load_dataset(path, engine="h5netcdf")  # `load` would bring it up to the present format
    if _digest_of_contents(as_saved) != contents:
        raise InputError(
            f"{path} was changed after the batch made it, so it is kept. To score this family again with the new "
            "files or settings, move it, or choose another output folder."
        )


def make_way(path: Path) -> None:
    """A result with no digest of its contents, as the first release wrote them, may have been added to: move it aside."""
    check_unchanged(path)  # scoring took a while
    inputs, contents = _saved_digests(path)
    if inputs and not contents:
        earlier = path.parent / "earlier"
        earlier.mkdir(exist_ok=True)
        path.rename(earlier / f"{path.stem}-{time.strftime('%Y%m%d-%H%M%S')}.nc")


def digest_of_inputs(arguments: dict[str, Any]) -> str:
    """Of the files' contents, the settings, the fitted parameters and the release."""
    parts = {key: value for key, value in arguments.items() if value is not None and key != "time_limit"}
    preset = parts.setdefault("preset", "default")
    methods = resolve(parts.get("methods") or DEFAULTS, preset)
    parts |= {
        "filters": resolve_filters(parts.get("filters"), preset),
        "methods": parts.get("methods") and methods,
        "parameters": parameters_of(methods),
    }
    for key, value in parts.items():
        if isinstance(value, Path):
            with value.open("rb") as file:
                parts[key] = hashlib.file_digest(file, "sha256").hexdigest()
    text = json.dumps([__version__, FORMAT_VERSION, parts], sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()


def _digest_of_contents(result: xr.Dataset) -> str:
    """Of every variable and attribute, in a form that saving and loading don't change."""

    def plain(attributes: dict[Any, Any]) -> list[tuple[str, list[Any]]]:
        return sorted((key, np.ravel(value).tolist()) for key, value in attributes.items() if key != "fingerprint")

    digest = hashlib.sha256(repr(plain(result.attrs)).encode())
    for name in sorted(result.variables, key=str):
        variable = result.variables[name]
        digest.update(repr((name, variable.dims, plain(variable.attrs))).encode())
        is_text = variable.dtype.kind in "OU"
        digest.update(repr(variable.values.tolist()).encode() if is_text else variable.values.tobytes())
    return digest.hexdigest()
