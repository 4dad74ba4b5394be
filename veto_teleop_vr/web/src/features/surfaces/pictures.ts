import { BufferGeometry, CustomBlending, Mesh, OneFactor, ShaderMaterial, ZeroFactor } from "three";
import type { Feature, Services } from "../../core/feature";
import { BatchLink } from "../../core/link/tiles";
import { MODEL_HEIGHT } from "../../core/render/building";
import type { Viewpoint } from "../../core/render/frames";
import { LAYER } from "../../core/render/layers";
import { type ServerEvent, type SurfaceBatch, unpackSurfaceBatch } from "../../protocol";
import { ATLAS_BYTES, ATLAS_SIDE, Atlas, decoded, SHARP, type Slot, SMALL } from "./atlas";
import { geometryOf, type Patch, patchesIn } from "./patches";

// A picture is drawn where it is, but with the depth of a plane a little before it. So it covers
// the wall, and whatever the level has guessed hangs there.
const VERTEX = `
  attribute vec3 slot;
  varying vec2 spot;
  flat varying vec3 square;
  void main() {
    spot = uv;
    square = slot;
    vec4 at = modelViewMatrix * vec4(position, 1.0);
    float away = -dot(at.xyz, normalize(normalMatrix * normal));
    float before = (normal.z > 0.5 ? 0.06 : 0.13) * length(modelViewMatrix[0].xyz);
    at.xyz *= clamp(1.0 - before / max(away, 1e-6), 0.5, 1.0);
    gl_Position = projectionMatrix * at;
  }`;
const FRAGMENT = `
  uniform sampler2D atlas;
  varying vec2 spot;
  flat varying vec3 square;
  void main() {
    // The smaller it is drawn, the further it keeps from its neighbours in the atlas.
    vec2 across = dFdx(spot), down = dFdy(spot);
    float inset = clamp(max(length(across), length(down)), 0.5 / ${ATLAS_SIDE}.0, square.z / 8.0);
    vec2 inside = clamp(spot, square.xy + inset, square.xy + square.z - inset);
    gl_FragColor = textureGrad(atlas, inside, across, down);
    gl_FragColor.a = smoothstep(0.5, 0.95, gl_FragColor.a);
    #include <colorspace_fragment>
  }`;

const AT_ONCE = 4;
/** Slots are given out afresh once the person has moved this far. */
const MOVED_M = 1;
/** Some slots stay free, for a picture that is changing its size. */
const SPARE = 2 * AT_ONCE;

interface Entry {
  patch: Patch;
  /** The size that it should have in the atlas, or 0 if it is too far away for any. */
  side: number;
  shown?: { patch: Patch; slot: Slot } | undefined;
}

/** What the robots' cameras have seen on the walls and the floor. */
export class Pictures implements Feature {
  readonly focus = { x: 0, y: 0 };
  look = 0;
  private readonly mesh = new Mesh(new BufferGeometry());
  private readonly entries = new Map<string, Entry>();
  private readonly link: BatchLink<SurfaceBatch>;
  private readonly loading = new Set<Entry>();
  private atlas: Atlas | undefined;
  private waiting: Entry[] = [];
  private plannedAt: { x: number; y: number } | undefined;
  private isOutdated = false;

  /** `isWanted` is the switch for all that the cameras have seen. */
  constructor(
    private readonly services: Services,
    private readonly isWanted: () => boolean,
  ) {
    this.link = new BatchLink("pictures", this, unpackSurfaceBatch, () => services.link.ticket);
    Object.assign(this.mesh, { renderOrder: LAYER.pictures, frustumCulled: false, visible: false });
    services.scenery.add(this.mesh);
  }

  onEvent(event: ServerEvent): void {
    if (event.type === "Pictures") this.link.open();
  }

  async accept({ afresh, blocks }: SurfaceBatch): Promise<void> {
    for (const name of afresh ? [...this.entries.keys()] : []) this.drop(name);
    for (const [name, patch] of patchesIn(blocks)) {
      const known = this.entries.get(name);
      if (!patch) this.drop(name);
      else if (known) known.patch = patch;
      else this.entries.set(name, { patch, side: 0 });
    }
    this.plannedAt = undefined;
    this.look++;
  }

  /** The link tries again by itself, and the main one says what is wrong. */
  onProblem(): void {}

