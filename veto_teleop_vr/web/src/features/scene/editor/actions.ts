import type { Vector3 } from "three";
import type { Viewpoint } from "../../../core/render/frames";
import type { Change } from "../../../protocol";
import type { Library } from "../objects/library";
import type { Store } from "../store";
import { isLine, isSpot, isZone, type Placed, type Point } from "../tree";
import { Snap } from "./changes";
import { carry, type Drag, handling, moving } from "./drags";
import { frameOf, type Gizmo, gizmoOf, type Handle, handleIn } from "./handles";
import { Selection } from "./selection";
import type { Sight } from "./sight";
import { type Addable, Outlining, Placing } from "./sketches";

export interface Reactions {
  warn(title: string, detail: string): void;
  /** A goal or a room is of little use until it has a name. */
  askName(id: string): void;
}

interface Press {
  drag?: Drag;
  /** What it does if it ends without having been dragged. */
  tap?: () => void;
  /** What it does however it ends, in place of sending the drag's changes. */
  drop?: () => void;
  dragged?: boolean;
}

/** Editing as rays and presses, the same from a mouse, a finger, a controller or a hand. */
export class EditActions {
  readonly selection: Selection;
  readonly snap = new Snap();
  /** What is being added. Without one, the pointer selects. */
  sketch: Placing | Outlining | undefined;
  gizmo: Gizmo | undefined;
  hovered: { handle?: Handle; id?: string } = {};
  /** Where the pointer lands. */
  target: Vector3 | undefined;
  private held: Press | undefined;
  /** The change in hand: shown, and not sent until it is let go. */
  private draft: Change[] = [];
  private draftIds: string[] = [];
  private nudged: Point | undefined;

  constructor(
    readonly store: Store,
    readonly library: Library,
    private readonly reactions: Reactions,
  ) {
    this.selection = new Selection(store);
  }

  get isDragging(): boolean {
    return !!this.held?.dragged || !!this.nudged;
  }

  /** Starts adding something, or with no kind goes back to selecting. */
  start(kind?: Addable, asset = ""): void {
    this.letGo();
    if (kind) this.selection.clear();
    if (kind === "object" || kind === "goal" || kind === "room")
      this.sketch = new Placing(kind, asset, this);
    else this.sketch = kind && new Outlining(kind, this);
  }

  /** Starts adding something, or stops if it is being added already. */
  toggle(kind: Addable, asset = ""): void {
    this.start(this.isAdding(kind, asset) ? undefined : kind, asset);
  }

  isAdding(kind: string, asset = ""): boolean {
    const { sketch } = this;
    return sketch?.kind === kind && (sketch instanceof Outlining || sketch.asset === asset);
  }

  hover(sight: Sight | undefined): void {
    const { sketch, store } = this;
    if (this.nudged) return;
    this.hovered = {};
    this.target = sight?.floor;
    sketch?.hover(sight);
    if (sketch instanceof Placing) store.preview(sketch.changes);
    if (sketch || !sight) return;
    const handle = handleIn(sight, this.gizmo);
    const hit = handle ? undefined : sight.node(store.settled, this.library);
    this.hovered = { handle, id: hit && this.selection.meantBy(hit.placed).node.id };
    this.target = handle?.at ?? hit?.point ?? this.target;
  }

  /** `adds` is Shift. Returns whether a drag from here is the editor's, and not the camera's. */
  press(sight: Sight, adds: boolean): boolean {
    this.letGo();
    this.hover(sight);
    const { sketch } = this;
    if (sketch instanceof Placing) this.held = this.pressToPlace(sketch, sight, adds);
    else if (sketch) this.held = { tap: () => this.addCorner(sketch) };
    else this.held = this.pressToSelect(sight, adds);
    if (this.held.drag) this.draftIds = this.selection.nodes.map(({ node }) => node.id);
    return !!this.held.drag;
  }

  /** Call once the pointer has moved enough to be no tap. */
  drag(sight: Sight): void {
    const { held } = this;
    if (!held) return;
    held.dragged = true;
    if (!held.drag) return;
    this.target = sight.atHeight(0);
    this.draft = held.drag(sight, this.selection.nodes) ?? this.draft;
    this.store.preview(this.draft);
  }

