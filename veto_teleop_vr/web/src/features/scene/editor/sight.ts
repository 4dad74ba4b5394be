import { Box3, Plane, Ray, Vector3 } from "three";
import type { Ground } from "../../../core/render/floor";
import { UP } from "../../../core/render/frames";
import { hasFlatTop } from "../objects/furniture/catalogue";
import type { Library } from "../objects/library";
import {
  cornersOf,
  isLine,
  isSpot,
  isZone,
  type Placed,
  type Point,
  pointInFrame,
  type SceneTree,
} from "../tree";

export const GOAL_RADIUS_M = 0.3;
const INDOOR_RANGE_M = 30;
/** Small or far things are caught within this angle. */
const CATCH_ANGLE = 0.008;
/** An object may stand a little way into a wall and still be picked. */
const WALL_SLACK_M = 0.1;
const LINE_REACH_M = 0.15;
const WALL_M = 2.7;

const local = new Ray();
const box = new Box3();
const plane = new Plane();

export interface Hit {
  placed: Placed;
  point: Vector3;
}

/** A pointer's ray, and what it can see. */
export class Sight {
  readonly ray: Ray;

  constructor(
    ray: Ray,
    readonly ground: Ground,
  ) {
    this.ray = ray.clone();
  }

  /** Floor that is mapped and in sight. */
  get floor(): Vector3 | undefined {
    const point = this.atHeight(0);
    return point && this.sees(point) && this.ground.isExplored(point.x, point.y)
      ? point
      : undefined;
  }

  /** Where the ray crosses a level plane, through walls too. */
  atHeight(z: number, ray = this.ray): Vector3 | undefined {
    const point = ray.intersectPlane(plane.set(UP, -z), new Vector3());
    const inRange = point && (!this.ground.barriers || this.rangeOf(point) < INDOOR_RANGE_M);
    return inRange ? point : undefined;
  }

  rangeOf(point: Vector3): number {
    return point.distanceTo(this.ray.origin);
  }

  /** The floor, or the top of a table or the like. */
  support(tree: SceneTree, library: Library): Vector3 | undefined {
    const hit = this.object(tree, library);
    if (!hit || !hasFlatTop(hit.placed.node.asset)) return this.floor;
    const { z, scale, node } = hit.placed;
    const top = z + library.extentOf(node)[2] * scale;
    return hit.point.z > top - 1e-3 ? hit.point.setZ(top) : this.floor;
  }

  /** An object before a goal, and a goal before the smallest zone. */
  node(tree: SceneTree, library: Library): Hit | undefined {
    const object = this.object(tree, library);
    const point = object ? undefined : this.atHeight(0);
    if (!point || !this.sees(point)) return object ?? this.wall(tree);
    const reach = this.rangeOf(point) * CATCH_ANGLE;
    const all = [...tree.nodes.values()];
    const goal = all.find(
      (placed) => isSpot(placed.node.kind) && gap(placed, point) < GOAL_RADIUS_M + reach,
    );
    const [zone] = all
      .filter(
        (placed) =>
          isZone(placed.node) &&
          covers(cornersOf(placed), point, reach + (isLine(placed.node.kind) ? LINE_REACH_M : 0)),
      )
      .sort((a, b) => areaOf(cornersOf(a)) - areaOf(cornersOf(b)));
    const placed = goal ?? zone;
    return placed ? { placed, point } : this.wall(tree);
  }

  /** A drawn wall or pane is also picked by its face. */
  private wall(tree: SceneTree): Hit | undefined {
    const hits: Hit[] = [];
    for (const placed of tree.nodes.values()) {
      const [a, b] = ["wall", "glass"].includes(placed.node.kind) ? cornersOf(placed) : [];
      if (!a || !b) continue;
      const normal = new Vector3(a.y - b.y, b.x - a.x, 0).normalize();
      plane.setFromNormalAndCoplanarPoint(normal, new Vector3(a.x, a.y, 0));
      const point = this.ray.intersectPlane(plane, new Vector3());
      const isOnIt = point && point.z > 0 && point.z < WALL_M && covers([a, b], point, 0.01);
      const before = isOnIt && this.ray.at(this.rangeOf(point) - LINE_REACH_M, new Vector3());
      if (before && this.sees(before)) hits.push({ placed, point });
    }
    return hits.sort((a, b) => this.rangeOf(a.point) - this.rangeOf(b.point))[0];
  }

  private object(tree: SceneTree, library: Library): Hit | undefined {
    const { origin, direction } = this.ray;
    const hits: (Hit & { enters: number; leaves: number; volume: number })[] = [];
    for (const placed of tree.nodes.values()) {
      if (placed.node.kind !== "object") continue;
      const { z, yaw, scale, node } = placed;
      const [depth, width, height] = library.extentOf(node);
      const least = (gap(placed, origin) + origin.z) * CATCH_ANGLE;
      const reach = (extent: number) => Math.max((extent * scale) / 2, least);
      box.max.set(reach(depth), reach(width), height * scale);
      box.min.set(-box.max.x, -box.max.y, 0);
      const { x, y } = pointInFrame({ ...placed, scale: 1 }, origin);
      local.origin.set(x, y, origin.z - z);
      local.direction.copy(direction).applyAxisAngle(UP, -yaw);
      const entry = !box.containsPoint(local.origin) && local.intersectBox(box, new Vector3());
      if (!entry) continue;
      const enters = entry.distanceTo(local.origin);
      // From a point just inside, the ray meets the box on its way out.
      const exit = local.recast(enters + 1e-6).intersectBox(box, entry);
      const leaves = enters + (exit?.distanceTo(local.origin) ?? 0);
      const point = this.ray.at(enters, new Vector3());
      hits.push({ placed, point, enters, leaves, volume: depth * width * height * scale ** 3 });
    }
    hits.sort((a, b) => a.enters - b.enters);
    const [first] = hits;
    if (!first || !this.sees(first.point)) return undefined;
    // A bin under a table is inside the table's box, and could never be picked otherwise.
    return hits.find((hit) => hit.enters < first.leaves && hit.volume < first.volume / 2) ?? first;
  }

  private sees(point: Vector3): boolean {
    const { barriers } = this.ground;
    const range = this.rangeOf(point) - WALL_SLACK_M;
    if (!barriers || range <= 0) return true;
    const { origin, direction } = this.ray;
    return range < INDOOR_RANGE_M && barriers.clearance(origin, direction, range) >= range;
  }
}

export function gap(a: Point, b: Point): number {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

/** Each corner with the next. Two corners make a line, which has one edge. */
export function edgesOf(corners: Point[]): [Point, Point][] {
  const edges = corners.map((from, index): [Point, Point] => [
    from,
    corners[(index + 1) % corners.length] ?? from,
  ]);
  return corners.length > 2 ? edges : edges.slice(0, -1);
}

function areaOf(corners: Point[]): number {
  return Math.abs(edgesOf(corners).reduce((sum, [a, b]) => sum + a.x * b.y - b.x * a.y, 0)) / 2;
}

function covers(corners: Point[], { x, y }: Point, reach: number): boolean {
  let inside = false;
  for (const [a, b] of edgesOf(corners)) {
    const [dx, dy] = [b.x - a.x, b.y - a.y];
    const along = Math.min(1, Math.max(0, ((x - a.x) * dx + (y - a.y) * dy) / (dx * dx + dy * dy)));
    if (gap({ x: a.x + dx * along, y: a.y + dy * along }, { x, y }) < reach) return true;
    if (a.y > y !== b.y > y && x < a.x + (dx * (y - a.y)) / dy) inside = !inside;
  }
  return inside && corners.length > 2;
}
