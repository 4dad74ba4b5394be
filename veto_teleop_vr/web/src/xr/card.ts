import { type CanvasTexture, Mesh, MeshBasicMaterial, PlaneGeometry } from "three";
import type { Phrase } from "../control/guidance";
import { LAYER } from "../scene/layers";
import { font, INK, type Pen, paintable, plate } from "../scene/painting";

/** A painted rectangle that no wall hides. Headsets show no HTML. */
export class Card extends Mesh {
  private readonly pen: Pen;
  private readonly texture: CanvasTexture;

  constructor(width: number, height: number, metresWide: number) {
    const { pen, texture } = paintable(width, height);
    super(
      new PlaneGeometry(metresWide, (metresWide * height) / width),
      new MeshBasicMaterial({ map: texture, transparent: true, depthTest: false }),
    );
    this.pen = pen;
    this.texture = texture;
    this.renderOrder = LAYER.panels;
  }

  repaint(paint: (pen: Pen) => void): void {
    const { pen } = this;
    pen.clearRect(0, 0, pen.canvas.width, pen.canvas.height);
    paint(pen);
    this.texture.needsUpdate = true;
  }
}

/** Writes words and key caps from the left, squeezed if they would be wider than `room`. */
export function writePhrase(
  pen: Pen,
  phrase: Phrase,
  [x, y]: [number, number],
  size: number,
  room: number,
): void {
  pen.font = font(size);
  const padding = size * 0.35;
  const parts = phrase.map((part) => {
    const cap = typeof part !== "string";
    const text = cap ? part.key : part;
    return { cap, text, width: pen.measureText(text).width + (cap ? 2 * padding : 0) };
  });
  pen.save();
  pen.translate(x, y);
  pen.scale(Math.min(1, room / parts.reduce((sum, part) => sum + part.width, 0)), 1);
  for (const { cap, text, width } of parts) {
    if (cap) plate(pen, INK, [0, -size * 0.7, width, size * 1.35], size * 0.25);
    pen.fillStyle = cap ? "#10141c" : INK;
    pen.fillText(text, cap ? padding : 0, 0);
    pen.translate(width, 0);
  }
  pen.restore();
}
