import { BoxGeometry, Matrix4, OctahedronGeometry } from "three";
import { around, FINISH, type Joinery } from "./joinery";

const LEAVES = [0x3f8440, 0x57a04c, 0x2f6e3c];
const LEAF_COUNT = 27;
const GOLDEN_ANGLE = 2.4;

export function plant(j: Joinery): void {
  const rim = j.height * 0.3;
  const radius = j.half * 0.6;
  j.turned(FINISH.ivory, [radius * 0.74, radius], [0, rim]);
  j.turned(0x3b2a1d, [radius * 0.88, radius * 0.88], [rim, rim + 0.004]);
  j.box(FINISH.walnut, around(0, 0.018), around(0, 0.018), [rim, j.height * 0.8]);
  for (let leaf = 0; leaf < LEAF_COUNT; leaf++) {
    const share = leaf / (LEAF_COUNT - 1);
    const reach = j.half * (1.15 + 0.2 * Math.sin(share * Math.PI));
    const blade = new OctahedronGeometry(0.5)
      .translate(0.5, 0, 0)
      .scale(reach, reach * 0.42, reach * 0.08)
      .rotateY(-0.45 - 0.75 * share ** 2)
      .rotateZ(leaf * GOLDEN_ANGLE)
      .translate(0, 0, rim + 0.04 + share * (j.height - rim - reach));
    j.add(LEAVES[leaf % LEAVES.length] ?? FINISH.teal, blade);
  }
}

export function bin(j: Joinery): void {
  const { half, height } = j;
  j.turned(FINISH.black, [half * 0.86, half * 0.87], [0, height * 0.06], true);
  j.turned(FINISH.steel, [half * 0.84, half * 0.95], [height * 0.06, height * 0.88], true);
  j.turned(FINISH.graphite, [half, half], [height * 0.88, height * 0.95]);
  j.turned(FINISH.graphite, [half, half * 0.7], [height * 0.95, height * 0.995]);
  j.turned(0x07080a, [half * 0.52, half * 0.52], [height * 0.99, height]);
  j.box(FINISH.black, [half * 0.7, half], around(0, half * 0.55), [0.02, 0.04]);
}

/** A cardboard box, taped shut. */
export function box(j: Joinery): void {
  const tape = around(0, j.half * 0.28);
  j.box(0xc49a62, j.x(0.003), j.y(0.003), [0, j.height - 0.003]);
  j.box(0xe3c892, j.x(), tape, [j.height * 0.72, j.height]);
  const label = around(j.half * 0.5, j.half * 0.6);
  j.box(FINISH.ivory, [0, j.front], label, [j.height * 0.16, j.height * 0.42]);
  for (const y of [-0.68, -0.5]) {
    const mark = around(j.half * y, j.half * 0.07);
    j.box(FINISH.graphite, [0, j.front], mark, [j.height * 0.16, j.height * 0.36]);
  }
}

export function cone(j: Joinery): void {
  const foot = 0.035;
  j.box(FINISH.black, j.x(), j.y(), [0, foot]);
  const radius = (share: number) => j.half * (0.74 - 0.6 * share);
  const z = (share: number) => foot + share * (j.height - foot);
  const bands = [0, 0.3, 0.48, 0.62, 0.78, 1];
  for (const [band, top] of bands.slice(1).entries()) {
    const bottom = bands[band] ?? 0;
    const finish = band % 2 ? FINISH.ivory : FINISH.orange;
    j.turned(finish, [radius(bottom), radius(top)], [z(bottom), z(top)], top < 1);
  }
}

/** Two striped boards between posts on rubber feet. */
export function barrier(j: Joinery): void {
  for (const y of j.y(0.05)) {
    j.box(FINISH.black, j.x(), around(y, 0.1), [0, 0.05]);
    j.box(FINISH.steel, around(0, 0.05), around(y, 0.05), [0.05, j.height - 0.03]);
    j.box(FINISH.orange, around(0, 0.064), around(y, 0.064), [j.height - 0.03, j.height]);
  }
  const slant = new Matrix4().makeShear(0, 0, 0, 0, 0, 0.6);
  const tall = j.height * 0.18;
  for (const z of [j.height * 0.82, j.height * 0.44]) {
    j.box(FINISH.ivory, around(0, 0.024), j.y(0.05), around(z, tall));
    for (const [from, to] of j.bays(j.y(0.1 + tall * 0.3), 5, j.half * 0.18)) {
      const stripe = new BoxGeometry(0.032, to - from, tall + 0.004).applyMatrix4(slant);
      j.add(FINISH.red, stripe.translate(0, (from + to) / 2, z));
    }
  }
}

/** Stands in for a thing that the page has no model of. */
export function block(j: Joinery): void {
  j.box(FINISH.steel, j.x(), j.y(), [0, j.height]);
}
