"""Simulated sensors. All derive from `base.Sensor`."""

from veto_sim.sensors.ranging import LASER_RANGE_M as LASER_RANGE_M
from veto_sim.sensors.ranging import SONAR_CONE as SONAR_CONE
from veto_sim.sensors.ranging import SONAR_NEAREST_M as SONAR_NEAREST_M
from veto_sim.sensors.ranging import SONAR_RANGE_M as SONAR_RANGE_M
from veto_sim.sensors.suite import Sensors as Sensors
from veto_sim.sensors.touch import BUMPER_ARC as BUMPER_ARC
from veto_sim.sensors.touch import BUMPER_TRAVEL_M as BUMPER_TRAVEL_M
