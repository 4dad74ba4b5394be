import { CylinderGeometry, type Matrix4, Mesh, MeshBasicMaterial, Ray, Vector3 } from "three";
import { fixOf } from "../control/fix";
import type { Operator } from "../control/operator";
import type { Place } from "../protocol";
import { floorPoint, type Ground, goalAlong } from "../scene/floor";
import type { Controller } from "./controller";

const ON_TARGET = 0x52c7ff;
const OFF_TARGET = 0xf2f6fb;
const IDLE_LENGTH_M = 1.5;
const LEAST_HEADING_SWEEP_M = 0.3;

const ray = new Ray();
const at = new Vector3();

/** One hand's trigger and ray: a click starts aiming, the next sends, and one more cancels. */
export class Wand extends Mesh<CylinderGeometry, MeshBasicMaterial> {
  private aiming = false;
  private wasDown = true;
  /** A press that acts when it is let go, with its goal from before the squeeze shook the hand. */
  private click: { goal: Place | undefined } | undefined;

  constructor(
    private readonly controller: Controller,
    private readonly other: Controller,
    private readonly operator: Operator,
  ) {
    super(
      new CylinderGeometry(0.002, 0.004, 1, 6, 1, true).rotateX(Math.PI / 2).translate(0, 0, -0.5),
      new MeshBasicMaterial(),
    );
    this.visible = false;
  }

  /** `hand` is the controller's pointing pose in the map frame. */
  update(hand: Matrix4, ground: Ground): void {
    const { aim } = this.operator;
    if (this.aiming && !this.controller.source) aim.active = false;
    // Both triggers together reset a stop, and must never send a robot.
    const bothHands = this.other.isDown("trigger");
    if (bothHands) this.click = undefined;
    if (bothHands && this.aiming) aim.active = false;
    if (this.aiming && !aim.active) this.click = undefined;
    this.aiming &&= aim.active;
    if (this.aiming) this.point(hand, ground);

    const down = !this.controller.source || this.controller.isDown("trigger");
    if (!this.controller.source) this.click = undefined;
    else if (down && !this.wasDown && !bothHands) this.press();
    else if (!down) this.release();
    this.wasDown = down;
    this.visible = this.aiming && aim.active;
  }

  private point(hand: Matrix4, ground: Ground): void {
    ray.origin.setScalar(0);
    ray.direction.set(0, 0, -1);
    ray.applyMatrix4(hand);
    if (this.click?.goal && this.operator.aim.isFor("pose"))
      this.click.goal = turned(this.click.goal);
    const goal = this.click ? this.click.goal : goalAlong(ray, ground);
    this.operator.aim.preview(goal);
    this.material.color.set(goal ? ON_TARGET : OFF_TARGET);
    this.scale.z = goal ? at.set(goal.x, goal.y, 0).distanceTo(ray.origin) : IDLE_LENGTH_M;
  }

  private press(): void {
    const { operator } = this;
    // While one hand aims, the other's trigger only ends the mode: there is one ray at a time.
    if (operator.aim.active && !this.aiming) operator.aim.active = false;
    else if (operator.canCancelGoal) operator.cancelGoal();
    else if (!operator.selected?.state?.stopped) this.click = { goal: operator.aim.goal };
  }

  private release(): void {
    const { operator, click } = this;
    this.click = undefined;
    if (!click) return;
    if (!this.aiming) {
      const state = operator.selected?.state;
      operator.startAiming(state && fixOf(state) === "lost" ? "pose" : "goal");
      this.aiming = operator.aim.active;
    } else if (click.goal) operator.choose(click.goal, this.controller);
    else operator.aim.active = false;
  }
}

/** Facing where the ray now meets the floor, once that is clear of a shaking hand. */
function turned(place: Place): Place {
  const towards = floorPoint(ray)?.sub({ x: place.x, y: place.y, z: 0 });
  if (towards && towards.length() < LEAST_HEADING_SWEEP_M) return place;
  const { x, y } = towards ?? ray.direction;
  return { ...place, yaw: Math.atan2(y, x) };
}
