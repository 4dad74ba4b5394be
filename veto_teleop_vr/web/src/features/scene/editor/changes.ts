import { newId, recall, remember } from "../../../core/link/identity";
import { clamp, wrapAngle } from "../../../core/maths";
import type { Change, SceneNode } from "../../../protocol";
import {
  inFrame,
  lineOf,
  MAP_FRAME,
  type Placed,
  type Placement,
  type Point,
  pointInFrame,
  type SceneTree,
  toMap,
  withAllBeneath,
} from "../tree";

type Field = Change["fields"][number];

export const MAX_NAME = 64;
export const SCALES = { least: 0.05, most: 20 };
const COPY_OFFSET_M = 0.4;
const SAME = 1e-4;
const BLANK: SceneNode = {
  ...MAP_FRAME,
  id: "",
  parent: "",
  kind: "group",
  name: "",
  asset: "",
  points: [],
  status: "",
  size: [],
};

/** "Bench", then "Bench 2" and so on. */
export function freeName(wanted: string, taken: Set<string>): string {
  const stem = [...wanted.replace(/ \d+$/, "")].slice(0, MAX_NAME - 6).join("");
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${stem} ${number}`;
  return name;
}

export function namesIn(tree: SceneTree): Set<string> {
  return new Set([...tree.nodes.values()].map(({ node }) => node.name));
}

export function addition(node: Partial<SceneNode>): Change {
  return { action: "add", node: { ...BLANK, ...node }, fields: [] };
}

export function removal({ node }: Placed): Change {
  return { action: "remove", node: { ...BLANK, id: node.id }, fields: [] };
}

/** It carries only what it sets, which keeps the message short. */
export function setting({ node }: Placed, fields: Field[], values: Partial<SceneNode>): Change {
  return { action: "set", node: { ...BLANK, id: node.id, kind: node.kind, ...values }, fields };
}

/** Sets only the fields that differ, so that another person's change to the others stands. */
export function placing(placed: Placed, target: Placement, parent = placed.parent): Change[] {
  return rehanging(placed, target, parent?.node.id ?? "", parent ?? MAP_FRAME);
}

/** Carries nodes along with a frame, from where it was to where it is now. */
export function carrying(nodes: Placed[], from: Placement, to: Placement): Change[] {
  return nodes.flatMap((placed) => placing(placed, toMap(to, inFrame(from, placed))));
}

export function reshaping(zone: Placed, corners: Point[]): Change {
  return setting(zone, ["points"], { points: pointsIn(zone, corners) });
}

export function pointsIn(frame: Placement, corners: Point[]): number[] {
  return corners.map((corner) => pointInFrame(frame, corner)).flatMap(({ x, y }) => [x, y]);
}

/** Moves nodes under `parent`, or to the top, leaving them where they stand. */
export function adopting(nodes: Placed[], parent: Placed | undefined): Change[] {
  return nodes
    .filter((placed) => !lineOf(parent).includes(placed))
    .flatMap((placed) => rehanging(placed, placed, parent?.node.id ?? "", parent ?? MAP_FRAME));
}

/** The first change adds the group. */
export function grouping(nodes: Placed[], name: string): Change[] {
  const first = nodes[0]?.parent;
  const parent = nodes.every((placed) => placed.parent === first) ? first : undefined;
  const local = { ...MAP_FRAME, ...pointInFrame(parent ?? MAP_FRAME, centreOf(nodes)) };
  const frame = toMap(parent ?? MAP_FRAME, local);
  const id = newId();
  return [
    addition({ ...local, id, name, parent: parent?.node.id ?? "" }),
    ...nodes.flatMap((placed) => rehanging(placed, placed, id, frame)),
  ];
}

export function ungrouping(group: Placed): Change[] {
  return [...adopting(group.children, group.parent), removal(group)];
}

/** Copies of nodes and all beneath them, a little to one side. */
export function copying(nodes: Placed[], taken: Set<string>): Change[] {
  return nodes.flatMap((top) => {
    const ids = new Map<string, string>();
    const beside = { x: top.x + COPY_OFFSET_M, y: top.y - COPY_OFFSET_M };
    return withAllBeneath(top).map(({ node }) => {
      const copy = { ...node, id: newId(), name: freeName(node.name, taken) };
      ids.set(node.id, copy.id);
      taken.add(copy.name);
      const moved = node === top.node ? pointInFrame(top.parent ?? MAP_FRAME, beside) : {};
      return addition({ ...copy, ...moved, parent: ids.get(node.parent) ?? node.parent });
    });
  });
}

export function centreOf(points: Point[]): Point {
  const mean = (axis: "x" | "y") => points.reduce((sum, at) => sum + at[axis], 0) / points.length;
  return { x: mean("x"), y: mean("y") };
}

function rehanging(placed: Placed, target: Placement, parent: string, frame: Placement): Change[] {
  const { node } = placed;
  const local = inFrame(frame, target);
  local.yaw = wrapAngle(local.yaw);
  local.scale = clamp(local.scale, SCALES.least, SCALES.most);
  const differences: [Field, number][] = [
    ["position", Math.hypot(local.x - node.x, local.y - node.y, local.z - node.z)],
    ["yaw", wrapAngle(local.yaw - node.yaw)],
    ["scale", local.scale - node.scale],
    ["parent", 0],
  ];
  // Under a new parent every field has a new meaning, so all go together.
  const fields = differences
    .filter(([, difference]) => parent !== node.parent || Math.abs(difference) > SAME)
    .map(([field]) => field);
  return fields.length ? [setting(placed, fields, { ...local, parent })] : [];
}

const STEPS = { metres: 0.1, height: 0.05, angle: Math.PI / 12, scale: 0.1 };

/** Rounds places, heights, headings and scales to handy steps, while it is on. */
export class Snap {
  on = recall("snap") === "true";

  toggle(): void {
    this.on = !this.on;
    remember("snap", String(this.on));
  }

  value(kind: keyof typeof STEPS, value: number): number {
    return this.on ? Math.round(value / STEPS[kind]) * STEPS[kind] : value;
  }

  point({ x, y }: Point): Point {
    return { x: this.value("metres", x), y: this.value("metres", y) };
  }
}
