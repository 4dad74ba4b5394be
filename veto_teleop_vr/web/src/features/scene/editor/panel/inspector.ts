import { button, element, setAttribute, setShown, setText } from "../../../../core/ui/dom";
import { isSpot, type Placed, type Placement } from "../../tree";
import type { EditActions } from "../actions";
import { MAX_NAME } from "../changes";
import { frameOf } from "../handles";
import { degrees } from "../steps";

const FIGURES: { field: keyof Placement; label: string; step: number }[] = [
  { field: "x", label: "x", step: 0.1 },
  { field: "y", label: "y", step: 0.1 },
  { field: "z", label: "Height", step: 0.05 },
  { field: "yaw", label: "Heading", step: 15 },
  { field: "scale", label: "Scale", step: 0.1 },
];

/** The selection's name and figures, to read and to type, and what can be done to it. */
export class Inspector {
  readonly element = element("div", { className: "inspector" });
  private readonly name = element("input", {
    type: "text",
    maxLength: MAX_NAME,
    ariaLabel: "Name",
  });
  private readonly count = element("b");
  private readonly figures = element("div", { className: "figures" });
  private readonly inputs = new Map<keyof Placement, HTMLInputElement>();
  private readonly confirm = titled("It is really there", "Confirm", () =>
    this.actions.selection.confirm(),
  );
  private readonly several: HTMLElement;
  private readonly group: HTMLElement;
  private readonly ungroup: HTMLElement;

  constructor(private readonly actions: EditActions) {
    const { selection } = actions;
    this.watch(this.name, (id) => selection.rename(id, this.name.value));
    for (const { field, label, step } of FIGURES) {
      const input = element("input", { type: "number", step: String(step) });
      const unit = field === "yaw" ? Math.PI / 180 : 1;
      this.watch(input, (id) => selection.set(id, field, input.valueAsNumber * unit));
      this.inputs.set(field, input);
      this.figures.append(element("label", {}, label, input));
    }
    this.several = titled("Choose several (Shift-click)", "Several", () => {
      selection.several = !selection.several;
    });
    this.group = titled("Ctrl+G", "Group", () => selection.group());
    this.ungroup = titled("Ctrl+Shift+G", "Ungroup", () => selection.ungroup());
    const buttons = element(
      "div",
      { className: "actions" },
      this.confirm,
      titled("Ctrl+D", "Duplicate", () => selection.duplicate()),
      this.several,
      this.group,
      this.ungroup,
      titled("Delete", "Delete", () => selection.remove()),
    );
    this.element.append(this.name, this.count, this.figures, buttons);
  }

  update(): void {
    const { store, selection, sketch } = this.actions;
    const nodes = sketch ? [] : store.shown.topmost(selection.ids);
    const only = nodes.length === 1 ? nodes[0] : undefined;
    setShown(this.element, nodes.length > 0);
    setShown(this.name, !!only);
    setShown(this.figures, !!only);
    setShown(this.count, !only);
    setText(this.count, `${nodes.length} things`);
    setAttribute(this.several, "aria-pressed", selection.several);
    setShown(this.confirm, selection.unconfirmed.length > 0);
    setShown(this.group, nodes.length > 1);
    setShown(this.ungroup, only?.node.kind === "group");
    if (only) this.fill(only);
  }

  focusName(): void {
    this.update();
    this.name.focus();
    this.name.select();
  }

  private fill(placed: Placed): void {
    const { id, name, kind } = placed.node;
    const show = (input: HTMLInputElement, value: string) => {
      if (input === document.activeElement) return;
      input.dataset.node = id;
      if (input.value !== value) input.value = value;
    };
    show(this.name, name);
    const frame = frameOf([placed]);
    for (const [field, input] of this.inputs) {
      const value = field === "yaw" ? degrees(placed.yaw) : Number(frame[field].toFixed(2));
      show(input, String(value));
      const isFlat = kind !== "object" && kind !== "group";
      input.disabled = (field === "z" && isFlat) || (field === "scale" && isSpot(kind));
    }
  }

  private watch(input: HTMLInputElement, commit: (id: string) => void): void {
    input.addEventListener("change", () => commit(input.dataset.node ?? ""));
    input.addEventListener("keydown", ({ key, isComposing }) => {
      if (key === "Escape") input.value = "";
      if (!isComposing && (key === "Enter" || key === "Escape")) input.blur();
    });
  }
}

function titled(title: string, label: string, action: () => void): HTMLElement {
  return Object.assign(button(label, action), { title });
}
