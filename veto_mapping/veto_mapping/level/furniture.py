"""Models of the fixtures that a map names, each sized to its footprint."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from veto_common.geometry import Floats, Pose
from veto_mapping.level import textures
from veto_mapping.level.mesh import Mesh, at_height, colour, upright
from veto_mapping.level.surfaces import DOOR_M, OAK
from veto_mapping.maps.building import Fixture

Span = tuple[float, float]

WALNUT, PINE = 0x7A5638, 0xD2B384
IVORY, STEEL, GRAPHITE = 0xF2F1EC, 0xB4BAC0, 0x3A3F46
FABRICS = (0x2F7F8C, 0xD9863B, 0x46608F)
LEAVES = (0x3F8440, 0x57A04C, 0x2F6E3C)
BOOKS = (0xA8443C, 0x35618E, 0xD9B24C, 0x47805C, 0xE4DED0, 0x4A4458)
SHADED_BELOW_M = 0.7
MAX_REPEATS = 12


@dataclass(frozen=True)
class Meshes:
    solids: Mesh = field(default_factory=Mesh)
    panels: Mesh = field(default_factory=Mesh)
    trim: Mesh = field(default_factory=Mesh)


class _Model:
    """Draws in a fixture's own frame: x runs from `back` to `front`, y from `-half` to `half`."""

    def __init__(self, fixture: Fixture, index: int, meshes: Meshes) -> None:
        self.front = fixture.depth / 2
        self.back = -fixture.depth / 2
        self.half = fixture.width / 2
        self.index = index
        self.random = np.random.default_rng(index)
        self._pose, self._meshes = fixture.pose, meshes
        self._mesh = meshes.trim if fixture.kind == "door" else meshes.solids
        self._quads: list[Floats] = []
        self._colours: list[Floats] = []

    def x(self, inset: float = 0.0) -> Span:
        return self.back + inset, self.front - inset

    def y(self, inset: float = 0.0) -> Span:
        return inset - self.half, self.half - inset

    def bays(self, width: float, inset: float, gap: float) -> list[Span]:
        count = min(MAX_REPEATS, max(1, round(2 * self.half / width)))
        ends = np.linspace(*self.y(inset), count + 1)
        return [(ends[bay] + gap, ends[bay + 1] - gap) for bay in range(count)]

    def faces(self, quads: Floats, code: int) -> None:
        self._quads.append(quads)
        self._colours.append(np.broadcast_to(colour(code), quads.shape))

    def box(self, x: Span, y: Span, z: Span, code: int, bevel: float = 0.0) -> None:
        (x0, x1), (y0, y1) = sorted(x), sorted(y)
        ring = np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
        rings = [at_height(ring, z[0]), at_height(ring, z[1] - bevel)]
        if bevel:
            rings.append(at_height(ring - bevel * np.sign(ring - ring.mean(axis=0)), z[1]))
        self._loft(rings, code)
        self.faces(np.array([rings[0][::-1], rings[-1]]), code)

    def turned(self, profile: list[Span], code: int) -> None:
        """A round shape on the centre, from (radius, height) pairs."""
        angles = np.arange(12) * math.tau / 12
        circle = np.column_stack((np.cos(angles), np.sin(angles)))
        self._loft([at_height(circle * radius, z) for radius, z in profile], code)

    def legs(self, inset: float, side: float, height: float, code: int) -> None:
        for x in self.x(inset + side / 2):
            for y in self.y(inset + side / 2):
                self.box(_about(x, side), _about(y, side), (0, height), code)

    def panel(self, x: float, y: Span, z: Span, picture: int) -> None:
        edge = self._pose.apply(np.array([(x, y[0]), (x, y[1])]))
        self._meshes.panels.add(upright(edge[None], *z), uv=textures.panel_uv(picture))

    def finish(self) -> None:
        quads = np.vstack(self._quads)
        x, y, z = np.moveaxis(quads, 2, 0)
        is_level = np.ptp(z, axis=1, keepdims=True) < 1e-6
        shade = np.where(is_level, 1, 0.6 + 0.4 * np.minimum(z / SHADED_BELOW_M, 1))
        uv = np.dstack((np.where(is_level, y, x + y), np.where(is_level, x, z)))
        placed = at_height(self._pose.apply(quads[..., :2]), z)
        self._mesh.add(placed, np.vstack(self._colours) * shade[..., None], uv)

    def _loft(self, rings: list[Floats], code: int) -> None:
        lower = np.array(rings[:-1])
        upper = np.array(rings[1:])
        corners = (lower, np.roll(lower, -1, axis=1), np.roll(upper, -1, axis=1), upper)
        self.faces(np.stack(corners, axis=2).reshape(-1, 4, 3), code)


