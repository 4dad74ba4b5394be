import { LOST_BELOW, type State } from "../protocol";

/** How well a robot knows its place in the map. */
export type Fix = "sure" | "unsure" | "lost";

const UNSURE_BELOW = 0.6;

export const FIX_COLOURS: Record<Fix, string> = {
  sure: "#3ddc97",
  unsure: "#ffb547",
  lost: "#ff5a5f",
};

export function confidenceOf(state: State): number {
  return state.localized ? state.confidence : 0;
}

export function fixOf(state: State): Fix {
  const confidence = confidenceOf(state);
  if (confidence >= UNSURE_BELOW) return "sure";
  return confidence >= LOST_BELOW ? "unsure" : "lost";
}
