import type { BufferGeometry } from "three";
import { button, element, setAttribute } from "../../../../core/ui/dom";
import type { EditActions } from "../actions";
import { type Addable, CORRECTIONS, KIND_NAMES } from "../sketches";
import { paintThumbnail } from "./thumbnail";

const MARKS = { hazard: "Hazard", keep_out: "Keep out", goal: "Goal" } as const;

interface Tile {
  tile: HTMLButtonElement;
  kind: "object" | keyof typeof MARKS;
  asset: string;
  picture?: HTMLCanvasElement;
  painted?: BufferGeometry;
}

/** All that can be added: zones, goals, the catalogue and a file of one's own. */
export class Palette {
  readonly element = element("div", { className: "palette" });
  private readonly marks: Tile[];
  private readonly own: HTMLElement[];
  private furniture: Tile[] = [];
  private listed = "";

  constructor(
    private readonly actions: EditActions,
    upload: (files: File[]) => void,
  ) {
    this.marks = (["hazard", "keep_out", "goal"] as const).map((kind) => {
      const tile = tileOf(MARKS[kind], element("i", { className: kind }), () =>
        actions.toggle(kind),
      );
      tile.title = KIND_NAMES[kind];
      return { tile, kind, asset: "" };
    });
    const chooser = element("input", {
      type: "file",
      accept: ".glb",
      multiple: true,
      hidden: true,
    });
    chooser.addEventListener("change", () => {
      upload([...(chooser.files ?? [])]);
      chooser.value = "";
    });
    const tile = tileOf("Your .glb", element("i", { className: "own" }, "+"), () =>
      chooser.click(),
    );
    tile.title = "Choose a .glb file, or drop one on the page";
    this.own = [tile, chooser];
  }

  update(): void {
    const { actions } = this;
    const { library } = actions;
    const assets = [...library.assets.values()];
    const listed = JSON.stringify(assets);
    if (listed !== this.listed) {
      this.listed = listed;
      this.furniture = assets.map(({ id, name }) => {
        const picture = element("canvas");
        const tile = tileOf(name, picture, () => actions.toggle("object", id));
        return { tile, kind: "object", asset: id, picture };
      });
      const tiles = (from: Tile[]) => from.map(({ tile }) => tile);
      this.element.replaceChildren(...tiles(this.marks), ...this.own, ...tiles(this.furniture));
    }
    for (const entry of [...this.marks, ...this.furniture]) {
      const { tile, kind, asset, picture } = entry;
      setAttribute(tile, "aria-pressed", actions.isAdding(kind, asset));
      if (!picture) continue;
      // A user's file is fetched when it is first placed, not for its picture.
      const look = library.lookOf(library.isAtHand(asset) ? asset : "");
      const shape = look.own?.model.whole ?? look.shape;
      if (shape !== entry.painted) paintThumbnail(picture, shape);
      entry.painted = shape;
    }
  }
}

/** The ways to mend the map. */
export class Mending {
  readonly element = element("div", { className: "palette" });
  private readonly tiles = new Map<string, HTMLElement>();

  constructor(private readonly actions: EditActions) {
    for (const [kind, [label, title]] of Object.entries(CORRECTIONS)) {
      const sign = element("i", { className: kind });
      const tile = tileOf(label, sign, () => actions.toggle(kind as Addable));
      this.tiles.set(kind, Object.assign(tile, { title }));
    }
    this.element.append(...this.tiles.values());
  }

  update(): void {
    for (const [kind, tile] of this.tiles) {
      setAttribute(tile, "aria-pressed", this.actions.isAdding(kind));
    }
  }
}

function tileOf(label: string, picture: HTMLElement, action: () => void): HTMLButtonElement {
  const tile = button("", action);
  picture.ariaHidden = "true";
  tile.title = label;
  tile.append(picture, element("span", {}, label));
  return tile;
}
