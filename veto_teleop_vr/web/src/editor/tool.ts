import type { Ray } from "three";
import type { Pointer, Tool } from "../cockpit";
import type { Phrase } from "../control/guidance";
import type { Services } from "../feature";
import type { Ground } from "../scene/floor";
import { Sight } from "./sight";
import { stepOf } from "./steps";
import type { Workbench } from "./workbench";

/** A trigger or a pinch shakes the ray, and within this angle it is still a tap. */
const TAP_ANGLE = 0.03;
const TICK = { strength: 0.25, milliseconds: 15 };

/** Edits with a ray in VR, whether a controller, a hand or a gaze gives it. */
export class EditTool implements Tool {
  private down: { ray: Ray; range: number; ownsDrag: boolean; dragged: boolean } | undefined;
  private pointedAt = "";

  constructor(
    private readonly bench: Workbench,
    private readonly services: Services,
  ) {}

  get step(): Phrase {
    const { cockpit, operator } = this.services;
    return stepOf(this.bench, cockpit.immersion ? "vr" : operator.scheme);
  }

  point(pointer: Pointer | undefined, ground: Ground): number | undefined {
    const { bench, down } = this;
    if (!pointer) {
      // Lost tracking must not drop a thing wherever the hand was last seen.
      if (down) bench.letGo();
      this.down = undefined;
      bench.hover(undefined);
      return undefined;
    }
    const sight = new Sight(pointer.ray, ground);
    if (down && pointer.pressed) {
      const aimedAt = down.ray.at(down.range, sight.ray.origin.clone());
      down.dragged ||= sight.ray.distanceToPoint(aimedAt) > down.range * TAP_ANGLE;
      if (down.dragged && down.ownsDrag) bench.drag(sight);
    } else if (down) {
      this.down = undefined;
      bench.release();
    } else if (pointer.pressed) {
      const ownsDrag = bench.press(sight, false);
      const range = bench.target ? sight.rangeOf(bench.target) : 1;
      this.down = { ray: sight.ray, range, ownsDrag, dragged: false };
    } else this.hover(sight);
    if (this.down?.ownsDrag) return this.down.range;
    return bench.target && sight.rangeOf(bench.target);
  }

  private hover(sight: Sight): void {
    this.bench.hover(sight);
    const { handle, id } = this.bench.hovered;
    const pointedAt = handle ? `${handle.kind} ${handle.index}` : (id ?? "");
    if (pointedAt && pointedAt !== this.pointedAt) {
      this.services.cockpit.immersion?.buzz(TICK.strength, TICK.milliseconds);
    }
    this.pointedAt = pointedAt;
  }
}
