import {
  BufferAttribute,
  BufferGeometry,
  DoubleSide,
  Group,
  type Material,
  Mesh,
  MeshBasicMaterial,
} from "three";
import type { Feature, Services } from "../../core/feature";
import { BatchLink } from "../../core/link/tiles";
import type { Viewpoint } from "../../core/render/frames";
import { LAYER } from "../../core/render/layers";
import { button, byId, setAttribute, setShown } from "../../core/ui/dom";
import {
  type ServerEvent,
  SURFACE_COLUMN_BLOCKS,
  type SurfaceBatch,
  unpackSurfaceBatch,
} from "../../protocol";
import { Pictures } from "./pictures";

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
    this.renderOrder = LAYER.level;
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

/** What the rest of a usual VR frame leaves of its budget. The nearest are drawn. */
const MOST = { columns: 14, triangles: 110_000, millisecondsAFrame: 2 };

/** What the robots' cameras have seen: coloured surface, and pictures on walls and floor. */
export class Surfaces implements Feature {
  readonly focus = { x: 0, y: 0 };
  private changes = 0;
  private readonly pictures: Pictures;
  private readonly group = new Group();
  private readonly material = new MeshBasicMaterial({ vertexColors: true, side: DoubleSide });
  private readonly columns = new Map<string, Column>();
  private readonly outdated = new Set<Column>();
  private readonly link: BatchLink<SurfaceBatch>;
  private readonly switch = button("3D", () => this.toggle());
  private exists = false;
  private isWanted = true;
  private onRebuilt: (() => void) | undefined;

  constructor(private readonly services: Services) {
    const { link, scenery, shared } = services;
    this.link = new BatchLink("surfaces", this, unpackSurfaceBatch, () => link.ticket);
    this.pictures = new Pictures(services, () => this.isWanted);
    scenery.add(this.group);
    this.switch.title = "Show what the cameras have seen";
    this.switch.hidden = true;
    byId("rays").after(this.switch);
    const item = () => ({ label: "What cameras saw", on: this.isWanted, act: () => this.toggle() });
    shared.menu.push({ title: "3D", items: () => (this.exists ? [item()] : []) });
  }

  get look(): number {
    return this.changes + this.pictures.look;
  }

  onEvent(event: ServerEvent): void {
    this.pictures.onEvent(event);
    this.exists ||= event.type === "Surfaces" || event.type === "Pictures";
    if (event.type === "Surfaces") this.link.open();
  }

  /** The next batch is asked for once this one is in the picture. */
  accept({ voxel, afresh, blocks }: SurfaceBatch): Promise<void> {
    const { columns, outdated } = this;
    for (const column of afresh ? columns.values() : []) this.drop(column);
    for (const block of blocksIn(blocks)) {
      const [x = 0, y = 0] = block.at.map((each) => Math.floor(each / SURFACE_COLUMN_BLOCKS));
      const column = columns.get(`${x},${y}`) ?? new Column([x, y], voxel, this.material);
      column.name = `${x},${y}`;
      columns.set(column.name, column);
      if (block.quads.length) column.blocks.set(block.at.join(), block);
      else column.blocks.delete(block.at.join());
      outdated.add(column);
    }
    this.changes++;
    return new Promise((done) => {
      this.onRebuilt = done;
    });
  }

  /** The link tries again by itself, and the main one says what is wrong. */
  onProblem(): void {}

  tick(): void {
    setShown(this.switch, this.exists && !this.services.shared.cameraOnly);
    setAttribute(this.switch, "aria-pressed", this.isWanted);
  }

  update(viewpoint: Viewpoint): void {
    this.pictures.update(viewpoint);
    const { position, fromAbove } = viewpoint;
    const { focus, outdated } = this;
    const { x, y } = (fromAbove && this.services.operator.selected?.pose) || position;
    Object.assign(focus, { x, y });
    const until = performance.now() + MOST.millisecondsAFrame;
    for (const column of outdated) {
      if (performance.now() > until) break;
      column.rebuild();
      outdated.delete(column);
      if (column.blocks.size) this.group.add(column);
      else this.drop(column);
    }
    if (!outdated.size) this.onRebuilt?.();
    const distance = ({ position: at, side }: Column) =>
      Math.hypot(at.x + side / 2 - x, at.y + side / 2 - y);
    const { share } = this.services.viewport.budget;
    let [columns, triangles] = [MOST.columns * share, MOST.triangles * share];
    for (const column of [...this.columns.values()].sort((a, b) => distance(a) - distance(b))) {
      // The nearest is drawn whatever it costs, since it is what the robot is about to meet.
      column.visible = this.isWanted && column.triangles > 0 && triangles > 0 && columns-- > 0;
      triangles -= column.triangles;
    }
  }

  probe(): object {
    const all = [...this.columns.values()];
    const blocks = all.reduce((sum, column) => sum + column.blocks.size, 0);
    const triangles = all.reduce((sum, each) => sum + (each.visible ? each.triangles : 0), 0);
    return { surfaces: { blocks, triangles, bytes: this.link.bytes }, ...this.pictures.probe() };
  }

  private toggle(): void {
    this.isWanted = !this.isWanted;
    this.changes++;
  }

  private drop(column: Column): void {
    column.geometry.dispose();
    column.removeFromParent();
    this.columns.delete(column.name);
    this.outdated.delete(column);
  }
}
