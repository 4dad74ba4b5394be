import { Matrix4 } from "three";
import { type Alert, calm, sentence, warning } from "../../../core/control/briefing";
import type { Feature, Services } from "../../../core/feature";
import { ask } from "../../../core/link/http";
import type { Fleet } from "../../../core/render/fleet";
import type { Viewpoint } from "../../../core/render/frames";
import { type Asset, MAX_ASSET_BYTES, type ServerEvent } from "../../../protocol";
import { Library } from "../objects/library";
import { Objects } from "../objects/objects";
import { Play } from "../play/play";
import { Store } from "../store";
import { cornersOf } from "../tree";
import { EditActions } from "./actions";
import { MAX_NAME } from "./changes";
import { Keys } from "./keys";
import { menuPages } from "./menu";
import { Mouse } from "./mouse";
import { Overlay } from "./overlay";
import { Panel } from "./panel/panel";
import { Outlining } from "./sketches";
import { EditTool } from "./tool";

const MAGIC = "glTF";

/** Adds a .glb to the lab's catalogue and gives its id. Rejects with a sentence. */
export async function upload(file: File): Promise<string> {
  if (file.size > MAX_ASSET_BYTES) {
    throw new Error(`It is larger than ${MAX_ASSET_BYTES / 2 ** 20} MB.`);
  }
  if ((await file.slice(0, MAGIC.length).text()) !== MAGIC) {
    throw new Error("It is not a .glb file. Export the model as binary glTF.");
  }
  const stem = file.name.replace(/\.glb$/i, "").trim();
  const name = [...stem].slice(0, MAX_NAME).join("") || "Model";
  const response = await ask("POST", `assets?${new URLSearchParams({ name })}`, file);
  return String((await response.json()).id);
}

/** Takes an uploaded model out of the catalogue. The lab refuses while an object uses it. */
export async function withdraw({ path }: Asset): Promise<void> {
  await ask("DELETE", path);
}

/** Takes files dropped anywhere on the page, which the browser would otherwise leave for them. */
export function watchDrops(take: (files: File[]) => void): void {
  for (const type of ["dragover", "drop"] as const) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (type === "drop") take([...event.dataTransfer.files]);
    });
  }
}

const NOTE_MS = 6000;

/** Shows the scene to everyone, and lets operators change it. */
export class Editor implements Feature {
  isOpen = false;
  readonly actions: EditActions;
  private readonly objects: Objects;
  private readonly play: Play;
  private readonly overlay: Overlay;
  private readonly tool: EditTool;
  private readonly mouse: Mouse;
  private readonly panel: Panel;
  private readonly fleet: Fleet;
  private note: { alert: Alert; until: number } | undefined;
  private updatedAt = 0;

  constructor(private readonly services: Services) {
    const { link, scenery, shared } = services;
    const warn = (title: string, detail: string) => this.warn(title, detail);
    const library = new Library(({ name }, why) => warn(`${name} is drawn as a box`, why));
    const askName = (id: string) => this.askName(id);
    this.actions = new EditActions(new Store(link, warn), library, { warn, askName });
    this.play = new Play(services, this.actions.store, library);
    this.objects = new Objects(library, this.play.astray);
    this.overlay = new Overlay(this.actions);
    this.tool = new EditTool(this.actions, services);
    this.mouse = new Mouse(this.actions, services, () => this.isOpen && !shared.immersion);
    const take = (files: File[]) => void this.upload(files);
    this.panel = new Panel(this.actions, {
      toggle: () => this.toggle(),
      upload: take,
      withdraw: (asset) =>
        withdraw(asset).then(
          () => this.actions.start(),
          (error: Error) => warn(`${asset.name} was not removed`, error.message),
        ),
    });
    new Keys(this.actions, services, this);
    watchDrops(take);

    this.fleet = scenery.fleet;
    scenery.add(this.objects, this.play, this.overlay);
    scenery.spheres.explain = (proximity) => this.objects.explain(proximity);
    shared.menu.push(...menuPages(this));
    shared.notes.push(() =>
      this.note && performance.now() < this.note.until ? this.note.alert : undefined,
    );
  }

  get allowed(): boolean {
    const { operator, shared } = this.services;
    return operator.mayDrive && !shared.isParticipant && !!this.actions.store.scene;
  }

  get canUndo(): boolean {
    const { sketch, store } = this.actions;
    if (sketch instanceof Outlining && sketch.corners.length) return true;
    return !!store.scene?.canUndo.includes(this.services.lab.operatorId);
  }

  get canRedo(): boolean {
    return !!this.actions.store.scene?.canRedo.includes(this.services.lab.operatorId);
  }

