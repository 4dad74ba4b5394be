import type { TrackedRobot } from "../lab/robot";
import type { LinkStatus } from "../link/connection";
import type { State } from "../protocol";
import type { Operator, Scheme } from "./operator";

/** Words, and the keys or buttons to draw as caps among them. */
export type Phrase = (string | { key: string })[];

export interface Alert {
  severity: "danger" | "warning";
  title: string;
  detail: string;
}

type Step = "take" | "next" | "drive" | "driving" | "reset";

const LOW_CONFIDENCE = 0.3;

/** Reads `[A]` as a key cap. Only for the fixed texts here, never for a name. */
function phrase(text: string): Phrase {
  return text
    .split(/\[(.+?)\]/)
    .map((part, index) => (index % 2 ? { key: part } : part))
    .filter((part) => part !== "");
}

const STEPS: Record<Scheme, Record<Step, string>> = {
  keyboard: {
    take: "Press [Enter] to take control of ",
    next: "Press [N] for another robot",
    drive: "Hold [W][A][S][D] or the arrow keys to drive",
    driving: "Let go to halt · [Shift] creeps · [Space] is the emergency stop",
    reset: "When it is safe, click [Reset stop]",
  },
  gamepad: {
    take: "Press [A] to take control of ",
    next: "Press [X] for another robot",
    drive: "Hold [RB] and push the [left stick] to drive",
    driving: "Let go of [RB] to halt · [B] is the emergency stop",
    reset: "When it is safe, hold [Start] to reset the stop",
  },
  touch: {
    take: "Tap [Take control] to drive ",
    next: "Tap another robot",
    drive: "Hold the stick and push it to drive",
    driving: "Lift your finger to halt",
    reset: "When it is safe, tap [Reset stop]",
  },
  vr: {
    take: "Press [A] to take control of ",
    next: "Press [X] for another robot",
    drive: "Hold a [grip] and push its [stick] to drive",
    driving: "Let go of the [grip] to halt · [B] stops",
    reset: "When it is safe, hold [both triggers] to reset",
  },
};

const WALK_AND_DRIVE = "[W][A][S][D] walk · drag to look · hold [↑][←][↓][→] to drive";

/** What to press next. */
export function nextStep(operator: Operator, walking: boolean): Phrase {
  const steps = STEPS[operator.scheme];
  const robot = operator.selected;
  if (!robot) return ["Waiting for a robot to join"];
  if (!robot.state) return ["Waiting for ", robot.name];
  if (robot.state.stopped) return phrase(steps.reset);
  if (!operator.inControl) {
    return robot.info.driverId
      ? [`${robot.info.driverName} drives ${robot.name}. `, ...phrase(steps.next)]
      : [...phrase(steps.take), robot.name];
  }
  if (operator.pilot.needsNewPress) return ["Let go, then press again to drive"];
  if (operator.pilot.driving) return phrase(steps.driving);
  return phrase(walking && operator.scheme === "keyboard" ? WALK_AND_DRIVE : steps.drive);
}

/** The most urgent thing to say about the link and the selected robot. */
export function currentAlert(link: LinkStatus, operator: Operator): Alert | undefined {
  if (link === "lost") {
    return danger("No link to the lab", operator.notice || "Driving has ended. Reconnecting…");
  }
  if (link === "refused") return danger("The lab closed the link", "Reload the page to rejoin.");
  const robot = operator.selected;
  const alert = robot && robotAlert(robot);
  if (!operator.notice) return alert;
  if (!alert) return warning(sentence(operator.notice), "");
  return { ...alert, detail: `${alert.detail} ${sentence(operator.notice)}` };
}

function robotAlert({ name, info, state, pose }: TrackedRobot): Alert | undefined {
  if (!state) {
    const title = info.online ? `No news from ${name}` : `${name} is offline`;
    return warning(title, pose ? "It is drawn where it was last seen." : "");
  }
  if (state.stopped) return danger(`${name} is stopped`, sentence(state.holdDetail));
  if (state.hold) return warning(`${name} is held back`, sentence(state.holdDetail || state.hold));
  if (state.bumpers) return warning(`${name} is touching something`, pressedBumpers(state));
  if (!state.localized || state.confidence < LOW_CONFIDENCE) {
    return warning(`${name} is unsure where it is`, "It may not be where it is drawn.");
  }
  return undefined;
}

function pressedBumpers({ bumpers }: State): string {
  const [front, rear] = [bumpers & 0xffff, bumpers >>> 16];
  if (front && rear) return "Front and rear bumpers are pressed.";
  return `A ${front ? "front" : "rear"} bumper is pressed.`;
}

function sentence(text: string): string {
  return !text || /[.!?…]$/.test(text) ? text : `${text}.`;
}

function danger(title: string, detail: string): Alert {
  return { severity: "danger", title, detail };
}

function warning(title: string, detail: string): Alert {
  return { severity: "warning", title, detail };
}
