import { Box2, Vector2, Vector3 } from "three";
import { STANDING_COLOURS, standingOf } from "../../core/control/standing";
import type { Services } from "../../core/feature";
import type { Pose } from "../../core/maths";
import { FloorPlan, type Patch } from "../../core/render/floor-plan";
import { font, INK, MUTED_INK, type Pen, shortened } from "../../core/render/painting";
import { type Mover, TRACK_COLOUR } from "../../core/state/lab";
import type { TrackedRobot } from "../../core/state/robot";
import { isUnderWay } from "../../core/state/routes";

const [WIDTH, HEIGHT] = [320, 224];
const NIGHT = "#0d1420";
/** Metres across; the last stands for the whole building. */
const SPANS_M = [18, 45, Number.POSITIVE_INFINITY];
const SCALE_BARS_M = [1, 2, 5, 10, 20, 50, 100, 200, 500];
const PERIOD_MS = 190;
const SOLID_LINES: Record<string, string> = {
  keep_out: "#ff5a5f",
  wall: "#d5dfec",
  glass: "#7fd4ff",
};
const MARGIN = 12;

/** The building from above, with the map's +y up, around the selected robot. */
export class Minimap {
  readonly canvas = Object.assign(document.createElement("canvas"), {
    width: WIDTH,
    height: HEIGHT,
  });
  version = 0;
  private readonly pen = this.canvas.getContext("2d", { willReadFrequently: true }) as Pen;
  private readonly plan = new FloorPlan();
  private readonly centre = new Vector2();
  private pixelsPerM = 1;
  private zoom = 0;
  private painted = "";
  private paintedAt = 0;

  constructor(private readonly services: Services) {}

  get metresAcross(): number {
    return WIDTH / this.pixelsPerM;
  }

  nextZoom(): void {
    this.zoom = (this.zoom + 1) % SPANS_M.length;
  }

  /** Paints only if something has moved. */
  update(bumps: Pose[], now: number): void {
    const { lab, scenery, operator } = this.services;
    if (!lab.world || now - this.paintedAt < PERIOD_MS) return;
    this.frame(lab.world.bounds);
    const patches = this.plan.patches(scenery.level.barriers);
    const robots = [...lab.robots.values()];
    const routes = robots.flatMap((robot) => lab.routeOf(robot) ?? []).filter(isUnderWay);
    const { eye } = this;
    const { movers } = lab;
    const content = JSON.stringify([
      [this.plan.version, this.pixelsPerM, operator.selected?.name, lab.world.zones, routes],
      [eye, ...bumps, ...robots.map(({ state, pose }) => state ?? pose)].map(
        (pose) => pose && [...this.pixel(pose), pose.yaw * 20].map(Math.round),
      ),
      [this.pixel({ x: 0, y: 0 }).map(Math.round), robots.map((robot) => standingOf(robot, lab))],
      movers.map((mover) => [...this.pixel(mover), (mover.heading ?? 0) * 20].map(Math.round)),
    ]);
    if (content === this.painted) return;
    [this.painted, this.paintedAt] = [content, now];
    this.version++;

    this.paintBuilding(patches);
    for (const { waypoints, goal } of routes) {
      this.trace(waypoints, "#ff6b70", [4, 4]);
      if (goal) this.sign("⚑", goal, "#1fd465");
    }
    if (eye) this.paintEye(eye);
    for (const mover of movers) this.paintMover(mover);
    for (const robot of robots) this.paintRobot(robot);
    for (const bump of bumps) this.sign("✸", bump, "#ffd23c");
    this.paintScale();
  }

  /** Nowhere, when looking down on the building. */
  private get eye(): Pose | undefined {
    const { shared, ground } = this.services;
    if (!ground.barriers) return undefined;
    const { position, orientation } = shared.body.head;
    const gaze = new Vector3(0, 0, -1).applyQuaternion(orientation);
    return { x: position.x, y: position.y, yaw: Math.atan2(gaze.y, gaze.x) };
  }

  private frame([left = 0, bottom = 0, right = 0, top = 0]: number[]): void {
    const whole = Math.max(right - left, ((top - bottom) * WIDTH) / HEIGHT, 8) * 1.08;
    const span = SPANS_M[this.zoom] ?? whole;
    const { selected } = this.services.operator;
    const focus = selected?.state ?? selected?.pose;
    if (focus && Number.isFinite(span)) this.centre.set(focus.x, focus.y);
    else this.centre.set((left + right) / 2, (bottom + top) / 2);
    this.pixelsPerM = WIDTH / (Number.isFinite(span) ? span : whole);
  }

  private pixel({ x, y }: { x: number; y: number }): [number, number] {
    const { centre, pixelsPerM } = this;
    return [WIDTH / 2 + (x - centre.x) * pixelsPerM, HEIGHT / 2 - (y - centre.y) * pixelsPerM];
  }

