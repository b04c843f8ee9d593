"""`runshape sample`, on programs that the tests start.

Amounts are set in CPU time, or waited for, so that a busy machine only makes these tests slower.
"""

import errno
import gzip
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from drawn_samples import CHUNK_SAMPLES
from support import RUNSHAPE, build, cli, cli_json, refusal, symbol_addresses

import runshape
from runshape.binary.elf import ElfFile
from runshape.engines.perf import events as perf_events
from runshape.engines.perf import sampler
from runshape.inputs import Input

# Each of two threads, a forked child and one that runs the program anew spins for so many CPU milliseconds.
SPINNERS = r"""
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
static long milliseconds;
__attribute__((noinline)) void spin(void) { for (volatile int i = 0; i < 300000; i++) {} }
void *busy(void *unused) {
    struct timespec used;
    do { spin(); clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used); }
    while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < milliseconds);
    return unused;
}
int main(int argc, char **argv) {
    milliseconds = atol(argv[1]);
    if (argc > 2) return busy(0), 0;
    if (!fork()) return busy(0), 0;
    if (!fork()) execl(argv[0], argv[0], argv[1], "alone", NULL);
    pthread_t other;
    pthread_create(&other, 0, busy, 0);
    puts("started"); fflush(stdout);
    busy(0);
    pthread_join(other, 0);
    while (wait(0) > 0) {}
    return 7;
}
"""


@pytest.fixture(scope="module")
def spinners(tmp_path_factory):
    return build(tmp_path_factory.mktemp("spinners"), SPINNERS, "-pthread", "-pie", "-fPIE")


@contextmanager
def running(*command):
    """In a process group of its own, which is ended afterwards."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def assert_all_spin(path, program, threads):
    """Also when processes have loaded one PIE at different bases."""
    samples, symbols = Input(path).samples(), symbol_addresses(program)
    is_ours = samples.module == [module.path for module in samples.modules].index(str(program))
    addresses = ElfFile(program).code_addresses(samples.offset)
    is_spin = is_ours & (addresses >= symbols["spin"]) & (addresses < symbols["busy"])
    assert len(np.unique(samples.thread)) == threads
    for thread in np.unique(samples.thread):
        assert is_spin[samples.thread == thread].mean() > 0.8


def test_threads_and_children_are_sampled_at_the_rate_asked(spinners, tmp_path):
    done = cli("sample", "-o", tmp_path / "s", "--frequency=2k", "--", spinners, "150", status=7)
    assert done.stdout == "started\n"
    info = cli_json("info", tmp_path / "s")
    assert (info["exit_status"], info["complete"], info["lost_samples"]) == (7, True, 0)
    assert len({stream["pid"] for stream in info["streams"]}) == 3
    assert all(150 < stream["samples"] < 600 for stream in info["streams"])
    assert info["modules"][0]["build_id"] in subprocess.check_output(["readelf", "-n", spinners], text=True)
    assert_all_spin(tmp_path / "s", spinners, 4)
    assert str(spinners) in cli("info", tmp_path / "s").stdout
    assert runshape.infer(tmp_path / "s").functions[0].name == "spin"


def test_a_running_service_is_sampled_for_a_set_time_and_left_running(spinners, tmp_path):
    with running(spinners, 60_000) as service:
        service.stdout.readline()
        started = time.monotonic()
        info = cli_json("sample", "-o", tmp_path / "s", "--pid", service.pid, "--duration", "1")
        assert time.monotonic() - started >= 1
        assert service.poll() is None
    assert (info["command"], info["exit_status"], info["complete"]) == ([str(spinners), "60000"], None, True)


def test_every_thread_and_child_of_a_running_service_is_sampled(spinners, tmp_path):
    path = tmp_path / "s"

    def has_enough():
        info = path.exists() and runshape.info(path)
        return info and info.seconds > 0.3 and sum(each.samples > 200 for each in info.streams) == 4

    with running(spinners, 60_000) as service:
        service.stdout.readline()
        with running(*RUNSHAPE, "sample", "-o", path, "--frequency=2k", "--pid", service.pid) as sampler:
            wait_for(has_enough)
            sampler.terminate()
            sampler.wait()
        assert service.poll() is None
    assert runshape.info(path).complete
    assert_all_spin(path, spinners, 4)


def test_the_file_survives_a_kill(spinners, tmp_path):
    with running(*RUNSHAPE, "sample", "-o", tmp_path / "s", "--", spinners, 60_000, "alone"):
        wait_for(lambda: (tmp_path / "s").exists() and (tmp_path / "s").stat().st_size > 10_000)
    info = runshape.info(tmp_path / "s")
    assert not info.complete
    assert "incomplete" in runshape.infer(tmp_path / "s").warnings[0]
    assert_all_spin(tmp_path / "s", spinners, 1)


def cpu_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def test_lost_samples_are_counted(spinners, tmp_path, monkeypatch):
    monkeypatch.setattr(
        sampler, "open_events", partial(sampler.open_events, ring_bytes=os.sysconf("SC_PAGESIZE"))
    )
    with running(spinners, 60_000, "alone") as service:
        os.sched_setaffinity(service.pid, [min(os.sched_getaffinity(0))])  # Each CPU has its own buffer.
        pauses = [0.2, 0.2]

        def fall_behind(*_):
            """The buffer overflows in the first pause, and the kernel says so in the second."""
            if pauses:
                until = cpu_seconds(service.pid) + pauses.pop()
                wait_for(lambda: cpu_seconds(service.pid) >= until)
            else:
                os.kill(service.pid, signal.SIGKILL)

        settings = {"frequency": 10_000, "event": "cpu-clock", "progress": fall_behind}
        info = runshape.sample(service.pid, tmp_path / "s", **settings)
        assert info.samples + info.lost_samples < 13_000 * cpu_seconds(service.pid)
    assert info.lost_samples > 0 or os.sysconf("SC_PAGESIZE") > 4096
    assert not info.lost_samples or f"lost {info.lost_samples:,} samples" in info.warnings[0]


def test_an_unprivileged_user_can_sample(tmp_path):
    """Root gives up its powers first. The modules are loaded before that, as they may lie in its home."""
    script = """
