import type { Phrase } from "../../../core/control/guidance";
import type { Scheme } from "../../../core/control/operator";
import { isLine, isZone } from "../tree";
import type { EditActions } from "./actions";
import { frameOf } from "./handles";
import { CORRECTIONS, Outlining } from "./sketches";

/** What to do next in the editor. */
export function stepOf(actions: EditActions, scheme: Scheme): Phrase {
  const { sketch, selection, store } = actions;
  const keys = scheme === "keyboard" || scheme === "gamepad";
  const click = keys ? "Click" : scheme === "touch" ? "Tap" : "Select";
  const also = (key: string, does: string) => (keys ? [" · ", { key }, ` ${does}`] : []);
  if (sketch instanceof Outlining && isLine(sketch.kind)) {
    const which = sketch.corners.length ? "other" : "first";
    const [, what] = CORRECTIONS[sketch.kind as keyof typeof CORRECTIONS];
    return [`${what}. ${click} its ${which} end`, ...also("Esc", "cancels")];
  }
  if (sketch?.kind === "room") return [`${click} the floor of the room to name`];
  if (sketch instanceof Outlining) {
    const end = sketch.isWhole ? ", or the first again to finish" : "";
    const which = sketch.corners.length
      ? "next"
      : `${sketch.kind === "erase" ? "area" : "zone"}'s first`;
    return [`${click} the ${which} corner${end}`, ...also("Esc", "cancels")];
  }
  if (sketch) {
    const text = `${click} the floor to place ${sketch.title}, and drag to turn it`;
    return [text, ...also("Shift", "places several")];
  }
  const nodes = store.shown.topmost(selection.ids);
  if (!nodes.length) {
    const where = scheme === "vr" ? "the menu" : "the panel";
    return [`${click} a thing, or add one from ${where}`, ...also("E", "leaves the editor")];
  }
  if (actions.isDragging) {
    const { x, y, z, yaw, scale } = frameOf(nodes);
    const place = [x, y, z].map((metres) => metres.toFixed(2)).join(", ");
    return [`${place} m · ${degrees(yaw)}° · ×${scale.toFixed(2)}`, ...also("Esc", "puts it back")];
  }
  const { only } = selection;
  if (only?.node.status === "seen") return ["The cameras saw this. Confirm, rename or delete it"];
  const handles = only && isZone(only.node) ? "a corner to reshape it" : "a handle to adjust it";
  return [`Drag to move it, or drag ${handles}`, ...also("Del", "deletes")];
}

export function degrees(yaw: number): number {
  return Math.round((Math.atan2(Math.sin(yaw), Math.cos(yaw)) * 180) / Math.PI) + 0;
}
