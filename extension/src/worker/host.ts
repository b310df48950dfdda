// One life of the native host, and the port to it.

import type { Update } from "katai-web/shared";
import type { Call, Frame, Order, Signal } from "../generated/wire";
import type { Trouble } from "../view";

const NAME = "katai.host";

export interface Listener {
  call: (call: Call) => Promise<unknown>;
  update: (update: Update) => void;
  /** Nothing is heard after this. */
  ended: (trouble: Trouble) => void;
}

export class Host {
  private readonly port = chrome.runtime.connectNative(NAME);
  private pieces: string[] = [];
  private greeted = false;
  private closed = false;

  constructor(
    checkpoint: string | null,
    private readonly listener: Listener,
  ) {
    this.port.onMessage.addListener((frame: Frame) => this.receive(frame));
    this.port.onDisconnect.addListener(() => {
      this.end({ kind: this.greeted ? "host_ended" : "no_host", detail: chrome.runtime.lastError?.message });
    });
    this.send({ type: "hello", checkpoint });
  }

  /** Returns why it could not be sent: Chrome refuses a message over 64 MiB, and any once the host has gone. */
  send(signal: Signal): string | undefined {
    try {
      this.port.postMessage(signal);
    } catch (error) {
      return String(error);
    }
  }

  close(): void {
    this.closed = true;
    this.port.disconnect();
  }

  private end(trouble: Trouble): void {
    if (this.closed) return;
    this.close();
    this.listener.ended(trouble);
  }

  private receive(frame: Frame): void {
    if ("text" in frame) {
      this.pieces.push(frame.text);
      if (frame.last) this.receive({ orders: JSON.parse(this.pieces.splice(0).join("")) as Order[] });
    } else {
      for (const order of frame.orders) if (!this.closed) this.obey(order);
    }
  }

  private obey(order: Order): void {
    switch (order.type) {
      case "hello":
        this.greeted = true;
        if (order.version === chrome.runtime.getManifest().version) return;
        return this.end({ kind: "other_version", detail: order.version });
      case "refusal":
        return this.end({ kind: "refusal", detail: order.reason });
      case "update":
        return this.listener.update(order.update);
      case "call":
        return void this.answer(order.id, order.call);
    }
  }

  private async answer(id: number, call: Call): Promise<void> {
    const message = await this.listener.call(call).then(
      (result) => this.send({ type: "answer", id, result: result ?? null }),
      (error: Error) => error.message,
    );
    if (message !== undefined) this.send({ type: "failure", id, message });
  }
}
