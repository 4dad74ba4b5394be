import { around, FINISH, type Joinery } from "./joinery";

const SEAT_M = 0.45;

/** Slats on two steel frames, with a back if its height leaves room for one. */
export function bench(j: Joinery): void {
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

export function chair(j: Joinery): void {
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

export function sofa(j: Joinery): void {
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
