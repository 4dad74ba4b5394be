import { BufferGeometry, Float32BufferAttribute } from "three";
import { ATLAS_SIDE, type Slot } from "./atlas";

const HEAD_BYTES = 16;
const SHAPE_BYTES = 28;

/** A picture on a stretch of wall, or on a square of floor. */
export interface Patch {
  x: number;
  y: number;
  low: number;
  high: number;
  /** From x and y: the wall's foot from left to right, or the floor's two opposite corners. */
  offsets: Float32Array;
  picture: Blob;
}

/** Each with its name. One that is gone has no patch. */
export function* patchesIn(data: Uint8Array): Generator<[string, Patch | undefined]> {
  const view = new DataView(data.buffer, data.byteOffset, data.length);
  for (let start = 0; start < data.length; ) {
    const name = [0, 4, 8].map((offset) => view.getInt32(start + offset, true)).join();
    const body = start + HEAD_BYTES;
    start = body + view.getUint32(start + 12, true);
    if (start === body) {
      yield [name, undefined];
      continue;
    }
    const image = body + SHAPE_BYTES + 8 * view.getUint32(body + 24, true);
    const patch = {
      x: view.getFloat64(body, true),
      y: view.getFloat64(body + 8, true),
      low: view.getFloat32(body + 16, true),
      high: view.getFloat32(body + 20, true),
      offsets: new Float32Array(data.slice(body + SHAPE_BYTES, image).buffer),
      picture: new Blob([data.slice(image, start)], { type: "image/webp" }),
    };
    yield [name, patch];
  }
}

/** Its positions are relative to `origin`, which keeps them exact far from the map's own. */
export function geometryOf(
  shown: Iterable<{ patch: Patch; slot: Slot }>,
  origin: { x: number; y: number },
): BufferGeometry {
  const [positions, normals, uvs]: [number[], number[], number[]] = [[], [], []];
  const slots: number[] = [];
  for (const { patch, slot } of shown) {
    const square = [slot.left, slot.top, slot.side].map((texels) => texels / ATLAS_SIDE);
    const [left = 0, top = 0, side = 0] = square;
    const quad = (normal: number[], corners: number[][]) => {
      for (const index of [0, 1, 2, 0, 2, 3]) {
        const [x = 0, y = 0, z = 0, u = 0, v = 0] = corners[index] ?? [];
        positions.push(patch.x - origin.x + x, patch.y - origin.y + y, z);
        normals.push(...normal);
        uvs.push(left + u * side, top + v * side);
        slots.push(...square);
      }
    };
    const { offsets, low, high } = patch;
    const steps = Array.from({ length: offsets.length / 2 - 1 }, (_, index) => {
      const [ax = 0, ay = 0, bx = 0, by = 0] = offsets.subarray(2 * index, 2 * index + 4);
      return { ax, ay, bx, by, length: Math.hypot(bx - ax, by - ay) };
    });
    const whole = steps.reduce((sum, { length }) => sum + length, 0);
    let from = 0;
    for (const { ax, ay, bx, by, length } of steps) {
      const to = from + length / whole;
      // biome-ignore format: a corner a line
      if (high) quad([(by - ay) / length, (ax - bx) / length, 0], [
        [ax, ay, low, from, 1], [bx, by, low, to, 1], [bx, by, high, to, 0], [ax, ay, high, from, 0],
      ]);
      else quad([0, 0, 1], [
        [ax, ay, 0, 0, 1], [bx, ay, 0, 1, 1], [bx, by, 0, 1, 0], [ax, by, 0, 0, 0],
      ]);
      from = to;
    }
  }
  return new BufferGeometry()
    .setAttribute("position", new Float32BufferAttribute(positions, 3))
    .setAttribute("normal", new Float32BufferAttribute(normals, 3))
    .setAttribute("slot", new Float32BufferAttribute(slots, 3))
    .setAttribute("uv", new Float32BufferAttribute(uvs, 2));
}
