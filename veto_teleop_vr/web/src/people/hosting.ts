import { calm } from "../control/alert";
import type { Services } from "../feature";
import type { Invitation, Person, ServerEvent } from "../protocol";

export const ROLES = ["observer", "operator", "admin"] as const;

/** What an admin does about who is here: inviting and removing. */
export class Hosting {
  invitation: Invitation | undefined;
  private expiresAt = 0;

  constructor(private readonly services: Services) {}

  get isAdmin(): boolean {
    return this.services.link.role === "admin";
  }

  get secondsLeft(): number {
    return Math.max(0, Math.ceil((this.expiresAt - Date.now()) / 1000));
  }

  /** In two halves, as it is read aloud. */
  get code(): string {
    return this.invitation?.code.replace(/^.{3}/, "$& ") ?? "";
  }

  get terms(): string {
    const { invitation, secondsLeft } = this;
    if (!secondsLeft) return "This code has expired";
    const time = `${Math.floor(secondsLeft / 60)}:${String(secondsLeft % 60).padStart(2, "0")}`;
    return `For ${invitation?.role === "admin" ? "one admin" : `${invitation?.role}s`} · ${time} left`;
  }

  /** A lab that others can reach always has TLS. */
  get isOutOfReach(): boolean {
    return !!this.invitation?.address.startsWith("http:");
  }

  mayRemove({ operatorId, isLocal }: Person): boolean {
    return this.isAdmin && isLocal && operatorId !== this.services.lab.operatorId;
  }

  onEvent(event: ServerEvent): void {
    // A viewer node that has restarted knows no codes.
    if (event.type === "Welcome" && !event.resumed) this.invitation = undefined;
    if (event.type !== "Invitation") return;
    this.invitation = event;
    // The calendar's clock, since the page's own may stand still while a headset sleeps.
    this.expiresAt = Date.now() + event.seconds * 1000;
  }

  async invite(role: Person["role"]): Promise<void> {
    const { ok, reason } = await this.services.link.request({ type: "Invite", role });
    if (!ok) this.services.operator.notify(reason);
  }

  async remove({ operatorId, name }: Person, ban: boolean): Promise<void> {
    const { link, operator, cockpit } = this.services;
    const { ok, reason } = await link.request({ type: "Kick", operatorId, ban });
    if (ok) cockpit.tell(calm(`You ${ban ? "banned" : "removed"} ${name}`));
    else operator.notify(reason);
  }
}