def _about(middle: float, size: float) -> Span:
    return middle - size / 2, middle + size / 2


def _desk(m: _Model) -> None:
    m.box(m.x(), m.y(), (0.71, 0.75), OAK, 0.006)
    m.box((m.back + 0.02, m.back + 0.05), m.y(0.03), (0.1, 0.71), IVORY)
    m.box(m.x(0.02), (-m.half + 0.01, -m.half + 0.05), (0, 0.71), IVORY)
    m.box(m.x(0.02), (m.half - 0.43, m.half - 0.01), (0, 0.71), IVORY)
    for z in (0.2, 0.42, 0.62):
        m.box((m.front - 0.02, m.front), _about(m.half - 0.22, 0.16), _about(z, 0.015), GRAPHITE)
    stand = m.back + 0.2
    m.box(_about(stand, 0.16), _about(0, 0.22), (0.75, 0.765), GRAPHITE)
    m.box(_about(stand - 0.02, 0.03), _about(0, 0.05), (0.75, 1.0), GRAPHITE)
    m.box((stand, stand + 0.025), _about(0, 0.62), (0.87, 1.24), GRAPHITE)
    m.panel(stand + 0.03, _about(0, 0.59), (0.89, 1.225), textures.CHART)
    m.box(_about(m.front - 0.2, 0.14), _about(0, 0.42), (0.75, 0.768), GRAPHITE, 0.005)


def _table(m: _Model) -> None:
    m.box(m.x(), m.y(), (0.7, 0.75), OAK, 0.008)
    m.box(m.x(0.05), m.y(0.05), (0.63, 0.7), GRAPHITE)
    m.legs(0.03, 0.06, 0.7, GRAPHITE)


def _bench(m: _Model) -> None:
    m.box(m.x(), m.y(), (0.36, 0.42), WALNUT, 0.01)
    m.box(m.x(0.03), m.y(0.03), (0.12, 0.14), WALNUT)
    m.legs(0.02, 0.04, 0.36, GRAPHITE)


