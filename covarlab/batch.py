"""Many families, on local processes or on any executor."""

import hashlib
import io
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor, as_completed
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import Any

import numba
import pandas as pd
import xarray as xr

from covarlab.errors import InputError, check_choice
from covarlab.files import FilePath, read_text
from covarlab.methods import resolve
from covarlab.msa.selection import resolve_filters
from covarlab.pipeline import analyze
from covarlab.storage import save
from covarlab.version import __version__

TABLES = (".csv", ".tsv")
_STRUCTURES = (".pdb", ".ent", ".cif", ".mmcif")
_LOST = "Its worker was lost, perhaps for want of memory"
_COLUMNS = ("name", "alignment", "structure", "reference", "chain", "assembly")


@dataclass(frozen=True)
class _Job:
    name: str
    arguments: dict[str, Any]
    path: Path


def analyze_many(
    jobs: FilePath | pd.DataFrame | Iterable[Any],
    *,
    executor: Executor | None = None,
    output: FilePath = "covarlab-results",
    **options: Any,
) -> pd.DataFrame:
    """Run `analyze` on each job, and save each result as `output`/NAME.nc as soon as it is done.

    Args:
        jobs: A folder, in which a structure belongs to the alignment of the same name. Or a table (a DataFrame, .csv or
            .tsv) with the column `alignment`, and any of `name`, `structure`, `reference`, `chain` and `assembly`. Or a
            list of alignments, of (alignment, structure), or of dictionaries of `analyze`'s arguments.
        executor: By default, one process to a core. A cluster's workers must see the same files.
        options: `analyze`'s keywords, for every job.

    Returns:
        By `name`, each job's `status` ("done", "failed", or "skipped" if it was done before with the same inputs and
        settings), its `path` and its `error`.
    """
    from tqdm.auto import tqdm

    for keyword in options:
        check_choice("option", keyword, signature(analyze).parameters)
    resolve(options.get("methods") or "mi", options.get("preset", "default"))  # a misspelling fails once, not every job
    folder, planned = Path(output).expanduser().resolve(), dict[str, _Job]()
    for arguments in _listed(jobs):
        name = str(arguments.pop("name", None) or _stem(Path(arguments["alignment"])))
        if name.lower() in planned or Path(name).name != name:
            raise InputError(
                f"The job name {name!r} is repeated, or is no file name. Give each job a name, in a table."
            )
        planned[name.lower()] = _Job(name, options | _absolute(arguments), folder / f"{name}.nc")
    if not planned:
        raise InputError("There are no jobs. Give a folder of alignments, a table or a list.")
    folder.mkdir(parents=True, exist_ok=True)
    todo = list(planned.values())
    outcomes = _on(executor, todo) if executor else _locally(todo)
    done = {job.name: outcome for job, outcome in tqdm(outcomes, "families", len(todo), delay=1, leave=False)}
    rows = [(job.name, done[job.name][0], None if done[job.name][1] else job.path, done[job.name][1]) for job in todo]
    return pd.DataFrame(rows, columns=["name", "status", "path", "error"]).set_index("name")


def _listed(jobs: Any) -> list[dict[str, Any]]:
    """Each job as keywords."""
    if isinstance(jobs, str | os.PathLike):
        path = Path(jobs).expanduser()
        return _in_folder(path) if path.is_dir() else _in_table(path)
    if isinstance(jobs, pd.DataFrame):
        jobs = [
            {key: cell for key, cell in row.items() if pd.isna(cell) is not True} for row in jobs.to_dict("records")
        ]
    listed = []
    for number, job in enumerate(jobs, 1):
        files = job if isinstance(job, tuple | list) else [job]
        listed.append(dict(job if isinstance(job, Mapping) else zip(("alignment", "structure"), files, strict=False)))
        if not isinstance(listed[-1].get("alignment"), str | os.PathLike):
            raise InputError(f"Job {number} has no alignment. Give its path.")
    return listed


def _in_folder(folder: Path) -> list[dict[str, Any]]:
    files = sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))
    kind = {path: Path(path.name.lower().removesuffix(".gz")).suffix for path in files}
    structures = {_stem(path): path for path in files if kind[path] in _STRUCTURES}
    alignments = [path for path in files if kind[path] not in (*_STRUCTURES, *TABLES, ".nc", ".md", ".ipynb")]
    return [{"alignment": path, "structure": structures.get(_stem(path))} for path in alignments]


