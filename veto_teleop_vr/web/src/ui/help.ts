import type { Connection } from "../link/connection";
import { saveOperatorName } from "../link/identity";
import { byId, onClick, setShown } from "./dom";

/** The sheet with every control and the operator's name. It never covers the stop buttons. */
export class HelpSheet {
  private readonly sheet = byId("help");

  constructor(link: Connection) {
    onClick(byId("help-open"), () => this.toggle());
    onClick(byId("help-close"), () => this.toggle());
    addEventListener("keydown", ({ key }) => {
      if (key === "Escape") setShown(this.sheet, false);
    });
    const field = byId<HTMLInputElement>("operator-name");
    field.value = link.name;
    field.addEventListener("change", () => {
      field.value = field.value.trim() || link.name;
      field.blur();
      if (field.value === link.name) return;
      saveOperatorName(field.value);
      link.rename(field.value);
    });
  }

  toggle(): void {
    this.sheet.toggleAttribute("hidden");
  }
}
