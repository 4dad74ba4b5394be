"""What a body's laser measures, in the order of its own sweep."""

import numpy as np

from veto_common.geometry import Floats
from veto_sim.body import Body


def sweep(body: Body, field_degrees: float, step_degrees: float) -> Floats:
    """Millimetres; +Inf is no return. Upside down, the mirror turns from left to right."""
    own = np.linspace(
        -field_degrees / 2, field_degrees / 2, round(field_degrees / step_degrees) + 1
    )
    flipped = body.model.laser is not None and body.model.laser.flipped
    return 1000 * body.sensors.laser(np.radians(-own if flipped else own))
