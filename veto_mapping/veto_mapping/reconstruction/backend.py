"""Where the arrays live and the kernels run. All that is above this is the same for both."""

import os
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from veto_common.errors import VetoError

CHOICES = ("auto", "cpu", "cuda")

Array = Any
"""numpy's or CuPy's."""
Singles = NDArray[np.float32]
Bytes = NDArray[np.uint8]
Shorts = NDArray[np.uint16]
Integers = NDArray[np.int32]
Words = NDArray[np.uint32]
Keys = NDArray[np.int64]
View = tuple[np.float32, ...]
"""fx, fy, cx and cy, and then the three rows of a transform."""


class Backend(Protocol):
    name: str

    def zeros(self, shape: tuple[int, ...], dtype: DTypeLike) -> Array: ...

    def upload(self, array: NDArray[Any]) -> Array: ...

    def download(self, array: Array) -> NDArray[Any]:
        """Also waits for the kernels."""

    def run(self, kernel: str, count: int, *arguments: Array | View | float) -> None:
        """On `count` items, which are rows or blocks. A number is an int32 or a float32."""


def choose_backend(wanted: str = "auto") -> Backend:
    if wanted not in CHOICES:
        raise VetoError(f"the back end must be one of {', '.join(CHOICES)}.")
    why_not = ""
    if wanted != "cpu":
        from veto_mapping.reconstruction.cuda.backend import NoGpuError, open_gpu

        try:
            return open_gpu()
        except NoGpuError as error:
            if wanted == "cuda":
                raise
            why_not = f"; {error}".rstrip(".") if os.path.exists("/dev/nvidiactl") else ""
    from veto_mapping.reconstruction.cpu.backend import CpuBackend

    return CpuBackend(why_not)
