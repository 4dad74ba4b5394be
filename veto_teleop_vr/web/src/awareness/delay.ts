import type { TrackedRobot } from "../lab/robot";
import type { Connection } from "../link/connection";

const SLOW_ROUND_TRIP_MS = 300;
const OLD_DATA_MS = 500;

export interface Delay {
  roundTripMs: number | undefined;
  /** Of the robot's newest state. */
  ageMs: number | undefined;
}

export function delayOf(link: Connection, robot: TrackedRobot | undefined): Delay {
  const { roundTripMs } = link;
  const ageMs = (robot?.ageMs ?? Number.NaN) + link.quickestRoundTripMs / 2;
  return { roundTripMs, ageMs: Number.isFinite(ageMs) ? ageMs : undefined };
}

export function isSlow({ roundTripMs = 0, ageMs = 0 }: Delay): boolean {
  return roundTripMs > SLOW_ROUND_TRIP_MS || ageMs > OLD_DATA_MS;
}

export function duration(ms: number | undefined): string {
  if (ms === undefined) return "–";
  if (ms < 995) return `${ms < 100 ? Math.round(ms) : Math.round(ms / 10) * 10} ms`;
  return ms < 100_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}
