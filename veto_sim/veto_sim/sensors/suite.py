"""All of a robot's sensors, and the readings that its firmware wants of them."""

from typing import cast

import numpy as np

from veto_common.geometry import Floats
from veto_robit.driver import Bumpers
from veto_robit.model import RobotModel
from veto_sim.encoders import Encoders
from veto_sim.noise import Noise
from veto_sim.sensors.base import Carrier, Sensor
from veto_sim.sensors.catalogue import SCANNER, TOUCH, sensor_class, sensors_of, sonar_names
from veto_sim.sensors.ranging import (
    SONAR_CONE,
    SONAR_NEAREST_M,
    SONAR_RANGE_M,
    RangeScanner,
    Sonar,
)
from veto_sim.sensors.touch import Touch
from veto_sim.world import Hull


class Sensors:
    def __init__(
        self,
        hull: Hull,
        model: RobotModel,
        noise: Noise,
        seed: int,
        encoders: Encoders | None = None,
    ) -> None:
        random = np.random.default_rng(seed)
        self._carrier = Carrier(hull, model, encoders or Encoders(noise, seed), noise, random)
        self.by_name: dict[str, Sensor] = {
            spec.name: sensor_class(spec.type)(spec, self._carrier) for spec in sensors_of(model)
        }
        ring = [cast(Sonar, self.by_name[name]) for name in sonar_names(model)]
        self._sonar_rays = np.concatenate([np.empty((0, 4)), *(sonar.cone for sonar in ring)])
        changed = {spec.name.lower() for spec in model.sensors}
        self._changed_sonars = [(i, s) for i, s in enumerate(ring) if s.name.lower() in changed]

    def laser(self, angles: Floats) -> Floats:
        """Ranges at angles counter-clockwise from above, however it is mounted; +Inf is none."""
        if self._carrier.model.laser is None:
            raise ValueError(f"the model {self._carrier.model.id} has no laser")
        return cast(RangeScanner, self.by_name[SCANNER]).measure(angles)

    def sonar(self) -> Floats:
        """The nearest echo in each transducer's cone; +Inf is none."""
        # One cast for the whole ring takes a fraction of the time of one for each.
        hull, _, _, noise, random = self._carrier
        nearest = (
            hull.cast(self._sonar_rays, SONAR_RANGE_M).reshape(-1, len(SONAR_CONE)).min(axis=1)
        )
        heard: Floats = nearest + random.normal(0, noise.sonar_m, len(nearest))
        heard = np.maximum(heard, SONAR_NEAREST_M)
        for index, sonar in self._changed_sonars:
            heard[index] = sonar.measure()
        return heard

    def bumpers(self) -> Bumpers:
        return cast(Touch, self.by_name[TOUCH]).bumpers()
