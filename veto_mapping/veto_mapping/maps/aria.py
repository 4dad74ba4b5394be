"""The building that an ARIA .map file describes."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from veto_common.errors import InputError, suggest
from veto_common.geometry import Floats, Pose, wrap_angle
from veto_common.places import KEEP_OUT, Place, Zone
from veto_mapping.maps import raster
from veto_mapping.maps.aria_file import AriaFile, Cairn, read_aria
from veto_mapping.maps.building import (
    FREE,
    MAX_CELLS,
    MAX_EXTENT_M,
    OCCUPIED,
    OPEN_FIXTURES,
    SOLID_FIXTURES,
    UNKNOWN,
    BuildingMap,
    Fixture,
    Grid,
)
from veto_mapping.maps.indoors import infer_free

RESOLUTIONS_M = ((0.025, 6_000_000), (0.05, 24_000_000), (0.1, MAX_CELLS))
"""Cell sizes, each with the most cells that it is used for."""
MARGIN_M = 1.0
FIXTURE_PREFIX = "furniture."
MAX_FIXTURES = 2000
MAX_FIXTURE_M = 30.0
MIN_FIXTURE_M = 0.02
STANDARD_PLACES = {"goal": "goal", "goalwithheading": "goal", "robothome": "home", "dock": "dock"}
DECLARED_PLACES = {"goaltype": "goal", "docktype": "dock"}


def load_aria(path: Path) -> BuildingMap:
    source = read_aria(path)
    if not len(source.lines) and not len(source.points):
        raise InputError(path, "the map has no lines and no points; it is empty or cut short.")
    places, zones, unmapped, fixtures = [], [], [], []
    for cairn in source.cairns:
        type_name = cairn.type.lower()
        declared = DECLARED_PLACES.get(source.declared.get(type_name, ""))
        if kind := STANDARD_PLACES.get(type_name, declared):
            places.append(_place(kind, cairn))
        elif type_name in ("forbiddenline", "forbiddenarea"):
            points = _shape(path, cairn, is_line=type_name == "forbiddenline")
            zones.append(Zone(KEEP_OUT, cairn.label, tuple((x, y) for x, y in points.tolist())))
        elif type_name == "sim.boxobstacle":
            unmapped.append(_shape(path, cairn))
        elif type_name.startswith(FIXTURE_PREFIX):
            fixtures.append(_fixture(path, cairn))
    if len(fixtures) > MAX_FIXTURES:
        raise InputError(
            path, f"the map is over the limit of {MAX_FIXTURES:,} pieces of furniture."
        )
    unfurnished = _rasterise(path, source, places)
    return BuildingMap(
        name=path.stem,
        grid=_furnish(unfurnished, fixtures),
        places=tuple(places),
        zones=tuple(zones),
        unmapped=tuple(unmapped),
        fixtures=tuple(fixtures),
        unfurnished=unfurnished if fixtures else None,
        warnings=tuple(source.warnings),
        files=(path,),
    )


def _place(kind: str, cairn: Cairn) -> Place:
    x, y, yaw = cairn.pose
    corners = cairn.corners
    if kind == "home" and corners is not None and np.ptp(corners, axis=0).any():
        x, y = corners.mean(axis=0).tolist()
    return Place(kind, cairn.label, x, y, None if cairn.type.lower() == "goal" else wrap_angle(yaw))


def _shape(path: Path, cairn: Cairn, is_line: bool = False) -> Floats:
    points = cairn.ends if is_line else cairn.corners
    if points is None:
        cause = f"a {cairn.type} needs the numbers x1 y1 x2 y2 after its label."
        raise InputError(path, cause, cairn.line)
    return points


def _fixture(path: Path, cairn: Cairn) -> Fixture:
    kind = cairn.type.lower().removeprefix(FIXTURE_PREFIX)
    known = SOLID_FIXTURES | OPEN_FIXTURES
    if kind not in known:
        raise InputError(path, f"unknown furniture '{kind}'; {suggest(kind, known)}", cairn.line)
    corners = _shape(path, cairn)
    depth, width = math.dist(corners[0], corners[1]), math.dist(corners[1], corners[2])
    if min(depth, width) < MIN_FIXTURE_M - 1e-6 or max(depth, width) > MAX_FIXTURE_M:
        cause = f"the sides of furniture must be from {MIN_FIXTURE_M:g} to {MAX_FIXTURE_M:g} m."
        raise InputError(path, cause, cairn.line)
    x, y = corners.mean(axis=0).tolist()
    return Fixture(kind, Pose(x, y, cairn.pose.yaw), depth, width)


def _rasterise(path: Path, source: AriaFile, places: list[Place]) -> Grid:
    grid = _blank_grid(path, np.vstack((source.points, source.lines.reshape(-1, 2))))
    occupied = np.zeros(grid.cells.shape, dtype=bool)
    columns, rows = np.rint(grid.to_cells(source.points)).astype(int).T
    occupied[rows, columns] = True
    for ends in grid.to_cells(source.lines.reshape(-1, 2)).reshape(-1, 2, 2):
        raster.draw(occupied, ends)
    grid.cells[occupied] = OCCUPIED
    free = infer_free(grid, np.array([(place.x, place.y) for place in places]).reshape(-1, 2))
    grid.cells[~free & ~occupied] = UNKNOWN
    return grid


def _blank_grid(path: Path, points: Floats) -> Grid:
    low, high = points.min(axis=0) - MARGIN_M, points.max(axis=0) + MARGIN_M
    width, height = high - low
    for resolution, most_cells in RESOLUTIONS_M:
        if width * height / resolution**2 <= most_cells and max(width, height) <= MAX_EXTENT_M:
            # Round coordinates fall on cell centres, so drawn walls stay where they are.
            corner = (np.floor(low / resolution) - 0.5) * resolution
            columns, rows = np.ceil((high - corner) / resolution).astype(int)
            cells = np.full((rows, columns), FREE, dtype=np.int8)
            return Grid(cells, resolution, Pose(*corner.tolist()))
    raise InputError(
        path,
        f"the map spans {width:.0f} x {height:.0f} m, over the limit of {MAX_EXTENT_M:.0f} m "
        f"a side and {MAX_CELLS * RESOLUTIONS_M[-1][0] ** 2:,.0f} m2; look for a stray point.",
    )


def _furnish(grid: Grid, fixtures: list[Fixture]) -> Grid:
    solid = np.zeros(grid.cells.shape, dtype=bool)
    for fixture in fixtures:
        if fixture.kind in SOLID_FIXTURES:
            raster.draw(solid, grid.to_cells(fixture.corners))
    return replace(grid, cells=np.where(solid, np.int8(OCCUPIED), grid.cells))
