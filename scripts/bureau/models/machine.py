"""What this machine is and what a run uses of it: cores, memory and energy."""

import math
import os
import platform
import re
import time
from contextlib import suppress
from pathlib import Path

import psutil

# Snakemake, the command and its fork server count against the same limit.
_OTHER_PROCESSES_BYTES = 500 << 20


def usable_cores(cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    """Count the physical cores that affinity, the container's quota and Slurm all allow."""
    limits = [_physical_cores(), *_quotas(cgroups)]
    granted = os.environ.get("SLURM_CPUS_PER_TASK", "")
    if granted.isdigit():
        limits.append(int(granted))
    return max(1, min(limits))


def thread_count(setting: int | str) -> int:
    return setting if isinstance(setting, int) else usable_cores()


def _physical_cores() -> int:
    if not hasattr(os, "sched_getaffinity"):
        return psutil.cpu_count(logical=False) or 1
    allowed = os.sched_getaffinity(0)
    siblings = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    try:
        return len({Path(siblings.format(cpu)).read_text() for cpu in allowed})
    except OSError:
        return len(allowed)


def _own_cgroups(cgroups: Path) -> list[Path]:
    """Return the process's cgroup and its ancestors, any of which may set a limit."""
    own = Path()
    with suppress(OSError):
        if found := re.search(r"^0::/(.*)", Path("/proc/self/cgroup").read_text(), re.MULTILINE):
            own = Path(found[1])
    return [cgroups / level for level in (own, *own.parents)]


def _quotas(cgroups: Path) -> list[int]:
    sources = [[group / "cpu.max"] for group in _own_cgroups(cgroups)]
    sources.append([cgroups / "cpu/cpu.cfs_quota_us", cgroups / "cpu/cpu.cfs_period_us"])
    quotas = []
    for files in sources:
        with suppress(OSError):
            quota, period = " ".join(file.read_text() for file in files).split()
            if quota.isdigit():
                quotas.append(math.floor(int(quota) / int(period)))
    return quotas


def usable_memory(cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    """Return three quarters of the machine's bytes, or less if a container or Slurm limits it."""
    limits = [psutil.virtual_memory().total * 3 // 4]
    files = [group / "memory.max" for group in _own_cgroups(cgroups)]
    for file in [*files, cgroups / "memory/memory.limit_in_bytes"]:
        with suppress(OSError, ValueError):
            limits.append(int(file.read_text()) - _OTHER_PROCESSES_BYTES)
    if granted := int(os.environ.get("SLURM_MEM_PER_NODE") or 0):
        limits.append((granted << 20) - _OTHER_PROCESSES_BYTES)
    return max(0, min(limits))


def processor() -> str:
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return f"{found[1]} ({platform.machine()})"
    return f"{platform.system()} ({platform.machine()})"


def kernel_switches() -> dict[str, str]:
    """Return the `GGML_*` environment variables, which can change llama.cpp's rounding."""
    return {name: value for name, value in os.environ.items() if name.startswith("GGML_")}


def processor_and_cores() -> str:
    return f"{processor()}, {usable_cores()} cores"


class PowerMeter:
    """The mean power of the processor packages since its creation, from Linux's RAPL counters."""

    def __init__(self, zones: Path = Path("/sys/class/powercap")) -> None:
        self._started = time.perf_counter()
        self._microjoules = 0
        self._counters: dict[Path, int] = {}
        for zone in zones.glob("intel-rapl:*"):
            with suppress(OSError):
                if (zone / "name").read_text().startswith("package"):
                    self._counters[zone] = int((zone / "energy_uj").read_text())

    def joules(self) -> float:
        for zone, before in self._counters.items():
            now = int((zone / "energy_uj").read_text())
            wrap = int((zone / "max_energy_range_uj").read_text()) if now < before else 0
            self._microjoules += now + wrap - before
            self._counters[zone] = now
        return self._microjoules / 1e6

    def watts(self) -> float | None:
        """Return the mean power, or None if the counters are unreadable or do not advance."""
        return round(self.joules() / (time.perf_counter() - self._started), 2) or None
