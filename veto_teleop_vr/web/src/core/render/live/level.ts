import { type DataArrayTexture, Group, Mesh, PlaneGeometry } from "three";
import { TILE_M, type Tile, type TileBatch, unpackTileBatch } from "../../../protocol";
import { BatchLink, type BatchReader } from "../../link/tiles";
import { Barriers } from "../barriers";
import type { Viewpoint } from "../frames";
import { LAYER } from "../layers";
import type { Quality } from "../quality";
import { unexploredMaterial } from "./shaders";
import { TileMesh } from "./tile";
import { type TileData, unpackTextures, unpackTileData } from "./unpack";

const TILES_A_FRAME = 6;
const GROUND_TILES = 128;

/** A building that is still being mapped: tiles that change, on unexplored ground. */
export class LiveLevel extends Group implements BatchReader<TileBatch> {
  readonly barriers = new Barriers();
  readonly link: BatchLink<TileBatch>;
  readonly focus = { x: 0, y: 0 };
  problem = "";
  /** How many tiles have been swapped in, and how many of those rose. */
  swaps = 0;
  rises = 0;
  private readonly tiles = new Map<string, TileMesh>();
  private readonly textures: { value: DataArrayTexture | null } = { value: null };
  private readonly ground = new Mesh(
    new PlaneGeometry(GROUND_TILES * TILE_M, GROUND_TILES * TILE_M, 16, 16),
    unexploredMaterial(),
  );
  /** Work for the coming frames. */
  private readonly steps: ((now: number) => void)[] = [];
  /** What was mapped before this page came is not new. */
  private caughtUp = false;

  constructor(private readonly quality: Quality) {
    super();
    this.link = new BatchLink("tiles", this, unpackTileBatch);
    this.ground.renderOrder = 1;
    this.ground.frustumCulled = false;
    this.add(this.ground);
  }

  get size(): number {
    return this.tiles.size;
  }

  get isChanging(): boolean {
    return this.steps.length > 0 || [...this.tiles.values()].some((tile) => tile.isRising);
  }

  /** Until a tile's new version is ready, the old one stays. */
  async accept({ tiles, keys, textures, waiting }: TileBatch): Promise<void> {
    if (textures.length) {
      const unpacked = await unpackTextures(textures, this.quality);
      this.textures.value?.dispose();
      this.textures.value = unpacked;
    }
    const rise = this.caughtUp;
    this.caughtUp ||= waiting === 0;
    const swaps = tiles
      .filter(({ column, row, digest }) => this.tiles.get(keyOf(column, row))?.digest !== digest)
      .map(async (tile) => {
        const data = await unpackTileData(tile.data);
        return (now: number) => this.swap(tile, data, rise, now);
      });
    this.steps.push(...(await Promise.all(swaps)));
    this.problem = "";
    await new Promise<void>((done) => {
      const finish = () => {
        if (keys) this.keepOnly(keys);
        done();
      };
      if (this.steps.length) this.steps.push(finish);
      else finish();
    });
  }

  onProblem(text: string): void {
    this.problem = text;
  }

  update({ position, fromAbove, isModel }: Viewpoint): void {
    const now = performance.now();
    Object.assign(this.focus, { x: position.x, y: position.y });
    for (const step of this.steps.splice(0, TILES_A_FRAME)) step(now);
    for (const tile of this.tiles.values()) tile.update(now, !fromAbove);
    this.ground.visible = !isModel;
    this.ground.position.set(position.x, position.y, 0).divideScalar(TILE_M);
    this.ground.position.round().multiplyScalar(TILE_M);
  }

  isExplored(x: number, y: number): boolean {
    const key = keyOf(Math.floor(x / TILE_M), Math.floor(y / TILE_M));
    return !!this.tiles.get(key)?.isExplored(x, y);
  }

  private swap({ column, row, digest }: Tile, data: TileData, rise: boolean, now: number): void {
    const key = keyOf(column, row);
    const mesh = this.tiles.get(key) ?? new TileMesh(column, row, this.textures);
    mesh.renderOrder = LAYER.level;
    this.tiles.set(key, mesh);
    this.add(mesh);
    mesh.digest = digest;
    mesh.show(data, rise, now);
    mesh.updateWorldMatrix(true, false);
    this.barriers.set(mesh, data.solidIndices);
    this.swaps++;
    if (rise && !data.moved) this.rises++;
  }

  private keepOnly(pairs: number[]): void {
    const kept = new Set(
      pairs.flatMap((row, at) => (at % 2 ? keyOf(pairs[at - 1] ?? 0, row) : [])),
    );
    for (const [key, mesh] of this.tiles) {
      if (kept.has(key)) continue;
      this.tiles.delete(key);
      this.barriers.delete(mesh);
      mesh.discard();
    }
  }
}

function keyOf(column: number, row: number): string {
  return `${column},${row}`;
}
