import type { State } from "../protocol";

const HALTS = ["stopped", "robot", "stale"];
const CAPS = ["limit", "novice", "delay", "lost"];
const LINGER_MS = 1200;

/** Nothing may move the robot, which ends a press and a goal. Braking ends neither. */
export function isHalted(state: State): boolean {
  return state.stopped || HALTS.includes(state.hold);
}

/** Text that changes, and goes away, no faster than it can be read. */
class SteadyText {
  private shown = "";
  private shownAt = 0;
  private seenAt = Number.NEGATIVE_INFINITY;

  get text(): string {
    return performance.now() - this.seenAt < LINGER_MS ? this.shown : "";
  }

  see(text: string): void {
    const now = performance.now();
    if (text !== this.text && now - this.shownAt >= LINGER_MS) {
      this.shown = text;
      this.shownAt = now;
    }
    this.seenAt = now;
  }
}

/** Why the gate holds a robot back. The raw reason can change ten times a second. */
export class Holds {
  readonly blocking = new SteadyText();
  readonly slowing = new SteadyText();

  accept({ stopped, hold, holdDetail }: State): void {
    if (stopped || !hold) return;
    // The brake uses one code for slowing and for blocking. An unknown code counts as blocking.
    const slows = CAPS.includes(hold) || holdDetail.startsWith("Slowing");
    (slows ? this.slowing : this.blocking).see(holdDetail || hold);
  }
}
