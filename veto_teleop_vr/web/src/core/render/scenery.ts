import { Group } from "three";
import type { ServerEvent } from "../../protocol";
import type { Operator } from "../control/operator";
import type { LinkListener } from "../link/connection";
import type { Lab } from "../state/lab";
import type { Building } from "./building";
import { Fleet } from "./fleet";
import type { Viewpoint } from "./frames";
import { Panes } from "./panes";
import { Places } from "./places";
import { ProximitySpheres } from "./proximity";
import { Rays } from "./rays";
import { RoomNames } from "./rooms";
import { Routes } from "./routes";
import { TrackMarkers } from "./tracks";
import { Walkers } from "./walkers";
import { Zones } from "./zones";

/** All that is drawn of the lab, the same on a screen and in a headset. */
export class Scenery extends Group implements LinkListener {
  readonly spheres = new ProximitySpheres();
  readonly rays = new Rays();
  readonly routes = new Routes();
  readonly rooms = new RoomNames();
  readonly tracks = new TrackMarkers();
  readonly walkers = new Walkers();
  readonly panes = new Panes();
  readonly fleet = new Fleet();
  private readonly places = new Places();
  private readonly zones = new Zones();

  constructor(readonly level: Building) {
    super();
    this.add(level, this.zones, this.places, this.fleet, this.routes, this.spheres, this.rays);
    this.add(this.rooms, this.tracks, this.walkers, this.panes);
  }

  onEvent(event: ServerEvent): void {
    if (event.type !== "World") return;
    // An object is its own mark.
    this.places.show(event.places.filter(({ kind }) => kind !== "object"));
    this.zones.show(event.zones.filter(({ kind }) => kind !== "wall" && kind !== "glass"));
    this.panes.show(event.zones.filter(({ kind }) => kind === "glass"));
    this.level.show(event);
  }

  onLinkDown(): void {
    this.rays.update(undefined);
    this.level.live.link.close();
  }

  update(lab: Lab, { selected, showsRays, aim, ownGoal }: Operator, viewpoint: Viewpoint): void {
    const pose = aim.purpose === "pose" ? aim.goal : undefined;
    this.level.update(viewpoint);
    // While aiming, the names on screen are those that can be clicked.
    const labelled = this.rooms.update(aim.active ? [] : lab.rooms, lab.namedPlaces, viewpoint);
    this.places.update(viewpoint, labelled);
    this.fleet.update(lab, selected, viewpoint);
    if (pose && selected) this.fleet.preview(selected, pose, viewpoint);
    this.routes.update(
      lab,
      (pose ? undefined : aim.goal) ??
        (ownGoal.takenUp ? undefined : (ownGoal.sent?.goal ?? undefined)),
      viewpoint,
    );
    const { movers } = lab;
    this.tracks.update(movers, viewpoint);
    this.walkers.update(movers, viewpoint.position);
    this.spheres.update(lab, selected, viewpoint);
    this.rays.update(showsRays ? selected?.readings : undefined);
  }
}
