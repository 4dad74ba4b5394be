import { type Alert, calm } from "../control/alert";
import { clockText } from "../ui/clock";

const ROUND_S = 120;
const RESULT_S = 12;

/** Two minutes of boxing. The first punch on a bag starts it. */
export class Round {
  hits = 0;
  fastest = 0;
  private began = Number.NEGATIVE_INFINITY;
  private isOn = false;

  get note(): Alert | undefined {
    const left = ROUND_S - this.elapsed;
    if (left < -RESULT_S) return undefined;
    const score = `${this.hits} ${this.hits === 1 ? "hit" : "hits"}`;
    const detail = `${score}, the fastest at ${this.fastest.toFixed(1)} m/s.`;
    return calm(left > 0 ? `Boxing · ${clockText(Math.ceil(left))}` : "The round is over", detail);
  }

  /** Returns whether this starts a round. */
  count(speed: number, isBag: boolean): boolean {
    const starts = isBag && !this.note;
    if (starts) Object.assign(this, { began: performance.now(), isOn: true, hits: 0, fastest: 0 });
    if (this.elapsed < ROUND_S) {
      this.hits++;
      this.fastest = Math.max(this.fastest, speed);
    }
    return starts;
  }

  /** True once for each round. */
  hasJustEnded(): boolean {
    const ends = this.isOn && this.elapsed >= ROUND_S;
    if (ends) this.isOn = false;
    return ends;
  }

  private get elapsed(): number {
    return (performance.now() - this.began) / 1000;
  }
}
