import type { Feature, Services } from "../feature";

export class Video implements Feature {
  constructor(readonly services: Services) {}

  tick(): void {}
}
