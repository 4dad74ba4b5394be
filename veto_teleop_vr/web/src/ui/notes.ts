import type { Cockpit } from "../cockpit";
import { button, byId, element } from "./dom";

/** The features' notes, as banners with their choices. */
export class NoteBanners {
  private shown = "";

  constructor(private readonly cockpit: Cockpit) {}

  update(): void {
    const notes = this.cockpit.currentNotes;
    const content = JSON.stringify(notes);
    if (content === this.shown) return;
    this.shown = content;
    const banners = notes.map(({ severity, title, detail, choices = [] }) => {
      const banner = element(
        "div",
        { className: "banner", role: "status" },
        element("i", { ariaHidden: "true" }, "!"),
        element("p", {}, element("strong", {}, title), element("span", {}, detail)),
        ...choices.map(({ label, act }) => button(label, () => act?.())),
      );
      banner.dataset.severity = severity;
      return banner;
    });
    byId("notes").replaceChildren(...banners);
  }
}
