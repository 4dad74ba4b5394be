import { Matrix4, Quaternion, Vector3 } from "three";
import { nextStep, type Phrase } from "../control/guidance";
import type { Operator } from "../control/operator";
import type { Services } from "../feature";
import { DELIBERATE_HOLD_MS, PolledButton } from "../input/button";
import type { Ground } from "../scene/floor";
import { UP } from "../scene/frames";
import type { Stage } from "../scene/stage";
import type { Viewpoint } from "../scene/viewpoint";
import { INDOOR_DEPTH } from "../views/director";
import type { Surroundings } from "../views/view";
import { Controller } from "./controller";
import { Handset } from "./handset";
import { StatusPanel } from "./panel";
import { Rig, SNAP_TURN } from "./rig";
import { Wand } from "./wand";

const SNAP_DEFLECTION = 0.6;
const LABEL_SPAN = 1.5;
const ORIGIN = new Vector3();
const matrix = new Matrix4();

/** The VR session: its controllers, the person's place in the building, and its panels. */
export class Headset {
  available = false;
  frames = 0;
  readonly panel = new StatusPanel();
  readonly rig = new Rig();
  private readonly left = new Controller("left");
  private readonly right = new Controller("right");
  private readonly handsets: Handset[];
  private readonly buttons: PolledButton[];
  private readonly orientation = new Quaternion();
  private readonly stage: Stage;
  private readonly operator: Operator;
  private entering = false;

  constructor(private readonly services: Services) {
    const { left, right, rig } = this;
    const { operator } = services;
    this.operator = operator;
    this.stage = services.stage;
    this.handsets = [
      new Handset(left, new Wand(left, right, operator)),
      new Handset(right, new Wand(right, left, operator)),
    ];
    this.buttons = [
      new PolledButton(
        () => right.isDown("upper"),
        () => operator.stop(),
      ),
      new PolledButton(
        () => left.isDown("upper"),
        () => operator.stopAll(),
      ),
      new PolledButton(
        () => right.isDown("lower"),
        () => operator.toggleControl(),
      ),
      new PolledButton(
        () => left.isDown("lower"),
        () => operator.selectNext(),
      ),
      new PolledButton(
        () => right.isDown("stick"),
        () => this.onRightStickClick(),
      ),
      new PolledButton(
        () => left.isDown("stick"),
        () => rig.rejoin(),
      ),
      new PolledButton(
        () => right.freeStick.x > SNAP_DEFLECTION,
        () => rig.turn(-SNAP_TURN),
      ),
      new PolledButton(
        () => right.freeStick.x < -SNAP_DEFLECTION,
        () => rig.turn(SNAP_TURN),
      ),
      new PolledButton(
        () => left.isDown("trigger") && right.isDown("trigger"),
        () => operator.resetStop(),
        DELIBERATE_HOLD_MS,
      ),
    ];
    operator.pilot.add(left);
    operator.pilot.add(right);
    rig.add(...this.handsets);
    navigator.xr?.addEventListener("devicechange", () => this.detect());
    void this.detect();
  }

  get presenting(): boolean {
    return this.stage.renderer.xr.isPresenting;
  }

  get fromAbove(): boolean {
    return false;
  }

  get step(): Phrase {
    if (!(this.left.source ?? this.right.source)) return ["Pick up the controllers to drive"];
    return nextStep(this.operator, false);
  }

  /** For `window.veto`. */
  probe(): object {
    return { xrFrames: this.frames };
  }

  async enter(): Promise<void> {
    if (this.entering || this.presenting) return;
    if (!this.available || !navigator.xr) {
      this.operator.notify(
        isSecureContext ? "This browser finds no VR headset" : "VR needs HTTPS or localhost",
      );
      return;
    }
    this.entering = true;
    let session: XRSession | undefined;
    try {
      session = await navigator.xr.requestSession("immersive-vr", {
        requiredFeatures: ["local-floor"],
      });
      await this.begin(session);
    } catch (error) {
      this.operator.notify(`VR did not start: ${error instanceof Error ? error.message : error}`);
      await session?.end();
    } finally {
      this.entering = false;
    }
  }

  /** Reads the controllers and moves the person. Gives nothing while the head is not tracked. */
  update(
    frame: XRFrame,
    surroundings: Surroundings,
    ground: Ground,
    seconds: number,
  ): Viewpoint | undefined {
    const { left, right, rig, operator } = this;
    const space = this.stage.renderer.xr.getReferenceSpace();
    const viewer = space && frame.getViewerPose(space);
    this.frames++;
    if (!space || !viewer) {
      this.loseInput();
      return undefined;
    }
    // Before polling, so that a gap in the frames is seen even if the pilot's timer missed it.
    operator.pilot.refresh();
    operator.errand.check();
    left.poll(frame, space);
    right.poll(frame, space);
    for (const button of this.buttons) button.poll();
    operator.pilot.refresh();

    rig.update(viewer.transform, { ...surroundings, walk: left.freeStick }, seconds);
    rig.updateMatrix();
    for (const handset of this.handsets) {
      handset.update(frame, space, operator.pilot.driving);
      handset.wand.update(matrix.multiplyMatrices(rig.matrix, handset.matrix), ground);
    }
    this.panel.follow(rig, seconds);
    this.panel.show(this.services.lab, operator, this.services.briefing);
    this.orientation.setFromRotationMatrix(matrix.lookAt(ORIGIN, rig.gaze, UP));
    this.services.cockpit.body.head.position.copy(rig.head);
    return {
      position: rig.head,
      orientation: this.orientation,
      span: LABEL_SPAN,
      fromAbove: false,
    };
  }

  /** While a ray is out, this changes what it is for. */
  private onRightStickClick(): void {
    const { operator } = this;
    if (!operator.aim.active) operator.toggleRays();
    else operator.startAiming(operator.aim.purpose === "goal" ? "pose" : "goal");
  }

  private async detect(): Promise<void> {
    this.available = !!(await navigator.xr?.isSessionSupported("immersive-vr").catch(() => false));
  }

  private async begin(session: XRSession): Promise<void> {
    const { renderer, scene, camera } = this.stage;
    const { operator, rig, panel } = this;
    const flatScheme = operator.scheme;
    this.loseInput();
    session.addEventListener("visibilitychange", () => this.loseInput());
    session.addEventListener("end", () => {
      this.loseInput();
      operator.scheme = flatScheme;
      rig.remove(camera);
      scene.remove(rig, panel);
    });
    await renderer.xr.setSession(session);
    operator.scheme = "vr";
    Object.assign(camera, INDOOR_DEPTH);
    scene.add(rig.add(camera), panel);
    rig.rejoin();
  }

  private loseInput(): void {
    this.left.forget();
    this.right.forget();
    this.operator.interrupt("The headset's view was interrupted.");
    this.operator.pilot.refresh();
  }
}
