import {
  type BufferGeometry,
  CapsuleGeometry,
  Color,
  Float32BufferAttribute,
  MeshLambertMaterial,
  SphereGeometry,
} from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import { type Mover, TRACK_COLOUR } from "../state/lab";
import { MixedInstances } from "./instances";
import { LAYER } from "./layers";

const STRIDE_M = 1.4;
const [BODY_M, HEADROOM_M] = [0.45, 2.2];
const POSES = 12;
const FADES = 6;
const WALKING_M_S = 0.25;
const [HIP_M, SHOULDER_M] = [0.88, 1.42];
const COLOURS = { top: TRACK_COLOUR, legs: "#5b2a63", head: "#fbe3f3" };

/** A figure for each person that the robots see, in one draw call. It is nobody's likeness. */
export class Walkers extends MixedInstances {
  private readonly figures = new Map<string, BufferGeometry>();
  /** By each person's number: where they were drawn last, and how far they have walked. */
  private walks = new Map<number, { x: number; y: number; metres: number }>();

  constructor() {
    super(new MeshLambertMaterial({ transparent: true, emissive: 0x200818 }), LAYER.rays);
  }

  update(movers: Mover[], eye: { x: number; y: number; z: number }): void {
    const before = this.walks;
    this.walks = new Map();
    this.begin();
    for (const { x, y, heading = 0, speed, person, faded } of movers) {
      if (!person) continue;
      const last = before.get(person);
      const metres = last ? last.metres + Math.hypot(x - last.x, y - last.y) : 0;
      this.walks.set(person, { x, y, metres });
      // From inside a figure, one would see nothing else.
      if (Math.hypot(x - eye.x, y - eye.y) < BODY_M && eye.z < HEADROOM_M) continue;
      const pose = speed < WALKING_M_S ? 0 : Math.round((metres / STRIDE_M) * POSES) % POSES;
      const fade = Math.min(Math.floor(faded * FADES), FADES - 1);
      this.put(this.figure(fade ? 0 : pose, fade), { x, y, z: 0, yaw: heading }, 1);
    }
  }

  private figure(pose: number, fade: number): BufferGeometry {
    const key = `${pose} ${fade}`;
    const shape =
      this.figures.get(key) ??
      figureOf(0.42 * Math.sin((2 * Math.PI * pose) / POSES), 1 - fade / FADES);
    this.figures.set(key, shape);
    return shape;
  }
}

/** It faces +x. `swing` is the angle of its left leg. */
function figureOf(swing: number, opacity: number): BufferGeometry {
  const rod = (radius: number, length: number) =>
    new CapsuleGeometry(radius, length - 2 * radius, 2, 6).rotateX(Math.PI / 2);
  const limb = (radius: number, length: number, y: number, top: number, angle: number) =>
    rod(radius, length)
      .translate(0, 0, radius - length / 2)
      .rotateY(angle)
      .translate(0, y, top);
  const parts: [BufferGeometry, string][] = [
    [rod(0.13, 0.7).scale(0.95, 1.45, 1).translate(0, 0, 1.16), COLOURS.top],
    [new SphereGeometry(0.11, 8, 6).rotateX(Math.PI / 2).translate(0.015, 0, 1.63), COLOURS.head],
  ];
  for (const side of [1, -1]) {
    parts.push([limb(0.075, HIP_M + 0.075, side * 0.09, HIP_M, -side * swing), COLOURS.legs]);
    parts.push([limb(0.048, 0.66, side * 0.22, SHOULDER_M - 0.04, side * swing), COLOURS.top]);
  }
  return mergeGeometries(
    parts.map(([part, colour]) => {
      const rgba = [...new Color(colour).toArray(), opacity];
      const all = Array.from({ length: part.getAttribute("position").count }, () => rgba).flat();
      return part.setAttribute("color", new Float32BufferAttribute(all, 4));
    }),
  );
}
