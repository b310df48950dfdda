import type { Operation } from "./generated/protocol";

export const OPERATIONS: Record<Operation, string> = {
  CLICK: "Click",
  TYPE_TEXT: "Type",
  APPEND_TEXT: "Append",
  SELECT: "Select",
  PRESS_ENTER: "Press Enter",
  HOVER: "Hover",
  DOUBLE_CLICK: "Double-click",
  SCROLL_TO: "Scroll to",
  SCROLL_UP: "Scroll up",
  SCROLL_DOWN: "Scroll down",
  BACK: "Back",
  WAIT: "Wait",
  DONE: "Done",
  BLOCKED: "Give up",
};

/** It never rounds to certainty or to impossibility. */
export function percent(probability: number): string {
  if (probability > 0 && probability < 0.001) return "<0.1%";
  if (probability > 0.995 && probability < 1) return ">99%";
  return `${(probability * 100).toFixed(probability < 0.095 ? 1 : 0)}%`;
}

export function duration(ms: number): string {
  return ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

export function confidenceColour(confidence: number): string {
  return confidence >= 0.8 ? "text-success" : confidence >= 0.5 ? "text-warning" : "text-destructive";
}

/** Katai's messages are clauses. */
export function sentence(clause: string): string {
  return clause.charAt(0).toUpperCase() + clause.slice(1) + (/[.!?]$/.test(clause) ? "" : ".");
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
