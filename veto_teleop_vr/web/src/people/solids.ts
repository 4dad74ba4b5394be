import {
  BoxGeometry,
  BufferAttribute,
  type Color,
  DynamicDrawUsage,
  InstancedBufferGeometry,
  InstancedInterleavedBuffer,
  InterleavedBufferAttribute,
  Mesh,
  type Quaternion,
  ShaderMaterial,
  Vector3,
} from "three";

export type Triple = readonly [number, number, number];

/** A box of half-size `core`, rounded off by an ellipsoid: so also a ball, a capsule or a disc. */
export interface Shape {
  core: Triple;
  radii: Triple;
  /** How much wider it is at its top (+y) than at its middle, as a share. */
  taper?: number;
  /** It shines by itself, whatever the light. */
  glows?: boolean;
}

const VERTEX = `
  attribute vec3 corner, centre;
  attribute vec4 turn, core, radii, tint;
  varying vec3 facing, toEye;
  varying vec4 paint;
  varying float glow;
  vec3 turned(vec3 v) { return v + 2.0 * cross(turn.xyz, cross(turn.xyz, v) + turn.w * v); }
  void main() {
    vec3 point = corner * core.xyz + position * radii.xyz;
    float height = core.y + radii.y;
    vec3 outwards = normalize(position / radii.xyz);
    outwards.y -= core.w * dot(point.xz, outwards.xz) / height;
    point.xz *= 1.0 + core.w * point.y / height;
    point = centre + turned(point);
    facing = turned(outwards);
    toEye = cameraPosition - point;
    paint = tint;
    glow = radii.w;
    gl_Position = projectionMatrix * viewMatrix * vec4(point, 1.0);
  }`;
const FRAGMENT = `
  varying vec3 facing, toEye;
  varying vec4 paint;
  varying float glow;
  const vec3 KEY = vec3(-0.54, -0.3, 0.79);
  void main() {
    vec3 outwards = normalize(facing), eye = normalize(toEye);
    float head_on = max(dot(outwards, eye), 0.0);
    float light = 0.4 + 0.14 * outwards.z + 0.26 * max(dot(outwards, KEY), 0.0) + 0.3 * head_on;
    float gloss = 0.22 * pow(max(dot(outwards, normalize(KEY + eye)), 0.0), 36.0);
    vec3 lit = paint.rgb * light + gloss + 0.09 * pow(1.0 - head_on, 3.0);
    gl_FragColor = vec4(mix(lit, paint.rgb, glow), paint.a);
    #include <colorspace_fragment>
  }`;
const FIELDS = { centre: 3, turn: 4, core: 4, radii: 4, tint: 4 };
const STRIDE = 19;

/** Any number of rounded shapes, each of its own size and colour, in one draw call. */
export class Solids extends Mesh<InstancedBufferGeometry, ShaderMaterial> {
  private readonly buffer: InstancedInterleavedBuffer;

  /** A shape has 12 × `facets`² triangles, and `facets` is odd. Those past `room` are left out. */
  constructor(facets: number, room: number, seeThrough = false) {
    super(
      roundedBox(facets),
      new ShaderMaterial({
        vertexShader: VERTEX,
        fragmentShader: FRAGMENT,
        transparent: seeThrough,
        depthWrite: !seeThrough,
      }),
    );
    this.buffer = new InstancedInterleavedBuffer(new Float32Array(room * STRIDE), STRIDE);
    this.buffer.setUsage(DynamicDrawUsage);
    let offset = 0;
    for (const [name, size] of Object.entries(FIELDS)) {
      this.geometry.setAttribute(name, new InterleavedBufferAttribute(this.buffer, size, offset));
      offset += size;
    }
    this.frustumCulled = false;
    this.begin();
  }

  get triangles(): number {
    return (this.geometry.instanceCount * (this.geometry.index?.count ?? 0)) / 3;
  }

  begin(): void {
    this.geometry.instanceCount = 0;
    this.visible = false;
  }

  put(
    { core, radii, taper = 0, glows = false }: Shape,
    centre: Vector3,
    turn: Quaternion,
    size: number,
    colour: Color,
    opacity: number,
  ): void {
    const { buffer, geometry } = this;
    if (geometry.instanceCount === buffer.count) return;
    const { array } = buffer;
    const first = STRIDE * geometry.instanceCount++;
    centre.toArray(array, first);
    turn.toArray(array, first + 3);
    for (let axis = 0; axis < 3; axis++) {
      array[first + 7 + axis] = (core[axis] ?? 0) * size;
      array[first + 11 + axis] = (radii[axis] ?? 0) * size;
    }
    array[first + 10] = taper;
    array[first + 14] = Number(glows);
    colour.toArray(array, first + 15);
    array[first + 18] = opacity;
    this.visible = true;
  }

  /** Call after the last `put` of a frame. */
  end(): void {
    if (!this.visible) return;
    this.buffer.clearUpdateRanges();
    this.buffer.addUpdateRange(0, this.geometry.instanceCount * STRIDE);
    this.buffer.needsUpdate = true;
  }
}

/** A ball cut into eighths, with flat strips between them that stretch as the eighths part. */
function roundedBox(facets: number): InstancedBufferGeometry {
  const box = new BoxGeometry(facets, facets, facets, facets, facets, facets);
  const position = box.getAttribute("position");
  const corners = Float32Array.from(position.array, Math.sign);
  // The tangent spreads the facets evenly over the ball.
  const spread = (value: number) =>
    Math.tan(((value - Math.sign(value) / 2) / (facets - 1)) * (Math.PI / 2));
  const point = new Vector3();
  for (let index = 0; index < position.count; index++) {
    point.fromBufferAttribute(position, index);
    point.set(spread(point.x), spread(point.y), spread(point.z)).normalize();
    position.setXYZ(index, point.x, point.y, point.z);
  }
  const geometry = new InstancedBufferGeometry();
  geometry.setIndex(box.index);
  geometry.setAttribute("position", position);
  geometry.setAttribute("corner", new BufferAttribute(corners, 3));
  return geometry;
}
