import type { Board, Touch } from "../boards/board";

/** From a fingertip's centre to the board. It must draw back before it can press again. */
const DEPTH_M = { presses: 0.006, drawnBack: 0.018 };

/** One index finger, which presses a board only by coming at it from the front. */
export class Poke {
  private before: Board | undefined;

  /** Returns whether it presses now. */
  presses(touch: Touch | undefined): boolean {
    if (!touch || touch.distance > DEPTH_M.drawnBack) this.before = touch?.board;
    else if (touch.distance < DEPTH_M.presses && touch.board === this.before) {
      this.before = undefined;
      return true;
    }
    return false;
  }
}
