import type { Feature, Services } from "../feature";

export class People implements Feature {
  constructor(readonly services: Services) {}

  tick(): void {}
}
