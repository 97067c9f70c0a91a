"""Scoring many families, each in a job that saves its own result."""

from collections.abc import Mapping
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from covarlab.analysis.partnership import partnership
from covarlab.batch import fingerprints
from covarlab.batch.executors import Lost, run_locally, run_on
from covarlab.batch.jobs import Jobs, list_jobs
from covarlab.errors import check_choice
from covarlab.io.files import FilePath
from covarlab.methods import resolve
from covarlab.msa.pairing import pair_alignments
from covarlab.pipeline import analyze
from covarlab.result.layout import is_complex
from covarlab.result.storage import save, saved_attributes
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
            `assembly`; to screen pairs of proteins, `partner` is a second alignment, for `pair_alignments`. Or a
            list of alignments, of (alignment, structure), or of dictionaries of `analyze`'s arguments.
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
        inputs = fingerprints.digest_of_inputs(job.arguments)
        if fingerprints.is_done(job.path, inputs):
            return "skipped", "", _verdict_in(saved_attributes(job.path))
        fingerprints.check_unchanged(job.path)
        result = _analyzed(**job.arguments)
        fingerprints.make_way(job.path)
        save(fingerprints.with_fingerprint(result, inputs), job.path)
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
