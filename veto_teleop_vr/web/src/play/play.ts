import { Color, Group, MeshLambertMaterial, Vector3 } from "three";
import { SIDES } from "../body/joints";
import { setting } from "../editor/changes";
import type { Store } from "../editor/store";
import type { Services } from "../feature";
import type { Library } from "../objects/library";
import { inFrame, MAP_FRAME, type Placement, type SceneTree } from "../objects/tree";
import { knucklesOf } from "../people/anatomy";
import { Batch } from "../scene/batch";
import { type Hit, isLoose, Physics, type Thing } from "./physics";
import { Round } from "./round";
import { Sparks } from "./sparks";

const MOST_LOOSE = 60;
const FURNITURE_WITHIN_M = 8;
/** A hand wakes all within this, so that nothing is left standing on air. */
const WAKES_WITHIN_M = 1.3;
const SLOWEST_HIT = 0.8;
const HIT_GAP_MS = 180;
const MOVED_M = 0.01;
/** For the edit of whoever pushed a thing, before it goes back to where the scene has it. */
const PATIENCE_MS = 3000;
const CHANGES_AN_EDIT = 20;
const SOUNDS = { bell: 0, bounce: 1, thud: 3 };
const WHITE = new Color(1, 1, 1);

/**
 * Hands push the scene's loose objects. Each page works the motion out for itself, and where
 * things come to rest is an edit by whoever pushed them.
 */
export class Play extends Group {
  /** The ids of those that are drawn here, since they are not where the scene has them. */
  readonly astray = new Set<string>();
  private physics: Physics | undefined;
  private tree: SceneTree | undefined;
  private readonly batches = new Map<string, Batch>();
  private readonly sparks = new Sparks();
  private readonly round = new Round();
  private readonly hitAt = new Map<string, number>();
  private isMine = false;
  private movedAt = 0;
  private setUp: [string, Placement][] = [];

  constructor(
    private readonly services: Services,
    private readonly store: Store,
    private readonly library: Library,
  ) {
    super();
    this.add(this.sparks);
    services.cockpit.notes.push(() => this.round.note);
  }

  get look(): number {
    return this.astray.size || this.sparks.alive ? performance.now() : 0;
  }

  /** The editor `pauses` it, and has everything where the scene says. */
  update(seconds: number, pauses: boolean): void {
    this.follow(this.store.settled);
    const things = [...(this.physics?.things.values() ?? [])];
    const hands = pauses || !things.length ? new Map<string, Vector3>() : this.hands;
    let isInReach = false;
    for (const { body } of things) {
      const near = [...hands.values()].some((at) => at.distanceTo(body.position) < WAKES_WITHIN_M);
      isInReach ||= near;
    }
    if (pauses) this.putBack();
    else if (isInReach || things.some((thing) => !thing.isAsleep)) {
      const { barriers } = this.services.scenery.level;
      for (const hit of this.physics?.step(hands, barriers, seconds) ?? []) this.onHit(hit, things);
    } else this.physics?.step(new Map(), this.services.scenery.level.barriers, 0);
    this.settle(things);
    if (this.round.hasJustEnded()) this.endRound();
    this.sparks.update(seconds);
    this.draw(things);
  }

  probe(): object {
    const { hits, fastest, note } = this.round;
    return { astray: [...this.astray], sparks: this.sparks.alive, hits, fastest, round: note };
  }

  private get hands(): Map<string, Vector3> {
    const { body, othersHands } = this.services.cockpit;
    const hands = new Map(othersHands);
    for (const side of body.inVr && body.scale === 1 ? SIDES : []) {
      const [limb, foot] = [body[side], body[`${side}Foot`]];
      if (limb) hands.set(side, knucklesOf(limb));
      if (foot) hands.set(`${side} foot`, foot.position);
    }
    return hands;
  }

  private follow(tree: SceneTree): void {
    if (tree === this.tree) return;
    this.tree = tree;
    const objects = [...tree.nodes.values()].filter(({ node }) => node.kind === "object");
    const loose = objects.filter(isLoose).slice(0, MOST_LOOSE);
    if (loose.length) this.physics ??= new Physics();
    const furniture = objects.filter(
      (placed) =>
        !isLoose(placed) &&
        loose.some(({ x, y }) => Math.hypot(x - placed.x, y - placed.y) < FURNITURE_WITHIN_M),
    );
    this.physics?.furnish([...loose, ...furniture], (asset) => this.library.sizeOf(asset));
  }

  private onHit({ thing, by, at, speed }: Hit, things: Thing[]): void {
    const { cockpit } = this.services;
    const isOwn = !!by && !cockpit.othersHands.has(by);
    if (by) {
      this.isMine = isOwn;
      for (const { body } of things) {
        if (at.distanceTo(body.position) < WAKES_WITHIN_M) body.wakeUp();
      }
    }
    const now = performance.now();
    if (speed < SLOWEST_HIT || now - (this.hitAt.get(by ?? "") ?? 0) < HIT_GAP_MS) return;
    this.hitAt.set(by ?? "", now);
    cockpit.play?.(by ? SOUNDS.thud : SOUNDS.bounce, at);
    if (by) this.sparks.burst(at, speed);
    if (by === "left" || by === "right") cockpit.immersion?.buzz(Math.min(1, speed / 4), 60, by);
    if (isOwn && this.round.count(speed, !!thing.hook)) {
      cockpit.play?.(SOUNDS.bell);
      this.setUp = things.map(({ placed }) => [placed.node.id, placed]);
    }
  }

  private settle(things: Thing[]): void {
    const moving = things.filter((thing) => !thing.isAsleep);
    for (const { placed } of moving) this.astray.add(placed.node.id);
    if (moving.length) this.movedAt = performance.now();
    if (!this.astray.size || moving.some((thing) => !thing.hook)) return;
    if (this.isMine && this.services.link.role !== "observer") {
      this.isMine = false;
      this.move(things.flatMap((it) => (it.hook ? [] : [[it.placed.node.id, it.placement]])));
    } else if (performance.now() - this.movedAt > PATIENCE_MS) this.putBack();
  }

  private putBack(): void {
    for (const id of this.astray) this.physics?.things.get(id)?.putBack();
    this.astray.clear();
  }

  /** All is set up again for the next. */
  private endRound(): void {
    const { cockpit, link } = this.services;
    cockpit.play?.(SOUNDS.bell);
    if (this.round.note) cockpit.tell(this.round.note);
    this.putBack();
    if (link.role !== "observer") this.move(this.setUp);
  }

  private move(placements: [string, Placement][]): void {
    const changes = placements.flatMap(([id, to]) => {
      const from = this.store.settled.nodes.get(id);
      if (!from || new Vector3().copy(from).distanceTo(to) < MOVED_M) return [];
      return [setting(from, ["position", "yaw"], inFrame(from.parent ?? MAP_FRAME, to))];
    });
    while (changes.length) void this.store.commit(changes.splice(0, CHANGES_AN_EDIT));
  }

  private draw(things: Thing[]): void {
    for (const batch of this.batches.values()) batch.begin();
    for (const thing of things) {
      const { id, asset } = thing.placed.node;
      if (!this.astray.has(id)) continue;
      let batch = this.batches.get(asset);
      if (!batch) {
        const material = new MeshLambertMaterial({ vertexColors: true });
        batch = new Batch(this.library.lookOf(asset).shape, material);
        this.batches.set(asset, batch);
        this.add(batch);
      }
      batch.putMatrix(thing.matrix, WHITE);
    }
  }
}
