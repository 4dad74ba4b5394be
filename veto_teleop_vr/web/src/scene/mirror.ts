/**
 * Shows copies of finished frames in place of the WebGL canvas. Without a GPU, the browser
 * blocks the page until a visible WebGL canvas is drawn, for longer than a robot waits for a
 * command. A hidden one is drawn in the background.
 */
export class Mirror {
  private readonly canvas = document.createElement("canvas");
  private readonly pen = this.canvas.getContext("2d", { alpha: false });

  constructor(private readonly source: HTMLCanvasElement) {
    source.after(this.canvas);
    this.cover(true);
  }

  cover(covered: boolean): void {
    this.source.hidden = covered;
    this.canvas.hidden = !covered;
  }

  copy(): void {
    const { canvas, source } = this;
    if (canvas.width !== source.width) canvas.width = source.width;
    if (canvas.height !== source.height) canvas.height = source.height;
    this.pen?.drawImage(source, 0, 0);
  }
}
