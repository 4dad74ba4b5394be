import {
  BufferAttribute,
  BufferGeometry,
  Group,
  LineBasicMaterial,
  LineSegments,
  Quaternion,
  Vector3,
} from "three";
import type { Body } from "../cockpit";
import { clamp, easing, type Pose } from "../maths";
import type { Camera } from "../protocol";
import type { Barriers } from "../scene/barriers";
import { direction, facing } from "../scene/frames";
import type { Caption } from "./caption";
import type { Feed } from "./feed";
import { Glass, STRIP_SHARE, Strip } from "./glass";
import type { Angles } from "./turret";

const REACH_M = 1.7;
const WIDTH_M = { usual: 0.85, fromAfar: 1.4 };
const RIDING_WITHIN_M = 1;
/** Its lower edge keeps above the eyes, and so clear of the floor, as far as the ceiling allows. */
const EDGE_M = { lowest: 0.9, highest: 2.0, aboveEyes: 0.03 };
/** It shows before walls and door frames, but behind hands and menus. */
const SEEMING_DISTANCE_M = 0.8;
const MODEL = { widthPerScale: 0.3, edge: 3 };
/** Of the width. It puts far things behind the screen, yet never makes the eyes diverge. */
const EYE_SHIFT = 0.018;
const TURN_S = 0.12;
const RISE_S = 0.8;
const LEFT_EYE_LAYER = 1;
const RIGHT_EYE_LAYER = 2;

const ACROSS = new Vector3(1, 0, 0);
const lean = new Quaternion();
const lens = new Vector3();
const spare = new Vector3();

export interface Showing {
  camera: Camera;
  pose: Pose;
  facing: Angles;
  feed: Feed;
  caption: Caption;
}

/** The camera's picture, floating ahead of its robot in the direction that the camera looks. */
export class Screen extends Group {
  readonly angles: Angles = { pan: 0, tilt: 0 };
  private readonly frame = new Group();
  private readonly strip = new Strip();
  private readonly left = new Glass(this.strip);
  private readonly right = new Glass(this.strip);
  private readonly ends = new BufferAttribute(new Float32Array(12), 3);
  private robot = "";
  private edge = 0;
  private width = 0;

  constructor() {
    super();
    const rays = new LineSegments(
      new BufferGeometry().setAttribute("position", this.ends),
      new LineBasicMaterial({ color: 0x52c7ff, transparent: true, opacity: 0.45 }),
    );
    rays.frustumCulled = false;
    this.right.layers.set(RIGHT_EYE_LAYER);
    this.add(this.frame.add(this.left, this.right), rays);
    this.visible = false;
  }

  /** The middle of its lower edge, in the map. */
  get foot(): Vector3 {
    return this.frame.position.clone().add(this.position);
  }

  get isStereo(): boolean {
    return this.visible && this.right.visible;
  }

  hide(): void {
    this.visible = false;
    this.robot = "";
  }

  show(showing: Showing, body: Body, barriers: Barriers, seconds: number): void {
    const { camera, pose } = showing;
    const isNew = this.robot !== camera.robot;
    const ease = (timeConstant: number) => (isNew ? 1 : easing(seconds, timeConstant));
    this.robot = camera.robot;
    this.visible = true;
    this.angles.pan += (showing.facing.pan - this.angles.pan) * ease(TURN_S);
    this.angles.tilt += (showing.facing.tilt - this.angles.tilt) * ease(TURN_S);

    const [cos, sin] = [Math.cos(pose.yaw), Math.sin(pose.yaw)];
    const x = pose.x + camera.x * cos - camera.y * sin;
    const y = pose.y + camera.x * sin + camera.y * cos;
    this.position.copy(lens.set(x, y, camera.z));
    const eyes = body.head.position;
    if (body.scale > 1) this.standOverModel(eyes, body.scale);
    else this.floatAhead(pose.yaw + camera.yaw, body, ease(RISE_S));
    this.tieToLens();
    this.fill(showing, body.inVr, body.scale > 1 ? 1 : this.pullFor(eyes, barriers));
  }

  private floatAhead(heading: number, { head, inVr }: Body, share: number): void {
    const eyes = head.position;
    const { frame, angles } = this;
    const edge = clamp(eyes.z + EDGE_M.aboveEyes, EDGE_M.lowest, EDGE_M.highest);
    const isRiding = Math.hypot(eyes.x - lens.x, eyes.y - lens.y) < RIDING_WITHIN_M;
    this.edge += (edge - this.edge) * share;
    // A flat view has little room above the horizon.
    this.width += (WIDTH_M[inVr && !isRiding ? "fromAfar" : "usual"] - this.width) * share;
    direction(heading + angles.pan, 0, frame.position).multiplyScalar(REACH_M);
    frame.position.z = this.edge - lens.z;
    // It leans with the tilt, but a screen that sank with it would cover the floor ahead.
    facing(heading + angles.pan, frame.quaternion);
    frame.quaternion.multiply(lean.setFromAxisAngle(ACROSS, clamp(angles.tilt, -0.6, 0.9)));
    frame.scale.setScalar(this.width);
  }

  private standOverModel(eyes: Vector3, scale: number): void {
    const { frame } = this;
    frame.position.set(0, 0, MODEL.edge - lens.z);
    spare.subVectors(lens, eyes);
    facing(Math.atan2(spare.y, spare.x), frame.quaternion);
    const pitch = Math.atan2(spare.z, Math.hypot(spare.x, spare.y));
    frame.quaternion.multiply(lean.setFromAxisAngle(ACROSS, pitch / 2));
    frame.scale.setScalar(Math.max(WIDTH_M.fromAfar, MODEL.widthPerScale * scale));
  }

  private tieToLens(): void {
    this.frame.updateMatrix();
    for (const side of [0, 1]) {
      spare.set(side ? 0.48 : -0.48, 0, 0).applyMatrix4(this.frame.matrix);
      this.ends.setXYZ(2 * side + 1, spare.x, spare.y, spare.z);
    }
    this.ends.needsUpdate = true;
  }

  /** A screen in another room stays behind that room's walls. */
  private pullFor(eyes: Vector3, barriers: Barriers): number {
    const distance = spare.copy(lens).setZ(eyes.z).sub(eyes).length();
    if (distance > 0.1 && barriers.clearance(eyes, spare.normalize(), distance) < distance)
      return 1;
    const away = spare.addVectors(lens, this.frame.position).distanceTo(eyes);
    return Math.min(1, SEEMING_DISTANCE_M / away);
  }

  private fill({ feed, caption }: Showing, inVr: boolean, pull: number): void {
    const { left, right } = this;
    const { still } = feed;
    const stale = !caption.live;
    const height = clamp(still ? still.left.height / still.left.width : 0.75, 0.3, 1.5);
    right.visible = inVr && !!still?.right;
    left.layers.set(right.visible ? LEFT_EYE_LAYER : 0);
    left.show(still?.left, stale, height + STRIP_SHARE);
    right.show(right.visible ? still?.right : undefined, stale, height + STRIP_SHARE);
    left.uniforms.pull.value = right.uniforms.pull.value = pull;
    left.uniforms.shift.value = right.visible ? EYE_SHIFT : 0;
    right.uniforms.shift.value = -EYE_SHIFT;
    this.strip.write(caption);
  }
}
