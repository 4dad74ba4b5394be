import { newId } from "../../../core/link/identity";
import { type Change, MAX_ZONE_POINTS } from "../../../protocol";
import type { Library } from "../objects/library";
import type { Store } from "../store";
import { isLine, isSpot, MAP_FRAME, type Placement, type Point } from "../tree";
import { addition, centreOf, freeName, namesIn, pointsIn, type Snap } from "./changes";
import { gap, type Sight } from "./sight";

export const KIND_NAMES = {
  group: "Group",
  object: "Object",
  hazard: "Hazard zone",
  keep_out: "Keep-out zone",
  goal: "Goal",
  wall: "Wall",
  glass: "Glass",
  erase: "Erased area",
  room: "Room",
  split: "Split",
  join: "Join",
};

/** The ways to mend the map, with the label of each and what to do. */
export const CORRECTIONS = {
  erase: ["Erase", "Outline what the map shows and the building lacks"],
  wall: ["Wall", "Draw a wall that the map lacks"],
  glass: ["Glass", "Draw a pane of glass, which a laser does not see"],
  room: ["Name room", "Point into a room, and name it"],
  split: ["Split room", "Draw a line across a room, from wall to wall"],
  join: ["Join rooms", "Draw a line from one room into the other"],
} as const;

export type Addable = Exclude<keyof typeof KIND_NAMES, "group">;
export type Placeable = "object" | "goal" | "room";

/** A pointer within this angle of a corner is on it. */
const CORNER_ANGLE = 0.02;
const QUARTER_TURN = Math.PI / 2;

export interface Surroundings {
  store: Store;
  library: Library;
  snap: Snap;
}

/** An object or a goal on its way into the scene: it follows the pointer, and a drag turns it. */
export class Placing {
  private spot: Placement | undefined;
  private readonly id = newId();

  constructor(
    readonly kind: Placeable,
    readonly asset: string,
    private readonly around: Surroundings,
  ) {}

  get title(): string {
    return this.around.library.assets.get(this.asset)?.name ?? KIND_NAMES[this.kind];
  }

  get changes(): Change[] {
    const { id, kind, asset, spot } = this;
    if (!spot) return [];
    const name = freeName(this.title, namesIn(this.around.store.settled));
    return [addition({ ...spot, id, kind, asset, name })];
  }

  /** Returns whether there is a place for it there. */
  hover(sight: Sight | undefined): boolean {
    const { store, library, snap } = this.around;
    const point = isSpot(this.kind) ? sight?.floor : sight?.support(store.settled, library);
    this.spot = undefined;
    if (!sight || !point) return false;
    // Square to the map. Furniture faces the person, and a goal faces the way that they look.
    const { x, y } = sight.ray.direction;
    const away = Math.round(Math.atan2(y, x) / QUARTER_TURN) * QUARTER_TURN;
    const yaw = this.kind === "goal" ? away : away - (Math.sign(away) || -1) * Math.PI;
    this.spot = { ...snap.point(point), z: point.z, yaw, scale: 1 };
    return true;
  }

  turn(sight: Sight): void {
    const { spot } = this;
    if (!spot) return;
    const { x, y } = sight.atHeight(spot.z)?.sub(spot) ?? sight.ray.direction;
    spot.yaw = this.around.snap.value("angle", Math.atan2(y, x));
  }
}

/** A zone or a line being drawn, a corner at a time. */
export class Outlining {
  readonly corners: Point[] = [];
  /** Where the next corner would go. */
  next: Point | undefined;
  /** The pointer is on the first corner or the last, where a click ends the zone. */
  closes = false;

  constructor(
    readonly kind: Exclude<Addable, Placeable>,
    private readonly around: Surroundings,
  ) {}

  get isWhole(): boolean {
    return this.corners.length >= (isLine(this.kind) ? 2 : 3);
  }

  get changes(): Change[] {
    const { kind, corners } = this;
    const frame = { ...MAP_FRAME, ...centreOf(corners) };
    const name = freeName(KIND_NAMES[kind], namesIn(this.around.store.settled));
    return [addition({ ...frame, id: newId(), kind, name, points: pointsIn(frame, corners) })];
  }

  hover(sight: Sight | undefined): void {
    // A zone may reach under a wall or into the unknown, so any of the floor's plane will do.
    const point = sight?.atHeight(0);
    const reach = sight && point ? sight.rangeOf(point) * CORNER_ANGLE : 0;
    const ends = [this.corners[0], this.corners.at(-1)];
    const isOnEnd = ends.some((end) => end && point && gap(end, point) < reach);
    this.closes = isOnEnd && this.isWhole;
    this.next = point && !isOnEnd ? this.around.snap.point(point) : undefined;
  }

  addCorner(): void {
    const { next, corners } = this;
    if (!next || corners.length >= (isLine(this.kind) ? 2 : MAX_ZONE_POINTS)) return;
    if (corners.every((corner) => gap(corner, next) > 0)) corners.push(next);
    this.next = undefined;
  }
}
