"""Results as netCDF files."""

from pathlib import Path

import xarray as xr

from covarlab.errors import InputError
from covarlab.files import FilePath, check_writable, replacing
from covarlab.result import FORMAT_VERSION


def save(result: xr.Dataset, path: FilePath) -> None:
    """Write a result, with its alignment and structure, to one `.nc` file. On failure an old file is kept."""
    if not isinstance(result, xr.Dataset):
        raise InputError(f"save takes the result and then the path, but was given a {type(result).__name__} first.")
    check_target(path)
    compressed = {name: {"zlib": True, "complevel": 1} for name, array in result.items() if array.ndim > 1}
    with replacing(path) as scratch:
        result.drop_encoding().to_netcdf(scratch, engine="h5netcdf", encoding=compressed)


def check_target(path: FilePath) -> None:
    """Refuse a path at which saving would destroy something else, such as the alignment."""
    import h5py

    target = check_writable(path)
    if target.suffix.lower() != ".nc" and target.exists() and target.stat().st_size and not h5py.is_hdf5(target):
        raise InputError(f"{path} exists, and is not a saved result. Choose another name, ending in .nc.")


def load(path: FilePath) -> xr.Dataset:
    """Read what `save` wrote, wholly into memory."""
    with Path(path).expanduser().open("rb") as file:
        try:
            result = xr.load_dataset(file, engine="h5netcdf")
        except (OSError, ValueError) as error:
            raise InputError(
                f"{path} is not a saved result, or is truncated. Load a .nc file that covarlab wrote."
            ) from error
    version = result.attrs.get("format_version")
    if version is None:
        raise InputError(f"{path} is a netCDF file that covarlab did not write. Open it with xarray.")
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, from a later release. Upgrade covarlab to open it.")
    # A kept encoding would cut longer names, added later, to the width of the present ones.
    return result.drop_encoding()
