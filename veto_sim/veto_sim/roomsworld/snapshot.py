"""A house's state as plain data, so that a restarted simulator goes on where it was."""

import json
from pathlib import Path
from typing import Any

from veto_common.errors import InputError
from veto_common.files import MEGABYTE, read_text
from veto_sim.roomsworld.house import House, Thing
from veto_sim.state_file import FORMAT_VERSION

KEY = "house"
MAX_BYTES = 64 * MEGABYTE


def snapshot(house: House) -> dict[str, Any]:
    return {
        "closed": sorted(house.closed),
        "locked": sorted(house.locked.items()),
        "dark": sorted(house.dark),
        "headlights": sorted(house.headlights),
        "things": [{**vars(t), "properties": dict(t.properties)} for t in house.things.values()],
    }


def restore(house: House, path: Path) -> None:
    """Nothing happens where there is no file yet, or it is for another map."""
    if not path.exists():
        return
    try:
        whole = json.loads(read_text(path, MAX_BYTES))
        if whole["version"] > FORMAT_VERSION:
            raise InputError(path, f"this file has version {whole['version']}; upgrade VETO.")
        if whole["map"] != house.world.config.path.stem:
            return
        state = whole[KEY]
        house.things = {thing["id"]: Thing(**thing) for thing in state["things"]}
        house.closed, house.locked = set(state["closed"]), dict(state["locked"])
        house.dark, house.headlights = set(state["dark"]), set(state["headlights"])
    except (ValueError, KeyError, TypeError, RecursionError):
        raise InputError(path, "this is not a RoomsWorld's state; remove it.") from None
    house.note_change()
