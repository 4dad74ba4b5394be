import {
  BoxGeometry,
  type BufferGeometry,
  CylinderGeometry,
  Matrix4,
  OctahedronGeometry,
  SphereGeometry,
} from "three";
import type { Triple } from "../../../../core/render/bodies/builder";
import {
  around,
  FINISH,
  FurnitureBuilder,
  type Span,
} from "../../../../core/render/furniture-builder";
import { appliance, bed, fridge, screen } from "./household";
import { bag, ball, toyBlock } from "./loose";

const BOOKS = [0xa8443c, 0x35618e, 0xd9b24c, 0x47805c, 0xe4ded0, 0x4a4458];
const BOARD_M = 0.028;

export function table(j: FurnitureBuilder): void {
  const under = j.height - 0.04;
  j.padded(FINISH.oak, j.x(), j.y(), [under, j.height], 0.012);
  j.box(FINISH.walnut, j.x(0.08), j.y(0.08), [under - 0.07, under]);
  j.legs(FINISH.walnut, 0.1, 0.062, under);
}

export function desk(j: FurnitureBuilder): void {
  const under = j.height - 0.03;
  j.box(FINISH.ivory, j.x(), j.y(), [under, j.height]);
  const frame = around(0.06 - j.half, 0.04);
  for (const x of j.x(0.06)) j.box(FINISH.graphite, around(x, 0.04), frame, [0, under]);
  for (const z of [0.015, under - 0.015]) j.box(FINISH.graphite, j.x(0.06), frame, around(z, 0.03));
  j.box(FINISH.steel, around(0.07 - j.front, 0.015), j.y(0.06), [under - 0.32, under]);
  const pedestal: Span = [j.half - 0.44, j.half - 0.03];
  j.box(FINISH.graphite, j.x(0.04), pedestal, [0, under]);
  for (const z of j.bays([0.05, under - 0.01], 3, 0.012)) {
    j.box(FINISH.oak, around(j.front - 0.032, 0.016), pedestal, z);
    const pull = around(j.half - 0.235, 0.16);
    j.box(FINISH.black, around(j.front - 0.016, 0.016), pull, around(z[1] - 0.05, 0.014));
  }
}

export function shelf(j: FurnitureBuilder): void {
  const inside = j.y(BOARD_M);
  j.box(FINISH.walnut, around(0.008 - j.front, 0.012), inside, [0, j.height]);
  for (const y of j.y(BOARD_M / 2)) j.box(FINISH.oak, j.x(), around(y, BOARD_M), [0, j.height]);
  j.box(FINISH.oak, j.x(0.005), inside, [0, 0.07]);
  const rows = Math.max(1, Math.round(j.height / 0.4));
  for (const [row, [floor, top]] of j.bays([0.07, j.height - BOARD_M], rows, BOARD_M).entries()) {
    j.box(FINISH.oak, j.x(0.005), inside, [top, top + BOARD_M]);
    const side = row % 2 ? 1 : -1;
    let edge = j.half - BOARD_M;
    for (let book = 0; book < 5 + ((row * 2) % 3); book++) {
      const turn = row * 5 + book * 7;
      const width = j.half * (0.11 + 0.045 * (turn % 4));
      const y = around(side * (edge - width / 2), width - 0.004);
      const x: Span = [0.02 - j.front, j.front - 0.04 - 0.015 * (turn % 3)];
      const tall = (top - floor) * (0.6 + 0.06 * ((turn + book) % 5));
      j.box(BOOKS[turn % BOOKS.length] ?? FINISH.ivory, x, y, [floor, floor + tall]);
      edge -= width;
    }
  }
}

export function cabinet(j: FurnitureBuilder): void {
  const face = j.front - 0.04;
  const under = j.height - BOARD_M;
  j.box(FINISH.graphite, [0.02 - j.front, face - 0.03], j.y(0.03), [0, 0.08]);
  j.box(FINISH.steel, [-j.front, face], j.y(0.008), [0.08, under]);
  j.box(FINISH.oak, j.x(), j.y(), [under, j.height]);
  for (const y of j.bays(j.y(0.012), 2, 0.01)) {
    j.box(FINISH.ivory, [face, face + 0.018], y, [0.09, under - 0.008]);
  }
  for (const y of [-0.045, 0.045]) {
    const z = around(j.height * 0.62, 0.18);
    j.box(FINISH.black, [face + 0.018, j.front], around(y, 0.014), z);
  }
}

