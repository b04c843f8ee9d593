"""The kernel's sampling events: one ring buffer per CPU, opened through perf_event_open."""

import ctypes
import errno
import mmap
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from runshape.base.errors import RunshapeError
from runshape.base.native import kernels
from runshape.runs.samples.chunks import Notes

CALLER = 0
"""In place of a thread: the children that the calling thread starts, from their exec."""

RING_BYTES = 1 << 19
"""What an unprivileged user may lock per CPU by default: 16,000 samples."""


class Events:
    """Samples `threads` and all that they start. Raises OSError if the kernel refuses."""

    def __init__(self, event: str, frequency_hz: int, threads: Sequence[int], ring_bytes: int) -> None:
        self.event, self._ring_bytes = event, ring_bytes
        self._descriptors: list[int] = []
        self._rings: list[mmap.mmap] = []
        self._buffer = ctypes.create_string_buffer(ring_bytes)
        try:
            pmus = hybrid_pmus()
            for cpu in _online_cpus():
                self._open_on(cpu, pmus.get(cpu, 0), frequency_hz, threads)
            if not self._rings:
                raise OSError(errno.ESRCH, os.strerror(errno.ESRCH))
            for descriptor in self._descriptors if CALLER not in threads else ():
                _checked(kernels().rs_sampler_enable(descriptor))
        except BaseException:
            self.close()
            raise

    def _open_on(self, cpu: int, pmu: int, frequency_hz: int, threads: Sequence[int]) -> None:
        open_event = kernels().rs_sampler_open
        open_event.argtypes = [ctypes.c_int, *[ctypes.c_uint64] * 2, *[ctypes.c_int] * 3]
        owner = -1
        for thread in threads:
            with suppress(ProcessLookupError):  # The thread has ended since it was listed.
                descriptor = _checked(
                    open_event(self.event == "cycles", pmu, frequency_hz, thread, cpu, owner)
                )
                self._descriptors.append(descriptor)
                if owner < 0:
                    owner = descriptor
                    self._rings.append(_map_ring(descriptor, self._ring_bytes))

    def close(self) -> None:
        while self._rings:
            self._rings.pop().close()
        while self._descriptors:
            os.close(self._descriptors.pop())

    def drain(self, identify: Callable[[int, str], str]) -> tuple[Notes, bytes, int]:
        """What has arrived: notes, rows of SAMPLE_ROW, and their number."""
        # numpy loads while the program runs.
        from runshape.runs.samples.perf_records import Layout, read_records

        take = kernels().rs_sampler_drain
        take.argtypes, take.restype = [ctypes.c_void_p, ctypes.c_void_p], ctypes.c_int64
        pieces = []
        for ring in self._rings:
            size_bytes = take(ctypes.addressof(ctypes.c_char.from_buffer(ring)), self._buffer)
            pieces.append(ctypes.string_at(self._buffer, size_bytes))
        notes, rows, _ = read_records(b"".join(pieces), Layout(), identify)
        return notes, rows.tobytes(), len(rows)


def open_events(
    event: str | None, frequency_hz: int, threads: Sequence[int], ring_bytes: int = RING_BYTES
) -> Events:
    """Without an `event`: cycles where the processor counts them, and else the kernel's clock."""
    # One clock times all kinds of core alike, while each kind's counters are tuned to the rate apart.
    if event is None and not hybrid_pmus():
        with suppress(OSError):
            return Events("cycles", frequency_hz, threads, ring_bytes)
    try:
        return Events(event or "cpu-clock", frequency_hz, threads, ring_bytes)
    except OSError as error:
        raise RunshapeError(explain_refusal(error, event, frequency_hz, threads)) from error


def explain_refusal(error: OSError, event: str | None, frequency_hz: int, threads: Sequence[int]) -> str:
    paranoid, most_hz = kernel_setting("perf_event_paranoid"), kernel_setting("perf_event_max_sample_rate")
    if error.errno == errno.ESRCH:
        return "Cannot sample the process: it has ended. Check the pid."
    if error.errno == errno.EMFILE:
        return "Cannot sample: each thread needs an open file per CPU. Raise the limit with `ulimit -n`."
    if error.errno == errno.EINVAL and most_hz is not None and frequency_hz > most_hz:
        return (
            f"Cannot sample at {frequency_hz:,} Hz: kernel.perf_event_max_sample_rate is {most_hz:,}. "
            "Lower --frequency."
        )
    if error.errno in (errno.EACCES, errno.EPERM, errno.ENOSYS):
        if paranoid is not None and paranoid > 2:
            return (
                f"Cannot sample: kernel.perf_event_paranoid is {paranoid}, which forbids it. "
                "Run `sudo sysctl kernel.perf_event_paranoid=2`."
            )
        if error.errno == errno.EACCES and CALLER not in threads:
            return (
                "Cannot sample the process: it is another user's, or has changed its user. "
                "Run this as its user, or with sudo."
            )
        return (
            f"Cannot sample: perf_event_open is blocked ({error.strerror}), though "
            f"kernel.perf_event_paranoid is {'absent' if paranoid is None else paranoid}. Containers do "
            "this: start yours with `--cap-add PERFMON`, or with a seccomp profile that allows the call."
        )
    if event == "cycles":
        return "Cannot sample cycles: this machine has no hardware counters. Use --event cpu-clock."
    return f"Cannot sample: perf_event_open failed ({error.strerror}). It needs Linux 4.1 or newer."


def kernel_setting(name: str) -> int | None:
    try:
        return int(Path("/proc/sys/kernel", name).read_text())
    except (OSError, ValueError):
        return None


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(-result, os.strerror(-result))
    return result


def hybrid_pmus(devices: Path = Path("/sys/bus/event_source/devices")) -> dict[int, int]:
    """The type of each CPU's counters, if there are kinds such as cpu_core and cpu_atom."""
    pmus: dict[int, int] = {}
    for listing in devices.glob("cpu_*/cpus"):
        with suppress(OSError, ValueError):
            pmus.update(dict.fromkeys(_cpus_in(listing), int(listing.with_name("type").read_text())))
    return pmus


def _online_cpus() -> list[int]:
    try:
        return _cpus_in(Path("/sys/devices/system/cpu/online"))
    except OSError:
        return list(range(os.cpu_count() or 1))


def _cpus_in(listing: Path) -> list[int]:
    spans = re.findall(r"(\d+)(?:-(\d+))?", listing.read_text())
    return [cpu for first, last in spans for cpu in range(int(first), int(last or first) + 1)]


def _map_ring(descriptor: int, size_bytes: int) -> mmap.mmap:
    """As large as the user's share of locked memory allows, which other samplers draw on too."""
    while size_bytes >= mmap.PAGESIZE:
        with suppress(PermissionError):
            return mmap.mmap(descriptor, mmap.PAGESIZE + size_bytes)
        size_bytes //= 2
    raise RunshapeError(
        "Cannot sample: no locked memory is left for the buffers. Stop other samplers, "
        "or raise `ulimit -l` or kernel.perf_event_mlock_kb."
    )
