"""How the kernels are compiled."""

import numpy as np
from numba import njit

from veto_perception.backend import View

Single = np.float32
Point = tuple[Single, Single, Single]

kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "nsz", "arcp"})
inlined = njit(error_model="numpy", forceinline=True, fastmath={"contract", "nsz", "arcp"})


@inlined
def moved(view: View, x: Single, y: Single, z: Single) -> Point:
    return (
        view[4] * x + view[5] * y + view[6] * z + view[7],
        view[8] * x + view[9] * y + view[10] * z + view[11],
        view[12] * x + view[13] * y + view[14] * z + view[15],
    )


@inlined
def unprojected(view: View, u: int | np.int32, v: int, z: Single) -> Point:
    return (Single(u) - view[2]) / view[0] * z, (Single(v) - view[3]) / view[1] * z, z
