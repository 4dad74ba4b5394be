export const DELIBERATE_HOLD_MS = 1000;

/** Runs an action once for each press of a polled button, after an optional hold. */
export class PolledButton {
  private pressedAt: number | undefined;
  private done = false;

  constructor(
    private readonly isDown: () => boolean,
    private readonly action: () => void,
    private readonly holdMs = 0,
  ) {}

  poll(): void {
    if (!this.isDown()) {
      this.pressedAt = undefined;
      this.done = false;
      return;
    }
    const now = performance.now();
    this.pressedAt ??= now;
    if (this.done || now - this.pressedAt < this.holdMs) return;
    this.done = true;
    this.action();
  }
}
