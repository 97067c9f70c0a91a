"""Where downloads are kept, and the one family that is downloaded because it is not bundled."""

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

    return Path(os.environ.get("COVARLAB_CACHE") or pooch.os_cache("covarlab")).expanduser()


def fetch_arsc() -> tuple[Path, Path]:
    """Get the arsenate reductase (ArsC) family of Clark et al. 2014, to repeat that paper's analysis.

    The files are taken from the folder that the environment variable `COVARLAB_DATA` names, or its `arsc` folder, or
    else downloaded once from the authors' toolbox. They are checked against their SHA-256.

    Returns:
        The paths of the alignment and of the structure, 1JZW, as in `analyze(*fetch_arsc())`.

    Raises:
        ConnectionError: If they can't be downloaded. The message says where to get them, and where to put them.
    """
    import pooch

    given = os.environ.get("COVARLAB_DATA")
    folders = [Path(given, "arsc").expanduser(), Path(given).expanduser()] if given else []
    paths = []
    for name, checksum in ARSC_FILES.items():
        local = next((folder / name for folder in folders if (folder / name).exists()), None)
        if local and pooch.file_hash(local) != checksum:
            raise InputError(f"{local} is not the authors' file: its checksum differs. Get {ARSC_URL}{name}")
        try:
            paths.append(local or Path(pooch.retrieve(ARSC_URL + name, checksum, name, cache_folder())))
        except OSError:
            addresses = "".join(f"\n  {ARSC_URL}{name}" for name in ARSC_FILES)
            raise ConnectionError(
                f"The ArsC family is not bundled, and could not be downloaded. Get these two files:{addresses}\n"
                f"and put them in {cache_folder()}, or in a folder that the environment variable COVARLAB_DATA names."
            ) from None
    return paths[0], paths[1]
