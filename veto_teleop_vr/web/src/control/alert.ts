export interface Alert {
  severity: "danger" | "warning" | "calm";
  title: string;
  detail: string;
}

export function danger(title: string, detail = ""): Alert {
  return { severity: "danger", title, detail };
}

export function warning(title: string, detail = ""): Alert {
  return { severity: "warning", title, detail };
}

export function calm(title: string, detail = ""): Alert {
  return { severity: "calm", title, detail };
}

export function sentence(text: string): string {
  return !text || /[.!?…]$/.test(text) ? text : `${text}.`;
}