const FUR = 0xf4efe6;
const PINK = 0xe9a3ad;

export function rabbit(j: FurnitureBuilder): void {
  const blob = (
    finish: number,
    [a = 0, b = 0, c = 0]: number[],
    [x = 0, y = 0, z = 0]: number[],
    lean = 0,
  ) => j.add(finish, new SphereGeometry(1, 10, 7).scale(a, b, c).rotateY(-lean).translate(x, y, z));
  blob(FUR, [0.17, 0.115, 0.125], [-0.03, 0, 0.13], 0.35);
  blob(FUR, [0.085, 0.07, 0.07], [0.13, 0, 0.26]);
  blob(0xffffff, [0.045, 0.045, 0.045], [-0.2, 0, 0.1]);
  blob(PINK, [0.012, 0.014, 0.01], [0.212, 0, 0.262]);
  for (const side of [-1, 1]) {
    blob(FUR, [0.016, 0.028, 0.11], [0.08, side * 0.036, 0.41], 0.25);
    blob(PINK, [0.01, 0.016, 0.085], [0.09, side * 0.036, 0.41], 0.25);
    blob(FINISH.black, [0.013, 0.01, 0.013], [0.17, side * 0.052, 0.285]);
    blob(FUR, [0.09, 0.04, 0.03], [-0.02, side * 0.09, 0.03]);
    blob(FUR, [0.04, 0.025, 0.05], [0.11, side * 0.045, 0.05]);
  }
}

/** It stands on its tip. */
export function carrot(j: FurnitureBuilder): void {
  j.turned(FINISH.orange, [0.006, 0.05], [0, 0.26]);
  j.turned(FINISH.orange, [0.05, 0.025], [0.26, 0.285]);
  for (let leaf = 0; leaf < 5; leaf++) {
    const stalk = new CylinderGeometry(0.014, 0.005, 0.15, 5).rotateX(Math.PI / 2);
    j.add(
      0x3f8440,
      stalk
        .translate(0, 0, 0.075)
        .rotateY(0.3)
        .rotateZ(leaf * 1.26)
        .translate(0, 0, 0.275),
    );
  }
}

const LEAVES = [0x3f8440, 0x57a04c, 0x2f6e3c];
const LEAF_COUNT = 27;
const GOLDEN_ANGLE = 2.4;

