import { BufferAttribute, BufferGeometry, type Material, Mesh } from "three";
import { SURFACE_COLUMN_BLOCKS } from "../protocol";

const HEAD_BYTES = 16;
const BLOCK_VOXELS = 8;
const STEPS_A_VOXEL = 28;
const BLOCK_STEPS = BLOCK_VOXELS * STEPS_A_VOXEL;
/** The level has a floor and a ceiling already, and theirs would only flicker through those. */
const HEIGHTS_M = [0.05, 2.35];
const LINEAR = Array.from({ length: 256 }, (_, value) => Math.round((value / 255) ** 2.2 * 65535));

export interface Block {
  at: [number, number, number];
  vertices: Uint8Array;
  quads: Uint16Array;
}

export function* blocksIn(data: Uint8Array): Generator<Block> {
  const view = new DataView(data.buffer, data.byteOffset, data.length);
  for (let start = 0; start < data.length; ) {
    const at = [0, 4, 8].map((offset) => view.getInt32(start + offset, true)) as Block["at"];
    const middle = start + HEAD_BYTES + 6 * view.getUint16(start + 12, true);
    const end = middle + 8 * view.getUint16(start + 14, true);
    const quads = new Uint16Array(data.slice(middle, end).buffer);
    yield { at, vertices: data.slice(start + HEAD_BYTES, middle), quads };
    start = end;
  }
}

/** An upright column of blocks, as one draw call. */
export class Column extends Mesh {
  readonly blocks = new Map<string, Block>();
  triangles = 0;

  constructor(
    private readonly corner: [number, number],
    private readonly voxel: number,
    material: Material,
  ) {
    super(new BufferGeometry(), material);
    const [x = 0, y = 0] = corner.map((each) => each * SURFACE_COLUMN_BLOCKS * BLOCK_VOXELS - 1);
    this.position.set(x, y, -1).multiplyScalar(voxel);
    this.scale.setScalar(voxel / STEPS_A_VOXEL);
  }

  get side(): number {
    return SURFACE_COLUMN_BLOCKS * BLOCK_VOXELS * this.voxel;
  }

  rebuild(): void {
    const blocks = [...this.blocks.values()];
    const count = blocks.reduce((sum, { vertices }) => sum + vertices.length / 2, 0);
    const [positions, colours] = [new Float32Array(count), new Uint16Array(count)];
    const indexes = new Uint32Array(blocks.reduce((sum, { quads }) => sum + quads.length * 1.5, 0));
    const [floor = 0, ceiling = 0] = HEIGHTS_M.map((z) => (z / this.voxel + 1) * STEPS_A_VOXEL);
    let [first, used] = [0, 0];
    for (const { at, vertices, quads } of blocks) {
      for (let part = 0; part < 3; part++) {
        const start =
          ((at[part] ?? 0) - (this.corner[part] ?? 0) * SURFACE_COLUMN_BLOCKS) * BLOCK_STEPS;
        for (let from = part, to = 3 * first + part; from < vertices.length; from += 6, to += 3) {
          positions[to] = start + (vertices[from] ?? 0);
          colours[to] = LINEAR[vertices[from + 3] ?? 0] ?? 0;
        }
      }
      for (let quad = 0; quad < quads.length; quad += 4) {
        const z = positions[3 * (first + (quads[quad] ?? 0)) + 2] ?? 0;
        if (z < floor || z > ceiling) continue;
        for (const corner of [0, 1, 2, 0, 2, 3])
          indexes[used++] = first + (quads[quad + corner] ?? 0);
      }
      first += vertices.length / 6;
    }
    this.geometry.dispose();
    this.geometry = new BufferGeometry()
      .setAttribute("position", new BufferAttribute(positions, 3))
      .setAttribute("color", new BufferAttribute(colours, 3, true))
      .setIndex(new BufferAttribute(indexes.subarray(0, used), 1));
    this.triangles = used / 3;
  }
}