def _chair(m: _Model) -> None:
    fabric = FABRICS[m.index // 6 % len(FABRICS)]
    m.legs(0.02, 0.03, 0.42, GRAPHITE)
    m.box(m.x(), m.y(), (0.41, 0.48), fabric, 0.025)
    m.box((m.back, m.back + 0.06), m.y(0.02), (0.58, 0.9), fabric, 0.02)
    for y in m.y(0.1):
        m.box((m.back + 0.01, m.back + 0.035), _about(y, 0.03), (0.45, 0.6), GRAPHITE)


def _sofa(m: _Model) -> None:
    fabric = FABRICS[m.index % len(FABRICS)]
    m.legs(0.04, 0.05, 0.1, WALNUT)
    m.box(m.x(0.01), m.y(0.01), (0.09, 0.3), fabric)
    m.box((m.back, m.back + 0.16), m.y(0.02), (0.3, 0.76), fabric, 0.03)
    for y in m.y(0.09):
        m.box(m.x(), _about(y, 0.18), (0.09, 0.62), fabric, 0.04)
    for bay in m.bays(0.75, 0.18, 0.008):
        m.box((m.back + 0.16, m.front), bay, (0.3, 0.46), fabric, 0.04)
        m.box((m.back + 0.14, m.back + 0.34), bay, (0.46, 0.86), fabric, 0.06)


def _cupboards(m: _Model, height: float, handle: float, code: int) -> None:
    m.box((m.back, m.front - 0.025), m.y(0.005), (0, height), GRAPHITE)
    for y in m.y(0.01):
        m.box(m.x(0.002), _about(y, 0.02), (0, height), code)
    for bay in m.bays(0.55, 0.02, 0.004):
        m.box((m.front - 0.03, m.front - 0.01), bay, (0.08, height - 0.008), code)
        m.box(
            _about(m.front - 0.005, 0.02), _about(sum(bay) / 2, 0.16), _about(handle, 0.015), STEEL
        )


def _cabinet(m: _Model) -> None:
    _cupboards(m, 1.1, 0.98, IVORY)
    m.box(m.x(), m.y(), (1.1, 1.13), OAK)


def _counter(m: _Model) -> None:
    _cupboards(m, 0.87, 0.78, 0x4C6A78)
    m.box(m.x(), m.y(), (0.87, 0.91), OAK, 0.005)
    m.box((m.back, m.back + 0.02), m.y(), (0.91, 1.5), 0xDDE4E4)
    for bay in m.bays(0.55, 0.0, 0.004):
        m.box((m.back, m.back + 0.33), bay, (1.5, 2.15), IVORY)


def _fridge(m: _Model) -> None:
    m.box((m.back, m.front - 0.08), m.y(), (0, 1.85), 0x8D949B)
    for z, handle in (((0.05, 0.68), (0.35, 0.62)), ((0.7, 1.85), (0.8, 1.3))):
        m.box((m.front - 0.08, m.front - 0.03), m.y(), z, 0xD4D9DD, 0.008)
        m.box((m.front - 0.03, m.front), _about(0.08 - m.half, 0.025), handle, GRAPHITE)


def _shelf(m: _Model) -> None:
    m.box((m.back, m.back + 0.02), m.y(0.005), (0, 1.9), WALNUT)
    bays = m.bays(0.85, 0.015, 0.015)
    for y in (*(bay[0] - 0.015 for bay in bays), m.half - 0.015):
        m.box(m.x(), _about(y, 0.03), (0, 1.94), OAK)
    levels = np.linspace(0.08, 1.93, 6)
    for z in levels:
        m.box(m.x(0.004), m.y(0.005), (z - 0.03, z), OAK)
    for z in levels[:-1]:
        for start, end in bays:
            ends = start + np.cumsum([0, *m.random.uniform(0.05, 0.19, 5)]) * (end - start)
            for book in range(5):
                x = (m.back + 0.02, m.front - m.random.uniform(0.03, 0.09))
                top = z + m.random.uniform(0.19, 0.3)
                m.box(x, (ends[book], ends[book + 1]), (z, top), int(m.random.choice(BOOKS)))


def _reception(m: _Model) -> None:
    m.box((m.front - 0.3, m.front - 0.03), m.y(0.02), (0, 1.05), WALNUT)
    m.box((m.front - 0.36, m.front), m.y(), (1.05, 1.1), IVORY, 0.008)
    m.box((m.back, m.front - 0.3), m.y(0.02), (0.71, 0.75), IVORY)
    for y in m.y(0.025):
        m.box(m.x(0.003), _about(y, 0.05), (0, 1.05), IVORY)
    for bay in m.bays(0.22, 0.06, 0.03):
        m.box((m.front - 0.03, m.front - 0.01), bay, (0.08, 1.05), OAK)


def _crate(m: _Model) -> None:
    height = min(1.0, 2 * m.half)
    m.box(m.x(0.02), m.y(0.02), (0, height - 0.01), PINE)
    m.legs(0.0, 0.07, height + 0.004, 0xA9834F)
    for z in ((0, 0.08), (height - 0.08, height - 0.012)):
        m.box(m.x(0.004), m.y(0.004), z, 0xA9834F)


def _plant(m: _Model) -> None:
    radius = min(m.front, m.half)
    m.turned([(0.8 * radius, 0), (radius, 0.45), (0.9 * radius, 0.45), (0.9 * radius, 0.4)], IVORY)
    m.turned([(0.9 * radius, 0.41), (0.03, 0.42), (0.015, 1.3), (0, 1.3)], 0x4A3828)
    for leaf in range(34):
        rise = leaf / 34
        reach = radius * m.random.uniform(1.0, 1.35) * (1.1 - 0.6 * rise**2)
        base, lift = 0.55 + 0.75 * rise, 0.14 + 0.26 * rise
        outline = np.array([(0, 0), (0.6 * reach, -0.075), (reach, 0), (0.6 * reach, 0.075)])
        heights = base + lift * np.array([0, 0.85, 1, 0.85])
        blade = at_height(Pose(yaw=2.4 * leaf).apply(outline), heights)
        m.faces(np.array([blade, blade[::-1]]), LEAVES[leaf % len(LEAVES)])


def _rug(m: _Model) -> None:
    # Side by side, since layers this thin would flicker from afar.
    for (low, high), code in zip(
        m.bays(0.3, 0, 0), (0x8593A0, 0x93A0AB) * MAX_REPEATS, strict=False
    ):
        m.box(m.x(), (low, high), (0, 0.015), code)


def _door(m: _Model) -> None:
    m.box(m.x(-0.035), m.y(-0.085), (DOOR_M - 0.03, DOOR_M + 0.075), OAK)
    for y in m.y(-0.025):
        m.box(m.x(-0.033), _about(y, 0.115), (0, DOOR_M - 0.03), OAK)


def _framed(m: _Model, z: Span, border: float, code: int, picture: int) -> None:
    m.box((m.back, m.front - 0.01), m.y(), z, code)
    m.panel(m.front, m.y(border), (z[0] + border, z[1] - border), picture)


def _window(m: _Model) -> None:
    _framed(m, (0.98, 2.35), 0.05, GRAPHITE, textures.WINDOW)
    m.box((m.back, m.front + 0.04), m.y(-0.04), (0.94, 0.98), IVORY)
    for start, _ in m.bays(0.9, 0.0, 0.0)[1:]:
        m.box((m.back, m.front + 0.015), _about(start, 0.04), (0.98, 2.35), GRAPHITE)


def _screen(m: _Model) -> None:
    _framed(m, (1.05, 1.05 + min(1.3, 1.1 * m.half)), 0.03, 0x16181C, textures.LOGO)


def _whiteboard(m: _Model) -> None:
    _framed(m, (1.02, 2.1), 0.025, STEEL, textures.WHITEBOARD)


def _picture(m: _Model) -> None:
    picture = textures.PICTURES[m.index % len(textures.PICTURES)]
    _framed(m, _about(1.62, min(1.0, 1.2 * m.half)), 0.035, GRAPHITE, picture)


MODELS: dict[str, Callable[[_Model], None]] = {
    "bench": _bench,
    "cabinet": _cabinet,
    "chair": _chair,
    "counter": _counter,
    "crate": _crate,
    "desk": _desk,
    "door": _door,
    "fridge": _fridge,
    "picture": _picture,
    "plant": _plant,
    "reception": _reception,
    "rug": _rug,
    "screen": _screen,
    "shelf": _shelf,
    "sofa": _sofa,
    "table": _table,
    "whiteboard": _whiteboard,
    "window": _window,
}


def furnish(fixtures: tuple[Fixture, ...], is_shown: Callable[[Fixture], bool] = bool) -> Meshes:
    meshes = Meshes()
    for index, fixture in enumerate(fixtures):
        if is_shown(fixture):
            model = _Model(fixture, index, meshes)
            MODELS[fixture.kind](model)
            model.finish()
    return meshes
