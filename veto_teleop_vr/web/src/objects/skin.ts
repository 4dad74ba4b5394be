import { type BufferGeometry, Triangle, Vector3 } from "three";

const CELLS = 40;
const SIDE = CELLS + 2;
/** Past this the rest counts as empty, which only leaves more spheres on show. */
const MAX_SAMPLES = 3_000_000;

const triangle = new Triangle();
const point = new Vector3();

/** The cells that a model's surface passes through. An arch is not solid beneath its span. */
export class Skin {
  private readonly cell: number;
  /** Made when first needed: no robot ever comes near most objects. */
  private filled: Uint8Array | undefined;

  /** `shape` is indexed, centred and stands on z = 0. */
  constructor(
    private readonly shape: BufferGeometry,
    extent: number,
  ) {
    this.cell = extent / CELLS;
  }

  isWithin(margin: number, { x, y, z }: Vector3): boolean {
    this.filled ??= this.fill();
    const [left, right] = [this.across(x - margin), this.across(x + margin)];
    const [near, far] = [this.across(y - margin), this.across(y + margin)];
    for (let layer = this.layer(z - margin); layer <= this.layer(z + margin); layer++) {
      for (let row = near; row <= far; row++) {
        for (let column = left; column <= right; column++) {
          if (this.filled[(layer * SIDE + row) * SIDE + column]) return true;
        }
      }
    }
    return false;
  }

  private layer(z: number): number {
    return Math.min(SIDE - 1, Math.max(0, Math.floor(z / this.cell)));
  }

  private across(offset: number): number {
    return this.layer(offset + (this.cell * SIDE) / 2);
  }

  private fill(): Uint8Array {
    const filled = new Uint8Array(SIDE ** 3);
    const { index } = this.shape;
    const position = this.shape.getAttribute("position");
    const { a, b, c } = triangle;
    let samples = 0;
    for (let at = 0; index && at < index.count && samples < MAX_SAMPLES; at += 3) {
      a.fromBufferAttribute(position, index.getX(at));
      b.fromBufferAttribute(position, index.getX(at + 1)).sub(a);
      c.fromBufferAttribute(position, index.getX(at + 2)).sub(a);
      const steps = Math.min(2 * SIDE, Math.ceil(Math.max(b.length(), c.length()) / this.cell));
      for (let i = 0; i <= steps; i++) {
        for (let j = 0; i + j <= steps; j++, samples++) {
          point.copy(a).addScaledVector(b, i / steps);
          const { x, y, z } = point.addScaledVector(c, j / steps);
          filled[(this.layer(z) * SIDE + this.across(y)) * SIDE + this.across(x)] = 1;
        }
      }
    }
    return filled;
  }
}
