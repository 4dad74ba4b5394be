/** A stick's position: x to the right, y away from the person, each -1 to 1. */
export interface Deflection {
  x: number;
  y: number;
}

export const CENTRED: Deflection = { x: 0, y: 0 };

const DEAD_ZONE = 0.15;

export function withoutDeadZone(value: number): number {
  const beyond = Math.max(0, Math.abs(value) - DEAD_ZONE) / (1 - DEAD_ZONE);
  return Math.sign(value) * Math.min(1, beyond);
}

/** The stick on axes `first` and `first + 1`. Absent axes count as centred. */
export function stickOf(pad: Gamepad, first: number): Deflection {
  return {
    x: withoutDeadZone(pad.axes[first] || 0),
    y: withoutDeadZone(-(pad.axes[first + 1] || 0)),
  };
}

export function isPressed(pad: Gamepad | undefined, button: number): boolean {
  return pad?.buttons[button]?.pressed ?? false;
}
