import { type Box3, Vector3 } from "three";

/** Negative inside a shape, and about the distance to its surface. */
export type Field = (point: Vector3) => number;

const CORNERS = Array.from({ length: 8 }, (_, n) => [n & 1, (n >> 1) & 1, n >> 2] as const);

/** Wraps a field in triangles by surface nets: a vertex in each cell that the surface crosses. */
export function skinOf(
  field: Field,
  box: Box3,
  cell: number,
): { points: Vector3[]; normals: Vector3[]; triangles: number[] } {
  const [nx = 0, ny = 0, nz = 0] = box.getSize(new Vector3()).divideScalar(cell).ceil().toArray();
  const strides = [1, nx, nx * ny] as const;
  const at = new Vector3();
  const locate = (index: number) =>
    at
      .set(index % nx, Math.floor(index / nx) % ny, Math.floor(index / strides[2]))
      .multiplyScalar(cell)
      .add(box.min);

  const inside = new Uint8Array(nx * ny * nz);
  for (let index = 0; index < inside.length; index++) {
    const distance = field(locate(index));
    inside[index] = Number(distance < 0);
    // Far from the surface, the next points of the row are outside too.
    index += Math.max(0, Math.min(Math.floor(distance / cell) - 2, nx - 1 - (index % nx)));
  }

  const offsets = CORNERS.map(([x, y, z]) => x + y * strides[1] + z * strides[2]);
  const vertexOf = new Map<number, number>();
  const points: Vector3[] = [];
  const normals: Vector3[] = [];
  const triangles: number[] = [];
  for (let index = 0; index < inside.length; index++) {
    const own = inside[index];
    if (offsets.every((offset) => (inside[index + offset] ?? 0) === own)) continue;
    const point = locate(index)
      .clone()
      .addScalar(cell / 2);
    vertexOf.set(index, points.length);
    normals.push(settle(field, point, cell / 4));
    points.push(point);
    strides.forEach((stride, axis) => {
      if ((inside[index + stride] ?? 0) === own) return;
      const [u = 0, v = 0] = [strides[(axis + 1) % 3], strides[(axis + 2) % 3]];
      const around = own ? [0, u, u + v, v] : [0, v, u + v, u];
      const [a = 0, b = 0, c = 0, d = 0] = around.map((back) => vertexOf.get(index - back));
      triangles.push(a, b, c, a, c, d);
    });
  }
  return { points, normals, triangles };
}

/** Moves a point onto the surface, and returns the normal there. */
function settle(field: Field, point: Vector3, step: number): Vector3 {
  const normal = new Vector3();
  const probe = new Vector3();
  for (let round = 0; round < 3; round++) {
    const distance = field(point);
    for (const axis of ["x", "y", "z"] as const) {
      probe.copy(point)[axis] += step;
      normal[axis] = field(probe) - distance;
    }
    point.addScaledVector(normal.normalize(), -distance);
  }
  return normal;
}
