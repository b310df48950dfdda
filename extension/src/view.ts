// What the worker and the side panel say to each other.

import { initialState, isUnderWay, type Command, type RunState, type Step } from "katai-web/shared";

/** How a run can lose its tab. */
export type Loss = "closed" | "dismissed" | "off_limits";

/** What went wrong outside the host, which therefore cannot report it. */
export interface Trouble {
  kind: Loss | "no_host" | "host_ended" | "other_version" | "refusal" | "worker_ended";
  /** The browser's or the host's own words. */
  detail?: string;
  /** A step whose input may have reached the page. */
  during?: Step;
}

export interface View {
  run: RunState;
  trouble: Trouble | null;
  /** The tabs that the run holds, in the order that they were opened. */
  tabs: number[];
}

export interface Wish {
  /** Without one, the host is only started. */
  command: Command | null;
  /** The tab in front, in the panel's window. */
  tab: number;
  /** The checkpoint for a host that has yet to start. */
  checkpoint: string | null;
}

export const initialView: View = { run: initialState, trouble: null, tabs: [] };

/** The step that is being carried out, unless it waits for an answer. */
export function stepUnderWay({ status, prediction }: RunState): Step | undefined {
  return status.phase === "acting" && status.ask === null ? prediction?.step : undefined;
}

/** The view once its host can no longer be heard from. The steps taken stay on show. */
export function cutShort({ run }: View, trouble: Trouble): View {
  const phase = isUnderWay(run.status) ? "stopped" : run.status.phase;
  const status = { ...run.status, phase, auto: false, ask: null, error: null } as const;
  return {
    run: { ...run, status, prediction: null, model: { ...run.model, loading: null } },
    trouble: { ...trouble, during: stepUnderWay(run) },
    tabs: [],
  };
}
