"""Reads a mesh or a point cloud, as it is in its file."""

import io
import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from numpy.typing import NDArray
from trimesh.resolvers import FilePathResolver

from veto_common.errors import InputError
from veto_common.files import MEGABYTE, read_text
from veto_common.geometry import Floats

SUFFIXES = (".glb", ".gltf", ".ply", ".obj")
MAX_BYTES, MAX_POINTS, MIN_POINTS = 500 * MEGABYTE, 20_000_000, 8
LARGEST_TEXTURE = 16_384
PLAIN = 190


@dataclass(frozen=True, eq=False)
class Piece:
    points: Floats
    triangles: NDArray[np.intp]
    """A cloud has none."""
    colours: NDArray[np.uint8]
    """sRGB, for each point."""
    uv: Floats | None = None
    texture: NDArray[np.uint8] | None = None

    def moved(self, matrix: Floats) -> "Piece":
        return replace(self, points=self.points @ matrix[:3, :3].T + matrix[:3, 3])


def check_file(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(path, f"a scan's name must end in {', '.join(SUFFIXES)}.")
    if not path.is_file():
        raise InputError(path, "there is no such file.")
    if path.stat().st_size > MAX_BYTES:
        limit = f"{MAX_BYTES // MEGABYTE} MB"
        raise InputError(
            path, f"the file is over the limit of {limit}; export it with less detail."
        )


def read_scan(path: Path) -> list[Piece]:
    check_file(path)
    logging.getLogger("trimesh").setLevel(logging.CRITICAL)
    kind = path.suffix.lower()[1:]
    try:
        source = io.StringIO(read_text(path, MAX_BYTES)) if kind == "obj" else path
        scene = trimesh.load_scene(source, kind, FilePathResolver(str(path)), process=False)
        placed = [scene.graph[name] for name in scene.graph.nodes_geometry]
        shapes = [(matrix, scene.geometry[name]) for matrix, name in placed]
        if sum(len(shape.vertices) for _, shape in shapes) > MAX_POINTS:
            raise InputError(path, f"it has over {MAX_POINTS:,} points; export it with fewer.")
        pieces = [
            _piece(path, shape, is_linear=kind.startswith("gl")).moved(matrix)
            for matrix, shape in shapes
            if isinstance(shape, trimesh.Trimesh | trimesh.PointCloud)
        ]
    except InputError:
        raise
    except Exception as error:
        # trimesh has no error of its own: each of its readers fails in its own way.
        cause = str(error).partition("\n")[0][:100] or type(error).__name__
        raise InputError(
            path, f"this is no {kind.upper()} file, or is damaged ({cause})."
        ) from None
    pieces = [each for each in map(_without_gaps, pieces) if len(each.points)]
    points = np.vstack([np.empty((0, 3)), *(each.points for each in pieces)])
    if len(points) < MIN_POINTS or not np.ptp(points, axis=0).all():
        raise InputError(path, "it holds no mesh or cloud. Export it without Draco compression.")
    return pieces


def _piece(path: Path, shape: Any, is_linear: bool) -> Piece:
    points = np.asarray(shape.vertices, float)
    triangles = np.asarray(getattr(shape, "faces", ()), np.intp).reshape(-1, 3)
    if triangles.size and not 0 <= triangles.min() <= triangles.max() < len(points):
        raise InputError(path, "a face names a point that the file does not have.")
    visual = shape.visual
    material = getattr(visual, "material", None)
    image = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
    if image and getattr(visual, "uv", None) is not None:
        if max(image.size) > LARGEST_TEXTURE:
            raise InputError(path, f"a texture is over {LARGEST_TEXTURE:,} pixels a side.")
        texture = np.asarray(image.convert("RGB"))
        uv = np.nan_to_num(np.asarray(visual.uv, float)) * (1, -1) + (0, 1)
        columns, rows = (uv.clip(0, 1) * (np.array(image.size) - 1)).astype(int).T
        return Piece(points, triangles, texture[rows, columns], uv, texture)
    if material:
        given = getattr(visual, "vertex_attributes", {}).get("color", material.main_color)
    else:
        given = visual.vertex_colors if visual.kind else ()
    if not len(given):
        return Piece(points, triangles, np.full((len(points), 3), PLAIN, np.uint8))
    colours = np.broadcast_to(trimesh.visual.color.to_rgba(given), (len(points), 4))[:, :3]
    if is_linear:
        colours = (255 * (colours / 255) ** (1 / 2.2)).astype(np.uint8)
    return Piece(points, triangles, colours)


def _without_gaps(piece: Piece) -> Piece:
    """Scanners write NaN for a beam that met nothing."""
    is_real = np.asarray((np.abs(piece.points) < 1e12).all(axis=1))
    if is_real.all():
        return piece
    triangles = (np.cumsum(is_real) - 1)[piece.triangles[is_real[piece.triangles].all(axis=1)]]
    uv = None if piece.uv is None else piece.uv[is_real]
    return Piece(piece.points[is_real], triangles, piece.colours[is_real], uv, piece.texture)


def samples_of(pieces: list[Piece], count: int) -> tuple[Floats, NDArray[np.uint8]]:
    """Points spread over all the surfaces, and their colours."""
    chance = np.random.default_rng(0)
    meshes = [each for each in pieces if len(each.triangles)]
    if not meshes:
        points = np.vstack([each.points for each in pieces])
        chosen = chance.permutation(len(points))[:count]
        return points[chosen], np.vstack([each.colours for each in pieces])[chosen]
    corners = np.vstack([each.points[each.triangles] for each in meshes])
    areas = trimesh.triangles.area(corners) + 1e-12
    chosen = chance.choice(len(corners), count, p=areas / areas.sum())
    weights = chance.dirichlet(np.ones(3), count)[..., None]
    colours = np.vstack([each.colours[each.triangles] for each in meshes])[chosen]
    return (corners[chosen] * weights).sum(axis=1), (colours * weights).sum(axis=1).astype(np.uint8)
