import { BoxGeometry, Color, MeshLambertMaterial } from "three";
import type { Feature, Services } from "../feature";
import { pointToMap } from "../objects/tree";
import type { Fitting, ServerEvent } from "../protocol";
import { Medley } from "./medley";

const SHAPE = new BoxGeometry(0.05, 0.06, 0.04);
const COLOUR = new Color(0xf0b429);

/** The sensors that a model adds to its robots' bodies, unless it hides them. */
export class Fittings implements Feature {
  private readonly medley = new Medley(new MeshLambertMaterial(), 0, 12);
  private fittings: Fitting[] = [];

  constructor(private readonly services: Services) {
    services.scenery.add(this.medley);
  }

  onEvent(event: ServerEvent): void {
    if (event.type === "Fittings") this.fittings = event.fittings;
    else if (event.type === "Welcome" && !event.resumed) this.fittings = [];
  }

  update(): void {
    this.medley.begin();
    for (const { robot, x, y, z, yaw } of this.fittings) {
      const pose = this.services.lab.robots.get(robot)?.pose;
      if (!pose) continue;
      const place = pointToMap({ ...pose, z: 0, scale: 1 }, x, y);
      this.medley.put(SHAPE, { ...place, z, yaw: pose.yaw + yaw }, 1, COLOUR);
    }
  }

  probe(): object {
    return { fittings: this.medley.size };
  }
}
