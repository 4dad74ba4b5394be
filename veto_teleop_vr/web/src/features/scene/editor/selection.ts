import type { Change } from "../../../protocol";
import type { Store } from "../store";
import { lineOf, type Placed, type Placement } from "../tree";
import {
  adopting,
  copying,
  freeName,
  grouping,
  MAX_NAME,
  namesIn,
  removal,
  setting,
  ungrouping,
} from "./changes";
import { allowedScale, carry } from "./drags";

const CONFIRMED = { status: "confirmed" } as const;

/** The nodes that this person has chosen, and what can be done to them in one step. */
export class Selection {
  ids: string[] = [];
  /** Each choice adds to the others, as with Shift, for those who have no keyboard. */
  several = false;

  constructor(private readonly store: Store) {}

  get nodes(): Placed[] {
    return this.store.settled.topmost(this.ids);
  }

  get only(): Placed | undefined {
    const { nodes } = this;
    return nodes.length === 1 ? nodes[0] : undefined;
  }

  clear(): void {
    this.ids = [];
    this.several = false;
  }

  choose(id: string, adds: boolean): void {
    if (!adds && !this.several) this.ids = [id];
    else if (this.ids.includes(id)) this.ids = this.ids.filter((other) => other !== id);
    else this.ids = [...this.ids, id];
  }

  holds(placed: Placed): boolean {
    return lineOf(placed).some(({ node }) => this.ids.includes(node.id));
  }

  /** What pointing at a node means: its outermost group, unless the person is working inside it. */
  meantBy(placed: Placed): Placed {
    const entered = new Set(this.nodes.flatMap(({ parent }) => lineOf(parent)));
    return lineOf(placed).find((step) => !entered.has(step)) ?? placed;
  }

  /** One level further in, towards a node of a selected group. */
  enter(placed: Placed): void {
    const line = lineOf(placed).map(({ node }) => node.id);
    this.ids = [line[line.findIndex((id) => this.ids.includes(id)) + 1] ?? placed.node.id];
  }

  /** Commits changes, and selects the nodes that they add. */
  add(changes: Change[]): Promise<boolean> {
    const answer = this.store.commit(changes);
    const added = changes.filter(({ action }) => action === "add").map(({ node }) => node.id);
    const made = this.store.settled.topmost(added).map(({ node }) => node.id);
    if (made.length) [this.ids, this.several] = [made, false];
    return answer;
  }

  duplicate(): void {
    void this.add(copying(this.nodes, namesIn(this.store.settled)));
  }

  /** The objects that the cameras have recognised, and that nobody has confirmed. */
  get unconfirmed(): Placed[] {
    return this.nodes.filter(({ node }) => node.status === "seen");
  }

  confirm(): void {
    const changes = this.unconfirmed.map((each) => setting(each, ["status"], CONFIRMED));
    void this.store.commit(changes);
  }

  remove(): void {
    void this.store.commit(this.nodes.map(removal));
    this.clear();
  }

  group(): void {
    const { nodes } = this;
    const name = freeName("Group", namesIn(this.store.settled));
    if (nodes.length) void this.add(grouping(nodes, name));
  }

  ungroup(): void {
    const { only } = this;
    if (only?.node.kind !== "group") return;
    void this.store.commit(ungrouping(only));
    this.ids = only.children.map(({ node }) => node.id);
  }

  /** Into a group, or out of all with an empty id. */
  moveInto(groupId: string): void {
    void this.store.commit(adopting(this.nodes, this.store.settled.nodes.get(groupId)));
  }

  // These two take ids, since what is selected can change while a person types.

  rename(id: string, text: string): void {
    const placed = this.store.settled.nodes.get(id);
    const name = [...text.trim()].slice(0, MAX_NAME).join("");
    if (!placed || !name || name === placed.node.name) return;
    // Whoever names a thing vouches for it.
    const isNew = placed.node.status === "seen";
    const fields = isNew ? (["name", "status"] as const) : (["name"] as const);
    void this.store.commit([setting(placed, [...fields], { name, ...(isNew && CONFIRMED) })]);
  }

  set(id: string, field: keyof Placement, value: number): void {
    const nodes = this.store.settled.topmost([id]);
    if (!nodes.length || !Number.isFinite(value)) return;
    const allowed = field === "scale" ? allowedScale(nodes, value) : value;
    void this.store.commit(carry(nodes, { [field]: allowed }));
  }
}
