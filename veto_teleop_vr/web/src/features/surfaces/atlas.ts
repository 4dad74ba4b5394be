import {
  DataTexture,
  LinearFilter,
  LinearMipmapLinearFilter,
  SRGBColorSpace,
  Texture,
  Vector2,
  type WebGLRenderer,
} from "three";

export const ATLAS_SIDE = 4096;
const LEVELS = 5;
/** The upper three quarters hold the nearest pictures whole, and the rest the others small. */
export const SHARP = { side: 256, top: 0, count: 192 };
export const SMALL = { side: 64, top: 3072, count: 1024 };
export const ATLAS_BYTES = Math.ceil((ATLAS_SIDE ** 2 * 4 * 4) / 3);

export interface Slot {
  left: number;
  top: number;
  side: number;
}

/** One texture for all pictures, so that they are one draw call and their memory is fixed. */
export class Atlas extends DataTexture {
  private readonly free = new Map<number, Slot[]>();

  constructor() {
    super(null, ATLAS_SIDE, ATLAS_SIDE);
    // Each picture brings its own mipmaps. Making them anew for the whole would stall a frame.
    this.mipmaps = Array.from({ length: LEVELS }, (_, level) => ({
      data: new Uint8Array(),
      width: ATLAS_SIDE >> level,
      height: ATLAS_SIDE >> level,
    }));
    this.source.dataReady = false;
    this.colorSpace = SRGBColorSpace;
    this.magFilter = LinearFilter;
    this.minFilter = LinearMipmapLinearFilter;
    this.needsUpdate = true;
    for (const { side, top, count } of [SHARP, SMALL]) {
      const across = ATLAS_SIDE / side;
      const slot = (index: number) => ({
        left: (index % across) * side,
        top: top + Math.floor(index / across) * side,
        side,
      });
      this.free.set(
        side,
        Array.from({ length: count }, (_, index) => slot(index)),
      );
    }
  }

  take(side: number): Slot | undefined {
    return this.free.get(side)?.pop();
  }

  release(slot: Slot | undefined): void {
    if (slot) this.free.get(slot.side)?.push(slot);
  }

  /** `levels` are as `decoded` gives them, and are closed. */
  fill(renderer: WebGLRenderer, { left, top }: Slot, levels: ImageBitmap[]): void {
    for (const [level, bitmap] of levels.entries()) {
      const corner = new Vector2(left >> level, top >> level);
      renderer.copyTextureToTexture(new Texture(bitmap), this, null, corner, 0, level);
      bitmap.close();
    }
  }
}

/** A picture at this size and at each smaller one. The browser does it off the page's thread. */
export async function decoded(picture: Blob, side: number): Promise<ImageBitmap[]> {
  const resized = (source: ImageBitmapSource, level: number) => {
    const size = { resizeWidth: side >> level, resizeHeight: side >> level };
    return createImageBitmap(source, {
      ...size,
      resizeQuality: "medium",
      premultiplyAlpha: "none",
    });
  };
  const whole = await resized(picture, 0);
  const smaller = Array.from({ length: LEVELS - 1 }, (_, level) => resized(whole, level + 1));
  return [whole, ...(await Promise.all(smaller))];
}
