import type { MenuItem, MenuPage } from "../cockpit";
import { KIND_NAMES, Outlining } from "./sketches";
import type { Workbench } from "./workbench";

export interface Menued {
  readonly bench: Workbench;
  readonly allowed: boolean;
  readonly isOpen: boolean;
  readonly canUndo: boolean;
  readonly canRedo: boolean;
  toggle(): void;
  askName(id: string): void;
}

/** The editor's page of the wrist menu. It shows what fits the moment, so that it stays short. */
export function menuPages(editor: Menued): MenuPage[] {
  const { bench } = editor;
  let browsing = false;
  const browse = (on: boolean) => () => {
    browsing = on;
  };

  const catalogue = (): MenuItem[] => [
    { label: "Back", act: browse(false) },
    ...[...bench.library.assets.values()].map(({ id, name }) => ({
      label: name,
      act: () => {
        browsing = false;
        bench.start("object", id);
      },
    })),
  ];
  const additions = (): MenuItem[] => [
    { label: "Furniture", act: browse(true) },
    ...(["goal", "hazard", "keep_out"] as const).map((kind) => ({
      label: KIND_NAMES[kind],
      act: () => bench.start(kind),
    })),
  ];
  const items = (): MenuItem[] => {
    if (!editor.allowed) return [];
    const opener = { label: "Edit the scene", on: editor.isOpen, act: () => editor.toggle() };
    browsing &&= editor.isOpen;
    if (!editor.isOpen) return [opener];
    if (browsing) return catalogue();
    return [
      opener,
      { label: "Snap", on: bench.snap.on, act: () => bench.snap.toggle() },
      { label: "Undo", act: editor.canUndo ? () => bench.undo() : undefined },
      { label: "Redo", act: editor.canRedo ? () => bench.redo() : undefined },
      ...(sketchItems(bench) ?? [...selectionItems(editor), ...additions()]),
    ];
  };
  return [{ title: "Edit", items }];
}

function sketchItems(bench: Workbench): MenuItem[] | undefined {
  const { sketch } = bench;
  if (!sketch) return undefined;
  const isWhole = sketch instanceof Outlining && sketch.isWhole;
  return [
    { label: "Cancel", act: () => bench.start() },
    ...(isWhole ? [{ label: "Finish", act: () => bench.finish() }] : []),
  ];
}

function selectionItems(editor: Menued): MenuItem[] {
  const { selection } = editor.bench;
  const { nodes, only } = selection;
  if (!nodes.length) return [];
  const several = () => {
    selection.several = !selection.several;
  };
  return [
    { label: "Several", on: selection.several, act: several },
    { label: "Duplicate", act: () => selection.duplicate() },
    { label: "Delete", act: () => selection.remove() },
    only
      ? { label: "Rename", act: () => editor.askName(only.node.id) }
      : { label: "Group", act: () => selection.group() },
    ...(only?.node.kind === "group" ? [{ label: "Ungroup", act: () => selection.ungroup() }] : []),
  ];
}
