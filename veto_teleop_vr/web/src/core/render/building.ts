import {
  Group,
  LinearFilter,
  LinearMipmapNearestFilter,
  type Material,
  Mesh,
  MeshLambertMaterial,
  MeshStandardMaterial,
  type Object3D,
  Texture,
  Vector3,
} from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import type { World } from "../../protocol";
import { labUrl } from "../link/http";
import { accessKey } from "../link/identity";
import { Barriers } from "./barriers";
import { direction, FROM_Y_UP, UP, type Viewpoint } from "./frames";
import { LAYER } from "./layers";
import { LiveLevel } from "./live/level";
import type { Quality } from "./quality";

const ANISOTROPY = 8;
const SOLID_NODES = ["walls", "trim", "obstacles", "furniture", "barriers"];
const OVERHEAD_NODES = ["ceiling", "lights"];
const RETRY_MS = 3000;

/** The building: fetches the level's .glb and swaps it in when it has loaded. */
export class Level extends Group {
  barriers = new Barriers();
  floors = new Barriers();
  loaded = false;
  /** Why the last attempt failed; empty after a success. */
  problem = "";
  private path = "";
  private attempt: AbortController | undefined;
  private overhead: Object3D[] = [];

  constructor(private readonly quality: Quality) {
    super();
    this.quaternion.copy(FROM_Y_UP);
  }

  /** Keeps trying until it succeeds or another world is asked for. */
  async load(world: World): Promise<void> {
    // The path ends in a hash of the file, so the same path is the same level.
    if (world.level === this.path) return;
    this.path = world.level;
    this.attempt?.abort();
    this.attempt = new AbortController();
    const { signal } = this.attempt;
    while (!signal.aborted) {
      try {
        await this.fetchAndShow(world.level, signal);
        this.problem = "";
        return;
      } catch (error) {
        if (signal.aborted) return;
        this.problem = error instanceof Error ? error.message : String(error);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }

  showCeiling(shown: boolean): void {
    for (const node of this.overhead) node.visible = shown;
  }

  private async fetchAndShow(path: string, signal: AbortSignal): Promise<void> {
    const headers = { Authorization: `Bearer ${accessKey()}` };
    const response = await fetch(labUrl(path), { headers, signal });
    if (!response.ok) throw new Error(`The server answered ${response.status}.`);
    const bytes = await response.arrayBuffer();
    const { scene } = await new GLTFLoader().parseAsync(bytes, "");
    signal.throwIfAborted();
    this.show(scene);
  }

  private show(building: Object3D): void {
    for (const mesh of meshesOf(this)) dispose(mesh);
    for (const mesh of meshesOf(building)) {
      mesh.renderOrder = LAYER.level;
      if (mesh.material instanceof MeshStandardMaterial) {
        mesh.material = asLambert(mesh.material, this.quality);
      }
    }
    this.clear().add(building).updateMatrixWorld(true);
    const named = (names: string[]) =>
      names.flatMap((name) => building.getObjectByName(name) ?? []);
    for (const node of named(["barriers"])) node.visible = false;
    this.overhead = named(OVERHEAD_NODES);
    this.barriers = new Barriers(named(SOLID_NODES).flatMap(meshesOf));
    this.floors = new Barriers(named(["floor"]).flatMap(meshesOf));
    this.loaded = true;
  }
}

function meshesOf(root: Object3D): Mesh[] {
  const meshes: Mesh[] = [];
  root.traverse((node) => {
    if (node instanceof Mesh) meshes.push(node);
  });
  return meshes;
}

/** Lambert shading costs about half as much, and matt walls look the same in it. */
function asLambert(source: MeshStandardMaterial, quality: Quality): Material {
  if (source.map && quality.antialias) source.map.anisotropy = ANISOTROPY;
  else if (source.map) source.map.minFilter = LinearMipmapNearestFilter;
  if (source.aoMap && !quality.antialias) source.aoMap.minFilter = LinearFilter;
  return new MeshLambertMaterial({
    color: source.color,
    map: source.map,
    vertexColors: source.vertexColors,
    emissive: source.emissive,
    emissiveMap: source.emissiveMap,
    emissiveIntensity: source.emissiveIntensity,
    aoMap: source.aoMap,
    aoMapIntensity: source.aoMapIntensity,
    flatShading: source.flatShading,
    side: source.side,
    transparent: source.transparent,
    opacity: source.opacity,
    alphaTest: source.alphaTest,
  });
}

function dispose(mesh: Mesh): void {
  mesh.geometry.dispose();
  for (const material of [mesh.material].flat()) {
    for (const value of Object.values(material)) if (value instanceof Texture) value.dispose();
    material.dispose();
  }
}

/** The table-top model is seen from the side, where walls of full height would hide its floors. */
export const MODEL_HEIGHT = 0.4;
const ELBOW_ROOM_M = 0.15;
const OVER_WALLS_M = 4;
const HEADROOM_M = 1.7;
const STEP_M = 0.3;
const DOWN = new Vector3(0, 0, -1);
const AROUND = [0, 1, 2, 3].map((quarter) => direction((quarter * Math.PI) / 2, 0));
const at = new Vector3();

/** The level of a fixed map or that of a live one, whichever the lab has. */
export class Building extends Group {
  readonly live: LiveLevel;
  private readonly fixed: Level;

  constructor(quality: Quality) {
    super();
    this.fixed = new Level(quality);
    this.live = new LiveLevel(quality);
    this.live.visible = false;
    this.add(this.fixed, this.live);
  }

  /** A live level starts empty, so there is nothing to wait for. */
  get loaded(): boolean {
    return this.live.visible || this.fixed.loaded;
  }

  /** Why the level is not up to date; empty when it is. */
  get problem(): string {
    return this.shown.problem;
  }

  get barriers(): Barriers {
    return this.shown.barriers;
  }

  private get shown(): Level | LiveLevel {
    return this.live.visible ? this.live : this.fixed;
  }

  show(world: World): void {
    this.live.visible = world.live;
    this.fixed.visible = !world.live;
    if (world.live) this.live.link.open();
    else {
      this.live.link.close();
      void this.fixed.load(world);
    }
  }

  isExplored(x: number, y: number): boolean {
    return !this.live.visible || this.live.isExplored(x, y);
  }

  /** Whether there is known floor here, outside walls and furniture. */
  canStand(x: number, y: number): boolean {
    const { barriers, fixed, live } = this;
    at.set(x, y, STEP_M);
    const hasFloor = live.visible ? live.isExplored(x, y) : fixed.floors.clearance(at, DOWN, 1) < 1;
    if (!hasFloor) return false;
    if (AROUND.some((way) => barriers.clearance(at, way, ELBOW_ROOM_M) < ELBOW_ROOM_M))
      return false;
    // The first thing overhead must be seen from its outside, as the lintel of a door is.
    const overhead = barriers.clearance(at, UP, OVER_WALLS_M);
    const isOpen = overhead === barriers.clearance(at, UP, OVER_WALLS_M, true);
    return isOpen && overhead > HEADROOM_M - STEP_M;
  }

  update(viewpoint: Viewpoint): void {
    this.fixed.showCeiling(!viewpoint.fromAbove);
    this.live.update(viewpoint);
    if (viewpoint.isModel) this.lowerForThisFrame();
  }

  /** Only the picture is lowered: barriers and the minimap read the meshes between frames. */
  private lowerForThisFrame(): void {
    this.scale.z = MODEL_HEIGHT;
    queueMicrotask(() => {
      this.scale.z = 1;
      this.updateMatrixWorld(true);
    });
  }
}
