import { Vector3 } from "three";
import type { Alert, Phrase } from "../control/guidance";
import { describeStanding, percent, STANDING_COLOURS, standingOf } from "../control/standing";
import type { Lab } from "../lab/lab";
import type { TrackedRobot } from "../lab/robot";
import { clamp, easing, wrapAngle } from "../maths";
import { direction, UP } from "../scene/frames";
import { font, INK, MUTED_INK, type Pen, PLATE, plate, shortened } from "../scene/painting";
import { Card, writePhrase } from "./card";
import type { Rig } from "./rig";

const [WIDTH, HEIGHT] = [1024, 320];
const MARGIN = 32;
const TEXT_WIDTH = WIDTH - 2 * MARGIN;
const DISTANCE_M = 1.3;
/** Above the gaze, because the robot and the floor ahead of it are below. */
const RAISE = 0.3;
const REPAINT_GAP_S = 0.2;
const ALERT_COLOURS = { danger: "#d92d35", warning: "#ffb547" };

const offset = new Vector3();

/** The robot's status, the next step and any alert, drifting after the gaze. */
export class StatusPanel extends Card {
  private yaw = 0;
  private pitch = 0;
  private painted = "";
  private sincePainted = REPAINT_GAP_S;

  constructor() {
    super(WIDTH, HEIGHT, 1.1);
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

  show(lab: Lab, robot: TrackedRobot | undefined, step: Phrase, alert: Alert | undefined): void {
    if (this.sincePainted < REPAINT_GAP_S) return;
    const state = robot?.state;
    const title = robot ? `${robot.name} · ${describeStanding(robot, lab)}` : "VETO";
    const figures = `Battery ${percent(state?.battery)}   Position ${percent(state?.confidence)}`;
    const content = JSON.stringify([title, figures, step, alert]);
    if (content === this.painted) return;
    this.painted = content;
    this.sincePainted = 0;
    this.repaint((pen) => {
      plate(pen, PLATE, [0, 0, WIDTH, 164], 28);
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
      if (alert) paintAlert(pen, alert);
    });
  }
}

function paintAlert(pen: Pen, { severity, title, detail }: Alert): void {
  plate(pen, ALERT_COLOURS[severity], [0, 176, WIDTH, detail ? 140 : 88], 28);
  pen.fillStyle = severity === "danger" ? "#ffffff" : "#1d1403";
  pen.font = font(44, 700);
  pen.fillText(`⚠ ${title}`, MARGIN, 222, TEXT_WIDTH);
  pen.font = font(34, 500);
  pen.fillText(detail, MARGIN, 278, TEXT_WIDTH);
}
