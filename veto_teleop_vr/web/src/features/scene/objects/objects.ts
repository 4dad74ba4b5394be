import { Color, Group, MeshLambertMaterial, PlaneGeometry, Vector3 } from "three";
import type { Triple } from "../../../core/render/bodies/builder";
import type { Viewpoint } from "../../../core/render/frames";
import { MixedInstances } from "../../../core/render/instances";
import { type LabelStyle, Labels } from "../../../core/render/labels";
import { LAYER, MARK_HEIGHT_M, overlayMaterial } from "../../../core/render/layers";
import { faded, onFloor, stroke } from "../../../core/render/marks";
import { font, plate, shortened } from "../../../core/render/painting";
import type { Explanation } from "../../../core/render/proximity";
import { forEachPoint } from "../../../core/state/readings";
import type { Looks, Proximity } from "../../../protocol";
import { lineOf, type Placed, type Point, pointInFrame, pointToMap, SceneTree } from "../tree";
import type { Library } from "./library";
import { RecognisedNames, STATUS_COLOURS } from "./recognised";

/** How far a point may lie from an object and still be on it: a sonar's bearing is rough. */
const MARGIN_M = 0.2;
/** A sonar's points come and go, and the warning must not flicker with them. */
const WARNING_MS = 700;
const WARNING = new Color(0xff7d1d);
const WARNING_TINT = new Color(1.6, 0.7, 0.25);
const DARK = new Color(0x1d1403);
const DASH_M = 0.11;
const SHADOW = faded(new PlaneGeometry(2, 2, 4, 4), (x, y) =>
  Math.max(Math.abs(x), Math.abs(y)) < 1 ? 0.3 : 0,
);
const at = new Vector3();

const WARNING_TAG: LabelStyle<string> = {
  width: 256,
  height: 52,
  cells: 24,
  screenHeight: 0.048,
  key: String,
  paint(pen, name) {
    pen.font = font(26, 700);
    const text = shortened(pen, name, 186);
    const width = pen.measureText(text).width + 66;
    const left = 128 - width / 2;
    plate(pen, "#ff9b3d", [left, 4, width, 44], 10);
    pen.fillStyle = "#1d1403";
    pen.fillText(text, left + 52, 27);
    pen.fill(new Path2D(`M${left + 9} 41h36l-18 -31z`));
    plate(pen, "#ff9b3d", [left + 25, 20, 4, 12], 1);
    plate(pen, "#ff9b3d", [left + 25, 34, 4, 4], 1);
  },
};

/** The scene's objects. One that a robot senses as an unknown obstacle is shown as a warning. */
export class Objects extends Group {
  private readonly furniture = new MixedInstances(new MeshLambertMaterial());
  private readonly marks = new MixedInstances(overlayMaterial({}), LAYER.shadows, 8);
  private readonly tags = new Labels(WARNING_TAG, LAYER.names);
  readonly recognised = new RecognisedNames();
  private tree = new SceneTree([]);
  private objects: Placed[] = [];
  private readonly warnedUntil = new Map<string, number>();
  private listed = "";
  private looks: Looks | undefined;
  private showsAll = false;
  private invisible = new Set<string>();
  private colours = new Map<string, Color>();
  /** The copies drawn in a rule's colour. */
  tinted = 0;

  /** Those `astray` are in motion, and drawn elsewhere. */
  constructor(
    private readonly library: Library,
    private readonly astray: ReadonlySet<string>,
  ) {
    super();
    this.add(this.furniture, this.marks, this.tags.object, this.recognised, library);
  }

  get warned(): Placed[] {
    return [...this.warnedUntil.keys()].flatMap((id) => this.tree.nodes.get(id) ?? []);
  }

  get drawn(): number {
    return this.objects.filter((object) => this.isShown(object)).length;
  }

  /** The editor `showsAll`, since nobody could pick what a rule has hidden. */
  dress(looks: Looks | undefined, showsAll: boolean): void {
    if (looks === this.looks && showsAll === this.showsAll) return;
    Object.assign(this, { looks, showsAll, listed: "" });
    this.invisible = new Set(showsAll ? [] : looks?.invisible);
    this.colours = new Map(looks?.coloured.map((id, at) => [id, new Color(looks.colours[at])]));
  }

  explain(proximity: Proximity): Explanation | undefined {
    let reach = 0;
    forEachPoint(proximity, "obstacles", (x, y) => {
      reach = Math.max(reach, Math.hypot(x - proximity.x, y - proximity.y));
    });
    const near = this.objects.filter(({ x, y, scale, node }) => {
      const [depth, width] = this.library.extentOf(node);
      const radius = ((depth + width) * scale) / 2 + MARGIN_M;
      return Math.hypot(x - proximity.x, y - proximity.y) < reach + radius;
    });
    if (!near.length) return undefined;
    const until = performance.now() + WARNING_MS;
    return (x, y, z) => {
      const found = near.find((object) => this.touches(object, { x, y }, z));
      if (found) this.warnedUntil.set(found.node.id, until);
      return !!found;
    };
  }