def _in_table(path: Path) -> list[dict[str, Any]]:
    """Paths in a table count from its own folder."""
    text = read_text(path, 100_000_000)[1].lstrip()
    separator = max(",;\t", key=text.partition("\n")[0].count)
    table = pd.read_csv(io.StringIO(text), sep=separator, dtype=str, keep_default_na=False, index_col=False)
    table = table.map(str.strip).rename(columns=lambda title: title.strip().lower())
    rows = [{key: cell for key, cell in row.items() if cell} for row in table.to_dict("records")]
    for row in rows:
        for title in row:
            check_choice(f"column of {path.name}", title, _COLUMNS)
        row |= {
            key: path.parent / row[key]
            for key in ("alignment", "structure")
            if key in row and (key == "alignment" or (path.parent / row[key]).exists())
        }
    return _listed(filter(None, rows))


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def _absolute(arguments: dict[str, Any]) -> dict[str, Any]:
    """Workers may run in another folder. A structure that is no file may be a PDB id."""
    paths = {key: Path(arguments[key]).expanduser() for key in ("alignment", "structure") if arguments.get(key)}
    return arguments | {key: path.resolve() for key, path in paths.items() if path.exists()}


def _on(executor: Executor, jobs: list[_Job]) -> Iterator[tuple[_Job, tuple[str, str]]]:
    futures = {executor.submit(_run, job): job for job in jobs}
    try:
        for future in as_completed(futures):
            error = future.exception()
            yield futures[future], ("failed", f"{_LOST}: {error!r}") if error else future.result()
    finally:
        for future in futures:
            future.cancel()


def _locally(jobs: list[_Job]) -> Iterator[tuple[_Job, tuple[str, str]]]:
    """loky's workers, unlike the standard library's, don't run the user's script again."""
    from loky import ProcessPoolExecutor

    cores = numba.get_num_threads()
    count, lost = min(cores, len(jobs)), []
    pool = ProcessPoolExecutor(
        count,
        env=dict.fromkeys(("NUMBA_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(cores // count)) | {"TQDM_DISABLE": "1"},
    )
    try:
        for job, outcome in _on(pool, jobs):
            if outcome[1].startswith(_LOST) and len(jobs) > 1:
                lost.append(job)
            else:
                yield job, outcome
    finally:
        pool.shutdown(kill_workers=True)
    for job in lost:  # one worker's death fails every waiting job, so each gets a try by itself
        yield from _locally([job])


def _run(job: _Job) -> tuple[str, str]:
    """The worker saves the result itself, so that it outlives the driver."""
    try:
        fingerprint = _fingerprint(job.arguments)
        if (earlier := _saved_fingerprint(job.path)) == fingerprint:
            return "skipped", ""
        if earlier is None:
            raise InputError(f"{job.path} exists, and no batch made it. Move it, or choose another output folder.")
        save(analyze(**job.arguments).assign_attrs(fingerprint=fingerprint), job.path)
    except Exception as error:  # whatever it is, it fails only this job
        return "failed", str(error) or repr(error)
    return "done", ""


def _fingerprint(arguments: dict[str, Any]) -> str:
    """Of the files' contents, the settings and the release."""
    parts = {key: value for key, value in arguments.items() if value is not None and key != "time_limit"}
    preset = parts.setdefault("preset", "default")
    parts |= {
        "filters": resolve_filters(parts.get("filters"), preset),
        "methods": parts.get("methods") and resolve(parts["methods"], preset),
    }
    for key, value in parts.items():
        if isinstance(value, Path):
            with value.open("rb") as file:
                parts[key] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashlib.sha256(json.dumps([__version__, parts], sort_keys=True, default=repr).encode()).hexdigest()


def _saved_fingerprint(path: Path) -> str | None:
    """Empty if there is no file, or only a damaged one; None for a sound file from elsewhere."""
    try:
        with xr.open_dataset(path, engine="h5netcdf") as saved:
            return saved.attrs.get("fingerprint")
    except OSError:
        return ""
