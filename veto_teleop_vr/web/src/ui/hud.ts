import type { Alert, Phrase } from "../control/guidance";
import type { Operator } from "../control/operator";
import type { Lab } from "../lab/lab";
import { type Director, VIEW_NAMES } from "../views/director";
import type { Headset } from "../xr/headset";
import { byId, onClick, onPress, part, setAttribute, setShown, setText } from "./dom";
import { RosterList } from "./roster";

/** The page's controls and messages over the 3D view. */
export class Hud {
  private readonly roster: RosterList;
  private shownStep = "";

  constructor(
    private readonly lab: Lab,
    private readonly operator: Operator,
    private readonly director: Director,
    private readonly headset: Headset,
  ) {
    this.roster = new RosterList(lab, operator);
    for (const name of VIEW_NAMES) onClick(byId(`view-${name}`), () => director.show(name));
    onClick(byId("rays"), () => operator.toggleRays());
    onClick(byId("vr"), () => headset.enter());
    onClick(byId("reset"), () => operator.resetStop());
    onPress(byId("stop"), () => operator.stop());
    onPress(byId("stop-all"), () => operator.stopAll());
  }

  update(step: Phrase, alert: Alert | undefined): void {
    const { operator, director } = this;
    const touch = operator.scheme === "touch";
    setAttribute(document.body, "data-scheme", operator.scheme);
    setText(byId("world-name"), this.lab.world?.name ?? "");
    for (const name of VIEW_NAMES) {
      setAttribute(byId(`view-${name}`), "aria-pressed", name === director.current);
    }
    setAttribute(byId("rays"), "aria-pressed", operator.showsRays);
    byId("vr").classList.toggle("primary", this.headset.available);
    setShown(byId("drive-stick"), touch && operator.inControl);
    setShown(byId("walk-stick"), touch && director.current === "walk");
    this.roster.update();
    this.showStep(step);
    this.showAlert(alert);
  }

  private showStep(step: Phrase): void {
    const content = JSON.stringify(step);
    if (content === this.shownStep) return;
    this.shownStep = content;
    byId("hint").replaceChildren(
      ...step.map((word) =>
        typeof word === "string"
          ? word
          : Object.assign(document.createElement("kbd"), { textContent: word.key }),
      ),
    );
  }

  private showAlert(alert: Alert | undefined): void {
    const banner = byId("alert");
    setShown(banner, !!alert);
    if (!alert) return;
    setAttribute(banner, "data-severity", alert.severity);
    setText(part(banner, "strong"), alert.title);
    setText(part(banner, "span"), alert.detail);
    setShown(byId("reset"), !!this.operator.selected?.state?.stopped);
  }
}
