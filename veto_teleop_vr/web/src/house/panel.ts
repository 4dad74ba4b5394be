import { button, byId, element, setShown, setText } from "../ui/dom";
import type { Choice } from "./choices";

/** The house's choices on the flat page. */
export class Panel {
  private readonly root = byId("house");
  private readonly score = element("span");
  private readonly list = element("div");
  private readonly answer = element("input", { maxLength: 64, required: true });
  private readonly form = element("form", { hidden: true }, this.answer);
  private onAnswer: ((answer: string) => void) | undefined;
  private choices: Choice[] = [];
  private listed = "";

  constructor() {
    const { form, answer } = this;
    form.append(
      element("button", { type: "submit" }, "OK"),
      button("Cancel", () => this.endAsking()),
    );
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.onAnswer?.(answer.value);
      this.endAsking();
    });
    const heading = element("header", {}, element("h2", {}, "Rooms"), this.score);
    this.root.append(heading, this.list, form);
  }

  /** With no score, there is no house. */
  update(score: string | undefined, choices: Choice[]): void {
    setShown(this.root, score !== undefined);
    setText(this.score, score ?? "");
    this.choices = choices;
    const listed = JSON.stringify(choices);
    if (listed === this.listed) return;
    this.listed = listed;
    this.list.replaceChildren(...choices.map((choice, index) => this.row(choice, index)));
  }

  ask(question: string, then: (answer: string) => void): void {
    Object.assign(this.answer, { value: "", placeholder: question, ariaLabel: question });
    this.onAnswer = then;
    setShown(this.form, true);
    this.answer.focus();
  }

  private endAsking(): void {
    this.answer.blur();
    setShown(this.form, false);
  }

  private row({ label, on, key, act }: Choice, index: number): HTMLElement {
    if (!act) return element("p", {}, label);
    const made = button(label, () => this.choices[index]?.act?.());
    if (key) made.prepend(element("kbd", {}, key));
    if (on !== undefined) made.ariaPressed = String(on);
    return made;
  }
}
