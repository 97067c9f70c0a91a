"""Many families: what is to be done, what is done already, and what must not be replaced."""

import hashlib
import json
import time
from collections.abc import Mapping
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from covarlab.analysis.partnership import partnership
from covarlab.batch.executors import Lost, run_locally, run_on
from covarlab.batch.jobs import Jobs, list_jobs
from covarlab.errors import InputError, check_choice
from covarlab.io.files import FilePath
from covarlab.methods import DEFAULTS, parameters_of, resolve
from covarlab.msa.filters import resolve_filters
from covarlab.msa.pairing import pair_alignments
from covarlab.pipeline import analyze
from covarlab.result.kinds import FORMAT_VERSION
from covarlab.result.layout import is_complex
from covarlab.result.storage import save, saved_attributes
from covarlab.version import __version__
from covarlab.work import progress_bar


@dataclass(frozen=True)
class _Job:
    name: str
    arguments: dict[str, Any]
    path: Path


def analyze_many(
    jobs: Jobs, *, executor: Executor | None = None, output: FilePath = "covarlab-results", **options: Any
) -> pd.DataFrame:
    """Score many families, and save each result as soon as it is done. A bad file fails only its own job.

    Args:
        jobs: A folder, in which a structure belongs to the alignment of the same name. Or a table (a DataFrame, .csv or
            .tsv) with the column `alignment`, and any of `name`, `structure`, `reference`, `chain`, `lengths` and
            `assembly`; to screen pairs of proteins, `partner` is a second alignment, for `pair_alignments`. Or a list of alignments, of (alignment, structure), or of dictionaries of `analyze`'s arguments.
        executor: By default, one process to a core. A cluster's workers must see the same files.
        output: The folder for the results, each as NAME.nc. One that you have changed is never replaced.
        options: `analyze`'s keywords, for every job.

    Returns:
        By `name`, each job's `status` ("done", "failed", or "skipped" if it was done before with the same inputs and
        settings), its `path` and its `error`. If any is a complex, also `interface`'s `p` and `verdict`.
    """
    for keyword in options:
        check_choice("option", keyword, signature(analyze).parameters)
    resolve(options.get("methods") or "mi", options.get("preset", "default"))  # a misspelling fails once, not every job
    folder = Path(output).expanduser().resolve()
    planned = [_Job(name, arguments, folder / f"{name}.nc") for name, arguments in list_jobs(jobs, options).items()]
    folder.mkdir(parents=True, exist_ok=True)

    outcomes = run_on(executor, _run, planned) if executor else run_locally(_run, planned)
    rows = {}
    with closing(outcomes), progress_bar("families", len(planned), delay=1) as bar:
        for job, outcome in outcomes:
            status, error, judged = ("failed", outcome.reason, {}) if isinstance(outcome, Lost) else outcome
            path = None if error else job.path
            rows[job.name] = {"name": job.name, "status": status, "path": path, "error": error, **judged}
            bar.update()
    return pd.DataFrame([rows[job.name] for job in planned]).set_index("name")


def _run(job: _Job) -> tuple[str, str, dict[str, Any]]:
    """The status, the error and a complex's verdict. The worker saves the result, so that it outlives the driver."""
    try:
        inputs = _digest_of_inputs(job.arguments)
        if _saved_digests(job.path)[0] == inputs:
            return "skipped", "", _verdict_in(saved_attributes(job.path))
        _check_unchanged(job.path)
        result = _analyzed(**job.arguments)
        _make_way(job.path)
        save(result.assign_attrs(fingerprint=f"{inputs}:{_digest_of_contents(result)}"), job.path)
    except Exception as error:  # whatever it is, it fails only this job
        return "failed", str(error) or repr(error), {}
    return "done", "", _verdict_in(result.attrs)


def _analyzed(alignment: Any, partner: Any = None, **arguments: Any) -> xr.Dataset:
    """A complex keeps its verdict, so that a later run can report it without the work."""
    result = analyze(alignment if partner is None else pair_alignments(alignment, partner), **arguments)
    if not is_complex(result):
        return result
    judged = partnership(result)
    return result.assign_attrs(interface_p=judged.p, interface_verdict=judged.verdict)


def _verdict_in(attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {name: attributes[f"interface_{name}"] for name in ("p", "verdict") if f"interface_{name}" in attributes}


def _saved_digests(path: Path) -> tuple[str, str]:
    """The digests of the inputs and of the contents that a batch wrote into its result; empty where there is none."""
    attributes = saved_attributes(path)
    if attributes and "fingerprint" not in attributes:
        raise InputError(f"{path} exists, and no batch made it. Move it, or choose another output folder.")
    inputs, _, contents = attributes.get("fingerprint", "").partition(":")
    return inputs, contents


def _check_unchanged(path: Path) -> None:
    _, contents = _saved_digests(path)
    if not contents:
        return
    as_saved = xr.load_dataset(path, engine="h5netcdf")  # `load` would bring it up to the present format
    if _digest_of_contents(as_saved) != contents:
        raise InputError(
            f"{path} was changed after the batch made it, so it is kept. To score this family again with the new "
            "files or settings, move it, or choose another output folder."
        )


def _make_way(path: Path) -> None:
    """A result with no digest of its contents, as the first release wrote them, may have been added to: move it aside."""
    _check_unchanged(path)  # scoring took a while
    inputs, contents = _saved_digests(path)
    if inputs and not contents:
        earlier = path.parent / "earlier"
        earlier.mkdir(exist_ok=True)
        path.rename(earlier / f"{path.stem}-{time.strftime('%Y%m%d-%H%M%S')}.nc")


def _digest_of_inputs(arguments: dict[str, Any]) -> str:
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
    return hashlib.sha256(
        json.dumps([__version__, FORMAT_VERSION, parts], sort_keys=True, default=repr).encode()
    ).hexdigest()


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
