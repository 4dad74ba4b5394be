import type { Quaternion, Vector3 } from "three";

/** Where the scene is seen from, for all that faces the viewer or keeps a readable size. */
export interface Viewpoint {
  position: Vector3;
  /** Without roll, so that labels stay level when a head tilts. */
  orientation: Quaternion;
  /** The height of the view one metre away, so that labels keep their size on any lens. */
  span: number;
  fromAbove: boolean;
  /** The building is a model on a table, seen from above. */
  isModel?: boolean;
}
