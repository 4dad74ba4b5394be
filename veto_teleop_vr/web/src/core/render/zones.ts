import {
  BufferGeometry,
  Color,
  Float32BufferAttribute,
  Mesh,
  RepeatWrapping,
  ShapeUtils,
  type Texture,
  Vector2,
} from "three";
import type { Zone } from "../../protocol";
import { LAYER, MARK_HEIGHT_M, overlayMaterial } from "./layers";
import { paintable } from "./painting";

const HAZARD = "#ffb547";
const COLOURS: Record<string, string> = {
  keep_out: "#e5262d",
  slow: "#52c7ff",
  erase: "#9aa7b8",
  wall: "#4a525c",
  glass: "#7fd4ff",
  split: "#b58cff",
  join: "#b58cff",
};
const FENCE_M = 0.35;
const EDGE_M = 0.03;
const STRIPES_PER_M = 3;

type Corner = [point: Vector2, z: number, opacity: number];

/** Keep-out, hazard and slow zones: striped floor inside a low, fading fence. */
export class Zones extends Mesh {
  constructor() {
    super(new BufferGeometry(), overlayMaterial({ vertexColors: true, map: stripes() }));
    this.renderOrder = LAYER.floorMarks;
    this.visible = false;
  }

  show(zones: Zone[]): void {
    const positions: number[] = [];
    const colours: number[] = [];
    const uvs: number[] = [];
    for (const zone of zones) {
      const { r, g, b } = new Color(COLOURS[zone.kind] ?? HAZARD);
      for (const [{ x, y }, z, opacity] of cornersOf(zone)) {
        positions.push(x, y, z);
        colours.push(r, g, b, opacity);
        uvs.push((x + y * 0.8 + z) * STRIPES_PER_M, 0.5);
      }
    }
    this.geometry.dispose();
    this.geometry = new BufferGeometry()
      .setAttribute("position", new Float32BufferAttribute(positions, 3))
      .setAttribute("color", new Float32BufferAttribute(colours, 4))
      .setAttribute("uv", new Float32BufferAttribute(uvs, 2));
    this.visible = positions.length > 0;
  }
}

/** The zone's triangles, three corners each. */
function cornersOf(zone: Zone): Corner[] {
  const points = Array.from({ length: zone.points.length >> 1 }, (_, index) =>
    new Vector2().fromArray(zone.points, index * 2),
  );
  const closed = points.length > 2;
  const corners = points.flatMap((from, index) => {
    const to = points[closed ? (index + 1) % points.length : index + 1];
    return to ? edge(from, to) : [];
  });
  for (const index of closed ? ShapeUtils.triangulateShape(points, []).flat() : []) {
    const point = points[index];
    if (point) corners.push([point, MARK_HEIGHT_M, 0.3]);
  }
  return corners;
}

function edge(from: Vector2, to: Vector2): Corner[] {
  const side = new Vector2(from.y - to.y, to.x - from.x).setLength(EDGE_M);
  const beside = (point: Vector2, sign: number): Corner => [
    point.clone().addScaledVector(side, sign),
    MARK_HEIGHT_M,
    0.9,
  ];
  return [
    ...quad(beside(from, 1), beside(to, 1), beside(to, -1), beside(from, -1)),
    ...quad(
      [from, MARK_HEIGHT_M, 0.45],
      [to, MARK_HEIGHT_M, 0.45],
      [to, FENCE_M, 0],
      [from, FENCE_M, 0],
    ),
  ];
}

function quad(a: Corner, b: Corner, c: Corner, d: Corner): Corner[] {
  return [a, b, c, a, c, d];
}

function stripes(): Texture {
  const { pen, texture } = paintable(32, 1);
  pen.fillStyle = "#ffffff55";
  pen.fillRect(0, 0, 32, 1);
  pen.fillStyle = "#ffffff";
  pen.fillRect(0, 0, 16, 1);
  texture.wrapS = RepeatWrapping;
  return texture;
}
