import type { Change, SceneNode } from "../../protocol";

export interface Point {
  x: number;
  y: number;
}

export interface Placement extends Point {
  z: number;
  yaw: number;
  scale: number;
}

/** A node, with its placement in the map. */
export interface Placed extends Placement {
  node: SceneNode;
  parent: Placed | undefined;
  children: Placed[];
}

export const MAP_FRAME: Placement = { x: 0, y: 0, z: 0, yaw: 0, scale: 1 };

/** The scene's nodes with some changes laid over them. It never changes once made. */
export class SceneTree {
  readonly roots: Placed[];
  /** By id, each followed by all that is beneath it. */
  readonly nodes = new Map<string, Placed>();

  constructor(nodes: SceneNode[], changes: Change[] = []) {
    const byId = new Map(nodes.map((node) => [node.id, node]));
    for (const change of changes) apply(byId, change);
    const families = new Map<string, SceneNode[]>();
    for (const node of byId.values()) {
      const family = families.get(node.parent);
      if (family) family.push(node);
      else families.set(node.parent, [node]);
    }
    // From the top down, which leaves out whatever hangs from a removed node.
    const grow = (parent?: Placed): Placed[] =>
      (families.get(parent?.node.id ?? "") ?? []).map((node) => {
        const placed: Placed = { ...toMap(parent ?? MAP_FRAME, node), node, parent, children: [] };
        this.nodes.set(node.id, placed);
        placed.children = grow(placed);
        return placed;
      });
    this.roots = grow();
  }

  /** Those of the ids that exist, without any that lies beneath another of them. */
  topmost(ids: string[]): Placed[] {
    return ids
      .flatMap((id) => this.nodes.get(id) ?? [])
      .filter(({ parent }) => !lineOf(parent).some(({ node }) => ids.includes(node.id)));
  }
}

/** From the outermost group down to the node itself. */
export function lineOf(placed: Placed | undefined): Placed[] {
  return placed ? [...lineOf(placed.parent), placed] : [];
}

export function withAllBeneath(placed: Placed): Placed[] {
  return [placed, ...placed.children.flatMap(withAllBeneath)];
}

/** Whether it has corners, as zones and the corrections of the map do. */
export function isZone({ kind }: SceneNode): boolean {
  return kind === "hazard" || kind === "keep_out" || kind === "erase" || isLine(kind);
}

export function isLine(kind: string): boolean {
  return ["wall", "glass", "split", "join"].includes(kind);
}

/** Whether it is only a named point on the floor. */
export function isSpot(kind: string): boolean {
  return kind === "goal" || kind === "room";
}

/** A zone's corners in the map. */
export function cornersOf(zone: Placed): Point[] {
  const { points } = zone.node;
  return Array.from({ length: points.length >> 1 }, (_, index) =>
    pointToMap(zone, points[index * 2] ?? 0, points[index * 2 + 1] ?? 0),
  );
}

export function pointToMap(frame: Placement, x: number, y: number): Point {
  const [cos, sin] = [Math.cos(frame.yaw) * frame.scale, Math.sin(frame.yaw) * frame.scale];
  return { x: frame.x + cos * x - sin * y, y: frame.y + sin * x + cos * y };
}

export function pointInFrame(frame: Placement, { x, y }: Point): Point {
  const [cos, sin] = [Math.cos(frame.yaw) / frame.scale, Math.sin(frame.yaw) / frame.scale];
  const [dx, dy] = [x - frame.x, y - frame.y];
  return { x: cos * dx + sin * dy, y: cos * dy - sin * dx };
}

export function toMap(frame: Placement, { x, y, z, yaw, scale }: Placement): Placement {
  return {
    ...pointToMap(frame, x, y),
    z: frame.z + z * frame.scale,
    yaw: frame.yaw + yaw,
    scale: frame.scale * scale,
  };
}

export function inFrame(frame: Placement, placement: Placement): Placement {
  return {
    ...pointInFrame(frame, placement),
    z: (placement.z - frame.z) / frame.scale,
    yaw: placement.yaw - frame.yaw,
    scale: placement.scale / frame.scale,
  };
}

function apply(nodes: Map<string, SceneNode>, { action, node, fields }: Change): void {
  const old = nodes.get(node.id);
  if (action === "remove") nodes.delete(node.id);
  else if (action === "add") nodes.set(node.id, old ?? node);
  else if (old) {
    const taken = fields.map((field) =>
      field === "position" ? { x: node.x, y: node.y, z: node.z } : { [field]: node[field] },
    );
    nodes.set(node.id, Object.assign({}, old, ...taken));
  }
}
