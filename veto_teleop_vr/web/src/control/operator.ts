import type { Lab } from "../lab/lab";
import type { TrackedRobot } from "../lab/robot";
import type { Connection, LinkListener } from "../link/connection";
import type { ServerEvent } from "../protocol";
import { Pilot } from "./pilot";

export type Scheme = "keyboard" | "gamepad" | "touch" | "vr";

const NOTICE_MS = 6000;

/** What this person does to robots, from whichever device: pick, take, drive, stop, reset. */
export class Operator implements LinkListener {
  readonly pilot: Pilot;
  /** The device used last, whose buttons the hints name. */
  scheme: Scheme = matchMedia("(pointer: coarse)").matches ? "touch" : "keyboard";
  showsRays = false;
  private selectedName = "";
  private subscribedName = "";
  private leasedName = "";
  private requests = 0;
  private lastNotice = { text: "", until: 0 };

  constructor(
    private readonly link: Connection,
    private readonly lab: Lab,
  ) {
    this.pilot = new Pilot(
      (drive) => link.send(drive),
      () => this.drivable,
    );
  }

  get selected(): TrackedRobot | undefined {
    return this.lab.robots.get(this.selectedName);
  }

  get inControl(): boolean {
    return !!this.selected && this.selected === this.lab.leased;
  }

  /** Why the last action failed, for a few seconds. */
  get notice(): string {
    return performance.now() < this.lastNotice.until ? this.lastNotice.text : "";
  }

  /** Only the selected robot moves, so the one on screen is the one that Stop acts on. */
  private get drivable(): TrackedRobot | undefined {
    return this.inControl && this.selected?.state?.stopped === false ? this.selected : undefined;
  }

  onEvent(event: ServerEvent): void {
    if (event.type === "Reply" && !event.ok) this.notify(event.reason);
    if (event.type === "Roster") this.onRoster();
    // A stop can be latched and reset between two ticks of the pilot.
    if (event.type === "State" && event.stopped && event.robot === this.selectedName) {
      this.pilot.interrupt();
    }
  }

  onLinkDown(): void {
    this.pilot.interrupt();
    this.subscribedName = "";
    this.leasedName = "";
  }

  notify(text: string): void {
    this.lastNotice = { text, until: performance.now() + NOTICE_MS };
  }

  select(name: string): void {
    this.selectedName = name;
    this.pilot.refresh();
    this.subscribe();
  }

  selectNext(): void {
    const names = [...this.lab.robots.keys()];
    this.select(names[(names.indexOf(this.selectedName) + 1) % names.length] ?? "");
  }

  toggleControl(): void {
    const robot = this.selected;
    if (!robot) return;
    this.notify("");
    if (this.inControl) {
      this.release();
      return;
    }
    // Asking for a robot that someone else drives must not cost the lease in hand.
    if (!robot.info.driverId && robot.info.online) this.release();
    this.request("Take", robot.name);
  }

  toggleRays(): void {
    this.showsRays = !this.showsRays;
    this.subscribe();
  }

  /** With no robot to select, this stops them all. */
  stop(): void {
    this.sendStop(this.selectedName);
  }

  stopAll(): void {
    this.sendStop("");
  }

  resetStop(): void {
    if (this.selected?.state?.stopped) this.request("ResetStop", this.selectedName);
  }

  private release(): void {
    const robot = this.lab.leased;
    if (!robot) return;
    this.pilot.interrupt();
    this.leasedName = "";
    this.request("Release", robot.name);
  }

  private sendStop(robot: string): void {
    this.pilot.interrupt();
    if (!this.link.send({ type: "Stop", robot })) this.notify("The stop was not sent: no link.");
  }

  private request(type: "Take" | "Release" | "ResetStop", robot: string): void {
    this.link.send({ type, request: ++this.requests, robot });
  }

  private onRoster(): void {
    const leasedName = this.lab.leased?.name ?? "";
    if (this.leasedName && !leasedName) this.notify(`You no longer control ${this.leasedName}.`);
    this.leasedName = leasedName;
    const robots = [...this.lab.robots.values()];
    const free = robots.find((robot) => robot.info.online && !robot.info.driverId);
    this.select((this.selected ?? free ?? robots[0])?.name ?? "");
  }

  private subscribe(): void {
    const wanted = this.showsRays ? this.selectedName : "";
    if (wanted === this.subscribedName || !this.lab.operatorId) return;
    if (this.lab.robots.has(this.subscribedName)) {
      this.link.send({ type: "Subscribe", robot: this.subscribedName, level: "partial" });
    }
    if (wanted) this.link.send({ type: "Subscribe", robot: wanted, level: "full" });
    this.subscribedName = wanted;
  }
}
