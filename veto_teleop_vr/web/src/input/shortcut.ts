/** Whether a key was pressed by itself, and not typed into a field. */
export function isShortcut({ target, repeat, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  const types = target instanceof Element && target.matches("input, textarea, select");
  return !(types || repeat || ctrlKey || metaKey || altKey);
}
