import type { Demand, DriveSource } from "../control/pilot";
import { CENTRED, type Deflection, isPressed, stickOf } from "../input/axes";

/** The xr-standard buttons. `lower` is A or X, `upper` is B or Y. */
const BUTTON = { trigger: 0, grip: 1, stick: 3, lower: 4, upper: 5 };
const STICK_AXIS = 2;
/** Input arrives only with frames, so without them a held grip means nothing. */
const FRAME_TIMEOUT_MS = 500;

/** One hand's controller, polled every XR frame: losing one fires no release event. */
export class Controller implements DriveSource {
  source: XRInputSource | undefined;
  private polledAt = 0;
  private stickIsFree = false;

  constructor(readonly hand: "left" | "right") {}

  poll(frame: XRFrame, space: XRReferenceSpace): void {
    const { session } = frame;
    const source = [...session.inputSources].find(
      ({ handedness, hand, gamepad }) => handedness === this.hand && !hand && gamepad,
    );
    const tracked = source && frame.getPose(source.gripSpace ?? source.targetRaySpace, space);
    this.source = tracked && session.visibilityState === "visible" ? source : undefined;
    this.polledAt = performance.now();
    // A stick still pushed when the grip is let go must not start moving the person.
    const { x, y } = this.stick;
    if (this.isDown("grip")) this.stickIsFree = false;
    else if (!x && !y) this.stickIsFree = true;
  }

  forget(): void {
    this.source = undefined;
  }

  demand(): Demand | undefined {
    if (!this.source || performance.now() - this.polledAt > FRAME_TIMEOUT_MS) return undefined;
    const { x, y } = this.stick;
    return { deadman: this.isDown("grip"), forward: y, turn: -x };
  }

  isDown(button: keyof typeof BUTTON): boolean {
    return isPressed(this.source?.gamepad, BUTTON[button]);
  }

  /** The stick while it is not driving a robot. */
  get freeStick(): Deflection {
    return this.stickIsFree ? this.stick : CENTRED;
  }

  private get stick(): Deflection {
    return this.source?.gamepad ? stickOf(this.source.gamepad, STICK_AXIS) : CENTRED;
  }
}