  release(): void {
    const { held, draft } = this;
    this.letGo();
    if (held?.drop) held.drop();
    else if (held && !held.dragged) held.tap?.();
    else void this.store.commit(draft);
  }

  /** Ends a drag and changes nothing. */
  letGo(): void {
    this.held = this.nudged = undefined;
    this.draft = this.draftIds = [];
    this.store.preview([]);
  }

  /** Moves the selection a step, if it can. All the steps up to `release` are one edit. */
  nudge(dx: number, dy: number): boolean {
    const { nodes } = this.selection;
    if (this.held || !nodes.length) return false;
    const { x, y } = this.nudged ?? frameOf(nodes);
    this.nudged = { x: x + dx, y: y + dy };
    this.draftIds = nodes.map(({ node }) => node.id);
    this.draft = carry(nodes, this.nudged);
    this.store.preview(this.draft);
    return true;
  }

  /** Adds the zone being drawn. If it is refused, its corners come back to be mended. */
  async finish(): Promise<void> {
    const { sketch } = this;
    if (!(sketch instanceof Outlining) || !sketch.isWhole) return;
    this.start();
    if (!(await this.selection.add(sketch.changes))) this.sketch ??= sketch;
  }

  /** Takes back one thing: the drag, the sketch or the selection. Returns whether there was one. */
  back(): boolean {
    if (this.isDragging) this.letGo();
    else if (this.sketch) this.start();
    else if (this.selection.nodes.length) this.selection.clear();
    else return false;
    return true;
  }

  /** While a zone is being drawn, this takes back its last corner. */
  undo(): void {
    const { sketch } = this;
    if (this.isDragging) this.letGo();
    else if (sketch instanceof Outlining && sketch.corners.length) sketch.corners.pop();
    else void this.store.retrace("Undo");
  }

  redo(): void {
    if (!this.isDragging) void this.store.retrace("Redo");
  }

  /** Call when the server's scene has changed, with the nodes that were selected until then. */
  onScene(selected: Placed[]): void {
    const gone = selected.find(({ node }) => !this.store.settled.nodes.has(node.id));
    if (!gone || !this.draftIds.includes(gone.node.id)) return;
    this.letGo();
    this.reactions.warn("It is gone", `${gone.node.name} was removed while you held it.`);
  }

  /** The handles keep their size on screen, so they are laid out for each frame. */
  layOut(viewpoint: Viewpoint): void {
    const nodes = this.sketch ? [] : this.store.shown.topmost(this.selection.ids);
    this.gizmo = gizmoOf(nodes, this.library, viewpoint);
  }

  private addCorner(sketch: Outlining): void {
    if (!sketch.closes) sketch.addCorner();
    if (sketch.closes || (isLine(sketch.kind) && sketch.isWhole)) void this.finish();
  }

  private pressToPlace(sketch: Placing, sight: Sight, goesOn: boolean): Press {
    if (!sketch.hover(sight)) {
      return {
        tap: () => this.reactions.warn("Not placed", "Choose mapped floor that is in sight."),
      };
    }
    return {
      drag: (now) => {
        sketch.turn(now);
        return sketch.changes;
      },
      drop: () => {
        const { changes, kind, asset } = sketch;
        this.start(goesOn ? kind : undefined, asset);
        void this.selection.add(changes);
        const id = changes[0]?.node.id;
        if (id && isSpot(kind) && !goesOn) this.reactions.askName(id);
      },
    };
  }

  private pressToSelect(sight: Sight, adds: boolean): Press {
    const { selection, snap } = this;
    const { handle } = this.hovered;
    if (handle) return { drag: handling(selection.nodes, sight, handle, snap) };
    const hit = sight.node(this.store.settled, this.library);
    if (!hit) return adds || selection.several ? {} : { tap: () => selection.clear() };
    const { placed, point } = hit;
    const choose = () => selection.choose(selection.meantBy(placed).node.id, adds);
    if (selection.holds(placed)) {
      const tap = adds || selection.several ? choose : () => selection.enter(placed);
      return { drag: moving(selection.nodes, sight, point, snap), tap };
    }
    // A zone covers much of the floor, where a drag must still move the view.
    if (isZone(placed.node)) return { tap: choose };
    choose();
    return { drag: moving(selection.nodes, sight, point, snap) };
  }
}
