import { Group, Quaternion, Vector3 } from "three";
import type { TrackedRobot } from "../lab/robot";
import { easing, type Pose, wrapAngle } from "../maths";
import { direction, facing } from "../scene/frames";
import { standpoint } from "../views/standpoint";
import type { Surroundings } from "../views/view";
import { stroll } from "../views/walk";

export const SNAP_TURN = Math.PI / 6;
const LEASH_M = 2.4;
const FAR_BEHIND_M = 6;
const OUT_OF_SIGHT_S = 0.6;

/** Where the person's room lies in the building. It turns only in snaps, which is kinder. */
export class Rig extends Group {
  following = true;
  /** The head in the map frame. */
  readonly head = new Vector3();
  readonly gaze = new Vector3();
  private readonly headInRoom = new Vector3();
  private readonly headTurn = new Quaternion();
  private yaw = 0;
  private robot: TrackedRobot | undefined;
  private placed = false;
  private unseenFor = 0;

  get gazeYaw(): number {
    return Math.atan2(this.gaze.y, this.gaze.x);
  }

  /** Goes to the selected robot on the next frame, and stays with it. */
  rejoin(): void {
    this.following = true;
    this.placed = false;
  }

  turn(angle: number): void {
    this.stand({ x: this.head.x, y: this.head.y, yaw: this.yaw + angle });
  }

  update({ position, orientation }: XRRigidTransform, around: Surroundings, seconds: number): void {
    this.headInRoom.copy(position);
    this.headTurn.set(orientation.x, orientation.y, orientation.z, orientation.w);
    this.locateHead();
    const robot = around.robot?.pose && around.robot;
    if (!this.placed || (robot && robot !== this.robot)) this.jumpToRobot(around);
    this.robot = robot;

    const feet = this.head.clone();
    if (around.walk.x || around.walk.y) {
      this.following = false;
      stroll(feet, this.gazeYaw, around.walk, seconds, around.barriers);
      this.stand({ x: feet.x, y: feet.y, yaw: this.yaw });
    } else if (this.following && robot?.pose) {
      this.trail(feet, robot.pose, around, seconds);
    }
  }

  private trail(feet: Vector3, pose: Pose, around: Surroundings, seconds: number): void {
    const [dx, dy] = [pose.x - feet.x, pose.y - feet.y];
    const distance = Math.hypot(dx, dy);
    const bearing = Math.atan2(dy, dx);
    const range = Math.min(distance, FAR_BEHIND_M);
    const hidden = around.barriers.clearance(feet, direction(bearing, 0), range) < distance;
    this.unseenFor = hidden ? this.unseenFor + seconds : 0;
    if (this.unseenFor > OUT_OF_SIGHT_S) {
      this.jumpToRobot(around);
      return;
    }
    if (!around.robot?.moving) return;
    const share = Math.max(0, 1 - LEASH_M / distance) * easing(seconds, 0.4);
    around.barriers.walk(feet, dx * share, dy * share);
    const offAhead = wrapAngle(bearing - this.yaw);
    const snaps = distance > 1 && Math.abs(offAhead) > SNAP_TURN * 1.5;
    this.stand({
      x: feet.x,
      y: feet.y,
      yaw: this.yaw + (snaps ? Math.sign(offAhead) * SNAP_TURN : 0),
    });
  }

  private jumpToRobot(around: Surroundings): void {
    this.stand(standpoint(around, LEASH_M));
    this.placed = true;
    this.unseenFor = 0;
  }

  /** Moves the room so that the head, wherever it is in the room, comes over the pose. */
  private stand({ x, y, yaw }: Pose): void {
    this.yaw = yaw;
    facing(yaw, this.quaternion);
    const offset = this.head.copy(this.headInRoom).applyQuaternion(this.quaternion);
    this.position.set(x - offset.x, y - offset.y, 0);
    this.locateHead();
  }

  private locateHead(): void {
    this.head.copy(this.headInRoom).applyQuaternion(this.quaternion).add(this.position);
    this.gaze.set(0, 0, -1).applyQuaternion(this.headTurn).applyQuaternion(this.quaternion);
  }
}
