import type { Operator } from "../control/operator";
import type { Lab } from "../lab/lab";
import type { World } from "../protocol";
import { byId, onClick, part, setShown } from "./dom";

/** The named goals to choose from, shown in Go-to mode. */
export class PlaceList {
  private readonly panel = byId("places");
  private listed: World | undefined;

  constructor(
    private readonly lab: Lab,
    private readonly operator: Operator,
  ) {}

  update(): void {
    const { lab, operator } = this;
    setShown(this.panel, operator.aim.isFor("goal") && lab.namedPlaces.length > 0);
    if (lab.world === this.listed) return;
    this.listed = lab.world;
    const places = lab.namedPlaces.sort((a, b) =>
      a.name.localeCompare(b.name, undefined, { numeric: true }),
    );
    const buttons = places.map((place) => {
      const button = document.createElement("button");
      button.type = "button";
      button.textContent = place.name;
      onClick(button, () => operator.aim.active && operator.choose(place));
      button.addEventListener("pointerenter", () => operator.aim.preview(place));
      button.addEventListener("pointerleave", () => operator.aim.preview(undefined));
      return button;
    });
    part(this.panel, "div").replaceChildren(...buttons);
  }
}
