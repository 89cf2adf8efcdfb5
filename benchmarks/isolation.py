"""Times a piece of work. In a process of its own, its peak memory is its own too."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, peak {self.peak_gigabytes:.2f} GB"


def seconds_of(work: Callable[..., object], *arguments: object, **options: object) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def isolated(work: Callable[..., float], *arguments: object) -> Cost:
    """`work` returns the seconds that count, which lets it leave out its set-up."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, work, *arguments).result()


def _measured(work: Callable[..., float], *arguments: object) -> Cost:
    seconds = work(*arguments)
    return Cost(seconds, peak_gigabytes(resource.getrusage(resource.RUSAGE_SELF)))


def peak_gigabytes(usage: resource.struct_rusage) -> float:
    bytes_a_unit = 1 if sys.platform == "darwin" else 1024
    return usage.ru_maxrss * bytes_a_unit / 1e9
