import { Group } from "three";
import type { Operator } from "../control/operator";
import type { Lab } from "../lab/lab";
import type { LinkListener } from "../link/connection";
import type { ServerEvent } from "../protocol";
import { Fleet } from "./fleet";
import type { Level } from "./level";
import { Places } from "./places";
import { ProximitySpheres } from "./proximity";
import { Rays } from "./rays";
import { Routes } from "./routes";
import type { Viewpoint } from "./viewpoint";
import { Zones } from "./zones";

/** All that is drawn of the lab, the same on a screen and in a headset. */
export class Scenery extends Group implements LinkListener {
  readonly spheres = new ProximitySpheres();
  readonly rays = new Rays();
  readonly routes = new Routes();
  private readonly fleet = new Fleet();
  private readonly places = new Places();
  private readonly zones = new Zones();

  constructor(readonly level: Level) {
    super();
    this.add(level, this.zones, this.places, this.fleet, this.routes, this.spheres, this.rays);
  }

  onEvent(event: ServerEvent): void {
    if (event.type !== "World") return;
    this.places.show(event.places);
    this.zones.show(event.zones);
    void this.level.load(event);
  }

  onLinkDown(): void {
    this.rays.update(undefined);
  }

  update(lab: Lab, { selected, showsRays, aim, errand }: Operator, viewpoint: Viewpoint): void {
    this.level.showCeiling(!viewpoint.fromAbove);
    this.places.update(viewpoint);
    this.fleet.update(lab, selected, viewpoint);
    this.routes.update(
      lab,
      aim.goal ?? (errand.takenUp ? undefined : errand.sent?.goal),
      viewpoint,
    );
    this.spheres.update(lab, selected, viewpoint);
    this.rays.update(showsRays ? selected?.readings : undefined);
  }
}
