"""Files from the network, cached by pooch."""

import os
from pathlib import Path

from covarlab.errors import InputError

ARSC_URL = (
    "https://raw.githubusercontent.com/dgattiwsu/MSAVOLVE_v3.0a/daea50468c712bd7cc65e2078cdc3af4d55a5941/"
    "COEVOLUTION_METHODS/COVARIATION_TUTORIAL/"
)
ARSC_FILES = {
    "ARSC_95.faln": "55dc726317072cfd4afd8ab6119aa52a66d22242b5b20983d5a9f2f9fc1eea33",
    "1JZW.pdb": "df1e4450e99862c5208a782a5302082a5b253da585c88b40c25c0d84280c9443",
}


def cache_folder() -> Path:
    """Where downloads are kept: `COVARLAB_CACHE`, or else the system's usual place."""
    import pooch

    return Path(os.environ.get("COVARLAB_CACHE") or pooch.os_cache("covarlab"))


def fetch_arsc() -> tuple[Path, Path]:
    """The ArsC alignment and structure of Clark et al. 2014, checked against their SHA-256.

    They are taken from the folder that `COVARLAB_DATA` names, or its `arsc` folder, or else from the authors' toolbox.
    """
    import pooch

    given = os.environ.get("COVARLAB_DATA")
    paths = []
    for name, checksum in ARSC_FILES.items():
        local = [path for path in (Path(given, "arsc", name), Path(given, name)) if path.exists()] if given else []
        if local and pooch.file_hash(local[0]) != checksum:
            raise InputError(f"{local[0]} is not the authors' file: its checksum differs. Get {ARSC_URL}{name}")
        try:
            paths.append(Path(local[0] if local else pooch.retrieve(ARSC_URL + name, checksum, name, cache_folder())))
        except OSError:
            addresses = "".join(f"\n  {ARSC_URL}{name}" for name in ARSC_FILES)
            raise ConnectionError(
                f"The ArsC family is not bundled, and could not be downloaded. Get these two files:{addresses}\n"
                f"and put them in {cache_folder()}, or in a folder that the environment variable COVARLAB_DATA names."
            ) from None
    return paths[0], paths[1]
