import {
  type BufferGeometry,
  CircleGeometry,
  Color,
  Group,
  MeshLambertMaterial,
  MeshPhongMaterial,
  PlaneGeometry,
  RingGeometry,
  type Texture,
  Vector3,
} from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import { confidenceOf, FIX_COLOURS, fixOf } from "../control/fix";
import { STANDING_COLOURS, standingOf } from "../control/standing";
import type { Lab } from "../lab/lab";
import type { TrackedRobot } from "../lab/robot";
import { clamp, type Pose } from "../maths";
import type { Place, Robot } from "../protocol";
import { Batch } from "./batch";
import { bodyKey, buildBody } from "./bodies/catalogue";
import { Labels } from "./labels";
import { LAYER, MARK_HEIGHT_M, overlayMaterial } from "./layers";
import { paintable } from "./painting";
import { CONFIDENCE_BARS, NAME_TAG, THROTTLE_TAG } from "./tags";
import type { Viewpoint } from "./viewpoint";

interface Body {
  near: Batch;
  far: Batch;
  stale: Batch;
  ghost: Batch;
  top: number;
}

const DETAIL_RANGE_M = 14;
const THROTTLE_RANGE_M = 16;
const LIVE = new MeshPhongMaterial({ vertexColors: true, shininess: 45, specular: 0x444444 });
const STALE = new MeshLambertMaterial({ color: 0x8b95a5, transparent: true, opacity: 0.45 });
const GHOST = new MeshLambertMaterial({ transparent: true, opacity: 0.6 });
const LOST = new Color(FIX_COLOURS.lost);
const PREVIEW = new Color(0x52c7ff);
const at = new Vector3();
const colour = new Color();

/** Every robot with its shadow, ring, name and throttle. Draw calls grow by model, not by robot. */
export class Fleet extends Group {
  private readonly bodies = new Map<string, Body>();
  private readonly names = new Labels(NAME_TAG, LAYER.names);
  private readonly throttles = new Labels(THROTTLE_TAG);
  private readonly shadows = new Batch(
    new PlaneGeometry(2, 2),
    overlayMaterial({ map: shadowTexture() }),
    LAYER.shadows,
  );
  private readonly rings = new Batch(
    headingRing(),
    overlayMaterial({ color: 0xcccccc }),
    LAYER.rings,
  );

  constructor() {
    super();
    this.add(this.shadows, this.rings, this.names.object, this.throttles.object);
    // Painted ahead, so that a changing throttle never uploads the atlas again.
    for (let throttle = -100; throttle <= 100; throttle++) this.throttles.cellOf(throttle);
  }

  update(lab: Lab, selected: TrackedRobot | undefined, viewpoint: Viewpoint): void {
    for (const { near, far, stale, ghost } of this.bodies.values()) {
      for (const batch of [near, far, stale, ghost]) batch.begin();
    }
    this.shadows.begin();
    this.rings.begin();
    this.names.begin(viewpoint);
    this.throttles.begin(viewpoint);
    // Far to near with the selected one last, so that the right label wins an overlap.
    const { x, y } = viewpoint.position;
    const depth = (robot: TrackedRobot) =>
      robot.pose && robot !== selected ? Math.hypot(robot.pose.x - x, robot.pose.y - y) : 0;
    for (const robot of [...lab.robots.values()].sort((a, b) => depth(b) - depth(a))) {
      if (robot.pose) this.draw(robot, robot.pose, lab, robot === selected, viewpoint);
    }
  }

  /** Shows where a robot's pose is about to be set. Call after `update`. */
  preview({ info, pose }: TrackedRobot, { x, y, yaw }: Place, viewpoint: Viewpoint): void {
    const heading = yaw ?? pose?.yaw ?? 0;
    const ring = ringRadius(info, at.set(x, y, 0).distanceTo(viewpoint.position), viewpoint);
    this.bodyOf(info).ghost.put(x, y, 0, heading, 1, PREVIEW);
    this.rings.put(x, y, MARK_HEIGHT_M, heading, ring * 1.3, PREVIEW);
  }

