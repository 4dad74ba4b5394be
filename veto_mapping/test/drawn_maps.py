"""Maps made for tests."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from veto_common.geometry import Pose
from veto_mapping.maps.building import Grid


def walled_room(width_m: float, height_m: float, cell: float = 0.05) -> np.ndarray:
    """Free cells inside a wall of one cell."""
    free = np.zeros((round(height_m / cell), round(width_m / cell)), dtype=np.int8)
    return np.pad(free, 1, constant_values=100)


def scanned_floor(
    rooms: int, cell: float = 0.05, degrees: float = 0.0, noise_m: float = 0.015, seed: int = 0
) -> Grid:
    """A square of 5 m rooms with a door in each inner wall and a few specks, as SLAM maps it."""
    random = np.random.default_rng(seed)
    along = np.arange(0, 5 * rooms, 0.01)
    lines = []
    for index in range(rooms + 1):
        kept = along[(np.abs(along % 5 - 2.5) > 0.45) | (index in (0, rooms))]
        line = np.column_stack((kept, np.full(len(kept), 5.0 * index)))
        lines += [line, line[:, ::-1]]
    specks = 5 * random.integers(0, rooms, (4 * rooms**2, 2)) + random.uniform(
        1, 4, (4 * rooms**2, 2)
    )
    points = np.vstack([*lines, specks])
    turn = Pose(yaw=np.radians(degrees))
    points = turn.apply(points + random.normal(0, noise_m, points.shape))
    corner = points.min(axis=0) - 1
    columns, rows = ((points - corner) / cell).astype(int).T
    inside = np.zeros((rows.max() + round(1 / cell), columns.max() + round(1 / cell)), np.uint8)
    outline = turn.apply(5.0 * rooms * np.array([(0, 0), (1, 0), (1, 1), (0, 1)]))
    cv2.fillPoly(inside, [((outline - corner) / cell).astype(np.int32)], 1)
    cells = inside.astype(np.int8) - 1
    cells[rows, columns] = 100
    return Grid(cells, cell, Pose(*corner.tolist()))


def save_nav2(folder: Path, image: Image.Image, name: str = "floor.png", **changes) -> Path:
    image.save(folder / name)
    keys = {
        "image": name,
        "resolution": 0.05,
        "origin": [0, 0, 0],
        "negate": 0,
        "occupied_thresh": 0.65,
        "free_thresh": 0.196,
    } | changes
    lines = [f"{key}: {value}\n" for key, value in keys.items() if value is not None]
    (folder / "floor.yaml").write_text("".join(lines))
    return folder / "floor.yaml"


def image_of(cells: np.ndarray) -> Image.Image:
    return Image.fromarray(np.select([cells > 0, cells < 0], [0, 205], 254).astype(np.uint8)[::-1])