  update({ position, fromAbove, isModel }: Viewpoint): void {
    const { focus, mesh, plannedAt } = this;
    const { x, y } = (fromAbove && this.services.operator.selected?.pose) || position;
    Object.assign(focus, { x, y });
    if (!plannedAt || Math.hypot(x - plannedAt.x, y - plannedAt.y) > MOVED_M) this.plan();
    this.loadMore();
    if (this.isOutdated) {
      this.isOutdated = false;
      mesh.geometry.dispose();
      mesh.geometry = geometryOf(this.shown, focus);
      mesh.position.set(x, y, 0);
    }
    mesh.scale.z = isModel ? MODEL_HEIGHT : 1;
    mesh.visible = !!this.atlas && this.isWanted();
  }

  probe(): object {
    const pictures = {
      patches: this.entries.size,
      shown: this.shown.length,
      waiting: this.waiting.length + this.loading.size,
      textureBytes: this.atlas ? ATLAS_BYTES : 0,
    };
    return { pictures };
  }

  private get shown(): { patch: Patch; slot: Slot }[] {
    return [...this.entries.values()].flatMap(({ shown }) => shown ?? []);
  }

  private plan(): void {
    const { x, y } = this.focus;
    this.plannedAt = { x, y };
    const distance = ({ patch: { x: left, y: bottom, offsets } }: Entry) =>
      Math.hypot(left + (offsets.at(-2) ?? 0) / 2 - x, bottom + (offsets.at(-1) ?? 0) / 2 - y);
    const nearestFirst = [...this.entries.values()]
      .map((entry) => ({ entry, metres: distance(entry) }))
      .sort((a, b) => a.metres - b.metres)
      .map(({ entry }) => entry);
    for (const [rank, entry] of nearestFirst.entries()) {
      const beyondSharp = rank - (SHARP.count - SPARE);
      entry.side =
        beyondSharp < 0 ? SHARP.side : beyondSharp < SMALL.count - SPARE ? SMALL.side : 0;
      if (!entry.side) this.hide(entry);
    }
    const due = nearestFirst.filter(
      ({ patch, side, shown }) => side && (shown?.patch !== patch || shown.slot.side !== side),
    );
    // Those that shrink go first, since they make room for those that grow.
    const shrinks = ({ side, shown }: Entry) => Number((shown?.slot.side ?? 0) > side);
    this.waiting = due.sort((a, b) => shrinks(b) - shrinks(a));
  }

  private loadMore(): void {
    while (this.loading.size < AT_ONCE) {
      const index = this.waiting.findIndex((entry) => !this.loading.has(entry));
      const [entry] = index < 0 ? [] : this.waiting.splice(index, 1);
      if (!entry) return;
      void this.load(entry);
    }
  }

  private async load(entry: Entry): Promise<void> {
    const { patch, side } = entry;
    this.loading.add(entry);
    // A damaged picture leaves the level's own look in its place.
    const levels = side ? await decoded(patch.picture, side).catch(() => undefined) : undefined;
    this.loading.delete(entry);
    if (levels && entry.side === side) {
      const atlas = this.atlas ?? this.makeAtlas();
      this.hide(entry);
      const slot = atlas.take(side);
      if (slot) atlas.fill(this.services.viewport.renderer, slot, levels);
      else this.plannedAt = undefined;
      entry.shown = slot && { patch, slot };
      this.isOutdated = true;
    }
    this.look++;
    this.loadMore();
  }

  private makeAtlas(): Atlas {
    this.atlas = new Atlas();
    if (this.services.viewport.quality.antialias) this.atlas.anisotropy = 4;
    this.mesh.material = new ShaderMaterial({
      uniforms: { atlas: { value: this.atlas } },
      vertexShader: VERTEX,
      fragmentShader: FRAGMENT,
      // Blended, but among the opaque things: all that is drawn later stands before it.
      blending: CustomBlending,
      blendSrcAlpha: ZeroFactor,
      blendDstAlpha: OneFactor,
      depthWrite: false,
    });
    return this.atlas;
  }

  private hide(entry: Entry): void {
    this.atlas?.release(entry.shown?.slot);
    this.isOutdated ||= !!entry.shown;
    entry.shown = undefined;
  }

  private drop(name: string): void {
    const entry = this.entries.get(name);
    if (entry) this.hide(Object.assign(entry, { side: 0 }));
    this.entries.delete(name);
  }
}
