import type { LinkListener } from "../link/connection";
import type { Robot, ServerEvent, World } from "../protocol";
import { TrackedRobot } from "./robot";

/** The client's copy of what the server has said. */
export class Lab implements LinkListener {
  /** Empty while there is no link. */
  operatorId = "";
  world: World | undefined;
  robots = new Map<string, TrackedRobot>();

  onEvent(event: ServerEvent): void {
    switch (event.type) {
      case "Welcome":
        this.operatorId = event.operatorId;
        break;
      case "World":
        this.world = event;
        break;
      case "Roster":
        this.setRoster(event.robots);
        break;
      case "State":
      case "Proximity":
      case "Readings":
        this.robots.get(event.robot)?.accept(event);
        break;
    }
  }

  onLinkDown(): void {
    this.operatorId = "";
    for (const robot of this.robots.values()) {
      robot.expire();
      robot.info = { ...robot.info, driverId: "", driverName: "" };
    }
  }

  /** The robot whose lease this operator holds. */
  get leased(): TrackedRobot | undefined {
    if (!this.operatorId) return undefined;
    for (const robot of this.robots.values()) {
      if (robot.info.driverId === this.operatorId) return robot;
    }
    return undefined;
  }

  private setRoster(roster: Robot[]): void {
    const known = this.robots;
    this.robots = new Map();
    for (const info of roster) {
      const robot = known.get(info.name) ?? new TrackedRobot(info);
      robot.info = info;
      this.robots.set(info.name, robot);
    }
  }
}