  get ownsDrag(): boolean {
    return this.mouse.ownsDrag;
  }

  get look(): string {
    const { store, library, selection, sketch } = this.actions;
    const corners = sketch instanceof Outlining && sketch.corners.length;
    const editing = this.isOpen && [this.mouse.look, selection.ids, corners];
    return [store.version, library.version, editing, this.play.look].join();
  }

  toggle(): void {
    const { shared, operator } = this.services;
    this.isOpen = !this.isOpen && this.allowed;
    this.mouse.cancel();
    this.actions.start();
    this.actions.selection.clear();
    if (this.isOpen) {
      // A goal under way goes on: its robot is a good reason to draw a zone.
      operator.pilot.interrupt();
      operator.aim.active = false;
      shared.tool = this.tool;
    } else if (shared.tool === this.tool) shared.tool = undefined;
    this.tick();
  }

  refuseDriving(): void {
    this.show(calm("Leave the editor to move a robot"));
  }

  onEvent(event: ServerEvent): void {
    const { store, library, selection } = this.actions;
    if (event.type === "Scene" || event.type === "SceneChanges") {
      const selected = selection.nodes;
      library.stock(event.assets);
      store.accept(event);
      this.actions.onScene(selected);
    } else if (event.type === "RobotMeshes") {
      this.fleet.ownBodies.load(event.meshes, (model, why) =>
        this.warn(`The mesh of ${model} did not load`, why),
      );
    }
  }

  tick(): void {
    const { allowed, canUndo, canRedo } = this;
    if (this.isOpen && (!allowed || this.services.shared.tool !== this.tool)) this.toggle();
    this.panel.update({ allowed, open: this.isOpen, canUndo, canRedo });
  }

  update(viewpoint: Viewpoint, seconds: number): void {
    this.play.update(seconds, this.isOpen);
    this.overlay.visible = this.isOpen;
    if (this.isOpen) {
      if (!this.services.shared.immersion) this.mouse.update();
      this.actions.layOut(viewpoint);
      this.overlay.update(viewpoint);
    }
    this.objects.dress(this.services.lab.looks, this.isOpen);
    this.objects.update(this.actions.store.shown, viewpoint, this.updatedAt);
    this.updatedAt = performance.now();
  }

  askName(id: string): void {
    const { immersion } = this.services.shared;
    const { store, selection } = this.actions;
    if (!immersion) this.panel.inspector.focusName();
    void immersion
      ?.askText("Name", store.settled.nodes.get(id)?.node.name ?? "")
      .then((text) => selection.rename(id, text ?? ""));
  }

  probe(): object {
    const { store, selection, sketch, gizmo, library } = this.actions;
    const { camera } = this.services.viewport;
    const nodes = [...store.shown.nodes.values()].map((placed) => {
      const { node, x, y, z, yaw, scale } = placed;
      return { ...node, x, y, z, yaw, scale, corners: cornersOf(placed) };
    });
    const editor = {
      open: this.isOpen,
      adding: sketch?.kind ?? null,
      dragging: this.actions.isDragging,
      revision: store.scene?.revision ?? null,
      waiting: store.waiting,
      nodes,
      selected: selection.nodes.map(({ node }) => node.name),
      handles: gizmo?.handles.map(({ kind, index, at }) => ({ kind, index, at: at.toArray() })),
      objects: this.objects.drawn,
      named: this.objects.recognised.drawn,
      tinted: this.objects.tinted,
      warned: this.objects.warned.map(({ node }) => node.name),
      models: library.models.length,
      ownBodies: this.fleet.ownBodies.loaded,
      toScreen: new Matrix4()
        .multiplyMatrices(camera.projectionMatrix, camera.matrixWorldInverse)
        .toArray(),
    };
    return { editor, play: this.play.probe() };
  }

  private async upload(files: File[]): Promise<void> {
    for (const file of files) {
      try {
        if (!this.allowed) throw new Error("You may not edit this lab's scene.");
        this.show(calm(`Sending ${file.name}`), Number.POSITIVE_INFINITY);
        const id = await upload(file);
        this.note = undefined;
        if (!this.isOpen) this.toggle();
        this.actions.start("object", id);
      } catch (error) {
        this.warn(`${file.name} was not added`, error instanceof Error ? error.message : "");
      }
    }
  }

  private warn(title: string, detail: string): void {
    const alert = warning(title, sentence(detail));
    this.show(alert);
    this.services.shared.tell(alert);
  }

  private show(alert: Alert, milliseconds = NOTE_MS): void {
    this.note = { alert, until: performance.now() + milliseconds };
  }
}
