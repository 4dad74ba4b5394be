import type { Feature, Services } from "../../core/feature";
import { covers } from "../../core/link/connection";
import type { Viewpoint } from "../../core/render/frames";
import type { MenuItem } from "../../core/shared";
import { button, byId, element, setAttribute, setShown, setText } from "../../core/ui/dom";
import {
  type DisplayBatch,
  type DisplayChoice,
  type LiveTopic,
  MAX_DISPLAYS,
  type OfferedDisplay,
  type ServerEvent,
} from "../../protocol";
import { Card } from "./card";
import { Chooser, NUMBER_KINDS } from "./chooser";
import { Display, keyOf } from "./display";
import { DisplayLink } from "./link";
import { Overlays } from "./overlays";
import { Shapes } from "./shapes";

const LINES_IN_VR = 4;

/** The lab's own topics: in the level, in a panel, and on the wrist. */
export class Displays implements Feature {
  look = 0;
  private readonly shown = new Map<string, { display: Display; card: Card }>();
  private readonly shapes = new Shapes();
  private readonly overlays = new Overlays();
  private readonly link: DisplayLink;
  private readonly chooser = new Chooser((choice) => this.addOwn(choice));
  private readonly list = element("ul");
  private readonly note = element("p", { className: "problem" });
  private readonly adder = element("details", {}, element("summary", {}, "Add a topic"));
  private readonly panel = element(
    "section",
    { id: "displays", className: "panel lab-panel", ariaLabel: "Topics", hidden: true },
    this.list,
    this.note,
    this.adder,
  );
  private readonly opener = button("Topics", () => {
    this.isOpen = !this.isOpen;
    this.adder.open = !this.shown.size;
    this.tick();
  });
  private isOpen = false;
  private addingRole = "admin";
  private topics: LiveTopic[] = [];
  /** In VR: whether the menu lists the live topics, and which of them it asks about. */
  private choosing: { topic?: LiveTopic } | undefined;
  private isOutdated = false;

  constructor(private readonly services: Services) {
    this.link = new DisplayLink(services.link, (batch) => this.accept(batch));
    services.scenery.add(this.shapes, this.overlays);
    this.adder.append(this.chooser.element);
    byId("places").before(this.panel);
    this.opener.id = "topics-open";
    byId("help-open").before(this.opener);
    services.shared.menu.push({ title: "Topics", items: () => this.menuItems() });
  }

  onEvent(event: ServerEvent): void {
    if (event.type !== "Displays") return;
    this.addingRole = event.addingRole;
    const isNew = ({ choice }: OfferedDisplay) => !this.shown.has(keyOf(choice));
    for (const { choice, label } of event.offered.filter(isNew)) {
      this.add(new Display(choice, label, true));
      this.isOpen = true;
    }
  }

  tick(): void {
    const { shared } = this.services;
    const isOffered = !shared.cameraOnly && (this.mayAdd || this.shown.size > 0);
    const isLooking = isOffered && (!document.hidden || shared.body.inVr);
    const wanted = this.displays.filter(({ isOn }) => isOn && isLooking);
    const isChoosing = shared.body.inVr ? !!this.choosing : this.isOpen && this.adder.open;
    const choices = wanted.map(({ choice }) => choice);
    this.link.ask({ type: "WantDisplays", choices, wantsTopics: isChoosing && this.mayAdd });
    for (const { display, card } of this.shown.values()) {
      if (!this.link.isOpen || !wanted.includes(display)) this.forget(display);
      card.update(this.link.problem || "Waiting…");
    }
    setShown(this.opener, isOffered);
    setAttribute(this.opener, "aria-pressed", this.isOpen);
    setShown(this.panel, isOffered && this.isOpen);
    setShown(this.adder, this.mayAdd && this.shown.size < MAX_DISPLAYS);
    setText(this.note, this.shapes.isThinned ? "Thinned, since there is too much to draw." : "");
  }

