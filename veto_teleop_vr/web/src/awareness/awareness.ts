import type { Feature, Services } from "../feature";

export class Awareness implements Feature {
  constructor(readonly services: Services) {}

  tick(): void {}
}
