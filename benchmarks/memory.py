"""The processor time and peak resident memory of a process and of each of its descendants."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

MEGABYTE = 1e6
SAMPLE_SECONDS = 0.1


def cpu_seconds(process: psutil.Process) -> float:
    """With those of its descendants, whether they run or have ended."""
    total = 0.0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += sum(each.cpu_times()[:4])
    return total


def resident_megabytes(process: psutil.Process) -> float:
    return process.memory_info().rss / MEGABYTE


def peak_megabytes(process: psutil.Process) -> float:
    """Linux records the peak since a process began. Elsewhere, this is its present size."""
    with suppress(OSError):
        if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            return int(peak[1]) * 1024 / MEGABYTE
    return resident_megabytes(process)


@contextmanager
def watch_peaks(root: psutil.Process) -> Iterator[dict[int, float]]:
    """Megabytes by process id, complete once the block has ended."""
    peaks: dict[int, float] = {}
    ended = threading.Event()

    def sample() -> None:
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                peaks[process.pid] = max(peaks.get(process.pid, 0), peak_megabytes(process))

    def watch() -> None:
        while not ended.wait(SAMPLE_SECONDS):
            sample()

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        ended.set()
        watcher.join()
    sample()
