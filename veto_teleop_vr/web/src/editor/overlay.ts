import { CircleGeometry, Color, Group, PlaneGeometry, RingGeometry, Vector3 } from "three";
import { cornersOf, isZone, type Placed, type Point, withAllBeneath } from "../objects/tree";
import type { Zone } from "../protocol";
import { LAYER, MARK_HEIGHT_M, overlayMaterial } from "../scene/layers";
import { onFloor, stroke } from "../scene/marks";
import { Medley } from "../scene/medley";
import type { Viewpoint } from "../scene/viewpoint";
import { Zones } from "../scene/zones";
import { Grips } from "./grips";
import { type Gizmo, handleRadius, outlineOf } from "./handles";
import { edgesOf, GOAL_RADIUS_M } from "./sight";
import { Outlining } from "./sketches";
import type { Workbench } from "./workbench";

const SELECTED = new Color(0x0a9bf0);
const HOVERED = new Color(0x8fd8ff);
const GOAL = new Color(0x12c455);
const RING_SIDES = 64;
const UPRIGHT = new PlaneGeometry(1, 1).rotateY(Math.PI / 2).translate(0, 0, 0.5);
const GOAL_RING = new RingGeometry(GOAL_RADIUS_M - 0.045, GOAL_RADIUS_M, 32);
const GOAL_ARROW = new CircleGeometry(0.13, 3).translate(GOAL_RADIUS_M + 0.05, 0, 0);

/** What only the person editing sees: outlines, handles, goals' headings and the zone in hand. */
export class Overlay extends Group {
  private readonly material = overlayMaterial({});
  private readonly lines = new Medley(this.material, LAYER.pins, 2);
  private readonly grips = new Grips();
  private readonly drafts = new Zones();
  private drafted = "";

  constructor(private readonly bench: Workbench) {
    super();
    this.add(this.lines, this.grips, this.drafts);
  }

  update(viewpoint: Viewpoint): void {
    const { store, selection, hovered, gizmo, sketch } = this.bench;
    this.material.depthTest = !viewpoint.fromAbove;
    this.lines.begin();
    this.grips.begin();
    const selected = store.shown.topmost(selection.ids).flatMap(withAllBeneath);
    const pointedAt = store.shown.topmost([hovered.id ?? ""]).flatMap(withAllBeneath);
    for (const placed of store.shown.nodes.values()) {
      if (placed.node.kind === "goal") this.markGoal(placed, GOAL);
    }
    for (const placed of pointedAt) this.outline(placed, HOVERED, viewpoint);
    for (const placed of selected) this.outline(placed, SELECTED, viewpoint);
    if (gizmo) this.drawGizmo(gizmo, viewpoint);

    // The scenery shows a zone where it is in force. Until it is let go, it shows here too.
    const moved = this.bench.isDragging ? selected.filter(({ node }) => isZone(node)) : [];
    const drafts = moved.map((zone) => asZone(zone.node.kind, cornersOf(zone)));
    if (sketch instanceof Outlining) drafts.push(this.drawOutline(sketch, viewpoint));
    const drafted = JSON.stringify(drafts);
    if (drafted !== this.drafted) this.drafts.show(drafts);
    this.drafted = drafted;
  }

  private markGoal({ x, y, yaw }: Placed, colour: Color): void {
    for (const shape of [GOAL_RING, GOAL_ARROW])
      this.lines.put(shape, onFloor(x, y, yaw), 1, colour);
  }

  private outline(placed: Placed, colour: Color, viewpoint: Viewpoint): void {
    if (placed.node.kind === "goal") this.markGoal(placed, colour);
    const { library } = this.bench;
    const isObject = placed.node.kind === "object";
    const corners = outlineOf(placed, library);
    const width = handleRadius(placed, 0, viewpoint) * 0.2;
    const top = placed.z + library.sizeOf(placed.node.asset)[2] * placed.scale;
    const heights = isObject ? [MARK_HEIGHT_M, placed.z, top] : [MARK_HEIGHT_M];
    for (const [from, to] of edgesOf(corners)) {
      for (const z of heights) {
        if (z >= MARK_HEIGHT_M) stroke(this.lines, from, to, z, width, colour);
      }
      if (!isObject) continue;
      const yaw = Math.atan2(viewpoint.position.y - from.y, viewpoint.position.x - from.x);
      const size = [1, width * 0.6, top - placed.z] as const;
      this.lines.put(UPRIGHT, { ...from, z: placed.z, yaw }, size, colour);
    }
  }

  private drawGizmo({ frame, ring, handles }: Gizmo, viewpoint: Viewpoint): void {
    const width = handleRadius(frame, frame.z, viewpoint) * 0.16;
    const circle = Array.from({ length: RING_SIDES }, (_, side) => {
      const angle = frame.yaw + (side * 2 * Math.PI) / RING_SIDES;
      return { x: frame.x + Math.cos(angle) * ring, y: frame.y + Math.sin(angle) * ring };
    });
    for (const [from, to] of edgesOf(circle)) {
      stroke(this.lines, from, to, Math.max(frame.z, MARK_HEIGHT_M), width, SELECTED);
    }
    const { handle: lit } = this.bench.hovered;
    for (const { kind, index, at, radius } of handles) {
      this.grips.show(kind, at, radius, kind === lit?.kind && index === lit.index, viewpoint);
    }
  }

  private drawOutline({ kind, corners, next, closes }: Outlining, viewpoint: Viewpoint): Zone {
    const all = next ? [...corners, next] : corners;
    for (const [index, corner] of all.entries()) {
      const radius = handleRadius(corner, 0, viewpoint) * 0.62;
      this.grips.show(
        "corner",
        new Vector3(corner.x, corner.y),
        radius,
        closes && index === 0,
        viewpoint,
      );
    }
    return asZone(kind, all);
  }
}

function asZone(kind: string, corners: Point[]): Zone {
  return { kind, name: "", points: corners.flatMap(({ x, y }) => [x, y]) };
}
