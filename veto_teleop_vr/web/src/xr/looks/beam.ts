import { type Color, Vector3 } from "three";
import type { Source } from "../sources/source";
import type { Marks } from "./marks";

const from = new Vector3();
const to = new Vector3();

/** A source's ray, `length` long in the room. With `lands`, a dot marks its end. */
export function drawBeam(
  marks: Marks,
  { ray, device, grasp }: Source,
  length: number,
  colour: Color,
  lands = true,
): void {
  ray.at(length, to);
  if (lands) marks.ball(to, 0.002 + length * 0.004, colour);
  // A gaze ray starts between the eyes, where it would blind.
  if (device === "gaze") return;
  if (device === "hand") from.lerpVectors(grasp, to, Math.min(0.5, 0.04 / length));
  else from.copy(ray.origin);
  marks.rod(from, to, 0.0012 + length * 0.0003, colour);
}
