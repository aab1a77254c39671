"""The memory that control groups leave, on folder trees that imitate Linux's."""

import math

import pytest

from exactune._runtime import _budget
from exactune._runtime._budget import room_in_control_groups

DISK = "20 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw"
UNIFIED = "30 20 0:26 / /groups rw shared:4 - cgroup2 cgroup2 rw"
CPU = "31 20 0:27 / /groups/cpu rw - cgroup cgroup rw,cpu"
MEMORY = "32 20 0:28 {} /groups/memory rw - cgroup cgroup rw,hugetlb,memory"


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(f"{text}\n")


def machine(root, membership, *mounts):
    write(root / "proc/self", {"cgroup": membership, "mountinfo": "\n".join([DISK, *mounts])})


def second(folder, limit, usage, stat="anon 1"):
    write(folder, {"memory.max": limit, "memory.current": usage, "memory.stat": stat})


def first(folder, limit, usage, stat="rss 1"):
    files = {"memory.limit_in_bytes": limit, "memory.usage_in_bytes": usage, "memory.stat": stat}
    write(folder, files)


@pytest.mark.parametrize("tightest", ["", "jobs", "jobs/a:b", "jobs/a:b/step"])
def test_the_fullest_group_on_the_way_up_decides(tmp_path, tightest):
    machine(tmp_path, "0::/jobs/a:b/step", UNIFIED)
    second(tmp_path / "groups/jobs", "max", 950)
    second(tmp_path / "groups/jobs/a:b/step", 500, 100)
    second(tmp_path / "groups/jobs/other", 10, 9)
    second(tmp_path / "groups" / tightest, 1000, 900)
    assert room_in_control_groups(tmp_path) == 100


def test_cached_files_are_room_but_shared_memory_is_not(tmp_path):
    machine(tmp_path, "0::/", UNIFIED)
    second(
        tmp_path / "groups", 1000, 900, "file 700\nshmem 400\nactive_file 100\ninactive_file 200"
    )
    assert room_in_control_groups(tmp_path) == 400


@pytest.mark.parametrize(("branch", "folder"), [("/", "box/7"), ("/box/7", "")])
@pytest.mark.parametrize(("own_limit", "room"), [(2**63 - 4096, 400), (300, 250)])
def test_version_1_with_the_whole_tree_or_one_branch(tmp_path, branch, folder, own_limit, room):
    membership = "4:hugetlb,memory:/box/7/step\n1:cpu:/elsewhere\n0::/"
    machine(tmp_path, membership, UNIFIED, CPU, MEMORY.format(branch))
    box = tmp_path / "groups/memory" / folder
    first(box, 1000, 900, "inactive_file 5\ntotal_active_file 100\ntotal_inactive_file 200")
    first(box / "step", own_limit, 50)
    assert room_in_control_groups(tmp_path) == room


def test_an_overfull_group_leaves_nothing(tmp_path):
    machine(tmp_path, "0::/", UNIFIED)
    second(tmp_path / "groups", 1000, 1001)
    assert room_in_control_groups(tmp_path) == 0


def test_a_mounted_group_that_the_process_is_not_in_sets_no_limit(tmp_path):
    machine(tmp_path, "4:memory:/other\n0::/../other", UNIFIED, MEMORY.format("/box"))
    second(tmp_path / "groups", 1000, 1)
    first(tmp_path / "groups/memory", 1000, 1)
    assert room_in_control_groups(tmp_path) == math.inf


def test_a_system_without_control_groups_sets_no_limit(tmp_path):
    assert room_in_control_groups(tmp_path) == math.inf


def test_the_free_memory_is_at_most_their_room(monkeypatch):
    monkeypatch.setattr(_budget, "room_in_control_groups", lambda: 123)
    assert _budget.free_memory() == 123
