import { Color, Matrix4, PlaneGeometry, ShaderMaterial, Vector3 } from "three";
import { Batch } from "../scene/batch";
import { LAYER } from "../scene/layers";
import { paintable, plate } from "../scene/painting";
import type { Viewpoint } from "../scene/viewpoint";
import type { Handle } from "./handles";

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
