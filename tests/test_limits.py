import pytest

from isokernels.limits import get_memory_limit


@pytest.mark.parametrize(
    ("membership", "limits"),
    [
        ("0::/", {"memory.max": 10**9}),
        ("0::/slurm/job/step", {"slurm/job/memory.max": 10**9, "slurm/job/step/memory.max": "max"}),
        (
            "5:cpu,cpuacct:/other\n4:memory:/slurm/job",
            {
                "memory/memory.limit_in_bytes": 2**63 - 4096,
                "memory/slurm/job/memory.limit_in_bytes": 10**9,
                "memory/other/memory.limit_in_bytes": 5,
            },
        ),
    ],
)
def test_memory_limit_follows_control_group(tmp_path, membership, limits):
    files = {f"sys/fs/cgroup/{name}": limit for name, limit in limits.items()}
    for name, text in (files | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert get_memory_limit(tmp_path) == 10**9


@pytest.mark.parametrize(
    "variables",
    [{"SLURM_MEM_PER_NODE": "600"}, {"SLURM_MEM_PER_CPU": "150", "SLURM_CPUS_ON_NODE": "4"}],
)
def test_memory_limit_follows_slurm_allocation(monkeypatch, tmp_path, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert get_memory_limit(tmp_path) == 600 * 2**20
