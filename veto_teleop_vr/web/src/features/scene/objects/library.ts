import { type BufferGeometry, Group, Triangle, Vector3 } from "three";
import type { Triple } from "../../../core/render/bodies/builder";
import { fetchModel, type Model } from "../../../core/render/model";
import type { Asset, SceneNode } from "../../../protocol";
import { buildFurniture } from "./furniture/catalogue";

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

const UNKNOWN_SIZE: Triple = [0.5, 0.5, 0.5];
const THINNEST_M = 0.002;

/** How an asset is drawn. A user's is a plain block until its file has loaded. */
export interface Look {
  size: Triple;
  shape: BufferGeometry;
  own?: { model: Model; skin: Skin };
  /** It is a user's, so its box says little about where it is solid. */
  uploaded: boolean;
}

/** The assets' looks, each made when first needed. It holds the users' models. */
export class Library extends Group {
  assets = new Map<string, Asset>();
  /** Goes up when a look changes. */
  version = 0;
  readonly models: Model[] = [];
  private readonly looks = new Map<string, Look>();

  constructor(private readonly onProblem: (asset: Asset, why: string) => void) {
    super();
  }

  stock(assets: Asset[]): void {
    const before = this.assets;
    this.assets = new Map(assets.map((asset) => [asset.id, asset]));
    for (const id of new Set([...before.keys(), ...this.assets.keys()])) {
      if (JSON.stringify(before.get(id)) === JSON.stringify(this.assets.get(id))) continue;
      this.looks.delete(id);
      this.version++;
    }
  }

  sizeOf(id: string): Triple {
    const [x = 0, y = 0, z = 0] = this.assets.get(id)?.size ?? UNKNOWN_SIZE;
    return [Math.max(x, THINNEST_M), Math.max(y, THINNEST_M), Math.max(z, THINNEST_M)];
  }

  /** An object's size before its scale: as the cameras measured it, or else its asset's. */
  extentOf({ asset, size }: SceneNode): Triple {
    return size.length === 3 ? (size as Triple) : this.sizeOf(asset);
  }

  /** Whether asking for its look would fetch nothing. */
  isAtHand(id: string): boolean {
    return this.looks.has(id) || !this.assets.get(id)?.path;
  }

  lookOf(id: string): Look {
    let look = this.looks.get(id);
    if (look) return look;
    const asset = this.assets.get(id);
    const size = this.sizeOf(id);
    look = { size, shape: buildFurniture(asset?.path ? "" : id, size), uploaded: !!asset?.path };
    this.looks.set(id, look);
    if (asset?.path) void this.load(asset, look);
    return look;
  }

  private async load(asset: Asset, look: Look): Promise<void> {
    try {
      const model = await fetchModel(asset.path);
      model.stand(Math.max(...look.size));
      look.own = { model, skin: new Skin(model.whole, Math.max(...look.size)) };
      this.models.push(model);
      this.add(model);
      this.version++;
    } catch (error) {
      this.onProblem(asset, error instanceof Error ? error.message : String(error));
    }
  }
}
