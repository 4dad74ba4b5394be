import { Vector3 } from "three";
import type { Alert } from "../control/alert";
import type { Briefing } from "../control/briefing";
import { confidenceOf } from "../control/fix";
import type { Operator } from "../control/operator";
import { describeStanding, percent, STANDING_COLOURS, standingOf } from "../control/standing";
import type { Lab } from "../lab/lab";
import { clamp, easing, wrapAngle } from "../maths";
import { direction, UP } from "../scene/frames";
import { font, INK, MUTED_INK, type Pen, PLATE, plate, shortened } from "../scene/painting";
import { Card, writePhrase } from "./card";
import type { Rig } from "./rig";

const [WIDTH, HEIGHT] = [1024, 840];
const METRES_WIDE = 1.1;
const STATUS_HEIGHT = 164;
const ROW_GAP = 10;
const MARGIN = 32;
const TEXT_WIDTH = WIDTH - 2 * MARGIN;
const DISTANCE_M = 1.3;
/** Above the gaze, because the robot and the floor ahead of it are below. */
const RAISE = 0.3;
const REPAINT_GAP_S = 0.2;
const STYLES = {
  danger: { paper: "#d92d35", ink: "#ffffff", sign: "⚠ ", size: 42 },
  warning: { paper: "#ffb547", ink: "#1d1403", sign: "⚠ ", size: 42 },
  calm: { paper: PLATE, ink: INK, sign: "", size: 34 },
};

const offset = new Vector3();

/** The robot's status, the next step and any alert, drifting after the gaze. */
export class StatusPanel extends Card {
  private yaw = 0;
  private pitch = 0;
  private painted = "";
  private sincePainted = REPAINT_GAP_S;

  constructor() {
    super(WIDTH, HEIGHT, METRES_WIDE);
    // The status keeps its place, and alerts hang below it.
    this.geometry.translate(0, (METRES_WIDE * (STATUS_HEIGHT - HEIGHT / 2)) / WIDTH, 0);
    this.up.copy(UP);
  }

  follow(rig: Rig, seconds: number): void {
    const share = easing(seconds, 0.25);
    this.yaw += wrapAngle(rig.gazeYaw - this.yaw) * share;
    this.pitch +=
      (clamp(Math.asin(clamp(rig.gaze.z, -1, 1)) + RAISE, -1.2, 1.2) - this.pitch) * share;
    this.position
      .copy(rig.head)
      .addScaledVector(direction(this.yaw, this.pitch, offset), DISTANCE_M);
    this.lookAt(rig.head);
    this.sincePainted += seconds;
  }

  show(lab: Lab, { selected: robot, pilot }: Operator, briefing: Briefing): void {
    if (this.sincePainted < REPAINT_GAP_S) return;
    const state = robot?.state;
    const title = robot ? `${robot.name} · ${describeStanding(robot, lab)}` : "VETO";
    const { step, alert, fix, hazard, journey, slowing } = briefing;
    const figures = `${pilot.novice ? "Novice   " : ""}Battery ${percent(state?.battery)}   Position ${percent(state && confidenceOf(state))}`;
    const content = JSON.stringify([title, figures, briefing]);
    if (content === this.painted) return;
    this.painted = content;
    this.sincePainted = 0;
    this.repaint((pen) => {
      plate(pen, PLATE, [0, 0, WIDTH, STATUS_HEIGHT], 28);
      plate(
        pen,
        STANDING_COLOURS[robot ? standingOf(robot, lab) : "stale"],
        [MARGIN, 35, 22, 22],
        11,
      );
      pen.font = font(28, 500);
      pen.fillStyle = MUTED_INK;
      const figuresWidth = pen.measureText(figures).width;
      pen.fillText(figures, WIDTH - MARGIN - figuresWidth, 48);
      pen.font = font(34);
      pen.fillStyle = INK;
      pen.fillText(shortened(pen, title, TEXT_WIDTH - figuresWidth - 56), MARGIN + 36, 48);
      writePhrase(pen, step, [MARGIN, 114], 40, TEXT_WIDTH);
      let top = STATUS_HEIGHT;
      for (const row of [alert, fix, hazard, journey, slowing]) {
        if (row) top = paintAlert(pen, row, top + ROW_GAP);
      }
    });
  }
}

/** Returns where its lower edge is. */
function paintAlert(pen: Pen, { severity, title, detail }: Alert, top: number): number {
  const { paper, ink, sign, size } = STYLES[severity];
  const height = size + 36 + (detail ? 46 : 0);
  plate(pen, paper, [0, top, WIDTH, height], 28);
  pen.fillStyle = ink;
  pen.font = font(size, 700);
  pen.fillText(sign + title, MARGIN, top + 20 + size / 2, TEXT_WIDTH);
  pen.font = font(32, 500);
  pen.fillText(detail, MARGIN, top + size + 48, TEXT_WIDTH);
  return top + height;
}
