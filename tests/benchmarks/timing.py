"""Clocks, peers and tables for the benchmarks."""

import os
import shutil
import subprocess
import time
from contextlib import suppress
from statistics import median

import psutil


def seconds(work, repeats=5):
    """The median wall time of a call."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def call(*words, **options):
    subprocess.run(list(map(str, words)), check=True, capture_output=True, **options)


def footprint(*words):
    """A command's wall time, and the peak memory in MB of it and all that it starts, shared pages counted once."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, words)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            used = [each.memory_full_info() for each in (process, *process.children(recursive=True))]
            peak = max(peak, sum(getattr(each, "pss", each.uss) for each in used))
        time.sleep(0.05)
    assert process.returncode == 0, words
    return time.perf_counter() - start, peak / 1e6


def in_r(packages, setup, work, repeats=1):
    """The seconds that R takes for one `work`, or None if a package is not installed."""
    loading = "".join(f"suppressMessages(library({name}));" for name in packages)
    for rscript in filter(None, [*os.environ.get("RSCRIPT", "").split(":"), shutil.which("Rscript")]):
        if subprocess.run([rscript, "-e", loading], capture_output=True).returncode == 0:
            script = (
                f"{loading} set.seed(1)\n{setup}\n"
                f"{f'invisible({{{work}}})' if repeats > 1 else ''}\n"  # once unclocked, as our median has
                f"cat('', system.time(for (i in 1:{repeats}) {{{work}}})[3] / {repeats})"
            )
            return float(subprocess.run([rscript, "-e", script], capture_output=True, check=True).stdout.split()[-1])
    return None


def shown(time):
    if time is None:
        return "skipped: not installed"
    scale, unit = (1, "s") if time >= 0.9995 else (1e3, "ms") if time >= 9.995e-4 else (1e6, "µs")
    return f"{time * scale:.3g} {unit}"


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def versus(work, ours, peer, theirs, target):
    row(
        work,
        shown(ours),
        f"{peer}: {shown(theirs)}",
        "" if theirs is None else f"{theirs / ours:,.{0 if theirs > 20 * ours else 2}f}",
        target,
    )
