import { MathUtils, Vector3 } from "three";
import { clamp, easing, wrapAngle } from "../maths";
import { direction } from "../scene/frames";

export const ANKLE_M = 0.08;
const APART_M = 0.1;
const STEP = { beyondM: 0.14, beyondRad: 0.6, seconds: 0.34, quickest: 0.16, liftM: 0.08 };
const LONGEST_LAG_M = 0.45;
const TELEPORT_M = 1;

const home = new Vector3();
const moved = new Vector3();

export class Foot {
  readonly at = new Vector3(Number.NaN);
  yaw = 0;
}

/** Feet for a body whose own are not tracked: they stay planted, and step to keep up with it. */
export class Gait {
  readonly left = new Foot();
  readonly right = new Foot();
  private readonly velocity = new Vector3();
  private readonly last = new Vector3(Number.NaN);
  private step: { foot: Foot; from: Vector3; yaw: number; done: number } | undefined;

  /** `centre` is where the weight is. */
  follow(centre: Vector3, yaw: number, seconds: number): void {
    const { left, right, velocity } = this;
    moved.subVectors(centre, this.last).setZ(0);
    this.last.copy(centre);
    if (!(moved.length() < TELEPORT_M)) {
      this.step = undefined;
      velocity.set(0, 0, 0);
      for (const foot of [left, right]) {
        foot.at.copy(this.homeOf(foot, centre, yaw));
        foot.yaw = yaw;
      }
      return;
    }
    if (seconds) velocity.lerp(moved.divideScalar(seconds), easing(seconds, 0.12));
    const strain = (foot: Foot) =>
      foot.at.distanceTo(this.homeOf(foot, centre, yaw)) / STEP.beyondM +
      Math.abs(wrapAngle(foot.yaw - yaw)) / STEP.beyondRad;
    const foot = strain(left) > strain(right) ? left : right;
    if (strain(foot) > 1) this.step ??= { foot, from: foot.at.clone(), yaw: foot.yaw, done: 0 };
    this.swing(centre, yaw, seconds);
    // Faster than anyone walks, they slide.
    for (const { at } of [left, right]) {
      home.copy(centre).setZ(at.z);
      at.sub(home).clampLength(0, LONGEST_LAG_M).add(home);
    }
  }

  private swing(centre: Vector3, yaw: number, seconds: number): void {
    const { step, velocity } = this;
    if (!step) return;
    const lasts = clamp(STEP.seconds - 0.08 * velocity.length(), STEP.quickest, STEP.seconds);
    step.done = Math.min(1, step.done + seconds / lasts);
    const share = MathUtils.smoothstep(step.done, 0, 1);
    const landing = this.homeOf(step.foot, centre, yaw).addScaledVector(velocity, lasts / 2);
    step.foot.at.lerpVectors(step.from, landing, share);
    step.foot.at.z = ANKLE_M + STEP.liftM * Math.sin(Math.PI * step.done);
    step.foot.yaw = step.yaw + wrapAngle(yaw - step.yaw) * share;
    if (step.done === 1) this.step = undefined;
  }

  private homeOf(foot: Foot, centre: Vector3, yaw: number): Vector3 {
    const aside = foot === this.left ? APART_M : -APART_M;
    return direction(yaw + Math.PI / 2, 0, home)
      .multiplyScalar(aside)
      .add(centre)
      .setZ(ANKLE_M);
  }
}
