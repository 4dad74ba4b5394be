import { type Color, Group, Quaternion, Vector3 } from "three";
import { LAYER } from "../scene/layers";
import { type Shape, Solids, type Triple } from "./solids";

const Z = new Vector3(0, 0, 1);
const centre = new Vector3();
const along = new Vector3();
const turn = new Quaternion();
const rod = {
  core: [0, 0, 0] as [number, number, number],
  radii: [1, 1, 1] as Triple,
  glows: false,
};

/** Sets shapes down in a frame of the caller's, in three draw calls for all. */
export class Sculptor extends Group {
  opacity = 1;
  /** Whether shapes that are large enough to show their facets get more of them. */
  isClose = true;
  private readonly fine = new Solids(7, 32);
  private readonly coarse = new Solids(3, 1024);
  private readonly faint = new Solids(5, 512, true);
  private readonly batches = [this.fine, this.coarse, this.faint];
  private readonly origin = new Vector3();
  private readonly axes = new Quaternion();
  private size = 1;

  constructor() {
    super();
    this.faint.renderOrder = LAYER.pins;
    this.add(...this.batches);
  }

  get triangles(): number {
    return this.batches.reduce((sum, batch) => sum + batch.triangles, 0);
  }

  begin(): void {
    for (const batch of this.batches) batch.begin();
  }

  end(): void {
    for (const batch of this.batches) batch.end();
  }

  /** The frame of what follows, and the metres of the map in each of its units. */
  workAt(origin: Vector3, axes: Quaternion, size: number): void {
    this.origin.copy(origin);
    this.axes.copy(axes);
    this.size = size;
  }

  put(shape: Shape, [x, y, z]: Triple, colour: Color, isLarge = false): void {
    const { axes, size, opacity } = this;
    this.batchFor(isLarge).put(shape, this.inMap(centre.set(x, y, z)), axes, size, colour, opacity);
  }

  /** A capsule between two points of the frame. */
  rod(from: Vector3, to: Vector3, radius: number, colour: Color, glows = false): void {
    const length = along.subVectors(to, from).length();
    if (length === 0) return;
    turn.setFromUnitVectors(Z, along.divideScalar(length)).premultiply(this.axes);
    this.inMap(centre.lerpVectors(from, to, 0.5));
    rod.core[2] = length / 2 / radius;
    rod.glows = glows;
    this.batchFor(false).put(rod, centre, turn, radius * this.size, colour, this.opacity);
  }

  private inMap(point: Vector3): Vector3 {
    return point.multiplyScalar(this.size).applyQuaternion(this.axes).add(this.origin);
  }

  private batchFor(isLarge: boolean): Solids {
    if (this.opacity < 1) return this.faint;
    return isLarge && this.isClose ? this.fine : this.coarse;
  }
}
