import { Group, Vector3 } from "three";
import type { Viewpoint } from "../../../core/render/frames";
import { type LabelStyle, Labels } from "../../../core/render/labels";
import { font, plate, shortened } from "../../../core/render/painting";
import type { SceneNode } from "../../../protocol";
import type { Placed } from "../tree";
import type { Library } from "./library";

export const STATUS_COLOURS = { "": "#000", seen: "#38d6f0", confirmed: "#3ddc84" };
const WITHIN_M = { indoors: 8, fromAbove: 40 };
const at = new Vector3();

const TAG: LabelStyle<SceneNode> = {
  width: 256,
  height: 44,
  cells: 32,
  screenHeight: 0.036,
  key: ({ name, status }) => `${status} ${name}`,
  paint(pen, { name, status }) {
    pen.font = font(25, 700);
    const text = shortened(pen, name, 206) + (status === "seen" ? "?" : "");
    const width = pen.measureText(text).width + 24;
    plate(pen, STATUS_COLOURS[status], [128 - width / 2, 3, width, 38], 10);
    pen.fillStyle = "#07202a";
    pen.fillText(text, 140 - width / 2, 23);
  },
};

/** The names over the nearest objects that the cameras have recognised. */
export class RecognisedNames extends Group {
  private readonly names = new Labels(TAG);

  constructor() {
    super();
    this.add(this.names.object);
  }

  get drawn(): number {
    return this.names.object.size;
  }

  update(objects: Placed[], library: Library, viewpoint: Viewpoint): void {
    const within = WITHIN_M[viewpoint.fromAbove ? "fromAbove" : "indoors"];
    const distance = ({ x, y, z }: Placed) => at.set(x, y, z).distanceTo(viewpoint.position);
    const near = objects.filter((each) => distance(each) < within);
    this.names.begin(viewpoint);
    for (const { x, y, z, scale, node } of near.sort((a, b) => distance(a) - distance(b))) {
      this.names.put(node, at.set(x, y, z + library.extentOf(node)[2] * scale + 0.06), viewpoint);
    }
  }
}
