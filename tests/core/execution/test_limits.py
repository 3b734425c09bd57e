import psutil
import pytest

from forecast_bench.execution.worker import Limits, usable_memory

MACHINE = psutil.virtual_memory().total


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"memory.max": 2**28}, 2**28),
        ("0::/", {"memory.max": "max"}, MACHINE),
        ("0::/job/step", {"job/memory.max": 2**28, "job/step/memory.max": "max"}, 2**28),
        ("5:cpu:/\n4:memory:/docker/1f", {"memory/memory.limit_in_bytes": 2**27}, 2**27),
        ("4:memory:/", {"memory/memory.limit_in_bytes": 2**63 - 4096}, MACHINE),
    ],
)
def test_a_control_group_lowers_the_usable_memory(tmp_path, groups, files, expected):
    limits = {f"sys/fs/cgroup/{name}": limit for name, limit in files.items()}
    for name, content in (limits | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert usable_memory(tmp_path) == expected


def test_the_default_limit_is_half_of_what_is_usable(tmp_path, monkeypatch):
    assert usable_memory(tmp_path) == MACHINE
    monkeypatch.setattr("forecast_bench.execution.worker.usable_memory", lambda: 2**30)
    assert (Limits().memory_bytes, Limits(memory=3).memory_bytes) == (2**29, 3 * 2**30)
