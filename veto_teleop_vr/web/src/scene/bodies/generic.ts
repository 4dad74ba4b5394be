import type { Robot } from "../../protocol";
import { inset, type Kit, PAINT } from "./kit";
import { wheelPair } from "./parts";

const MIN_SIZE_M = 0.12;

/** A plain rover that fills the robot's footprint and height, and shows which way it faces. */
export function genericBody(kit: Kit, robot: Robot): void {
  const front = Math.max(robot.front, MIN_SIZE_M / 2);
  const rear = -Math.max(robot.rear, MIN_SIZE_M / 2);
  const width = Math.max(robot.width, MIN_SIZE_M);
  const height = Math.max(robot.height, MIN_SIZE_M);
  const size = Math.min(width, front - rear);
  const hull = { front, rear, width: width * 0.94, radius: size * 0.3 };
  const deck = Math.min(height * 0.7, size * 0.8);
  const middle = (front + rear) / 2;

  wheelPair(kit, middle, width * 0.44, deck * 0.33, width * 0.11);
  kit.slab(PAINT.graphite, hull, deck * 0.12, deck * 0.45, deck * 0.04);
  kit.slab(PAINT.white, hull, deck * 0.45, deck, deck * 0.1);
  kit.slab(PAINT.blue, inset(hull, size * 0.14), deck, deck * 1.03);
  kit.box(PAINT.screen, [0.01, width * 0.36, deck * 0.14], [front, 0, deck * 0.72]);
  kit.box(PAINT.tailLamp, [0.01, width * 0.3, deck * 0.06], [rear, 0, deck * 0.72]);

  const sensor = Math.min(0.06, (height - deck) * 0.7);
  kit.post(PAINT.steel, size * 0.06, height - deck - sensor, [
    middle,
    0,
    (height + deck - sensor) / 2,
  ]);
  kit.post(PAINT.black, size * 0.13, sensor, [middle, 0, height - sensor / 2]);
}
