import type { Vector3 } from "three";
import type { Body, BodyPart, Limb } from "../cockpit";
import type { Connection } from "../link/connection";
import { clamp } from "../maths";
import {
  type HandStance,
  MAX_MILLIMETRES,
  MAX_PERSON_SCALE,
  type Posture,
  QUATERNION_UNIT,
  type Spot,
  type Stance,
} from "../protocol";
import type { Viewpoint } from "../scene/viewpoint";

const PERIOD_MS = 75;
const REPEAT_MS = 1500;
const LEAST_SCALE_FROM_ABOVE = 2;

/** Shows this person to the others. A page that draws no frames falls silent. */
export class Presenter {
  private checkedAt = Number.NEGATIVE_INFINITY;
  private sentAt = 0;
  private sent = "";

  constructor(
    private readonly link: Connection,
    private readonly body: Body,
  ) {}

  update({ fromAbove }: Viewpoint, now: number): void {
    const { link, body } = this;
    if (link.status !== "open") this.sent = "";
    if (link.status !== "open" || now - this.checkedAt < PERIOD_MS) return;
    this.checkedAt = now;
    // A screen's view from above is like a table-top model one metre below the eyes.
    const isLofty = fromAbove && !body.inVr;
    const posture = postureOf(
      body,
      isLofty ? Math.max(LEAST_SCALE_FROM_ABOVE, Math.round(body.head.position.z)) : body.scale,
    );
    const content = JSON.stringify(posture);
    if (!posture || (content === this.sent && now - this.sentAt < REPEAT_MS)) return;
    link.send({ type: "Appear", posture });
    [this.sent, this.sentAt] = [content, now];
  }
}

/** Unsound parts are left out: the lab would close the link over them, and so end a drive. */
function postureOf(body: Body, scale: number): Posture | null {
  const { inVr, head, left, right, pointer, pelvis, leftFoot, rightFoot, stands } = body;
  const headStance = stanceOf(head);
  if (!headStance || !Number.isFinite(scale)) return null;
  const [start, end] = pointer ? [spotOf(pointer.from), spotOf(pointer.to)] : [];
  return {
    inVr,
    scale: clamp(scale, 0.1, MAX_PERSON_SCALE),
    head: headStance,
    left: handOf(left),
    right: handOf(right),
    pointer: start && end ? { start, end } : null,
    pelvis: pelvis ? stanceOf(pelvis) : null,
    leftFoot: leftFoot ? stanceOf(leftFoot) : null,
    rightFoot: rightFoot ? stanceOf(rightFoot) : null,
    stands,
  };
}

function spotOf(point: Vector3): Spot | null {
  if (!(point.length() * 1000 < MAX_MILLIMETRES)) return null;
  const millimetres = (metres: number) => Math.round(metres * 1000);
  return { x: millimetres(point.x), y: millimetres(point.y), z: millimetres(point.z) };
}

export function stanceOf({ position, orientation }: BodyPart): Stance | null {
  const spot = spotOf(position);
  const length = orientation.length();
  if (!spot || !Number.isFinite(length) || length < 1e-6) return null;
  const whole = (part: number) => Math.round((part / length) * QUATERNION_UNIT);
  const { x, y, z, w } = orientation;
  return { ...spot, qx: whole(x), qy: whole(y), qz: whole(z), qw: whole(w) };
}

function handOf(limb: Limb | undefined): HandStance | null {
  const stance = limb && stanceOf(limb);
  if (!stance) return null;
  const curls = Uint8Array.from({ length: 5 }, (_, finger) =>
    Math.round(clamp(limb.curls[finger] ?? 0, 0, 1) * 255),
  );
  return { ...stance, holdsController: limb.holdsController, curls };
}