  private draw(
    robot: TrackedRobot,
    { x, y, yaw }: Pose,
    lab: Lab,
    selected: boolean,
    viewpoint: Viewpoint,
  ): void {
    const { info, state } = robot;
    const body = this.bodyOf(info);
    const standing = standingOf(robot, lab);
    const fix = state && fixOf(state);
    const distance = at.set(x, y, 0).distanceTo(viewpoint.position);
    const live = distance < DETAIL_RANGE_M ? body.near : body.far;
    const ring = ringRadius(info, distance, viewpoint);
    if (fix === "lost") {
      body.ghost.put(x, y, 0, yaw, 1, LOST);
      for (const size of [1.5, 2]) this.rings.put(x, y, MARK_HEIGHT_M, yaw, ring * size, LOST);
    } else {
      (state ? live : body.stale).put(x, y, 0, yaw, 1);
      if (state) this.shadows.put(x, y, MARK_HEIGHT_M, yaw, radiusOf(info) * 1.6);
    }
    if (selected || viewpoint.fromAbove) {
      this.rings.put(x, y, MARK_HEIGHT_M, yaw, ring, colour.set(STANDING_COLOURS[standing]));
    }
    if (viewpoint.fromAbove) at.set(x, y + ring, body.top);
    else at.set(x, y, body.top + 0.05);
    const bars = state ? Math.round(confidenceOf(state) * CONFIDENCE_BARS) : 0;
    this.names.put({ name: robot.name, standing, fix, bars }, at, viewpoint);

    if (!state || distance > THROTTLE_RANGE_M) return;
    const behind = viewpoint.fromAbove ? ring * 2 : info.rear + 0.26;
    at.set(x - Math.cos(yaw) * behind, y - Math.sin(yaw) * behind, 0.03);
    if (viewpoint.fromAbove) at.y -= ring * 0.4;
    const throttle = Math.round(clamp(state.throttle || 0, -1, 1) * 100);
    this.throttles.put(throttle, at, viewpoint, selected || throttle ? 1 : 0.55);
  }

  private bodyOf(info: Robot): Body {
    const key = bodyKey(info);
    let body = this.bodies.get(key);
    if (!body) {
      const geometry = buildBody(info, false);
      geometry.computeBoundingBox();
      const top = geometry.boundingBox?.max.z ?? info.height;
      body = {
        near: new Batch(geometry, LIVE),
        far: new Batch(buildBody(info, true), LIVE),
        stale: new Batch(geometry, STALE),
        ghost: new Batch(geometry, GHOST),
        top,
      };
      this.bodies.set(key, body);
      this.add(body.near, body.far, body.stale, body.ghost);
    }
    return body;
  }
}

function radiusOf({ front, rear, width }: Robot): number {
  return Math.max(front, rear, width / 2);
}

/** From far above a robot is a few pixels, so its ring stands in for it. */
function ringRadius(info: Robot, distance: number, { fromAbove }: Viewpoint): number {
  return Math.max(radiusOf(info) * 1.45, fromAbove ? distance * 0.013 : 0);
}

function headingRing(): BufferGeometry {
  const ring = new RingGeometry(0.91, 1, 40, 1, 0.25, 2 * Math.PI - 0.5);
  return mergeGeometries([ring, new CircleGeometry(0.2, 3).translate(1.03, 0, 0)]);
}

function shadowTexture(): Texture {
  const { pen, texture } = paintable(64, 64);
  const fade = pen.createRadialGradient(32, 32, 12, 32, 32, 32);
  fade.addColorStop(0, "rgba(0, 0, 0, 0.65)");
  fade.addColorStop(0.55, "rgba(0, 0, 0, 0.22)");
  fade.addColorStop(1, "rgba(0, 0, 0, 0)");
  pen.fillStyle = fade;
  pen.fillRect(0, 0, 64, 64);
  return texture;
}
