import type { MenuItem, MenuPage } from "../../../core/shared";
import type { EditActions } from "./actions";
import { type Addable, CORRECTIONS, KIND_NAMES, Outlining } from "./sketches";

export interface Menued {
  readonly actions: EditActions;
  readonly allowed: boolean;
  readonly isOpen: boolean;
  readonly canUndo: boolean;
  readonly canRedo: boolean;
  toggle(): void;
  askName(id: string): void;
}

/** The editor's page of the wrist menu. It shows what fits the moment, so that it stays short. */
export function menuPages(editor: Menued): MenuPage[] {
  const { actions } = editor;
  let browsing: (() => MenuItem[]) | undefined;
  const browse = (list?: () => MenuItem[]) => () => {
    browsing = list;
  };
  const choice = (label: string, kind: Addable, asset = ""): MenuItem => ({
    label,
    act: () => {
      browsing = undefined;
      actions.start(kind, asset);
    },
  });

  const catalogue = (): MenuItem[] => [
    { label: "Back", act: browse() },
    ...[...actions.library.assets.values()].map(({ id, name }) => choice(name, "object", id)),
  ];
  const corrections = (): MenuItem[] => [
    { label: "Back", act: browse() },
    ...Object.entries(CORRECTIONS).map(([kind, [label]]) => choice(label, kind as Addable)),
  ];
  const additions = (): MenuItem[] => [
    { label: "Furniture", act: browse(catalogue) },
    { label: "Mend the map", act: browse(corrections) },
    ...(["goal", "hazard", "keep_out"] as const).map((kind) => ({
      label: KIND_NAMES[kind],
      act: () => actions.start(kind),
    })),
  ];
  const items = (): MenuItem[] => {
    if (!editor.allowed) return [];
    const opener = { label: "Edit the scene", on: editor.isOpen, act: () => editor.toggle() };
    if (!editor.isOpen) browsing = undefined;
    if (!editor.isOpen) return [opener];
    if (browsing) return browsing();
    return [
      opener,
      { label: "Snap", on: actions.snap.on, act: () => actions.snap.toggle() },
      { label: "Undo", act: editor.canUndo ? () => actions.undo() : undefined },
      { label: "Redo", act: editor.canRedo ? () => actions.redo() : undefined },
      ...(sketchItems(actions) ?? [...selectionItems(editor), ...additions()]),
    ];
  };
  return [{ title: "Edit", items }];
}

function sketchItems(actions: EditActions): MenuItem[] | undefined {
  const { sketch } = actions;
  if (!sketch) return undefined;
  const isWhole = sketch instanceof Outlining && sketch.isWhole;
  return [
    { label: "Cancel", act: () => actions.start() },
    ...(isWhole ? [{ label: "Finish", act: () => actions.finish() }] : []),
  ];
}

function selectionItems(editor: Menued): MenuItem[] {
  const { selection } = editor.actions;
  const { nodes, only } = selection;
  if (!nodes.length) return [];
  const several = () => {
    selection.several = !selection.several;
  };
  return [
    ...(selection.unconfirmed.length ? [{ label: "Confirm", act: () => selection.confirm() }] : []),
    { label: "Several", on: selection.several, act: several },
    { label: "Duplicate", act: () => selection.duplicate() },
    { label: "Delete", act: () => selection.remove() },
    only
      ? { label: "Rename", act: () => editor.askName(only.node.id) }
      : { label: "Group", act: () => selection.group() },
    ...(only?.node.kind === "group" ? [{ label: "Ungroup", act: () => selection.ungroup() }] : []),
  ];
}
