"""What a camera sees that no laser does: stains where hazard zones are, and a study's targets."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely import Polygon

from veto_common.symbols import SYMBOLS
from veto_mapping.level.mesh import Mesh, at_height, colour, triangulate
from veto_sim.cameras.moment import Outline, Target

STAIN, FINISH, POST = 0xB9A877, 0x1FD465, 0x3A3F46
OVER_FLOOR_M = 0.02
SYMBOL_HEIGHT_M, SYMBOL_RADIUS_M = 0.75, 0.22
POST_OUTLINE = ((-0.04, -3.4), (0.04, -3.4), (0.04, -1.0), (-0.04, -1.0))


def marks(hazards: Sequence[Outline], targets: Sequence[Target]) -> Mesh:
    mesh = Mesh()
    for corners in hazards:
        if len(corners) >= 2:
            area = Polygon(corners) if len(corners) > 2 else shapely.LineString(corners)
            _lay(mesh, area.buffer(0.02, quad_segs=1), STAIN)
    for target in targets:
        if symbol := SYMBOLS.get(target.name):
            _stand(mesh, target, symbol.outline, symbol.colour)
            _stand(mesh, target, POST_OUTLINE, POST)
        else:
            _lay(mesh, shapely.Point(target.x, target.y).buffer(0.6, quad_segs=6), FINISH)
    return mesh


def _lay(mesh: Mesh, area: shapely.Geometry, code: int) -> None:
    if parts := [part for part in shapely.get_parts(area) if not part.is_empty]:
        mesh.add(at_height(triangulate(parts)[0], OVER_FLOOR_M), colour(code))


def _stand(mesh: Mesh, target: Target, outline: Outline, code: int) -> None:
    """Two sheets that cross, so that it shows from every side."""
    across, up = np.moveaxis(triangulate([Polygon(outline)])[0] * SYMBOL_RADIUS_M, -1, 0)
    for cos, sin in ((1, 0), (0, 1), (-1, 0), (0, -1)):
        corners = target.x + cos * across, target.y + sin * across, SYMBOL_HEIGHT_M + up
        mesh.add(np.stack(corners, axis=-1), colour(code))
