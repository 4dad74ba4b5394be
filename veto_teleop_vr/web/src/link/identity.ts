import { recall, remember } from "./storage";

const MAX_NAME_LENGTH = 64;

/** The key travels in the fragment, which browsers keep out of requests and referrers. */
export function accessKey(): string {
  return location.hash.slice(1) || recall("key");
}

/** Returns whether this browser could store it. */
export function saveAccessKey(key: string): boolean {
  remember("key", key);
  return recall("key") === key;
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
