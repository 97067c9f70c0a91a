"""How much memory this process may still take. SLURM and containers allow less than the machine has, through cgroups."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import psutil


@dataclass(frozen=True)
class _Layout:
    """Where one version of cgroups keeps its figures."""

    mount: str
    limit: str
    usage: str
    page_cache: tuple[str, str]  # counted as used, but given up on demand


_V1 = _Layout(
    mount="sys/fs/cgroup/memory",
    limit="memory.limit_in_bytes",
    usage="memory.usage_in_bytes",
    page_cache=("total_active_file", "total_inactive_file"),
)
_V2 = _Layout(
    mount="sys/fs/cgroup", limit="memory.max", usage="memory.current", page_cache=("active_file", "inactive_file")
)


def free_memory(root: Path = Path("/")) -> int:
    """The bytes left on the machine, or under the tightest limit on this process. `root` holds `proc` and `sys`."""
    free = psutil.virtual_memory().available
    for folder, layout in _groups(root):
        with suppress(OSError, ValueError):  # the group is not visible from here, or its limit is "max"
            free = min(free, _left_in(folder, layout))
    return free


def _groups(root: Path) -> Iterator[tuple[Path, _Layout]]:
    """This process's cgroups and all those above them: SLURM limits the job, and runs the process some levels down."""
    membership = root / "proc/self/cgroup"
    if not membership.exists():
        return
    for line in membership.read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        layout = _V1 if controllers else _V2
        own = PurePosixPath(path.lstrip("/"))
        for group in (own, *own.parents):
            yield root / layout.mount / group, layout


def _left_in(folder: Path, layout: _Layout) -> int:
    limit = int((folder / layout.limit).read_text())
    used = int((folder / layout.usage).read_text())
    statistics = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    reclaimable = sum(int(statistics.get(name, 0)) for name in layout.page_cache)
    return max(0, limit - used + reclaimable)