  private paintBuilding(patches: Patch[]): void {
    const { pen, pixelsPerM } = this;
    pen.fillStyle = NIGHT;
    pen.fillRect(0, 0, WIDTH, HEIGHT);
    for (const { kind, points } of this.services.lab.world?.zones ?? []) {
      const mild = kind === "slow" ? "#52c7ff" : "#ffb547";
      const [colour, dashes] = kind in SOLID_LINES ? [SOLID_LINES[kind] ?? "", []] : [mild, [5, 3]];
      this.trace([...points, ...points.slice(0, 2)], colour, dashes);
      pen.fillStyle = `${colour}40`;
      pen.fill();
    }
    const size = new Vector2(WIDTH, HEIGHT).divideScalar(pixelsPerM);
    const view = new Box2().setFromCenterAndSize(this.centre, size);
    const inView = patches.filter(({ bounds }) => bounds.intersectsBox(view));
    pen.save();
    pen.setTransform(pixelsPerM, 0, 0, -pixelsPerM, ...this.pixel({ x: 0, y: 0 }));
    for (const [kind, colour, width] of [
      ["clutter", "#5d6f88", 1],
      ["walls", "#d5dfec", 1.6],
    ] as const) {
      pen.strokeStyle = colour;
      pen.lineWidth = (pixelsPerM > 6 ? width : 0.8) / pixelsPerM;
      for (const patch of inView) pen.stroke(patch[kind]);
    }
    pen.restore();
  }

  private trace(points: number[], colour: string, dashes: number[]): void {
    const { pen } = this;
    pen.beginPath();
    for (let index = 0; index < points.length; index += 2) {
      pen.lineTo(...this.pixel({ x: points[index] ?? 0, y: points[index + 1] ?? 0 }));
    }
    Object.assign(pen, { strokeStyle: colour, lineWidth: 2 });
    pen.setLineDash(dashes);
    pen.stroke();
    pen.setLineDash([]);
  }

  private sign(glyph: string, at: { x: number; y: number }, colour: string): void {
    this.write(glyph, ...this.pixel(at), colour, 20);
  }

  private write(text: string, x: number, y: number, colour: string, size: number): void {
    const { pen } = this;
    Object.assign(pen, { font: font(size), textAlign: "center", textBaseline: "middle" });
    Object.assign(pen, { fillStyle: colour, strokeStyle: NIGHT, lineWidth: 4, lineJoin: "round" });
    const short = shortened(pen, text, 90);
    const half = pen.measureText(short).width / 2;
    const inside = x < 0 || x > WIDTH ? x : Math.min(Math.max(x, half), WIDTH - half);
    pen.strokeText(short, inside, y);
    pen.fillText(short, inside, y);
  }

  private paintEye(eye: Pose): void {
    const { pen } = this;
    const at = this.pixel(eye);
    const glow = pen.createRadialGradient(...at, 0, ...at, 60);
    glow.addColorStop(0, "#ffffff70");
    glow.addColorStop(1, "#ffffff00");
    pen.fillStyle = glow;
    pen.beginPath();
    pen.moveTo(...at);
    pen.arc(...at, 60, -eye.yaw - 0.6, -eye.yaw + 0.6);
    pen.fill();
  }

  private paintMover(mover: Mover): void {
    const { pen } = this;
    pen.save();
    pen.translate(...this.pixel(mover));
    pen.rotate(-(mover.heading ?? 0));
    const shape = new Path2D(mover.heading === undefined ? "" : "M6 -3.5L12 0L6 3.5Z");
    shape.moveTo(4, 0);
    shape.arc(0, 0, 4, 0, 2 * Math.PI);
    Object.assign(pen, { fillStyle: TRACK_COLOUR, strokeStyle: NIGHT, lineWidth: 2 });
    pen.stroke(shape);
    pen.fill(shape);
    pen.restore();
  }

  /** A stale robot is hollow. One that is out of view waits at the edge, smaller. */
  private paintRobot(robot: TrackedRobot): void {
    const { pen } = this;
    const { lab, operator } = this.services;
    const pose = robot.state ?? robot.pose;
    if (!pose) return;
    const [dx, dy] = this.pixel(pose).map((value, axis) => value - (axis ? HEIGHT : WIDTH) / 2);
    const offset = new Vector2(dx, dy);
    const beyond = Math.max(
      Math.abs(offset.x) / (WIDTH / 2 - MARGIN),
      Math.abs(offset.y) / (HEIGHT / 2 - MARGIN),
    );
    const { x, y } = offset.divideScalar(Math.max(1, beyond)).add({ x: WIDTH / 2, y: HEIGHT / 2 });
    const colour = STANDING_COLOURS[standingOf(robot, lab)];
    const size = robot === operator.selected ? 1.25 : beyond > 1 ? 0.7 : 1;
    pen.save();
    pen.translate(x, y);
    pen.rotate(-pose.yaw);
    pen.scale(size, size);
    const arrow = new Path2D("M9 0L-6 6.5L-3 0L-6 -6.5Z");
    const [fillStyle, strokeStyle] = robot.state ? [colour, NIGHT] : [NIGHT, colour];
    Object.assign(pen, { fillStyle, strokeStyle, lineWidth: 3 });
    pen.stroke(arrow);
    pen.fill(arrow);
    pen.restore();
    if (robot === operator.selected || lab.robots.size <= 10) {
      const ink = robot === operator.selected ? INK : MUTED_INK;
      this.write(robot.name, x, y + (y < 30 ? 18 : -18), ink, 14);
    }
  }

  private paintScale(): void {
    const { pen, pixelsPerM } = this;
    const metres = SCALE_BARS_M.find((length) => length * pixelsPerM >= 28) ?? 1000;
    const length = metres * pixelsPerM;
    pen.fillStyle = MUTED_INK;
    pen.fillRect(10, HEIGHT - 10, length, 2);
    this.write(`${metres} m`, 10 + length / 2, HEIGHT - 20, MUTED_INK, 13);
  }
}