import os, tempfile, runshape, runshape.runs.samples.perf_records
from runshape.base.native import kernels
sample, _ = runshape.sample, kernels()
os.getuid() or (os.setgid(65534), os.setuid(65534))
with tempfile.TemporaryDirectory(dir="/tmp") as folder:
    command = ["/bin/sh", "-c", "i=0; while [ $i -lt 150000 ]; do i=$((i+1)); done"]
    print(sample(command, folder + "/s", cwd="/").samples)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    if perf_events.kernel_setting("perf_event_paranoid") > 2:
        assert "sysctl kernel.perf_event_paranoid=2" in done.stderr
    else:
        assert int(done.stdout or 0) > 10, done.stderr


@pytest.mark.parametrize(
    ("number", "paranoid", "thread", "fix"),
    [
        (errno.EACCES, 3, 0, "is 3, which forbids it. Run `sudo sysctl kernel.perf_event_paranoid=2`"),
        (errno.EPERM, 2, 0, "kernel.perf_event_paranoid is 2. Containers do this"),
        (errno.EACCES, 2, 99, "another user's"),
        (errno.EINVAL, 2, 0, "perf_event_max_sample_rate is 2. Lower --frequency"),
    ],
)
def test_a_refusal_names_the_setting_and_the_fix(monkeypatch, number, paranoid, thread, fix):
    monkeypatch.setattr(
        perf_events, "_checked", lambda fd: (os.close(fd) if fd >= 0 else 0, os_error(number))
    )
    monkeypatch.setattr(perf_events, "kernel_setting", lambda name: paranoid)
    with pytest.raises(runshape.RunshapeError) as raised:
        perf_events.open_events(None, 1000, [thread and os.getpid()])
    assert fix in str(raised.value)


def os_error(number):
    raise OSError(number, os.strerror(number))


def test_exit_statuses_and_existing_files(tmp_path):
    path = tmp_path / "s"
    refusal("sample", "-o", path, "--", "no-such-program", status=127)
    assert "no process" in refusal("sample", "-o", path, "--pid", 2**30, status=125)
    cli("sample", "-o", path, "--duration=1", "--", "true", status=2)
    assert not path.exists()
    cli("sample", "-o", path, "--", "sh", "-c", "kill -TERM $$", status=143)
    assert "--force" in refusal("sample", "-o", path, "--", "true", status=125)
    cli("sample", "-o", path, "--force", "--", "true")
    path.write_text("notes")
    assert "is not a samples file" in refusal("sample", "-o", path, "--force", "--", "true", status=125)


def test_a_cut_or_damaged_file_keeps_its_whole_chunks(staged_samples, tmp_path):
    whole, data = runshape.info(staged_samples), staged_samples.read_bytes()
    other_bytes = len(data) - 24 * whole.samples
    (tmp_path / "packed").write_bytes(gzip.compress(data))
    assert runshape.info(tmp_path / "packed").streams == whole.streams
    for size in range(len(data) - 1, 400, -len(data) // 20):
        for spoilt in (data[:size], data[:size] + bytes([data[size] ^ 1]) + data[size + 1 :]):
            (tmp_path / "t").write_bytes(spoilt)
            info = runshape.info(tmp_path / "t")
            assert (info.complete, len(info.warnings)) == (False, 1)
            assert size - other_bytes - 24 * CHUNK_SAMPLES < 24 * info.samples <= size
    (tmp_path / "t").write_bytes(data[:8] + b"\2" + data[9:])
    assert "Upgrade Runshape" in refusal("info", tmp_path / "t")
