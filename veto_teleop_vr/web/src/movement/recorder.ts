import { JOINT_NAMES, type Joints, SIDES } from "../body/joints";
import type { Senses } from "../body/skeleton";

const RATE = 60;
export const LONGEST_S = 300;
/** Between two looks this far apart, nothing is made up. */
const GAP_S = 0.5;

export type Row = (number | null)[];

/** Takes a body's joints whenever a frame is drawn, and keeps them at a steady rate. */
export class Recorder {
  private readonly frames: Row[] = [];
  private last: { seconds: number; row: number[] } | undefined;
  private readonly began = performance.now();

  constructor(readonly who: string) {}

  get seconds(): number {
    return (performance.now() - this.began) / 1000;
  }

  get file(): Blob {
    return new Blob([
      JSON.stringify({ version: 1, rate: RATE, names: JOINT_NAMES, frames: this.frames }),
    ]);
  }

  note(joints: Joints, senses: Senses): void {
    const { frames } = this;
    const seconds = Math.min(this.seconds, LONGEST_S);
    // An arm that is not tracked only hangs for the look of it.
    const guessed = SIDES.flatMap((side) =>
      senses[side] ? [] : [`${side}_hand`, `${side}_elbow`],
    );
    const row = JOINT_NAMES.flatMap((name) =>
      joints[name].toArray().map((value) => (guessed.includes(name) ? Number.NaN : value)),
    );
    const last = this.last ?? { seconds, row };
    const span = seconds - last.seconds;
    while (frames.length <= seconds * RATE) {
      const share = span ? (frames.length / RATE - last.seconds) / span : 1;
      frames.push(
        row.map((value, index) => {
          const between = value + ((last.row[index] ?? value) - value) * (1 - share);
          return span > GAP_S || Number.isNaN(between) ? null : Math.round(between * 1e4) / 1e4;
        }),
      );
    }
    this.last = { seconds, row };
  }
}
