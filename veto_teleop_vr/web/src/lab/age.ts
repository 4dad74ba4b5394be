const MEMORY_MS = 10_000;

/**
 * How long a robot's newest state was on its way, beyond the quickest of late. It compares the
 * robot's beacon with this page's clock, so the two need not agree.
 */
export class Lateness {
  ms = 0;
  private beacon = 0;
  private least = Number.POSITIVE_INFINITY;
  private leastBefore = Number.POSITIVE_INFINITY;
  private since = 0;

  see(beacon: number, now: number): void {
    const offset = now - beacon * 1000;
    const restarted = beacon < this.beacon;
    if (restarted || now - this.since > MEMORY_MS) {
      // Forgetting allows for clocks that drift apart.
      this.leastBefore = restarted ? offset : this.least;
      this.least = offset;
      this.since = now;
    }
    this.beacon = beacon;
    this.least = Math.min(this.least, offset);
    this.ms = offset - Math.min(this.least, this.leastBefore);
  }
}
