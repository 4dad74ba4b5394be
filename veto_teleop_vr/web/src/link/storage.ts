/** Settings that this browser remembers. Where it blocks site data, nothing is remembered. */
export function recall(name: string): string {
  try {
    return localStorage.getItem(`veto.${name}`) ?? "";
  } catch {
    return "";
  }
}

export function remember(name: string, value: string): void {
  try {
    localStorage.setItem(`veto.${name}`, value);
  } catch {
    // The setting still holds until the page closes.
  }
}
