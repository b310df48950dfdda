// The panel's line to the service worker.

import { isUnderWay, type Command, type Send } from "katai-web/shared";
import { cutShort, initialView, type View, type Wish } from "../view";

const CHECKPOINT = "katai.checkpoint";

const listeners = new Set<() => void>();
let view = initialView;
/** The checkpoint that was asked for here, until it has loaded. */
let picked: string | null = null;
let port = connect();

function show(next: View): void {
  view = next;
  if (picked !== null && picked === view.run.model.name) localStorage.setItem(CHECKPOINT, picked);
  for (const listener of listeners) listener();
}

function connect(): chrome.runtime.Port {
  const port = chrome.runtime.connect();
  port.onMessage.addListener(show);
  port.onDisconnect.addListener(reconnect);
  return port;
}

/** Connecting starts a new worker at once, and that lets go of the tabs which the old one held. */
function reconnect(): void {
  if (isUnderWay(view.run.status)) show(cutShort(view, { kind: "worker_ended" }));
  port = connect();
}

async function wish(command: Command | null): Promise<void> {
  const [front] = await chrome.tabs.query({ active: true, currentWindow: true });
  const tab = front?.id ?? chrome.tabs.TAB_ID_NONE;
  port.postMessage({ command, tab, checkpoint: localStorage.getItem(CHECKPOINT) } satisfies Wish);
}

export const send: Send = (command) => {
  if (command.command === "checkpoint") picked = command.name.trim();
  void wish(command);
};

export function startHost(): void {
  void wish(null);
}

export function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function currentView(): View {
  return view;
}
