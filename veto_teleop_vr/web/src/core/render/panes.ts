import { BoxGeometry, type BufferGeometry, Float32BufferAttribute } from "three";
import type { Zone } from "../../protocol";
import { MixedInstances } from "./instances";
import { LAYER, overlayMaterial } from "./layers";

const GLASS = band(0, 2.6, 0.012, [0.45, 0.75, 0.9, 0.1]);
/** Rails and a frosted stripe, since glass alone is as easy to miss here as it is in a building. */
const BANDS = [
  band(0, 0.08, 0.04, [0.25, 0.3, 0.36, 0.9]),
  band(1.1, 1.25, 0.016, [0.85, 0.95, 1, 0.3]),
  band(2.52, 2.6, 0.06, [0.1, 0.5, 0.75, 0.9]),
];

/** The panes of glass that operators have drawn, in one draw call. */
export class Panes extends MixedInstances {
  shown = 0;

  constructor() {
    super(overlayMaterial({}), LAYER.rays, 12);
  }

  show(panes: Zone[]): void {
    this.begin();
    this.shown = panes.length;
    for (const { points } of panes) {
      const [ax = 0, ay = 0, bx = 0, by = 0] = points;
      const spot = { x: (ax + bx) / 2, y: (ay + by) / 2, z: 0, yaw: Math.atan2(by - ay, bx - ax) };
      const size = [Math.hypot(bx - ax, by - ay), 1, 1] as const;
      for (const shape of [GLASS, ...BANDS]) this.put(shape, spot, size);
    }
  }
}

function band(bottom: number, top: number, thickness: number, rgba: number[]): BufferGeometry {
  const box = new BoxGeometry(1, thickness, top - bottom).translate(0, 0, (top + bottom) / 2);
  const colours = Array.from({ length: box.getAttribute("position").count }, () => rgba).flat();
  return box.setAttribute("color", new Float32BufferAttribute(colours, 4));
}
