import { recall, remember } from "../link/storage";
import type { Point } from "../objects/tree";

const STEPS = { metres: 0.1, height: 0.05, angle: Math.PI / 12, scale: 0.1 };

/** Rounds places, heights, headings and scales to handy steps, while it is on. */
export class Snap {
  on = recall("snap") === "true";

  toggle(): void {
    this.on = !this.on;
    remember("snap", String(this.on));
  }

  value(kind: keyof typeof STEPS, value: number): number {
    return this.on ? Math.round(value / STEPS[kind]) * STEPS[kind] : value;
  }

  point({ x, y }: Point): Point {
    return { x: this.value("metres", x), y: this.value("metres", y) };
  }
}
