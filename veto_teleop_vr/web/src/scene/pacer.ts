import { MIN_PIXELS, type Quality } from "./quality";

/** The least time from one frame to the next, and the same as a multiple of a frame's cost. */
const LIVELY = { gapMs: 50, costs: 1.7 };
const STILL = { gapMs: 250, costs: 4 };
const LONGEST_GAP_MS = 1500;
const STILL_PIXELS = 1280 * 720;
const SLOW_FRAME_MS = 45;
const SLOW_PACED_FRAME_MS = 110;
const SAMPLES = 7;

/** Decides when to draw and how finely, and lowers the quality while frames are slow. */
export class Pacer {
  private fence: WebGLSync | null = null;
  private startedAt = 0;
  private lively = true;
  private costMs = 0;
  private costs: number[] = [];

  constructor(
    private readonly gl: WebGL2RenderingContext,
    private readonly quality: Quality,
    private readonly onFinished: () => void,
  ) {}

  /** The most pixels for this frame. A still scene is drawn seldom, so it can be sharp. */
  get pixels(): number {
    const { pixels, adaptive } = this.quality;
    return adaptive && !this.lively ? Math.max(pixels, STILL_PIXELS) : pixels;
  }

  /** Whether to start a frame now. `lively` says that something on screen is changing. */
  isDue(now: number, lively: boolean): boolean {
    if (!this.quality.paced) return true;
    if (this.fence) {
      // Drawing is asynchronous: only a fence tells what a frame cost, and stops a queue forming.
      const status = this.gl.getSyncParameter(this.fence, this.gl.SYNC_STATUS);
      if (status === this.gl.UNSIGNALED) return false;
      this.gl.deleteSync(this.fence);
      this.fence = null;
      this.onFinished();
      this.costMs = now - this.startedAt;
      if (this.lively) this.record(this.costMs, SLOW_PACED_FRAME_MS);
    }
    const { gapMs, costs } = lively ? LIVELY : STILL;
    const gap = Math.min(Math.max(gapMs, this.costMs * costs), LONGEST_GAP_MS);
    const waking = lively && !this.lively;
    if (!waking && now - this.startedAt < gap) return false;
    this.lively = lively;
    return true;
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
  }
}