export function plant(j: FurnitureBuilder): void {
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

export function bin(j: FurnitureBuilder): void {
  const { half, height } = j;
  j.turned(FINISH.black, [half * 0.86, half * 0.87], [0, height * 0.06], true);
  j.turned(FINISH.steel, [half * 0.84, half * 0.95], [height * 0.06, height * 0.88], true);
  j.turned(FINISH.graphite, [half, half], [height * 0.88, height * 0.95]);
  j.turned(FINISH.graphite, [half, half * 0.7], [height * 0.95, height * 0.995]);
  j.turned(0x07080a, [half * 0.52, half * 0.52], [height * 0.99, height]);
  j.box(FINISH.black, [half * 0.7, half], around(0, half * 0.55), [0.02, 0.04]);
}

/** A cardboard box, taped shut. */
export function box(j: FurnitureBuilder): void {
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

export function cone(j: FurnitureBuilder): void {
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
export function barrier(j: FurnitureBuilder): void {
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
export function block(j: FurnitureBuilder): void {
  j.box(FINISH.steel, j.x(), j.y(), [0, j.height]);
}

const SEAT_M = 0.45;

/** Slats on two steel frames, with a back if its height leaves room for one. */
export function bench(j: FurnitureBuilder): void {
  const seat = Math.min(SEAT_M, j.height);
  const hasBack = j.height > seat + 0.15;
  const rear = -j.front + (hasBack ? 0.09 : 0);
  for (const slat of j.bays([rear, j.front], 4, 0.014)) {
    j.box(FINISH.oak, slat, j.y(), [seat - 0.035, seat]);
  }
  for (const end of j.y(0.16)) {
    const y = around(end, 0.045);
    j.box(FINISH.graphite, [rear, j.front - 0.02], y, [seat - 0.075, seat - 0.035]);
    j.box(FINISH.graphite, [rear, j.front - 0.02], y, [0, 0.025]);
    for (const x of [rear + 0.02, j.front - 0.04]) {
      j.box(FINISH.graphite, around(x, 0.04), y, [0.025, seat - 0.075]);
    }
    if (hasBack) {
      j.box(FINISH.graphite, around(rear - 0.03, 0.035), y, [seat - 0.07, j.height - 0.02], 0.2);
    }
  }
  for (const z of hasBack ? j.bays([seat + 0.09, j.height], 3, 0.018) : []) {
    const x = rear + 0.003 - ((z[0] + z[1]) / 2 - (seat + j.height - 0.09) / 2) * 0.2;
    j.box(FINISH.oak, around(x, 0.028), j.y(), z, 0.2);
  }
}

export function chair(j: FurnitureBuilder): void {
  const seat = Math.min(SEAT_M, j.height * 0.55);
  j.legs(FINISH.oak, 0.06, 0.036, seat - 0.06);
  j.box(FINISH.oak, j.x(0.04), j.y(0.04), [seat - 0.09, seat - 0.05]);
  j.padded(FINISH.teal, [0.03 - j.front, j.front], j.y(), [seat - 0.055, seat + 0.01], 0.025);
  for (const y of j.y(0.08)) {
    const x = around(0.03 - j.front, 0.028);
    j.box(FINISH.oak, x, around(y, 0.03), [seat - 0.07, j.height - 0.08], 0.12);
  }
  const back = around(0.04 - j.front, 0.05);
  j.padded(FINISH.teal, back, j.y(0.01), [seat + 0.14, j.height], 0.022, 0.12);
}

export function sofa(j: FurnitureBuilder): void {
  const seat = Math.min(SEAT_M, j.height * 0.55);
  const arm = 0.17;
  j.legs(FINISH.walnut, 0.09, 0.055, 0.11);
  j.box(FINISH.navy, j.x(0.02), j.y(arm / 2), [0.1, seat - 0.13]);
  j.box(FINISH.navy, [0.01 - j.front, 0.13 - j.front], j.y(arm / 2), [0.1, j.height - 0.1]);
  for (const y of j.y(arm / 2)) {
    j.padded(FINISH.navy, j.x(), around(y, arm), [0.1, seat + 0.17], 0.04);
  }
  for (const y of j.bays(j.y(arm), 2, 0.008)) {
    j.padded(FINISH.cushion, [0.15 - j.front, j.front], y, [seat - 0.14, seat], 0.04);
    j.padded(FINISH.cushion, around(0.21 - j.front, 0.17), y, [seat - 0.02, j.height], 0.06, 0.17);
  }
  const pillow = around(j.half - arm - 0.22, 0.34);
  j.padded(FINISH.amber, around(0.37 - j.front, 0.1), pillow, [seat, seat + 0.3], 0.045, 0.4);
}

const MAKERS = new Map(
  Object.entries({
    bench,
    chair,
    table,
    desk,
    sofa,
    shelf,
    cabinet,
    plant,
    bin,
    box,
    cone,
    barrier,
    fridge,
    screen,
    appliance,
    bed,
    rabbit,
    carrot,
    ball,
    block: toyBlock,
    bag,
  }),
);
const FLAT_TOPPED = new Set(["table", "desk", "cabinet", "shelf", "box"]);

export function buildFurniture(id: string, size: Triple): BufferGeometry {
  const builder = new FurnitureBuilder(size);
  (MAKERS.get(id) ?? block)(builder);
  return builder.build(size);
}

/** Whether other things can be stood on it. */
export function hasFlatTop(id: string): boolean {
  return FLAT_TOPPED.has(id);
}
