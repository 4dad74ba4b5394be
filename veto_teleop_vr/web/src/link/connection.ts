import { decode, encode } from "@msgpack/msgpack";
import {
  type ClientMessage,
  packMessage,
  type ServerEvent,
  unpackFrame,
  VERSION,
} from "../protocol";

export type LinkStatus = "connecting" | "open" | "lost" | "refused";

export interface LinkListener {
  onEvent(event: ServerEvent): void;
  onLinkDown(): void;
}

const WATCH_MS = 250;
const SILENT_TICKS = 8;
const OPENING_TICKS = 24;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 4000;

export function socketUrl(path: string): string {
  return `${location.protocol === "https:" ? "wss" : "ws"}://${location.host}/${path}`;
}

/** The socket: says hello, acknowledges frames, notices silence and reconnects. */
export class Connection {
  status: LinkStatus = "connecting";
  refusal = "";
  frames = 0;
  private socket: WebSocket | undefined;
  private readonly listeners: LinkListener[] = [];
  private quietTicks = 0;
  private retryMs = FIRST_RETRY_MS;

  constructor(
    private readonly key: string,
    public name: string,
  ) {}

  listen(listener: LinkListener): void {
    this.listeners.push(listener);
  }

  start(): void {
    this.open();
    // Ticks are counted rather than time, so a stall of this page is not blamed on the server.
    setInterval(() => {
      const limit = this.status === "open" ? SILENT_TICKS : OPENING_TICKS;
      if (this.socket && ++this.quietTicks > limit) this.drop();
    }, WATCH_MS);
  }

  /** A name is only sent in Hello, so this joins again as a new operator. */
  rename(name: string): void {
    this.name = name;
    this.drop();
  }

  /** Returns whether the message left. Nothing is queued: a late command is worse than none. */
  send(message: ClientMessage): boolean {
    if (this.socket?.readyState !== WebSocket.OPEN) return false;
    this.socket.send(encode(packMessage(message)));
    return true;
  }

  private open(): void {
    const socket = new WebSocket(socketUrl("socket"));
    socket.binaryType = "arraybuffer";
    socket.onopen = () =>
      this.send({ type: "Hello", version: VERSION, key: this.key, name: this.name });
    socket.onmessage = (message) => this.receive(message.data);
    socket.onclose = () => this.drop();
    this.socket = socket;
    this.quietTicks = 0;
  }

  private receive(data: ArrayBuffer): void {
    const frame = unpackFrame(decode(data) as unknown[]);
    this.quietTicks = 0;
    this.frames++;
    for (const event of frame.events) {
      if (event.type === "Refused") {
        this.refusal = event.reason;
        // Once admitted, the cause is passing, such as a tab that slept through its frames.
        if (this.status === "open") this.drop();
        else this.close("refused");
        return;
      }
      if (event.type === "Welcome") {
        this.status = "open";
        this.retryMs = FIRST_RETRY_MS;
      }
      for (const listener of this.listeners) listener.onEvent(event);
    }
    this.send({ type: "Ack", frame: frame.number });
  }

  private drop(): void {
    if (!this.socket) return;
    this.close("lost");
    // The jitter keeps a room full of operators from returning in the same instant.
    setTimeout(() => this.open(), this.retryMs * (1 + Math.random() / 2));
    this.retryMs = Math.min(this.retryMs * 2, LAST_RETRY_MS);
  }

  private close(status: LinkStatus): void {
    if (this.socket) {
      this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
      this.socket.close();
    }
    this.socket = undefined;
    this.status = status;
    for (const listener of this.listeners) listener.onLinkDown();
  }
}
