"""A made-up scan of part of a map, as heavy as any that the level shows."""

from pathlib import Path

import numpy as np
import shapely
import trimesh
from PIL import Image

from veto_mapping.level.generate import generate_level
from veto_mapping.level.mesh import edges_of
from veto_mapping.level.outlines import polygons_in
from veto_mapping.level.scan.parts import MAX_TRIANGLES
from veto_mapping.maps.building import BuildingMap

HALF_SIDE_M, HEIGHT_M, TEXELS = 6.0, 2.5, 4096


def write_scan(building: BuildingMap, path: Path) -> dict[str, object]:
    """Returns the lab file's `world.scan`."""
    walls = generate_level(building).wall_shapes
    middle = np.median(shapely.get_coordinates(walls), axis=0)
    area = shapely.box(*middle - HALF_SIDE_M, *middle + HALF_SIDE_M)
    edges, _ = edges_of(polygons_in([shape.intersection(area) for shape in walls]))
    sheets = [[(*a, 0), (*b, 0), (*b, HEIGHT_M), (*a, HEIGHT_M)] for a, b in edges]
    sheets.append([(*corner, 0) for corner in area.exterior.coords[:4]])
    corners = np.array(sheets)[:, (0, 1, 2, 0, 2, 3)].reshape(-1, 3)[:, (0, 2, 1)] * (1, 1, -1)
    mesh = trimesh.Trimesh(corners, np.arange(len(corners)).reshape(-1, 3))
    while (room := (MAX_TRIANGLES - len(mesh.faces)) // 3) > 0:
        mesh = mesh.subdivide(np.argsort(-mesh.area_faces)[:room])
    image = Image.new("RGB", (TEXELS, TEXELS), "grey")
    mesh.visual = trimesh.visual.TextureVisuals(mesh.vertices[:, :2] % 1, image=image)
    mesh.export(path)
    return {"file": str(path), "near": [*middle.tolist(), 0.0]}
