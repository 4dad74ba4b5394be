import type { Feature, Services } from "../feature";

export class Editor implements Feature {
  constructor(readonly services: Services) {}

  tick(): void {}
}
