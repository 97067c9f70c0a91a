"""Results as netCDF files."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from covarlab.errors import InputError
from covarlab.io.files import FilePath, check_writable, replacing
from covarlab.result.kinds import FORMAT_VERSION
from covarlab.result.migrations import migrated


def save(result: xr.Dataset, path: FilePath) -> None:
    """Keep a result, with its alignment and structure, in one file that reopens anywhere.

    Args:
        result: What `analyze` returned, or any other of covarlab's Datasets, as from `align`, `sectors` or `support`.
        path: A `.nc` file. An earlier result there is replaced, unless saving fails. Any other file is refused.

    Example:
        >>> import covarlab as cl, tempfile
        >>> result = cl.analyze(*cl.example("rhomboid"), methods="mi")
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     cl.save(result, f"{folder}/rhomboid.nc")
        ...     cl.load(f"{folder}/rhomboid.nc").identical(result)
        True
    """
    if not isinstance(result, xr.Dataset):
        raise InputError(f"save takes the result and then the path, but was given a {type(result).__name__} first.")
    check_target(path)
    content = _as_netcdf(result)
    try:
        with replacing(path) as scratch:
            scratch.write_bytes(content)
    except OSError as error:
        advice = "Nothing was changed. Save it elsewhere, or make room."
        raise OSError(error.errno, f"Can't write {path}: {error.strerror}. {advice}") from None


def _as_netcdf(result: xr.Dataset) -> memoryview:
    """The file is built in memory, because HDF5 crashes the process when one of its own writes fails."""
    import h5netcdf

    compressed = {name: {"zlib": True, "complevel": 1} for name, array in result.items() if _compresses(array)}
    content = io.BytesIO()
    with h5netcdf.File(content, "w") as file:
        # Beside a Dask client, `to_netcdf` would ask the cluster for a lock on the buffer, and fail.
        result.drop_encoding().compute().dump_to_store(xr.backends.H5NetCDFStore(file), encoding=compressed)
    return content.getbuffer()


def _compresses(array: xr.DataArray) -> bool:
    """Whether it is worth the time. Measured numbers hardly shrink, but blanks and labels do."""
    return array.ndim > 1 and (array.dtype.kind != "f" or 2 * int(np.isnan(array.values).sum()) >= array.size)


def load(path: FilePath) -> xr.Dataset:
    """Reopen a result that was saved, with the alignment and the structure that it holds.

    Args:
        path: A file that `save` or `analyze_many` wrote, in this release or an earlier one.

    Returns:
        The result, wholly in memory.
    """
    with Path(path).expanduser().open("rb") as file:
        try:
            result = xr.load_dataset(file, engine="h5netcdf")
        except (OSError, ValueError) as error:
            raise InputError(
                f"{path} is not a saved result, or is truncated. Load a .nc file that covarlab wrote."
            ) from error
    if not _is_ours(result.attrs):
        raise InputError(f"{path} is a netCDF file that covarlab did not write. Open it with xarray.")
    version = result.attrs["format_version"]
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, from a later release. Upgrade covarlab to open it.")
    # A kept encoding would cut longer names, added later, to the width of the present ones.
    return migrated(result.drop_encoding())


def check_target(path: FilePath) -> None:
    """Refuse a path at which saving would destroy anything but an earlier result."""
    saved_attributes(path)


def saved_attributes(path: FilePath) -> dict[str, Any]:
    """The attributes of the result that saving at `path` would replace; none if there is nothing to lose."""
    target = check_writable(path)
    if not target.exists() or (target.is_file() and target.stat().st_size == 0):
        return {}
    attributes = _attributes(target) if target.is_file() else {}
    if not _is_ours(attributes):
        raise InputError(f"{path} exists, and is not a saved result, or is damaged. Move it, or choose another name.")
    return attributes


def _attributes(path: Path) -> dict[str, Any]:
    """Those of a sound HDF5 file; any other file has none."""
    import h5py

    with path.open("rb") as file:
        try:
            with h5py.File(file) as saved:
                return dict(saved.attrs)
        except OSError:
            return {}


def _is_ours(attributes: Mapping[str, Any]) -> bool:
    """Other programs write a `format_version` too."""
    version = attributes.get("format_version")
    return bool({"settings", "kind"} & attributes.keys()) and np.issubdtype(np.asarray(version).dtype, np.integer)
