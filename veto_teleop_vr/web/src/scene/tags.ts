import { STANDING_COLOURS, type Standing } from "../control/standing";
import type { LabelStyle } from "./labels";
import { font, INK, MUTED_INK, type Pen, PLATE, plate, shortened } from "./painting";

export interface NameTag {
  name: string;
  standing: Standing;
}

const WARNINGS: Partial<Record<Standing, string>> = { stale: "NO SIGNAL", stopped: "STOPPED" };

export const NAME_TAG: LabelStyle<NameTag> = {
  width: 256,
  height: 88,
  cells: 128,
  screenHeight: 0.072,
  key: ({ name, standing }) => `${standing} ${name}`,
  paint(pen, { name, standing }) {
    const colour = STANDING_COLOURS[standing];
    pen.font = font(30);
    const text = shortened(pen, name, 190);
    const width = pen.measureText(text).width + 58;
    const left = 128 - width / 2;
    plate(pen, PLATE, [left, 32, width, 46], 23);
    triangle(pen, [119, 78, 137, 78, 128, 86]);
    plate(pen, colour, [left + 16, 48, 14, 14], 7);
    pen.fillStyle = standing === "stale" ? MUTED_INK : INK;
    pen.fillText(text, left + 39, 56);

    const warning = WARNINGS[standing];
    if (!warning) return;
    plate(pen, colour, [58, 3, 140, 27], 8);
    pen.font = font(20, 700);
    pen.fillStyle = "#10141c";
    pen.textAlign = "center";
    pen.fillText(warning, 128, 18, 128);
  },
};

/** The throttle in whole per cent, -100 to 100. */
export const THROTTLE_TAG: LabelStyle<number> = {
  width: 128,
  height: 48,
  cells: 201,
  screenHeight: 0.036,
  key: String,
  paint(pen, throttle) {
    const colour = throttle < 0 ? "#ffb547" : STANDING_COLOURS.yours;
    plate(pen, PLATE, [6, 2, 116, 44], 12);
    plate(pen, "#ffffff30", [16, 36, 96, 5], 2);
    plate(pen, colour, [16, 36, 0.96 * Math.abs(throttle), 5], 2);
    pen.font = font(27, 700);
    pen.textAlign = "center";
    pen.fillStyle = throttle ? INK : MUTED_INK;
    pen.fillText(`${throttle < 0 ? "−" : ""}${Math.abs(throttle)}%`, 64, 21, 100);
  },
};

export const PLACE_TAG: LabelStyle<string> = {
  width: 256,
  height: 44,
  cells: 48,
  screenHeight: 0.036,
  key: String,
  paint(pen, name) {
    pen.font = font(25, 500);
    const text = shortened(pen, name, 224);
    const width = pen.measureText(text).width + 26;
    plate(pen, "rgba(13, 20, 32, 0.6)", [128 - width / 2, 3, width, 38], 10);
    pen.textAlign = "center";
    pen.fillStyle = INK;
    pen.fillText(text, 128, 23);
  },
};

function triangle(
  pen: Pen,
  [ax, ay, bx, by, cx, cy]: [number, number, number, number, number, number],
): void {
  pen.beginPath();
  pen.moveTo(ax, ay);
  pen.lineTo(bx, by);
  pen.lineTo(cx, cy);
  pen.fill();
}
