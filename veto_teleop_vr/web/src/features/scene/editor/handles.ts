import { Vector3 } from "three";
import type { Viewpoint } from "../../../core/render/frames";
import { MAX_ZONE_POINTS } from "../../../protocol";
import type { Library } from "../objects/library";
import { footprintOf } from "../objects/objects";
import {
  cornersOf,
  isLine,
  isSpot,
  isZone,
  type Placed,
  type Placement,
  type Point,
  withAllBeneath,
} from "../tree";
import { centreOf } from "./changes";
import { edgesOf, GOAL_RADIUS_M, gap, type Sight } from "./sight";

/** A handle's radius, as a share of the view's height. */
const SCREEN_RADIUS = 0.021;
const CATCH_RADII = 1.5;

export interface Handle {
  /** An `edge` handle makes a new corner after the corner `index`. */
  kind: "turn" | "scale" | "raise" | "corner" | "edge";
  index: number;
  at: Vector3;
  radius: number;
}

/** The selection's frame, with a ring round it and the handles to drag. */
export interface Gizmo {
  frame: Placement;
  ring: number;
  handles: Handle[];
}

export function handleRadius({ x, y }: Point, z: number, viewpoint: Viewpoint): number {
  const { position, span } = viewpoint;
  return Math.hypot(x - position.x, y - position.y, z - position.z) * span * SCREEN_RADIUS;
}

/** One node's heading and scale, about the middle of what it holds: its origin may be far off. */
export function frameOf(nodes: Placed[]): Placement {
  const [first] = nodes;
  const { yaw, scale } = first && nodes.length === 1 ? first : { yaw: 0, scale: 1 };
  return { ...centreOf(nodes.map(middleOf)), z: Math.min(...nodes.map(({ z }) => z)), yaw, scale };
}

function middleOf(placed: Placed): Point {
  if (isZone(placed.node)) return centreOf(cornersOf(placed));
  const isFilledGroup = placed.node.kind === "group" && placed.children.length;
  return isFilledGroup ? centreOf(placed.children.map(middleOf)) : placed;
}

/** What a node covers of the floor, without its children. */
export function outlineOf(placed: Placed, library: Library): Point[] {
  if (placed.node.kind === "object") return footprintOf(placed, library);
  return isZone(placed.node) ? cornersOf(placed) : [];
}

export function gizmoOf(
  nodes: Placed[],
  library: Library,
  viewpoint: Viewpoint,
): Gizmo | undefined {
  const [first] = nodes;
  if (!first) return undefined;
  const frame = frameOf(nodes);
  const all = nodes.flatMap(withAllBeneath);
  const handles: Handle[] = [];
  const add = (kind: Handle["kind"], { x, y }: Point, z: number, index = 0) => {
    const size = kind === "corner" ? 0.62 : kind === "edge" ? 0.5 : 1;
    const radius = handleRadius({ x, y }, z, viewpoint) * size;
    handles.push({ kind, index, at: new Vector3(x, y, z), radius });
  };

  const unit = handleRadius(frame, frame.z, viewpoint);
  const reach = all
    .flatMap((placed) => [middleOf(placed), ...outlineOf(placed, library)])
    .reduce((most, point) => Math.max(most, gap(point, frame)), GOAL_RADIUS_M);
  const isOneZone = nodes.length === 1 && isZone(first.node);
  const ring = Math.max(reach + unit * (isOneZone ? 2.6 : 1.4), unit * 3.6);
  const onRing = (angle: number) => ({
    x: frame.x + Math.cos(frame.yaw + angle) * ring,
    y: frame.y + Math.sin(frame.yaw + angle) * ring,
  });
  add("turn", onRing(0), frame.z);
  if (nodes.length > 1 || !isSpot(first.node.kind)) add("scale", onRing(1.05), frame.z);
  if (all.some(({ node }) => node.kind === "object")) add("raise", onRing(-1.05), frame.z);

  const corners = isOneZone ? cornersOf(first) : [];
  for (const [index, corner] of corners.entries()) add("corner", corner, 0, index);
  const mayGrow = corners.length < MAX_ZONE_POINTS && !isLine(first.node.kind);
  for (const [index, edge] of mayGrow ? edgesOf(corners).entries() : []) {
    if (gap(...edge) > unit * 3.5) add("edge", centreOf(edge), 0, index);
  }
  return { frame, ring, handles };
}

export function handleIn({ ray }: Sight, gizmo: Gizmo | undefined): Handle | undefined {
  let [nearest, least]: [Handle | undefined, number] = [undefined, CATCH_RADII];
  for (const handle of gizmo?.handles ?? []) {
    // Small handles are as easy to catch as large ones.
    const radius = handle.kind === "corner" ? handle.radius * 1.3 : handle.radius;
    const miss = ray.distanceToPoint(handle.at) / radius;
    if (miss < least) [nearest, least] = [handle, miss];
  }
  return nearest;
}
