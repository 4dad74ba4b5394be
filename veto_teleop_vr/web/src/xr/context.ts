import type { Services } from "../feature";
import type { Boards } from "./boards/boards";
import type { Marks } from "./looks/marks";
import type { Preferences } from "./preferences";
import type { Rig } from "./rig";
import type { Sources } from "./sources/sources";
import type { Travel } from "./travel";

/** The parts of the headset that its controls work on. */
export interface Context {
  readonly services: Services;
  readonly preferences: Preferences;
  readonly sources: Sources;
  readonly rig: Rig;
  readonly travel: Travel;
  readonly boards: Boards;
  readonly marks: Marks;
}
