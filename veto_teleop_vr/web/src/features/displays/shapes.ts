import {
  BoxGeometry,
  BufferAttribute,
  BufferGeometry,
  ConeGeometry,
  CylinderGeometry,
  DoubleSide,
  Group,
  IcosahedronGeometry,
  InstancedBufferAttribute,
  InstancedBufferGeometry,
  InstancedInterleavedBuffer,
  InterleavedBufferAttribute,
  Mesh,
  OctahedronGeometry,
  Points,
  ShaderMaterial,
} from "three";
import { LAYER } from "../../core/render/layers";
import type { DisplayDrawing, Solids, Vertices } from "../../protocol";

/** What the rest of a VR frame leaves of its budget, for all displays together. */
const MOST = { solidTriangles: 75_000, triangles: 20_000, points: 60_000 };
const SOLID_FLOATS = 12;

const upright = (shape: BufferGeometry) => shape.rotateX(Math.PI / 2);
/** Each shape from fine to coarse. Many shapes are drawn coarser before any is left out. */
const DETAILS: Record<Solids["shape"], BufferGeometry[]> = {
  box: [0, 1, 2].map(() => new BoxGeometry()),
  ball: [
    new IcosahedronGeometry(0.5, 2),
    new IcosahedronGeometry(0.55),
    new OctahedronGeometry(0.6),
  ],
  cylinder: [20, 6, 3].map((sides) => upright(new CylinderGeometry(0.5, 0.5, 1, sides))),
  cone: [20, 6, 3].map((sides) => upright(new ConeGeometry(0.5, 1, sides))),
};
const SHAPES = Object.keys(DETAILS) as Solids["shape"][];

const VERTEX = `
  attribute vec4 colour;
  #ifdef SOLIDS
    attribute vec4 row0, row1, row2;
  #endif
  varying vec4 paint;
  varying vec3 seen;
  void main() {
    vec4 at = vec4(position, 1.0);
    #ifdef SOLIDS
      at.xyz = vec3(dot(row0, at), dot(row1, at), dot(row2, at));
    #endif
    paint = vec4(pow(colour.rgb, vec3(2.2)), colour.a);
    seen = (viewMatrix * at).xyz;
    gl_Position = projectionMatrix * vec4(seen, 1.0);
    gl_PointSize = clamp(14.0 / length(seen), 2.5, 6.0);
  }`;
const FRAGMENT = `
  varying vec4 paint;
  varying vec3 seen;
  void main() {
    if (paint.a < 0.01) discard;
    gl_FragColor = paint;
    #ifndef POINTS
      vec3 facing = normalize(cross(dFdx(seen), dFdy(seen)));
      gl_FragColor.rgb *= 0.4 + 0.6 * abs(dot(facing, vec3(0.3, 0.55, 0.78)));
    #endif
    #include <colorspace_fragment>
  }`;

function material(define: string): ShaderMaterial {
  return new ShaderMaterial({
    vertexShader: VERTEX,
    fragmentShader: FRAGMENT,
    defines: { [define]: "" },
    transparent: true,
    side: DoubleSide,
    forceSinglePass: true,
  });
}

/** The solids, triangles and points of all displays, in six draw calls at most. */
export class Shapes extends Group {
  drawn = { solids: 0, triangles: 0, points: 0 };
  /** Some are left out, since there are more than a frame has room for. */
  isThinned = false;
  /** Of the most triangles, what a busy frame has left. */
  share = 1;
  private readonly solidMaterial = material("SOLIDS");
  private readonly solids = SHAPES.map(() => new Mesh(new BufferGeometry(), this.solidMaterial));
  private readonly triangles = new Mesh(new BufferGeometry(), material("TRIANGLES"));
  private readonly points = new Points(new BufferGeometry(), material("POINTS"));

  constructor() {
    super();
    for (const part of [...this.solids, this.triangles, this.points]) {
      this.add(Object.assign(part, { frustumCulled: false, visible: false }));
      part.renderOrder = LAYER.rays;
    }
  }

