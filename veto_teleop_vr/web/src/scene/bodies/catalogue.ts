import type { BufferGeometry } from "three";
import type { Robot } from "../../protocol";
import { genericBody } from "./generic";
import { Kit } from "./kit";
import { patrolBot } from "./patrolbot";
import { peopleBot, pioneerAt, pioneerDx } from "./pioneer";

const MODELS = new Map([
  ["patrolbot", { title: "PatrolBot", build: patrolBot }],
  ["peoplebot", { title: "PeopleBot", build: peopleBot }],
  ["p3dx", { title: "Pioneer 3-DX", build: pioneerDx }],
  ["p3at", { title: "Pioneer 3-AT", build: pioneerAt }],
  ["p2dx", { title: "Pioneer 2-DX", build: pioneerDx }],
  ["p2at", { title: "Pioneer 2-AT", build: pioneerAt }],
  ["splinter", { title: "Splinter", build: genericBody }],
]);

export function modelTitle(robot: Robot): string {
  return MODELS.get(robot.model)?.title ?? robot.model;
}

/** Robots with the same key share one body. */
export function bodyKey({ model, front, rear, width, height }: Robot): string {
  return MODELS.has(model) ? model : [front, rear, width, height].join();
}

export function buildBody(robot: Robot, coarse: boolean): BufferGeometry {
  const kit = new Kit(coarse);
  (MODELS.get(robot.model)?.build ?? genericBody)(kit, robot);
  return kit.build();
}
