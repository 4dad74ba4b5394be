import type { Place } from "../protocol";

/** Go-to mode. Only in it does a click send a robot, and one goal ends it. */
export class Aim {
  /** Where a click would send the robot. */
  goal: Place | undefined;
  private on = false;

  get active(): boolean {
    return this.on;
  }

  set active(on: boolean) {
    this.on = on;
    this.goal = undefined;
  }

  preview(goal: Place | undefined): void {
    if (this.on) this.goal = goal;
  }
}
