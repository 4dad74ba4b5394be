import type { Looks, Place, Robot, Route, ServerEvent, Track, World } from "../../protocol";
import type { LinkListener } from "../link/connection";
import { TrackedRobot } from "./robot";
import { RouteCache } from "./routes";

const STALE_MS = 1000;
const MAX_PREDICTION_S = 0.2;
/** Below this speed, a direction is mostly noise. */
const HEADING_FROM_M_S = 0.15;

export const TRACK_COLOUR = "#f559c7";

export interface Mover {
  x: number;
  y: number;
  radius: number;
  heading: number | undefined;
  speed: number;
  /** A person's number, or 0. */
  person: number;
  faded: number;
}

function headingOf(vx: number, vy: number): number | undefined {
  return Math.hypot(vx, vy) >= HEADING_FROM_M_S ? Math.atan2(vy, vx) : undefined;
}

/** What the robots see moving. The server has merged their views, and left the robots out. */
export class Tracks {
  private tracks: Track[] = [];
  private heardAt = 0;

  accept(tracks: Track[]): void {
    this.tracks = tracks;
    this.heardAt = performance.now();
  }

  /** Carried forward briefly at their speeds. There are none once the news is stale. */
  current(pace: number): Mover[] {
    const ageMs = performance.now() - this.heardAt;
    if (ageMs > STALE_MS) return [];
    const ahead = Math.min((ageMs / 1000) * pace, MAX_PREDICTION_S);
    return this.tracks.map(({ x, y, vx, vy, radius, person, heading, faded }) => ({
      x: x + vx * ahead,
      y: y + vy * ahead,
      radius,
      heading: person ? heading : headingOf(vx, vy),
      speed: Math.hypot(vx, vy),
      person,
      faded,
    }));
  }
}

/** The client's copy of what the server has said. */
export class Lab implements LinkListener {
  /** Empty while there is no link. */
  operatorId = "";
  world: World | undefined;
  rooms: Place[] = [];
  /** How rules have changed the scene's objects. */
  looks: Looks | undefined;
  looksVersion = 0;
  robots = new Map<string, TrackedRobot>();
  /** How fast its time runs, and how often that has jumped: 1 and 0 but in a replay. */
  pace = 1;
  jumps = 0;
  readonly routeCache = new RouteCache();
  private readonly tracks = new Tracks();

  onEvent(event: ServerEvent): void {
    switch (event.type) {
      case "Welcome":
        this.operatorId = event.operatorId;
        if (!event.resumed) this.looks = undefined;
        break;
      case "Looks":
        this.looks = event;
        this.looksVersion++;
        break;
      case "World":
        this.world = event;
        break;
      case "Rooms":
        this.rooms = event.rooms;
        break;
      case "Roster":
        this.setRoster(event.robots);
        break;
      case "Route":
        this.routeCache.accept(event, this.operatorId);
        break;
      case "LinkDelays":
        for (const robot of this.robots.values()) {
          robot.linkMs = 1000 * (event.seconds[event.robots.indexOf(robot.name)] ?? 0);
        }
        break;
      case "Tracks":
        this.tracks.accept(event.tracks);
        break;
      case "State":
      case "Proximity":
      case "Readings":
        this.robots.get(event.robot)?.accept(event);
        if (this.pace < 1) this.robots.get(event.robot)?.keepReadings();
        break;
    }
  }

  onLinkDown(): void {
    this.operatorId = "";
    this.tracks.accept([]);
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

  get movers(): Mover[] {
    return this.tracks.current(this.pace);
  }

  get namedPlaces(): Place[] {
    return this.world?.places.filter((place) => place.name) ?? [];
  }

  /** The robot's goal, if it is under way or has just ended. A stale robot has none. */
  routeOf(robot: TrackedRobot): Route | undefined {
    return robot.state && this.routeCache.of(robot.name);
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
