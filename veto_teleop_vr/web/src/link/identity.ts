import { recall, remember } from "./storage";

const MAX_NAME_LENGTH = 64;

/** The key travels in the fragment, which browsers keep out of requests and referrers. */
export function accessKey(): string {
  return location.hash.slice(1);
}

/** The name that others see: from `?name=`, else the saved one, else a new one. */
export function operatorName(): string {
  const name =
    new URLSearchParams(location.search).get("name") ||
    recall("name") ||
    `Operator ${100 + Math.floor(Math.random() * 900)}`;
  return [...name].slice(0, MAX_NAME_LENGTH).join("");
}

export function saveOperatorName(name: string): void {
  remember("name", name);
}