  update(viewpoint: Viewpoint): void {
    const { share } = this.services.viewport.budget;
    if (this.isOutdated || share !== this.shapes.share) {
      this.isOutdated = false;
      const drawings = this.displays.flatMap(({ drawing }) => drawing ?? []);
      this.shapes.show(drawings, share);
      this.overlays.show(this.displays);
    }
    this.overlays.update(viewpoint);
  }

  probe(): object {
    return { displays: { ...this.shapes.drawn, ...this.overlays.drawn } };
  }

  private get displays(): Display[] {
    return [...this.shown.values()].map(({ display }) => display);
  }

  private get mayAdd(): boolean {
    return covers(this.services.link.granted, this.addingRole);
  }

  private async accept({ statuses, drawings, hasTopics, topics }: DisplayBatch): Promise<void> {
    if (hasTopics) {
      this.topics = topics;
      this.chooser.list(topics);
    }
    const find = ({ choice }: { choice: DisplayChoice }) => this.shown.get(keyOf(choice))?.display;
    for (const status of statuses) find(status)?.setStatus(status);
    for (const drawing of drawings) {
      await find(drawing)?.setDrawing(drawing);
      if (find(drawing)?.status?.form !== "picture") this.redraw();
    }
  }

  private addOwn(part: Omit<DisplayChoice, "robot">): void {
    const robot = part.kind === "trail" ? this.robotFor(part.topic) : "";
    const label = [part.topic, part.field, robot && `on ${robot}`].filter(Boolean).join(" ");
    const choice = { ...part, robot };
    const known = this.shown.get(keyOf(choice));
    if (known) known.display.isOn = true;
    else if (this.shown.size < MAX_DISPLAYS) this.add(new Display(choice, label, false));
    this.choosing = undefined;
  }

  /** The one in whose namespace the topic is, or else the selected one. */
  private robotFor(topic: string): string {
    const { lab, operator } = this.services;
    const home = topic.split("/")[1] ?? "";
    return lab.robots.has(home) ? home : (operator.selected?.name ?? "");
  }

  private add(display: Display): void {
    const { dials } = this.services.shared;
    const card = new Card(
      display,
      () => this.toggle(display),
      () => {
        this.forget(display);
        card.element.remove();
        dials.splice(dials.indexOf(display.dial), 1);
        this.shown.delete(keyOf(display.choice));
      },
    );
    this.shown.set(keyOf(display.choice), { display, card });
    this.list.append(card.element);
    dials.push(display.dial);
  }

  private toggle(display: Display): void {
    display.isOn = !display.isOn;
    this.tick();
  }

  private forget(display: Display): void {
    if (display.drawing) this.redraw();
    display.forget();
  }

  private redraw(): void {
    this.isOutdated = true;
    this.look++;
  }

  private menuItems(): MenuItem[] {
    if (this.services.shared.cameraOnly) return [];
    if (this.choosing) return this.choosingItems(this.choosing.topic);
    const items = this.displays.flatMap((display) => {
      const { label, isOn, status, valueText } = display;
      const lines = [status?.problem, valueText, ...(status?.lines ?? []).slice(0, LINES_IN_VR)];
      const texts = lines.flatMap((line) => (line ? [{ label: line }] : []));
      return [{ label, on: isOn, act: () => this.toggle(display) }, ...texts];
    });
    return [...items, ...(this.mayAdd ? [{ label: "Add a topic", act: this.choose({}) }] : [])];
  }

  private choosingItems(topic: LiveTopic | undefined): MenuItem[] {
    const back = { label: "Back", act: this.choose(undefined) };
    if (topic) {
      const add = (kind: DisplayChoice["kind"]) => () =>
        this.addOwn({ topic: topic.name, field: "data", kind });
      return [back, ...NUMBER_KINDS.map((kind) => ({ label: `As a ${kind}`, act: add(kind) }))];
    }
    const items = this.topics.map((each) => ({
      label: each.name,
      act:
        each.numbers.join() === "data"
          ? this.choose({ topic: each })
          : () => this.addOwn({ topic: each.name, field: "", kind: "" }),
    }));
    return [back, ...items];
  }

  private choose(choosing: Displays["choosing"]): () => void {
    return () => {
      this.choosing = choosing;
    };
  }
}
