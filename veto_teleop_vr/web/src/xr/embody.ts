import { Quaternion, Vector3 } from "three";
import type { Body, Limb } from "../cockpit";
import type { Rig } from "./rig";
import type { Arm } from "./sources/arm";
import { WRIST } from "./sources/joints";

/** Tells the features where the person is, in the map frame. */
export function embody(body: Body, rig: Rig, arms: Arm[], pointer: Body["pointer"]): void {
  body.inVr = true;
  body.scale = rig.size;
  body.head.position.copy(rig.head);
  body.head.orientation.multiplyQuaternions(rig.quaternion, rig.headTurn);
  body.room.toMap.copy(rig.matrix);
  body.room.head.position.copy(rig.headInRoom);
  body.room.head.orientation.copy(rig.headTurn);
  for (const arm of arms)
    body[arm.side] = arm.tracked ? limbOf(arm, rig, body[arm.side]) : undefined;
  body.pointer = pointer;
}

/** A bare hand's place is its wrist's, and a controller's is the start of its ray. */
function limbOf(arm: Arm, rig: Rig, limb: Limb = newLimb()): Limb {
  const { joints, isController } = arm;
  limb.holdsController = isController;
  rig.toMap(limb.position.copy(isController ? arm.ray.origin : joints.at(WRIST)));
  if (isController) limb.orientation.copy(arm.orientation);
  else limb.orientation.setFromRotationMatrix(joints.wrist);
  limb.orientation.premultiply(rig.quaternion);
  const grip = arm.isDown("grip") ? 1 : 0.75;
  limb.curls = isController ? [0.4, arm.pressed ? 0.7 : 0.3, grip, grip, grip] : joints.curls;
  return limb;
}

function newLimb(): Limb {
  return {
    position: new Vector3(),
    orientation: new Quaternion(),
    holdsController: false,
    curls: [],
  };
}