  /** `startedAt` is a time before this frame's `explain`, however slow the frame is. */
  update(tree: SceneTree, viewpoint: Viewpoint, startedAt: number): void {
    for (const [id, until] of this.warnedUntil) if (until < startedAt) this.warnedUntil.delete(id);
    const state = [this.library.version, ...this.warnedUntil.keys(), "|", ...this.astray].join();
    if (tree !== this.tree || state !== this.listed) {
      this.tree = tree;
      this.listed = state;
      this.objects = [...tree.nodes.values()].filter(({ node }) => node.kind === "object");
      this.list();
    }
    const named = this.objects.filter(
      (each) => each.node.status && this.isShown(each) && !this.warnedUntil.has(each.node.id),
    );
    this.recognised.update(named, this.library, viewpoint);
    this.tags.begin(viewpoint);
    for (const { x, y, z, scale, node } of this.warned) {
      at.set(x, y, z + this.library.extentOf(node)[2] * scale + 0.06);
      this.tags.put(node.name || "Obstacle", at, viewpoint);
    }
  }

  private touches(object: Placed, point: Point, height: number): boolean {
    const { own, uploaded } = this.library.lookOf(object.node.asset);
    const size = this.library.extentOf(object.node);
    const { x, y } = pointInFrame(object, point);
    const z = (height - object.z) / object.scale;
    const margin = MARGIN_M / object.scale;
    const outside = Math.max(Math.abs(x) - size[0] / 2, Math.abs(y) - size[1] / 2, -z, z - size[2]);
    return outside < margin && (!uploaded || !!own?.skin.isWithin(margin, at.set(x, y, z)));
  }

  /** What a robot senses is never hidden. */
  private isShown(object: Placed): boolean {
    if (!this.invisible.size || this.warnedUntil.has(object.node.id)) return true;
    return !lineOf(object).some(({ node }) => this.invisible.has(node.id));
  }

  private colourOf(object: Placed | undefined): Color | undefined {
    return object && (this.colours.get(object.node.id) ?? this.colourOf(object.parent));
  }

  private list(): void {
    this.tinted = 0;
    for (const part of [this.furniture, this.marks, ...this.library.models]) part.begin();
    for (const object of this.objects.filter((each) => this.isShown(each))) {
      const { x, y, z, yaw, scale, node } = object;
      if (this.astray.has(node.id)) continue;
      const { size: usual, shape, own } = this.library.lookOf(node.asset);
      const size = this.library.extentOf(node);
      const stretch = size.map((side, axis) => (side * scale) / (usual[axis] ?? 1)) as Triple;
      const warned = this.warnedUntil.has(node.id);
      const colour = warned ? undefined : this.colourOf(object);
      if (colour) this.tinted++;
      if (own) own.model.put(x, y, z, yaw, scale, warned ? WARNING_TINT : colour);
      else if (colour) this.furniture.put(shape, object, stretch, colour, 0.8);
      else this.furniture.put(shape, object, stretch, WARNING, warned ? 0.4 : 0);
      const reach = (extent: number) => extent * scale * 0.62 + 0.06;
      this.marks.put(SHADOW, onFloor(x, y, yaw), [reach(size[0]), reach(size[1]), 1]);
      if (node.status && !warned) this.border(object, new Color(STATUS_COLOURS[node.status]));
    }
    for (const object of this.warned) this.tape(object);
  }

  /** A line round its foot tells what was recognised from what the level only guesses. */
  private border(object: Placed, colour: Color): void {
    const corners = footprintOf(object, this.library, 0.04);
    for (const [index, from] of corners.entries()) {
      const to = corners[(index + 1) % corners.length] ?? from;
      stroke(this.marks, from, to, object.z + MARK_HEIGHT_M, 0.03, colour);
    }
  }

  /** Hazard tape on the floor, all round the object. */
  private tape(object: Placed): void {
    const corners = footprintOf(object, this.library, MARGIN_M / 2);
    for (const [index, from] of corners.entries()) {
      const to = corners[(index + 1) % corners.length] ?? from;
      const length = Math.hypot(to.x - from.x, to.y - from.y);
      const dashes = 2 * Math.min(20, Math.ceil(length / DASH_M / 2));
      const along = (dash: number) => ({
        x: from.x + ((to.x - from.x) * dash) / dashes,
        y: from.y + ((to.y - from.y) * dash) / dashes,
      });
      for (let dash = 0; dash < dashes; dash++) {
        const colour = dash % 2 ? DARK : WARNING;
        stroke(this.marks, along(dash), along(dash + 1), MARK_HEIGHT_M, 0.05, colour);
      }
    }
  }
}

/** The corners of an object's box on the floor, `margin` metres further out. */
export function footprintOf(object: Placed, library: Library, margin = 0): Point[] {
  const [depth, width] = library.extentOf(object.node);
  const [x, y] = [depth / 2 + margin / object.scale, width / 2 + margin / object.scale];
  return [
    pointToMap(object, x, y),
    pointToMap(object, -x, y),
    pointToMap(object, -x, -y),
    pointToMap(object, x, -y),
  ];
}
