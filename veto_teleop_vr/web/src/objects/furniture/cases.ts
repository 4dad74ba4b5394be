import { around, FINISH, type Joinery, type Span } from "./joinery";

const BOOKS = [0xa8443c, 0x35618e, 0xd9b24c, 0x47805c, 0xe4ded0, 0x4a4458];
const BOARD_M = 0.028;

export function table(j: Joinery): void {
  const under = j.height - 0.04;
  j.padded(FINISH.oak, j.x(), j.y(), [under, j.height], 0.012);
  j.box(FINISH.walnut, j.x(0.08), j.y(0.08), [under - 0.07, under]);
  j.legs(FINISH.walnut, 0.1, 0.062, under);
}

export function desk(j: Joinery): void {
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

export function shelf(j: Joinery): void {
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

export function cabinet(j: Joinery): void {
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
