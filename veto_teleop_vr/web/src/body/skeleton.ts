import { Vector3 } from "three";
import type { BodyPart, Side } from "../cockpit";
import { clamp, easing, wrapAngle } from "../maths";
import { direction, UP } from "../scene/frames";
import { ANKLE_M, Gait } from "./gait";
import { newJoints, SIDES } from "./joints";

/** What is tracked of a person. A hand's place is its wrist's, and a foot's its ankle's. */
export interface Senses {
  head: BodyPart;
  left?: Vector3 | undefined;
  right?: Vector3 | undefined;
  pelvis?: BodyPart | undefined;
  leftFoot?: BodyPart | undefined;
  rightFoot?: BodyPart | undefined;
}

/** In metres, of a person whose eyes are 1.62 m above the floor. */
const EYES_M = 1.62;
const BUILD = { shoulder: 0.175, hip: 0.09, spine: 0.47, arm: 0.28, leg: 0.425, foot: 0.15 };
const NECK = new Vector3(0, -0.07, 0.09);
const NECK_TO_SHOULDERS_M = 0.15;
const LEAN_M = 0.11;
const FURTHEST_LOOK_RAD = 0.7;
const FORGETS_HEIGHT_S = 30;

const ahead = new Vector3();
const leftward = new Vector3();
const chest = new Vector3();
const weight = new Vector3();
const pole = new Vector3();
const along = new Vector3();

/** Inverse kinematics: a whole body from as little as a head. */
export class Skeleton {
  readonly joints = newJoints();
  private readonly gait = new Gait();
  private yaw = Number.NaN;
  /** The height of their eyes when they stand upright. */
  private upright = 0;

  solve(senses: Senses, seconds: number): void {
    const { joints } = this;
    const { position, orientation } = senses.head;
    const height = clamp(position.z, 1.2, 2);
    this.upright += (height - this.upright) * easing(seconds, FORGETS_HEIGHT_S);
    this.upright = Math.max(height, this.upright);
    const size = this.upright / EYES_M;
    joints.head.copy(position);
    joints.gaze.set(0, 0, -0.2).applyQuaternion(orientation).add(position);
    joints.crown.set(0, 0.2, 0).applyQuaternion(orientation).add(position);

    this.turn(senses, seconds);
    direction(this.yaw, 0, ahead);
    leftward.crossVectors(UP, ahead);
    chest.copy(NECK).applyQuaternion(orientation).add(position);
    // Someone who looks down leans out over their feet, and so can see them.
    const lean = LEAN_M * clamp((position.z - joints.gaze.z) / 0.2, 0, 1) ** 2;
    chest.addScaledVector(ahead, -0.03 - lean).z -= NECK_TO_SHOULDERS_M * size;
    if (senses.pelvis) joints.pelvis.copy(senses.pelvis.position);
    else this.hangPelvis(size);
    weight.lerpVectors(chest, joints.pelvis, 0.5).addScaledVector(ahead, lean);
    this.gait.follow(weight, this.yaw, seconds);
    for (const side of SIDES) this.leg(side, senses[`${side}Foot`], size);
    for (const side of SIDES) this.arm(side, senses[side], size);
  }

  /** The trunk follows the head slowly, and at once where a neck could turn no further. */
  private turn({ head, pelvis }: Senses, seconds: number): void {
    const look = yawOf(head);
    if (Number.isNaN(this.yaw)) this.yaw = look;
    const wanted = pelvis ? yawOf(pelvis) : look;
    this.yaw += wrapAngle(wanted - this.yaw) * easing(seconds, pelvis ? 0.05 : 1.2);
    const furthest = FURTHEST_LOOK_RAD * (pelvis ? 2 : 1);
    this.yaw = look + clamp(wrapAngle(this.yaw - look), -furthest, furthest);
  }

  /** Someone who crouches also sits back. */
  private hangPelvis(size: number): void {
    const { pelvis, head } = this.joints;
    const spine = BUILD.spine * size;
    const back = clamp((this.upright - head.z - 0.04) * 0.6, 0, 0.7 * spine);
    const drop = Math.min(Math.sqrt(spine ** 2 - back ** 2), Math.max(0, chest.z - 0.15));
    pelvis.copy(chest).addScaledVector(ahead, -Math.sqrt(spine ** 2 - drop ** 2)).z -= drop;
  }

  private leg(side: Side, tracked: BodyPart | undefined, size: number): void {
    const { joints } = this;
    const outward = side === "left" ? 1 : -1;
    const [hip, ankle] = [joints[`${side}_hip`], joints[`${side}_ankle`]];
    hip.copy(joints.pelvis).addScaledVector(leftward, outward * BUILD.hip * size).z -= 0.02;
    ankle.copy(tracked?.position ?? this.gait[side].at);
    ankle.z = Math.max(ankle.z, ANKLE_M);
    direction((tracked ? yawOf(tracked) : this.gait[side].yaw) + outward * 0.1, 0, pole);
    joints[`${side}_toe`].copy(ankle).addScaledVector(pole, BUILD.foot * size);
    bend(hip, ankle, BUILD.leg * size, pole.setZ(0.3), joints[`${side}_knee`]);
  }

  private arm(side: Side, wrist: Vector3 | undefined, size: number): void {
    const { joints } = this;
    const outward = side === "left" ? 1 : -1;
    const [shoulder, hand] = [joints[`${side}_shoulder`], joints[`${side}_hand`]];
    const bone = BUILD.arm * size;
    shoulder.copy(chest).addScaledVector(leftward, outward * BUILD.shoulder * size);
    if (wrist) {
      // A long reach takes the shoulder along.
      along.subVectors(hand.copy(wrist), shoulder);
      shoulder.add(along.setLength(clamp(along.length() - 1.9 * bone, 0, 0.07)));
    } else {
      const stride = along.subVectors(joints[`${side}_ankle`], weight).dot(ahead);
      hand.copy(shoulder).addScaledVector(leftward, outward * 0.06);
      hand.addScaledVector(ahead, 0.06 - 0.6 * stride);
      hand.z = Math.max(ANKLE_M, hand.z - 1.92 * bone);
    }
    pole.set(0, 0, -1).addScaledVector(ahead, -0.6);
    pole.addScaledVector(leftward, outward * 0.45);
    bend(shoulder, hand, bone, pole, joints[`${side}_elbow`]);
  }
}

/** By the ears, which keep their bearing even when the eyes look straight down. */
function yawOf({ orientation }: BodyPart): number {
  const { x, y } = along.set(1, 0, 0).applyQuaternion(orientation);
  return Math.atan2(x, -y);
}

/** The joint between two equal bones, bent `towards` a side. They stretch where they must. */
function bend(start: Vector3, end: Vector3, bone: number, towards: Vector3, joint: Vector3): void {
  const half = along.subVectors(end, start).length() / 2;
  towards.addScaledVector(along.normalize(), -towards.dot(along));
  towards.setLength(Math.sqrt(Math.max(0, bone ** 2 - half ** 2)));
  joint.lerpVectors(start, end, 0.5).add(towards);
}
