"""Runs the kernels on a few threads. numba's own would spin between them, on the robots' cores."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from veto_perception.backend import Array, View
from veto_perception.constants import STRIPE
from veto_perception.cpu import fusion, lanes, meshing, odometry, stereo

MAX_THREADS = 8
PIECES_A_THREAD = 4
SERIAL = ("allocate", "rebuild_table", "to_metres", "find_farthest", "census")
"""They share a table, or are too quick to be worth a thread's waking."""
KERNELS = {**vars(fusion), **vars(meshing), **vars(odometry), **vars(stereo)}


class CpuBackend:
    def __init__(self, remark: str = "") -> None:
        self._threads = min(len(os.sched_getaffinity(0)), MAX_THREADS)
        self._pool = ThreadPoolExecutor(self._threads, "reconstruction")
        self.name = f"CPU (numba, {self._threads} threads{remark})"

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        return np.zeros(shape, dtype)

    def upload(self, array: NDArray[Any]) -> Array:
        return np.require(array, requirements=("C", "W", "A"))

    def download(self, array: Array) -> NDArray[Any]:
        return np.asarray(array)

    def choose_disparities(
        self, left: Array, right: Array, count: int, winners: Array, claims: Array
    ) -> None:
        groups: Any = (0,) * (count // lanes.GROUP)
        self.run("match_stripes", -(-len(winners) // STRIPE), left, right, groups, winners, claims)

    def run(self, kernel: str, count: int, *arguments: Array | View | float) -> None:
        typed = [np.float32(each) if isinstance(each, float) else each for each in arguments]
        is_small = kernel in SERIAL or (count < 64 and kernel != "match_stripes")
        helpers = 0 if is_small else self._threads - 1
        size = max(-(-count // (helpers * PIECES_A_THREAD * 2 or 1)), 1)
        starts = iter(range(0, count, size))

        def work() -> None:
            for start in starts:
                KERNELS[kernel](start, min(start + size, count), *typed)

        pending = [self._pool.submit(work) for _ in range(helpers)]
        work()
        for each in pending:
            if not each.cancel():
                each.result()
