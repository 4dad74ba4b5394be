import { around, FINISH, type FurnitureBuilder } from "../../../../core/render/furniture-builder";

export function fridge(j: FurnitureBuilder): void {
  const face = j.front - 0.08;
  j.box(FINISH.steel, [-j.front, face], j.y(), [0, j.height]);
  const seam = j.height * 0.38;
  j.box(FINISH.ivory, [face, face + 0.05], j.y(0.005), [0.06, seam - 0.006]);
  j.box(FINISH.ivory, [face, face + 0.05], j.y(0.005), [seam + 0.006, j.height]);
  for (const z of [seam - 0.18, seam + 0.22]) {
    j.box(FINISH.graphite, [face + 0.05, j.front], around(j.half - 0.07, 0.025), around(z, 0.26));
  }
}

export function screen(j: FurnitureBuilder): void {
  const bottom = j.height * 0.2;
  j.box(FINISH.graphite, j.x(), around(0, j.half * 0.8), [0, 0.012]);
  j.box(FINISH.graphite, [-0.04, -0.015], around(0, 0.06), [0, j.height * 0.6]);
  j.box(FINISH.black, around(0, 0.03), j.y(), [bottom, j.height]);
  j.box(FINISH.navy, [0.015, 0.018], j.y(0.012), [bottom + 0.015, j.height - 0.012]);
}

/** A microwave, an oven or the like. */
export function appliance(j: FurnitureBuilder): void {
  const face = j.front - 0.02;
  j.box(FINISH.steel, [-j.front, face], j.y(), [0, j.height]);
  j.box(FINISH.black, [face, face + 0.01], [0.03 - j.half, j.half * 0.45], [0.04, j.height - 0.04]);
  for (const share of [0.35, 0.7]) {
    const z = around(j.height * share, 0.045);
    j.box(FINISH.graphite, [face, j.front], around(j.half * 0.72, 0.045), z);
  }
}

export function bed(j: FurnitureBuilder): void {
  const top = j.height * 0.8;
  j.box(FINISH.walnut, j.x(), j.y(), [0, top * 0.5]);
  j.padded(FINISH.cushion, j.x(0.02), j.y(0.02), [top * 0.5, top], 0.04);
  j.padded(FINISH.ivory, [0.08 - j.front, 0.5 - j.front], j.y(0.15), [top - 0.02, j.height], 0.04);
}
