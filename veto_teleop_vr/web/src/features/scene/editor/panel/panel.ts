import { button, byId, element, setAttribute, setShown } from "../../../../core/ui/dom";
import type { Asset } from "../../../../protocol";
import type { EditActions } from "../actions";
import { Outlining, Placing } from "../sketches";
import { Inspector } from "./inspector";
import { Outliner } from "./outliner";
import { Mending, Palette } from "./palette";

type Page = Palette | Mending | Outliner;

export interface PanelState {
  allowed: boolean;
  open: boolean;
  canUndo: boolean;
  canRedo: boolean;
}

export interface PanelActions {
  toggle(): void;
  upload(files: File[]): void;
  withdraw(asset: Asset): void;
}

/** The editor's button and its panel on a screen. */
export class Panel {
  readonly inspector: Inspector;
  private readonly section = byId("editor");
  private readonly opener: HTMLButtonElement;
  private readonly undo: HTMLButtonElement;
  private readonly redo: HTMLButtonElement;
  private readonly snap: HTMLButtonElement;
  private readonly finish: HTMLButtonElement;
  private readonly remove: HTMLElement;
  private readonly sketching: HTMLElement;
  private readonly tabs: { tab: HTMLElement; page: Page }[];
  private page: Page;

  constructor(
    private readonly actions: EditActions,
    { toggle, upload, withdraw }: PanelActions,
  ) {
    this.opener = Object.assign(button("Edit", toggle), { id: "editor-open", hidden: true });
    this.opener.prepend(element("kbd", {}, "E"));
    byId("feature-tools").prepend(this.opener);

    this.inspector = new Inspector(actions);
    this.page = new Palette(actions, upload);
    this.tabs = Object.entries({
      Add: this.page,
      Map: new Mending(actions),
      Scene: new Outliner(actions),
    }).map(([label, page]) => ({ page, tab: button(label, () => this.turnTo(page), "tab") }));
    this.undo = sign("Undo", "Ctrl+Z", () => actions.undo());
    this.redo = sign("Redo", "Ctrl+Shift+Z", () => actions.redo());
    this.snap = sign("Snap", "to 10 cm and 15°", () => actions.snap.toggle());
    this.finish = button("Finish", () => actions.finish(), "primary");
    const cancel = button("Cancel", () => actions.start());
    this.remove = button("Remove from catalogue", () => this.upload && withdraw(this.upload));
    const buttons = [this.finish, this.remove, cancel];
    this.sketching = element("div", { className: "actions sketching" }, ...buttons);
    this.section.append(
      element("header", {}, ...this.tabs.map(({ tab }) => tab), this.undo, this.redo, this.snap),
      ...this.tabs.map(({ page }) => page.element),
      this.inspector.element,
      this.sketching,
    );
  }

  update({ allowed, open, canUndo, canRedo }: PanelState): void {
    const { sketch, snap, hovered } = this.actions;
    setShown(this.opener, allowed);
    setAttribute(this.opener, "aria-pressed", open);
    setShown(this.section, open);
    const doing = sketch ? "adding" : hovered.handle || hovered.id ? "pointing" : "selecting";
    setAttribute(document.body, "data-editing", open && doing);
    if (!open) return;
    this.undo.disabled = !canUndo;
    this.redo.disabled = !canRedo;
    setAttribute(this.snap, "aria-pressed", snap.on);
    for (const { tab, page } of this.tabs) {
      setAttribute(tab, "aria-pressed", page === this.page);
      setShown(page.element, page === this.page);
    }
    setShown(this.sketching, !!sketch);
    setShown(this.remove, !!this.upload);
    setShown(this.finish, sketch instanceof Outlining);
    this.finish.disabled = !(sketch instanceof Outlining && sketch.isWhole);
    this.inspector.update();
    this.page.update();
  }

  /** The uploaded model that is being placed. */
  private get upload(): Asset | undefined {
    const { sketch, library } = this.actions;
    const asset = sketch instanceof Placing ? library.assets.get(sketch.asset) : undefined;
    return asset?.path ? asset : undefined;
  }

  private turnTo(page: Page): void {
    this.page = page;
  }
}

/** A button that the style sheet draws as a sign. */
function sign(name: string, more: string, action: () => void): HTMLButtonElement {
  const made = button("", action, `sign ${name.toLowerCase()}`);
  return Object.assign(made, { ariaLabel: name, title: `${name} (${more})` });
}
