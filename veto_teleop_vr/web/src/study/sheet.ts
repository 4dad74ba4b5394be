import type { Form } from "../cockpit";
import { LONGEST_ANSWER } from "../protocol";
import { button, byId, element, setShown, setText } from "../ui/dom";

/** A briefing or a question, over the whole of the flat page. */
export class Sheet {
  private readonly root = byId("sheet");
  private readonly foot = element("p", { className: "foot", role: "status" });
  private shown = "";

  update(form: Form | undefined, offersVr: boolean): void {
    setShown(this.root, !!form);
    if (!form) return;
    setText(this.foot, form.foot);
    // Only a new question may empty the box that someone is typing in.
    const content = JSON.stringify([{ ...form, foot: "" }, offersVr]);
    if (content === this.shown) return;
    this.shown = content;
    const { title, text, choices, ends, others, write } = form;
    const buttons = (items: Form["choices"]) => items.map((i) => button(i.label, () => i.act?.()));
    const parts: Node[] = [element("h1", {}, title), element("p", { className: "text" }, text)];
    const actions = element("div", { className: "others" }, ...buttons(others));
    if (choices.length) {
      const className = ends.length ? "choices scale" : "choices";
      parts.push(element("div", { className }, ...buttons(choices)));
      parts.push(element("div", { className: "ends" }, ...ends.map((e) => element("span", {}, e))));
    } else if (write) {
      const box = element("textarea", { maxLength: LONGEST_ANSWER, rows: 4, ariaLabel: text });
      parts.push(box);
      actions.append(button("Next", () => write(box.value.trim()), "primary"));
    }
    if (offersVr) actions.append(button("Enter VR", () => byId("vr").click(), "enter"));
    this.root.replaceChildren(element("div", {}, ...parts, actions, this.foot));
  }
}
