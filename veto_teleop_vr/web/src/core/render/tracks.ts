import {
  Color,
  CylinderGeometry,
  ExtrudeGeometry,
  MeshLambertMaterial,
  Shape,
  Vector2,
} from "three";
import { clamp } from "../maths";
import { type Mover, TRACK_COLOUR } from "../state/lab";
import type { Viewpoint } from "./frames";
import { MixedInstances } from "./instances";
import { LAYER } from "./layers";
import { onFloor } from "./marks";

/** A laser does not tell how tall a thing is. This is low enough to see over. */
const HEIGHT_M = 1.2;
const RADII_M = [0.12, 0.4] as const;
const COLOUR = new Color(TRACK_COLOUR);
const POST = new CylinderGeometry(1, 1, 1, 16).rotateX(Math.PI / 2).translate(0, 0, 0.5);
const ARROW = arrow();

/** An arrow on the floor for all that moves, and a post for what is no person, in one draw call. */
export class TrackMarkers extends MixedInstances {
  /** For `window.veto`. */
  drawn: Mover[] = [];

  constructor() {
    const look = { transparent: true, opacity: 0.7, depthWrite: false, emissive: 0x40102f };
    super(new MeshLambertMaterial(look), LAYER.pins);
  }

  update(movers: Mover[], { fromAbove, position }: Viewpoint): void {
    this.begin();
    this.drawn = movers;
    // From far above, a person is a few pixels.
    const enlarged = fromAbove ? clamp(position.z / 20, 1, 2.5) : 1;
    for (const { x, y, radius, heading, person, faded } of movers) {
      const size = clamp(radius, ...RADII_M) * enlarged;
      if (heading !== undefined && faded < 0.2) {
        const tail = onFloor(x + Math.cos(heading) * size, y + Math.sin(heading) * size, heading);
        this.put(ARROW, tail, enlarged, COLOUR);
      }
      if (!person) this.put(POST, { x, y, z: 0, yaw: 0 }, [size, size, HEIGHT_M], COLOUR);
    }
  }
}

/** It points along +x from the origin. A flat one would be a thin line at eye height. */
function arrow(): ExtrudeGeometry {
  const half = [new Vector2(0.03, -0.05), new Vector2(0.35, -0.05), new Vector2(0.35, -0.16)];
  const mirrored = half.map(({ x, y }) => new Vector2(x, -y)).reverse();
  const outline = new Shape([...half, new Vector2(0.6, 0), ...mirrored]);
  return new ExtrudeGeometry(outline, { depth: 0.07, bevelEnabled: false });
}