  show(drawings: DisplayDrawing[], share = 1): void {
    this.isThinned = false;
    this.share = share;
    const solids = this.showSolids(drawings.flatMap((drawing) => drawing.solids));
    const triangles = drawings.map((drawing) => drawing.triangles);
    const points = drawings.map((drawing) => drawing.points);
    this.drawn = {
      solids,
      triangles: this.showVertices(this.triangles, triangles, 3, MOST.triangles * share),
      points: this.showVertices(this.points, points, 1, MOST.points),
    };
  }

  private showSolids(all: Solids[]): number {
    const costs = [0, 1, 2].map((detail) =>
      sum(all.map((each) => countOf(each, 1) * trianglesOf(DETAILS[each.shape][detail]))),
    );
    const most = MOST.solidTriangles * this.share;
    const fitting = costs.findIndex((cost) => cost <= most);
    const detail = fitting < 0 ? costs.length - 1 : fitting;
    const every = this.thinning(costs[detail] ?? 0, most);
    let drawn = 0;
    for (const [index, name] of SHAPES.entries()) {
      const own = all.filter(({ shape }) => shape === name);
      const { places, colours } = joined(own, SOLID_FLOATS, 1, every);
      const shape = DETAILS[name][detail];
      const geometry = new InstancedBufferGeometry();
      if (shape) geometry.setIndex(shape.index?.clone() ?? null);
      if (shape) geometry.setAttribute("position", shape.getAttribute("position").clone());
      const rows = new InstancedInterleavedBuffer(places, SOLID_FLOATS);
      for (const row of [0, 1, 2]) {
        geometry.setAttribute(`row${row}`, new InterleavedBufferAttribute(rows, 4, 4 * row));
      }
      geometry.setAttribute("colour", new InstancedBufferAttribute(colours, 4, true));
      geometry.instanceCount = colours.length / 4;
      replace(this.solids[index], geometry, geometry.instanceCount);
      drawn += geometry.instanceCount;
    }
    return drawn;
  }

  private showVertices(
    part: Mesh | Points,
    all: Vertices[],
    corners: number,
    most: number,
  ): number {
    const every = this.thinning(sum(all.map((each) => countOf(each, corners))), most);
    const { places, colours } = joined(all, 3 * corners, corners, every);
    const geometry = new BufferGeometry()
      .setAttribute("position", new BufferAttribute(places, 3))
      .setAttribute("colour", new BufferAttribute(colours, 4, true));
    replace(part, geometry, colours.length);
    return colours.length / 4 / corners;
  }

  private thinning(wanted: number, most: number): number {
    this.isThinned ||= wanted > most;
    return Math.max(1, Math.ceil(wanted / most));
  }
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}

function countOf({ colours }: Vertices, corners: number): number {
  return colours.length / 4 / corners;
}

function trianglesOf(shape: BufferGeometry | undefined): number {
  return ((shape?.index ?? shape?.attributes.position)?.count ?? 0) / 3;
}

function replace(part: Mesh | Points | undefined, geometry: BufferGeometry, count: number): void {
  if (!part) return;
  part.geometry.dispose();
  part.geometry = geometry;
  part.visible = count > 0;
}

/** One item in `every` of each part. An item has so many floats, and so many colours. */
function joined(parts: Vertices[], floats: number, corners: number, every: number) {
  const count = sum(parts.map((part) => Math.ceil(countOf(part, corners) / every)));
  const gather = (name: keyof Vertices, itemBytes: number) => {
    const all = new Uint8Array(count * itemBytes);
    let at = 0;
    for (const { [name]: bytes } of parts) {
      // With nothing to leave out, a part is copied whole.
      const piece = every === 1 ? bytes.length : itemBytes;
      for (let from = 0; from < bytes.length; from += piece * every, at += piece) {
        all.set(bytes.subarray(from, from + piece), at);
      }
    }
    return all;
  };
  return {
    places: new Float32Array(gather("places", 4 * floats).buffer),
    colours: gather("colours", 4 * corners),
  };
}
