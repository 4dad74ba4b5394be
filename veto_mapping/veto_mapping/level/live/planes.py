"""A tile's images: its light, how far it is explored, and where something stands."""

import cv2
import numpy as np
from numpy.typing import NDArray

from veto_common.geometry import Floats
from veto_mapping.level import lighting
from veto_mapping.level.live.lattice import CELL_M, SIDE
from veto_mapping.maps import raster
from veto_mapping.maps.building import UNKNOWN, Grid, Mask
from veto_mapping.maps.raster import Field

EXPLORED = 2
PIXEL_CELLS = 2
PIXEL_MARGIN = 4
"""Walls take their light from a little way in front of them."""
LAMP_REACH_M = 3.5 * lighting.POOL_M
RAY_GAP_M = 0.2
"""The floor bridges unknown space up to twice this wide, as lies between far laser rays."""
FRONTIER_PIXELS = 1.1
SOLID_REACH_PIXELS = 2.3
"""A wall that comes to stand this near to an old one is the same wall."""


def paint(window: Grid, walls: Mask, clutter: Mask, lamps: Floats) -> NDArray[np.uint8]:
    """Floor light, upper light, EXPLORED and solid, from a window with the tile in its middle."""
    pixel, wall_shares = CELL_M * PIXEL_CELLS, _shrunk(walls)
    centres = (np.arange(len(wall_shares)) + 0.5) * pixel
    offsets = centres - (lamps[:, :2] - window.origin[:2])[..., None]
    across, up = np.exp(-0.5 * (offsets / lighting.POOL_M) ** 2).swapaxes(0, 1)
    low = _shrunk(clutter) > 0
    lights = lighting.shade((up.T @ across).astype(np.float32), wall_shares > 0.4, low, pixel)
    near_walls, near_low = (raster.grown(m, SOLID_REACH_PIXELS) for m in (wall_shares > 0, low))
    planes = np.array([*lights, _explored(window, walls), np.maximum(near_walls, near_low / 2)])
    spare = (len(low) - SIDE // PIXEL_CELLS) // 2 - PIXEL_MARGIN
    cropped = planes[:, spare:-spare, spare:-spare]
    return np.asarray(np.rint(cropped.clip(0, 1) * 255), dtype=np.uint8)


def _explored(window: Grid, walls: Mask) -> Field:
    """1 on known floor, fading over the frontier. Walls count for neither side, so that the floor
    reaches them and shows nowhere behind them."""
    reach = RAY_GAP_M / CELL_M
    floor = ~raster.grown(~raster.grown((window.cells != UNKNOWN) & ~walls, reach), reach) & ~walls
    part, whole = (cv2.GaussianBlur(_shrunk(m), (0, 0), FRONTIER_PIXELS) for m in (floor, ~walls))
    return np.asarray(part / (whole + 1e-3), dtype=np.float32)


def _shrunk(mask: Mask) -> Field:
    size = (len(mask) // PIXEL_CELLS,) * 2
    shares = cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    return np.asarray(shares, dtype=np.float32)
