import { Vector3 } from "three";

export const SIDES = ["left", "right"] as const;
const OF_A_SIDE = ["shoulder", "elbow", "hand", "hip", "knee", "ankle", "toe"] as const;

/** `gaze` lies ahead of the eyes and `crown` above them, so that points alone turn the head. */
export const JOINT_NAMES = [
  ...(["head", "gaze", "crown", "pelvis"] as const),
  ...SIDES.flatMap((side) => OF_A_SIDE.map((part) => `${side}_${part}` as const)),
];

/** In the map frame. One that is not known is NaN. */
export type Joints = Record<(typeof JOINT_NAMES)[number], Vector3>;

export function newJoints(): Joints {
  return Object.fromEntries(JOINT_NAMES.map((name) => [name, new Vector3()])) as Joints;
}

export function areKnown(...points: Vector3[]): boolean {
  return points.every(({ x }) => !Number.isNaN(x));
}
