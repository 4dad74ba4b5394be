"""What a robot's camera sees: a pinhole's picture, and its depth."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from veto_common.geometry import Floats, Pose
from veto_mapping.level import textures
from veto_mapping.level.generate import generate_level
from veto_mapping.level.gltf import Material, Part
from veto_mapping.maps.building import BuildingMap
from veto_robit.model import CameraMount, RobotModel, load_model
from veto_sim.cameras import raster, scenery
from veto_sim.cameras.moment import HEIGHT, WIDTH, Moment, Stance
from veto_sim.cameras.posters import poster_parts
from veto_sim.cameras.raster import Surfaces, pack
from veto_sim.cameras.scenery import read_parts

DARK_EXPOSURE = 0.015


class Shot(NamedTuple):
    pixels: raster.Bytes
    """BGR."""
    nearness: raster.Singles

    @property
    def depth(self) -> raster.Singles:
        """Metres along the optical axis; +Inf where there is nothing."""
        with np.errstate(divide="ignore"):
            return np.reciprocal(self.nearness)


class Renderer:
    """Slow to make, since it generates the building's level."""

    def __init__(self, building: BuildingMap, models: Mapping[str, RobotModel]) -> None:
        self._models = models
        self._paint = Material("paint", textures.grain())
        level = generate_level(building)
        self._fixed, self._walls = read_parts(level.glb), level.wall_shapes
        if building.unmapped:
            crates = scenery.crates(building.unmapped).vertices()
            self._fixed.append(Part("crates", self._paint, crates))
        self._build(Moment({}))

    def shoot(
        self,
        robot: str,
        moment: Moment,
        size: tuple[int, int] = (WIDTH, HEIGHT),
        is_mono: bool = False,
    ) -> list[Shot]:
        """One for each eye, the left first. A robot does not see its own body."""
        unplaced = (Pose(),) * len(moment.people)
        still = moment._replace(robots={}, lights=True, in_the_dark=frozenset(), people=unplaced)
        if still != self._still:
            self._build(still)
        for pose, (rows, shape) in zip(moment.people, self._people, strict=True):
            self._surfaces.corners[rows, :, :2] = pose.apply(shape[..., :2])
        for name, (rows, shape) in self._bodies.items():
            corners = self._surfaces.corners[rows]
            corners[:] = shape if name != robot else 0.0
            corners[..., :2] = moment.robots[name].pose.apply(corners[..., :2])
        camera = self._cameras[robot]
        centre, axes = optical_frame(camera, moment.robots[robot])
        focal = size[0] / 2 / math.tan(camera.field_of_view / 2)
        exposure = 1.0 if moment.lights and robot not in moment.in_the_dark else DARK_EXPOSURE
        sides = (
            (-camera.baseline / 2, camera.baseline / 2)
            if camera.baseline and not is_mono
            else (0.0,)
        )
        return [
            expose(self._surfaces, centre + side * axes[0], axes, focal, exposure, size)
            for side in sides
        ]

    def _build(self, still: Moment) -> None:
        """Everything but where the robots and people stand."""
        models = {**self._models, **{name: load_model(source) for name, source in still.visitors}}
        self._cameras = {name: model.likely_camera for name, model in models.items()}
        shapes = {model: scenery.robot_body(model).vertices() for model in set(models.values())}
        self._bodies: dict[str, tuple[slice, Floats]] = {}
        parts = list(self._fixed)
        count = sum(len(part.vertices.triangles) for part in parts)
        for name, model in models.items():
            shape = shapes[model]
            parts.append(Part(name, self._paint, shape))
            rows = slice(count, count := count + len(shape.triangles))
            self._bodies[name] = rows, shape.positions[shape.triangles]
        self._people: list[tuple[slice, Floats]] = []
        for number in range(len(still.people)):
            shape = scenery.person_body(number).vertices()
            parts.append(Part("person", self._paint, shape))
            rows = slice(count, count := count + len(shape.triangles))
            self._people.append((rows, shape.positions[shape.triangles]))
        if mesh := scenery.marks(still.hazards, still.targets):
            parts.append(Part("marks", Material("plain"), mesh.vertices()))
        parts += poster_parts(still.posters, self._walls)
        if still.blocks:
            parts.append(Part("blocks", self._paint, scenery.blocks(still.blocks).vertices()))
        self._still, self._surfaces = still, pack(parts)


def optical_frame(camera: CameraMount, stance: Stance) -> tuple[Floats, Floats]:
    """In the map: the camera's centre, and rows for its right, down and forward."""
    x, y, yaw = stance.pose.compose(camera.mount.pose).compose(Pose(yaw=stance.pan))
    level = math.cos(stance.tilt)
    forward = (math.cos(yaw) * level, math.sin(yaw) * level, math.sin(stance.tilt))
    right = (math.sin(yaw), -math.cos(yaw), 0.0)
    return np.array([x, y, camera.mount.z]), np.array([right, np.cross(forward, right), forward])


def expose(
    surfaces: Surfaces,
    eye: Floats,
    axes: Floats,
    focal: float,
    exposure: float,
    size: tuple[int, int],
) -> Shot:
    shape = size[::-1]
    shot = Shot(np.empty((*shape, 3), np.uint8), np.empty(shape, np.float32))
    owners = np.empty(shape, np.int32)
    weights = np.empty_like(surfaces.corners)
    raster.find_nearest(surfaces.corners, eye, axes, focal, shot.nearness, owners, weights)
    looks = surfaces.looks, surfaces.materials, surfaces.sheets, surfaces.texels
    raster.shade(owners, weights, *looks, exposure, shot.pixels)
    return shot


def warm_up() -> None:
    crate = scenery.crates([np.array([(1.0, 1.0), (2.0, 1.0), (2.0, 2.0), (1.0, 2.0)])])
    surfaces = pack([Part("crate", Material("plain"), crate.vertices())])
    expose(surfaces, np.zeros(3), np.eye(3), 1.0, 1.0, (2, 2))
