"""A level for export, with all that is kept beside its map: corrections and pictures."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from veto_common.places import GLASS, OBJECT
from veto_mapping.level.generate import Level, generate_level
from veto_mapping.level.gltf import Material, Part, Scan, write_glb
from veto_mapping.level.mesh import Mesh, upright
from veto_mapping.level.textures import CEILING_M
from veto_mapping.maps.building import BuildingMap
from veto_mapping.maps.corrections import Corrections, corrected
from veto_perception.kept import has_photos
from veto_server.scene.tree import Tree


def true_level(
    building: BuildingMap, scene: Tree, seen: Path, warnings: list[str], scan: Scan | None = None
) -> tuple[Level, int]:
    """And how many pictures it has. `seen` is the folder of what cameras have seen."""
    places, zones = scene.marks
    # The scene's objects are drawn by the page, so here the clutter that they replace stays.
    corrections = Corrections.among(places, (zone for zone in zones if zone.kind != OBJECT))
    level, more, count = generate_level(building, corrections, scan), [], 0
    if panes := corrections.of_kind(GLASS):
        mesh = Mesh()
        mesh.add(
            upright(np.array([pane.points for pane in panes]), 0.0, CEILING_M), (0.5, 0.8, 0.9)
        )
        glass = Material("glass", is_two_sided=True, opacity=0.25)
        more.append(Part("glass", glass, mesh.vertices()))
    if has_photos(seen):
        from veto_perception.photos.export import painted, picture_parts

        studio = painted(seen, level, corrected(building.grid, corrections.zones))
        more += picture_parts(studio.painter)
        warnings += studio.album.problems
        count = len(studio.painter.canvases)
    if more:
        parts = [*level.parts, *more]
        triangles = sum(len(part.vertices.triangles) for part in parts)
        level = replace(level, glb=write_glb(parts), parts=parts, triangles=triangles)
    return level, count
