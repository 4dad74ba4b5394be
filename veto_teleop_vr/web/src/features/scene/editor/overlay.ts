import {
  CircleGeometry,
  Color,
  Group,
  Matrix4,
  PlaneGeometry,
  RingGeometry,
  ShaderMaterial,
  Vector3,
} from "three";
import { Batch } from "../../../core/render/batch";
import type { Viewpoint } from "../../../core/render/frames";
import { MixedInstances } from "../../../core/render/instances";
import { LAYER, MARK_HEIGHT_M, overlayMaterial } from "../../../core/render/layers";
import { onFloor, stroke } from "../../../core/render/marks";
import { paintable, plate } from "../../../core/render/painting";
import { Zones } from "../../../core/render/zones";
import type { Zone } from "../../../protocol";
import { cornersOf, isZone, type Placed, type Point, withAllBeneath } from "../tree";
import type { EditActions } from "./actions";
import { type Gizmo, type Handle, handleRadius, outlineOf } from "./handles";
import { edgesOf, GOAL_RADIUS_M } from "./sight";
import { Outlining } from "./sketches";

/** Strokes in a square of 64. */
const SIGNS: Record<Handle["kind"], string> = {
  turn: "M44 36a12.5 12.5 0 1 1-2-12M43 15v10H33",
  scale: "M21 43 43 21M32 21h11v11M32 43H21V32",
  raise: "M32 16v32M24 24l8-8 8 8M24 40l8 8 8-8",
  corner: "",
  edge: "M32 20v24M20 32h24",
};
const KINDS = Object.keys(SIGNS);
const CELL = 64;
const LIT_GROWTH = 1.2;

// An instance's colour carries its sign's column, and its row: plain or lit.
const VERTEX = `
  varying vec2 spot;
  void main() {
    spot = (instanceColor.xy + uv) / vec2(${KINDS.length}, 2);
    gl_Position = projectionMatrix * viewMatrix * instanceMatrix * vec4(position, 1.0);
  }`;
const FRAGMENT = `
  uniform sampler2D signs;
  varying vec2 spot;
  void main() {
    gl_FragColor = texture2D(signs, spot, -0.5);
    #include <colorspace_fragment>
  }`;

const matrix = new Matrix4();
const scale = new Vector3();
const cell = new Color();

/** The handles, as round signs that face the person and show through everything. */
export class Grips extends Batch {
  constructor() {
    const { pen, texture } = paintable(CELL * KINDS.length, CELL * 2);
    Object.assign(pen, {
      strokeStyle: "#fff",
      lineWidth: 4.5,
      lineCap: "round",
      lineJoin: "round",
    });
    for (const [column, [kind, sign]] of Object.entries(SIGNS).entries()) {
      for (const [row, colour] of ["#0d1420", "#0a8be0"].entries()) {
        const rim = kind === "corner" || kind === "edge" ? 9 : 5;
        pen.setTransform(1, 0, 0, 1, column * CELL, row * CELL);
        plate(pen, "#fff", [2, 2, CELL - 4, CELL - 4], CELL);
        plate(pen, colour, [rim, rim, CELL - 2 * rim, CELL - 2 * rim], CELL);
        pen.stroke(new Path2D(sign));
      }
    }
    const material = new ShaderMaterial({
      uniforms: { signs: { value: texture } },
      vertexShader: VERTEX,
      fragmentShader: FRAGMENT,
      transparent: true,
      depthTest: false,
      depthWrite: false,
    });
    super(new PlaneGeometry(2, 2), material, LAYER.names + 0.5);
  }

  show(kind: Handle["kind"], at: Vector3, radius: number, lit: boolean, from: Viewpoint): void {
    matrix.compose(at, from.orientation, scale.setScalar(radius * (lit ? LIT_GROWTH : 1)));
    this.putMatrix(matrix, cell.setRGB(KINDS.indexOf(kind), Number(lit), 0));
  }
}

const SELECTED = new Color(0x0a9bf0);
const HOVERED = new Color(0x8fd8ff);
const GOAL = new Color(0x12c455);
const ROOMS = new Color(0xb58cff);
const CORRECTION_COLOURS: Record<string, Color> = {
  erase: new Color(0x9aa7b8),
  wall: new Color(0xf2f1ec),
  glass: new Color(0x7fd4ff),
  room: ROOMS,
  split: ROOMS,
  join: ROOMS,
};
const OVER_WALLS_M = 2.72;
const RING_SIDES = 64;
const UPRIGHT = new PlaneGeometry(1, 1).rotateY(Math.PI / 2).translate(0, 0, 0.5);
const GOAL_RING = new RingGeometry(GOAL_RADIUS_M - 0.045, GOAL_RADIUS_M, 32);
const GOAL_ARROW = new CircleGeometry(0.13, 3).translate(GOAL_RADIUS_M + 0.05, 0, 0);

/** What only the person editing sees: outlines, handles, goals' headings and the zone in hand. */
export class Overlay extends Group {
  private readonly material = overlayMaterial({});
  private readonly lines = new MixedInstances(this.material, LAYER.pins, 2);
  private readonly grips = new Grips();
  private readonly drafts = new Zones();
  private drafted = "";

  constructor(private readonly actions: EditActions) {
    super();
    this.add(this.lines, this.grips, this.drafts);
  }

  update(viewpoint: Viewpoint): void {
    const { store, selection, hovered, gizmo, sketch } = this.actions;
    this.material.depthTest = !viewpoint.fromAbove;
    this.lines.begin();
    this.grips.begin();
    const selected = store.shown.topmost(selection.ids).flatMap(withAllBeneath);
    const pointedAt = store.shown.topmost([hovered.id ?? ""]).flatMap(withAllBeneath);
    for (const placed of store.shown.nodes.values()) {
      const colour = CORRECTION_COLOURS[placed.node.kind];
      if (colour) this.outline(placed, colour, viewpoint);
      else if (placed.node.kind === "goal") this.markGoal(placed, GOAL);
    }
    for (const placed of pointedAt) this.outline(placed, HOVERED, viewpoint);
    for (const placed of selected) this.outline(placed, SELECTED, viewpoint);
    if (gizmo) this.drawGizmo(gizmo, viewpoint);

    // The scenery shows a zone where it is in force. Until it is let go, it shows here too.
    const moved = this.actions.isDragging ? selected.filter(({ node }) => isZone(node)) : [];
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
    if (placed.node.kind === "room")
      this.lines.put(GOAL_RING, onFloor(placed.x, placed.y), 1, colour);
    const { library } = this.actions;
    const isObject = placed.node.kind === "object";
    const corners = outlineOf(placed, library);
    const width = handleRadius(placed, 0, viewpoint) * 0.2;
    const top = placed.z + library.extentOf(placed.node)[2] * placed.scale;
    // The foot of a wall is hidden inside it.
    const heights = [MARK_HEIGHT_M, ...(isObject ? [placed.z, top] : [])];
    if (placed.node.kind === "wall") heights.push(OVER_WALLS_M);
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
    const { handle: lit } = this.actions.hovered;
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
