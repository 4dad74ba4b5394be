"""Zones and named goals that a lab file, under `world`, and the scene add to a map."""

from dataclasses import replace
from pathlib import Path

from veto_common.config import Section, Value, load_changed_yaml
from veto_common.places import BARRIERS, HAZARD, KEEP_OUT, Place, Zone
from veto_mapping.maps.building import BuildingMap
from veto_mapping.maps.masks import keep_out_zones, slow_zones

MAX_CORNERS = 1000
FURTHEST = 1e6


def annotate(building: BuildingMap, world: Section) -> BuildingMap:
    def entries(key: str) -> list[Value]:
        return list(world[key].entries().values()) if key in world else []

    zones = [
        Zone(kind, entry.name, corners_in(entry))
        for kind in (KEEP_OUT, HAZARD)
        for entry in entries(kind)
    ]
    if "keep_out_mask" in world:
        zones += keep_out_zones(world["keep_out_mask"], building.grid)
    if "speed_mask" in world:
        zones += slow_zones(world["speed_mask"], building.grid)
    goals = [place_in(entry, "goal", entry.name) for entry in entries("goals")]
    # A map that this lab has saved has them already.
    zones = [zone for zone in zones if zone not in building.zones]
    goals = [goal for goal in goals if goal not in building.places]
    return replace(building, zones=(*building.zones, *zones), places=(*building.places, *goals))


def annotate_from_lab(building: BuildingMap, lab_file: Path, changes: str = "") -> BuildingMap:
    top = load_changed_yaml(lab_file, "the lab file", changes).section(None)
    return annotate(building, top["world"].section(None))


def with_marks(
    building: BuildingMap, goals: tuple[Place, ...], zones: tuple[Zone, ...]
) -> BuildingMap:
    """With the scene's goals and zones. Robots are sent to a goal by its name, so one of the
    scene's replaces the map's of that name. No zone is ever replaced."""
    goals = tuple(goal for goal in goals if goal.kind == "goal")
    names = {goal.name for goal in goals}
    places = [place for place in building.places if place.kind != "goal" or place.name not in names]
    # To a file or a study, which know no corrections, a drawn wall is a line not to cross.
    zones = tuple(
        replace(zone, kind=KEEP_OUT) if zone.kind in BARRIERS else zone
        for zone in zones
        if zone.kind in (HAZARD, *BARRIERS)
    )
    return replace(building, zones=(*building.zones, *zones), places=(*places, *goals))


def corners_in(entry: Value) -> tuple[tuple[float, float], ...]:
    if not entry.is_list or not 2 <= len(entry.items()) <= MAX_CORNERS:
        raise entry.error(
            f"{entry.name} must list 2 to {MAX_CORNERS} corners, like [[0, 0], [1, 0], [1, 1]]."
        )
    return tuple(map(_corner, entry.items()))


def _corner(value: Value) -> tuple[float, float]:
    if not value.is_list or len(value.items()) != 2:
        raise value.error(f"each corner of {value.name} must be [x, y].")
    x, y = (item.number(-FURTHEST, FURTHEST) for item in value.items())
    return x, y


def place_in(entry: Value, kind: str, name: str) -> Place:
    with_yaw = entry.is_list and len(entry.items()) == 3
    return Place(kind, name, *entry.numbers("x", "y", *(["yaw"] if with_yaw else [])))
