import { byId, onClick, part, setShown, setText } from "./dom";

/** The full-page message, for when there is nothing to drive in yet. */
export class Curtain {
  private readonly element = byId("curtain");
  private readonly retry = part(this.element, "button");

  constructor() {
    onClick(this.retry, () => location.reload());
  }

  wait(title: string, detail = ""): void {
    this.show(title, detail, false);
  }

  fail(title: string, detail: string): void {
    this.show(title, detail, true);
  }

  lift(): void {
    setShown(this.element, false);
  }

  private show(title: string, detail: string, failed: boolean): void {
    setText(part(this.element, "h1"), title);
    setText(part(this.element, "p"), detail);
    setShown(this.retry, failed);
    setShown(this.element, true);
  }
}
