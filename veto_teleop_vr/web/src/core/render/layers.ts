import { DoubleSide, MeshBasicMaterial, type MeshBasicMaterialParameters } from "three";

/** The order in which things are drawn. Pictures cover the level, and nothing that comes later. */
export const LAYER = {
  level: -2,
  pictures: -1,
  darkness: 0.5,
  floorMarks: 1,
  shadows: 2,
  rings: 3,
  rays: 4,
  pins: 5,
  labels: 6,
  names: 7,
  vignette: 8,
  panels: 9,
  menus: 10,
  hands: 11,
};

/** The height of marks on the floor, which clears a rug. */
export const MARK_HEIGHT_M = 0.018;

/** An unlit, see-through material that wins against the floor that it lies on. */
export function overlayMaterial(parameters: MeshBasicMaterialParameters): MeshBasicMaterial {
  return new MeshBasicMaterial({
    transparent: true,
    depthWrite: false,
    side: DoubleSide,
    forceSinglePass: true,
    polygonOffset: true,
    polygonOffsetFactor: -1,
    polygonOffsetUnits: -2,
    ...parameters,
  });
}
