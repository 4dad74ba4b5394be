import type { BufferGeometry } from "three";
import type { Triple } from "../../scene/bodies/kit";
import { cabinet, desk, shelf, table } from "./cases";
import { carrot, rabbit } from "./creatures";
import { Joinery } from "./joinery";
import { bag, ball, toyBlock } from "./loose";
import { barrier, bin, block, box, cone, plant } from "./props";
import { bench, chair, sofa } from "./seats";

const MAKERS = new Map(
  Object.entries({
    bench,
    chair,
    table,
    desk,
    sofa,
    shelf,
    cabinet,
    plant,
    bin,
    box,
    cone,
    barrier,
    rabbit,
    carrot,
    ball,
    block: toyBlock,
    bag,
  }),
);
const FLAT_TOPPED = new Set(["table", "desk", "cabinet", "shelf", "box"]);

export function buildFurniture(id: string, size: Triple): BufferGeometry {
  const joinery = new Joinery(size);
  (MAKERS.get(id) ?? block)(joinery);
  return joinery.build(size);
}

/** Whether other things can be stood on it. */
export function hasFlatTop(id: string): boolean {
  return FLAT_TOPPED.has(id);
}
