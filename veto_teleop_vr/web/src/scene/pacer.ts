import { MIN_PIXELS, type Quality } from "./quality";

const ACTIVE_GAP_MS = 50;
const IDLE_GAP_MS = 250;
const SLOW_FRAME_MS = 45;
const SLOW_PACED_FRAME_MS = 90;
const SAMPLES = 15;

/** Decides when to draw, and lowers the quality while frames are slow. */
export class Pacer {
  private fence: WebGLSync | null = null;
  private startedAt = 0;
  private costMs = 0;
  private costs: number[] = [];

  constructor(
    private readonly gl: WebGL2RenderingContext,
    private readonly quality: Quality,
    private readonly onLowered: () => void,
  ) {}

  isDue(now: number, active: boolean): boolean {
    if (!this.quality.paced) return true;
    if (this.fence) {
      // Drawing is asynchronous: only a fence tells what a frame cost, and stops a queue forming.
      const status = this.gl.getSyncParameter(this.fence, this.gl.SYNC_STATUS);
      if (status === this.gl.UNSIGNALED) return false;
      this.gl.deleteSync(this.fence);
      this.fence = null;
      this.costMs = now - this.startedAt;
      this.record(this.costMs, SLOW_PACED_FRAME_MS);
    }
    const gap = Math.max(active ? ACTIVE_GAP_MS : IDLE_GAP_MS, Math.min(this.costMs * 2, 1000));
    return now - this.startedAt >= gap;
  }

  drew(startedAt: number): void {
    if (this.quality.paced) {
      this.fence = this.gl.fenceSync(this.gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
      this.gl.flush();
    } else {
      this.record(startedAt - this.startedAt, SLOW_FRAME_MS);
    }
    this.startedAt = startedAt;
  }

  private record(costMs: number, limitMs: number): void {
    const { quality, gl } = this;
    if (!quality.adaptive || this.costs.push(costMs) < SAMPLES) return;
    // The median ignores one-off stalls, such as loading the level.
    const median = this.costs.sort((a, b) => a - b)[SAMPLES >> 1] ?? 0;
    this.costs = [];
    if (median < limitMs) return;
    if (quality.pixels === MIN_PIXELS) quality.paced = true;
    quality.pixels = Math.max(MIN_PIXELS, gl.drawingBufferWidth * gl.drawingBufferHeight * 0.6);
    this.onLowered();
  }
}
