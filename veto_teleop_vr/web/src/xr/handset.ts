import { Group, Mesh, MeshLambertMaterial } from "three";
import { Kit, PAINT } from "../scene/bodies/kit";
import { facing } from "../scene/frames";
import { PLATE, plate } from "../scene/painting";
import { Card, writePhrase } from "./card";
import type { Controller } from "./controller";
import type { Wand } from "./wand";

const LEGENDS: Record<Controller["hand"], [key: string, action: string][]> = {
  left: [
    ["Y", "Stop all robots"],
    ["X", "Next robot"],
    ["Stick", "Walk"],
    ["Stick click", "Follow robot"],
    ["Grip + stick", "Drive"],
    ["Trigger", "Go to, cancel"],
  ],
  right: [
    ["B", "Stop"],
    ["A", "Take or release"],
    ["Stick", "Turn"],
    ["Stick click", "Sensor rays"],
    ["Grip + stick", "Drive"],
    ["Trigger", "Go to, cancel"],
  ],
};

/** A controller in the hand, with a card that says what its buttons do. */
export class Handset extends Group {
  private readonly legend = new Card(384, 321, 0.12);

  constructor(
    private readonly controller: Controller,
    readonly wand: Wand,
  ) {
    super();
    this.matrixAutoUpdate = false;
    this.legend.position.set(controller.hand === "left" ? -0.095 : 0.095, 0.02, 0);
    this.legend.rotation.x = -0.6;
    this.legend.repaint((pen) => {
      plate(pen, PLATE, [0, 0, 384, 321], 22);
      LEGENDS[controller.hand].forEach(([key, action], row) => {
        writePhrase(pen, [{ key }, `  ${action}`], [18, 38 + row * 49], 28, 348);
      });
    });
    this.add(controllerModel(), this.legend, wand);
  }

  update(frame: XRFrame, space: XRReferenceSpace, driving: boolean): void {
    const { source } = this.controller;
    const pose = source && frame.getPose(source.targetRaySpace, space);
    this.visible = !!pose;
    this.legend.visible = !driving;
    if (!pose) return;
    this.matrix.fromArray(pose.transform.matrix);
    this.matrixWorldNeedsUpdate = true;
  }
}

function controllerModel(): Mesh {
  const kit = new Kit();
  kit.post(PAINT.white, 0.014, 0.085, [-0.03, 0, -0.045], 0.019);
  kit.slab(
    PAINT.white,
    { front: 0.025, rear: -0.05, width: 0.06, radius: 0.028 },
    -0.016,
    0,
    0.005,
  );
  kit.slab(PAINT.black, { front: 0.02, rear: -0.045, width: 0.05, radius: 0.024 }, 0, 0.002);
  kit.post(PAINT.graphite, 0.005, 0.016, [0.002, 0, 0.01], 0.009);
  kit.post(PAINT.red, 0.005, 0.005, [-0.02, 0.011, 0.004]);
  kit.post(PAINT.steel, 0.005, 0.005, [-0.03, -0.005, 0.004]);
  const mesh = new Mesh(kit.build(), new MeshLambertMaterial({ vertexColors: true }));
  facing(0, mesh.quaternion).invert();
  return mesh;
}
