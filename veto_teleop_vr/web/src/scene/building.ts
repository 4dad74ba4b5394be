import { Group } from "three";
import type { World } from "../protocol";
import type { Barriers } from "./barriers";
import { Level } from "./level";
import { LiveLevel } from "./live/level";
import type { Quality } from "./quality";
import type { Viewpoint } from "./viewpoint";

/** The level of a fixed map or that of a live one, whichever the lab has. */
export class Building extends Group {
  readonly live: LiveLevel;
  private readonly fixed: Level;

  constructor(key: string, quality: Quality) {
    super();
    this.fixed = new Level(key, quality);
    this.live = new LiveLevel(key, quality);
    this.live.visible = false;
    this.add(this.fixed, this.live);
  }

  /** A live level starts empty, so there is nothing to wait for. */
  get loaded(): boolean {
    return this.live.visible || this.fixed.loaded;
  }

  /** Why the level is not up to date; empty when it is. */
  get problem(): string {
    return this.shown.problem;
  }

  get barriers(): Barriers {
    return this.shown.barriers;
  }

  private get shown(): Level | LiveLevel {
    return this.live.visible ? this.live : this.fixed;
  }

  show(world: World): void {
    this.live.visible = world.live;
    this.fixed.visible = !world.live;
    if (world.live) this.live.link.open();
    else {
      this.live.link.close();
      void this.fixed.load(world);
    }
  }

  isExplored(x: number, y: number): boolean {
    return !this.live.visible || this.live.isExplored(x, y);
  }

  update(viewpoint: Viewpoint): void {
    this.fixed.showCeiling(!viewpoint.fromAbove);
    this.live.update(viewpoint);
  }
}
