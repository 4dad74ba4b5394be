import numpy as np
import pytest

from veto_common.geometry import Pose
from veto_mapping.maps.building import OCCUPIED, BuildingMap, Grid


@pytest.fixture(scope="session")
def room():
    """Free from (0, 0) to (8, 5), inside walls one cell thick."""
    cells = np.full((102, 162), OCCUPIED, np.int8)
    cells[1:-1, 1:-1] = 0
    return BuildingMap("room", Grid(cells, 0.05, Pose(-0.05, -0.05)))
