import type { Tiding } from "../cockpit";
import { danger } from "../control/alert";
import type { Pose } from "../maths";
import type { Robot, State } from "../protocol";

const SHOWN_MS = 30_000;
const FADING_MS = 5000;
const MOST_SHOWN = 10;

/** Where robots have hit something lately. The robot counts, so no brief touch is missed. */
export class Bumps {
  private recent: { pose: Pose; at: number }[] = [];
  private readonly before = new Map<string, State>();

  see(state: State, robot: Robot, now: number): Tiding | undefined {
    const before = this.before.get(state.robot);
    this.before.set(state.robot, state);
    if (!before || state.bumps <= before.bumps) return undefined;
    const isRear = state.bumpers ? !(state.bumpers & 0xffff) : before.linear < 0;
    const ahead = isRear ? -robot.rear : robot.front;
    const { yaw } = state;
    const pose = { x: state.x + Math.cos(yaw) * ahead, y: state.y + Math.sin(yaw) * ahead, yaw };
    this.recent = [...this.recent.slice(1 - MOST_SHOWN), { pose, at: now }];
    const detail = `${isRear ? "Rear" : "Front"} bumper. Hit number ${state.bumps}.`;
    return { ...danger(`${state.robot} has hit something`, detail), at: pose };
  }

  shown(now: number): { pose: Pose; opacity: number }[] {
    return this.recent
      .map(({ pose, at }) => ({ pose, opacity: Math.min(1, (at + SHOWN_MS - now) / FADING_MS) }))
      .filter(({ opacity }) => opacity > 0);
  }
}
