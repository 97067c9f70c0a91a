"""Each Dataset that covarlab makes says what it is, so that one given in another's place gets a clear error."""

from typing import Any

import xarray as xr

from covarlab.errors import InputError

FORMAT_VERSION = 2

# Each kind is known by the function that makes it.
RESULT = "analyze"
PAIR = "align"
QUALITY = "assess"
MUTATIONS = "mutations"
SIGNIFICANCE = "significance"
COMBINATIONS = "combinations"
AVERAGE = "average"
SECTORS = "sectors"
SPECIFICITY = "specificity"
SUPPORT = "support"


def marked(dataset: xr.Dataset, kind: str) -> xr.Dataset:
    """A Dataset that says which function made it, and in which format."""
    return dataset.assign_attrs(kind=kind, format_version=FORMAT_VERSION)


def check_kind(dataset: Any, kind: str) -> None:
    """Refuse anything but a Dataset of this kind."""
    if not isinstance(dataset, xr.Dataset):
        given = f"a {type(dataset).__name__}"
    elif "kind" not in dataset.attrs:
        given = "a Dataset that does not say what it is. Open a saved one with load()"
    elif dataset.attrs["kind"] != kind:
        given = f"what {dataset.attrs['kind']}() returned"
    else:
        return
    raise InputError(f"This needs what {kind}() returned, but was given {given}.")
