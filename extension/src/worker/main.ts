// The service worker: it joins the side panels, the native host and the debugger, and decides nothing about a page.

import { isUnderWay, reduce, type Command } from "katai-web/shared";
import { cutShort, initialView, stepUnderWay, type Loss, type Trouble, type Wish } from "../view";
import { Host } from "./host";
import { Tabs } from "./tabs";

const PANEL = chrome.runtime.getURL("panel.html");
/** Steps can come faster than anyone reads, and drawing each change would take time from them. */
const REDRAW_MS = 250;
const FRESH_STARTS: Command["command"][] = ["start", "run_workflow", "record", "reset"];

const panels = new Set<chrome.runtime.Port>();
const tabs = new Tabs((signal) => host?.send(signal), lost);
let host: Host | null = null;
let view = initialView;
let redraw: number | null = null;

function show(): void {
  redraw ??= setTimeout(draw, REDRAW_MS);
}

function draw(): void {
  clearTimeout(redraw ?? undefined);
  redraw = null;
  for (const panel of panels) panel.postMessage({ ...view, tabs: tabs.ids });
}

function start(checkpoint: string | null): Host {
  return new Host(checkpoint, {
    call: (call) => tabs.call(call),
    update: (update) => {
      view = { ...view, run: reduce(view.run, update) };
      const { ask, auto } = view.run.status;
      if (update.update === "status" && (ask !== null || !auto)) draw();
      else show();
    },
    ended: (trouble: Trouble) => {
      letGo();
      view = cutShort(view, trouble);
      draw();
    },
  });
}

function letGo(): void {
  host?.close();
  host = null;
  noteCutOff();
  void tabs.release();
}

/** The view lags behind the host, so a run that goes on by itself may be in a step that it has not yet reported. */
function noteCutOff(): void {
  const { auto, ask, phase } = view.run.status;
  tabs.cutOff ||= ask === null && (auto || phase === "predicting" || phase === "acting");
}

function send(command: Command, tab: number = chrome.tabs.TAB_ID_NONE): void {
  if (command.command === "stop" || command.command === "reset") noteCutOff();
  host?.send({ type: "command", tab, command });
}

function stop(): void {
  if (isUnderWay(view.run.status)) send({ command: "stop" });
}

function lost(kind: Loss): void {
  view = { ...view, trouble: view.trouble ?? { kind, during: stepUnderWay(view.run) } };
  stop();
  draw();
}

function grant({ command, tab, checkpoint }: Wish): void {
  // It is sent whenever the panel gets the focus, which is no reason to start a host.
  if (host === null && command?.command === "list_workflows") return;
  if (host === null || (command && FRESH_STARTS.includes(command.command))) view = { ...view, trouble: null };
  host ??= start(checkpoint);
  if (command) send(command, tab);
  show();
}

chrome.runtime.onConnect.addListener((panel) => {
  // The manifest already keeps pages and other extensions from connecting.
  if (panel.sender?.url !== PANEL) return panel.disconnect();
  panels.add(panel);
  panel.onMessage.addListener(grant);
  panel.onDisconnect.addListener(() => {
    panels.delete(panel);
    if (panels.size > 0) return;
    // Nobody is left to watch the run or to answer it.
    letGo();
    view = initialView;
  });
});

chrome.action.onClicked.addListener(({ windowId }) => void chrome.sidePanel.open({ windowId }));
chrome.commands.onCommand.addListener(stop);
