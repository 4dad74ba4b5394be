"""Runs the kernels on an NVIDIA GPU, through CuPy. Arrays stay there from one step to the next."""

import importlib
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from veto_common.errors import VetoError
from veto_perception import constants
from veto_perception.backend import Array, View

FILES = ("common", "stereo", "fusion", "meshing", "odometry")
DEFAULT_THREADS = 256
THREADS = {
    "along_rows": 64,
    "down_stripes": 32,
    "integrate": 128,
    "mesh": 32,
    "accumulate": 32,
    "rebuild_table": 1,
}
"""For each item. The kernels count on those of 32 and 64."""

Launch = Callable[[tuple[int], tuple[int], tuple[Any, ...]], None]


class NoGpuError(VetoError):
    pass


def source() -> str:
    """The kernels, after a macro for each constant that they share with the CPU's code."""
    parts = []
    for name, value in vars(constants).items():
        if name.isupper():
            suffix = "f" if isinstance(value, float) else ""
            parts.append(f"#define {name} {value}{suffix}\n")
    parts += [Path(__file__).with_name(f"{name}.cu").read_text() for name in FILES]
    return "".join(parts)


class CudaBackend:
    def __init__(self, name: str, arrays: Any, find_kernel: Callable[[str], Launch]) -> None:
        """`arrays` is CuPy, or what stands in for it."""
        self.name = name
        self._arrays, self._find_kernel = arrays, find_kernel
        self._kernels: dict[str, Launch] = {}
        self._volumes = self.zeros((0,), np.uint8)

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
        return self._arrays.zeros(shape, dtype)

    def upload(self, array: NDArray[Any]) -> Array:
        return self._arrays.asarray(np.ascontiguousarray(array))

    def download(self, array: Array) -> NDArray[Any]:
        return np.asarray(self._arrays.asnumpy(array))

    def choose_disparities(
        self, left: Array, right: Array, count: int, winners: Array, claims: Array
    ) -> None:
        height, width = winners.shape
        if self._volumes.shape != (4, height, width, count):
            self._volumes = self.zeros((4, height, width, count), np.uint8)
        paths, costs = self._volumes[:3], self._volumes[3]
        words = self.zeros((2, height, width), np.uint32)
        for codes, own in zip((left, right), words, strict=True):
            self.run("join_rings", height, codes, own)
        self.run("compare", height, *words, costs)
        self.run("along_rows", height, costs, paths)
        self.run("down_stripes", -(-height // constants.STRIPE) * width, costs, paths)
        self.run("choose", height, paths, count, winners, claims)

    def run(self, kernel: str, count: int, *arguments: Array | View | float) -> None:
        flat: list[Any] = [np.int32(count)]
        for each in arguments:
            if isinstance(each, tuple):
                flat += each
            elif isinstance(each, int | float):
                flat.append(np.int32(each) if isinstance(each, int) else np.float32(each))
            else:
                flat += each, *map(np.int32, (*each.shape, 1, 1)[:3])
        if kernel not in self._kernels:
            self._kernels[kernel] = self._find_kernel(kernel)
        if count:
            self._kernels[kernel]((count,), (THREADS.get(kernel, DEFAULT_THREADS),), tuple(flat))


def open_gpu() -> CudaBackend:
    try:
        with warnings.catch_warnings(action="ignore"):
            cupy = importlib.import_module("cupy")
    except ImportError:
        raise NoGpuError("a GPU needs CuPy: pip install 'cupy-cuda12x[ctk]'.") from None
    try:
        name = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.Device().id)["name"].decode()
        (module := cupy.RawModule(code=source(), options=("--std=c++14",))).compile()
    except Exception as error:
        raise NoGpuError(f"CUDA cannot be used: {str(error).partition(chr(10))[0]}.") from None
    return CudaBackend(f"CUDA ({name})", cupy, module.get_function)
