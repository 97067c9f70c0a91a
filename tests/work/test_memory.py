from types import SimpleNamespace

import psutil
import pytest

import covarlab as cl
from covarlab import work
from covarlab.work.memory import free_memory

GB = 10**9


@pytest.fixture(autouse=True)
def large_node(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=500 * GB))


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(f"{text}\n")


def v1(root, group, limit, used, cache=0):
    statistics = f"inactive_file 0\ntotal_active_file {cache // 2}\ntotal_inactive_file {cache // 2}"
    files = {"memory.limit_in_bytes": limit, "memory.usage_in_bytes": used, "memory.stat": statistics}
    write(root / "sys/fs/cgroup/memory" / group, files)
    return "5:cpu,cpuacct:/other\n4:memory:/{}\n0::/"


def v2(root, group, limit, used, cache=0):
    statistics = f"anon {used - cache}\nactive_file {cache // 2}\ninactive_file {cache // 2}"
    write(root / "sys/fs/cgroup" / group, {"memory.max": limit, "memory.current": used, "memory.stat": statistics})
    return "0::/{}"


@pytest.mark.parametrize(("group", "unlimited"), [(v1, 9223372036854771712), (v2, "max")])
def test_the_tightest_limit_above_the_process_counts_and_page_cache_is_free(tmp_path, group, unlimited):
    membership = group(tmp_path, "slurm/job_7/step_0/task_0", unlimited, GB)
    write(tmp_path / "proc/self", {"cgroup": membership.format("slurm/job_7/step_0/task_0")})
    assert free_memory(tmp_path) == 500 * GB
    group(tmp_path, "slurm/job_7/step_0", 8 * GB, GB)
    assert free_memory(tmp_path) == 7 * GB
    group(tmp_path, "slurm/job_7", 8 * GB, 8 * GB, cache=2 * GB)
    group(tmp_path, "slurm/job_8", GB, GB)
    assert free_memory(tmp_path) == 2 * GB


@pytest.mark.parametrize("group", [v1, v2])
def test_a_container_sees_its_own_group_at_the_top(tmp_path, group, monkeypatch):
    write(tmp_path / "proc/self", {"cgroup": group(tmp_path, "", 4 * GB, GB).format("docker/0123")})
    monkeypatch.setattr("covarlab.work.cost.free_memory", lambda: free_memory(tmp_path))
    with pytest.raises(cl.TooLargeError, match=r"5\.0 GB of memory, and 3\.0 GB is free"):
        work.Cost(1, 5 * GB).check("This", "Try less.", 10)


def test_without_cgroups_the_machine_is_the_limit(tmp_path):
    assert free_memory(tmp_path) == 500 * GB
