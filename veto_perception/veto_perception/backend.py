"""Where the arrays live and the kernels run. All that is above this is the same for both."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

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

    def choose_disparities(
        self, left: Array, right: Array, count: int, winners: Array, claims: Array
    ) -> None:
        """From census codes. A CPU is quickest with one row at a time, and a GPU with all."""
