"""The simulator node's USARSim part, made from its parameters."""

from veto_common.ros.node import VetoNode
from veto_mapping.maps.building import BuildingMap
from veto_sim.body import Body
from veto_sim.roomsworld.house import House
from veto_sim.server import HOST
from veto_sim.usarsim.arena import DIALECTS, Arena, ArenaSettings, Residents
from veto_sim.usarsim.reception import Reception
from veto_sim.usarsim.server import GameBotsServer
from veto_sim.world import World


class UsarsimWing:
    def __init__(
        self,
        node: VetoNode,
        port: int,
        building: BuildingMap,
        world: World,
        residents: Residents,
        camera_port: int,
    ) -> None:
        host = node.setting("usarsim.host", HOST, "The address that GameBots is served on")
        models = node.list_setting("usarsim.models", [""], "CLASS=FILE for each model of your own")
        settings = ArenaSettings(
            dict(pair.partition("=")[::2] for pair in models if pair),
            node.setting("usarsim.dialect", DIALECTS[0], " or ".join(DIALECTS)),
            node.get_parameter("seed").value or 0,
        )
        self.arena = Arena(building, world, settings, residents)
        self.reception = Reception(node, self.arena, camera_port)
        self.server = GameBotsServer(self.arena, port, lambda text: node.log.warning(text), host)
        self._lit: set[str] = set()
        node.log.info(f"USARSim clients can connect to {host} port {self.server.port}.")

    @property
    def bodies(self) -> dict[str, Body]:
        return {name: vehicle.body for name, vehicle in self.arena.vehicles.items()}

    def step(self, seconds: float, house: House | None) -> None:
        self.arena.step(seconds)
        self.server.step()
        self.reception.step()
        lit = {name for name, vehicle in self.arena.vehicles.items() if vehicle.light}
        if house and lit != self._lit:
            house.headlights = (house.headlights - self._lit) | lit
            house.note_change()
        self._lit = lit

    def close(self) -> None:
        self.server.close()
        self.reception.close()
