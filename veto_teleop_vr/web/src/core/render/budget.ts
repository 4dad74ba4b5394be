/** A little under what a headset draws in a frame: triangles for one eye, and calls for both. */
const MOST = { triangles: 285_000, calls: 96 };
const STEP = 0.7;
const MOST_STEPS = 6;
/** With this much to spare for this long, in whichever direction, there is room for more again. */
const AMPLE = 0.78;
const CALM_MS = 10_000;

/** Keeps a headset's frame within its budget, by thinning what can be thinned. */
export class Budget {
  private steps = 0;
  private busyAt = 0;

  /** Of their usual most, what the cameras' surface and the users' topics may draw. */
  get share(): number {
    return STEP ** this.steps;
  }

  /** Takes what was drawn for both eyes. */
  note({ triangles, calls }: { triangles: number; calls: number }, now: number): void {
    const load = Math.max(triangles / 2 / MOST.triangles, calls / MOST.calls);
    if (load > 1) this.steps = Math.min(this.steps + 1, MOST_STEPS);
    if (load > AMPLE) this.busyAt = now;
    else if (this.steps && now - this.busyAt > CALM_MS) {
      this.steps--;
      this.busyAt = now;
    }
  }

  /** A screen has no such limit. */
  lift(): void {
    this.steps = 0;
  }
}
