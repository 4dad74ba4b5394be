import { CylinderGeometry, SphereGeometry } from "three";
import { FINISH, type Joinery } from "./joinery";

const FUR = 0xf4efe6;
const PINK = 0xe9a3ad;

export function rabbit(j: Joinery): void {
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
export function carrot(j: Joinery): void {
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
