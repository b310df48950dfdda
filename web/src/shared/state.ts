import type { Command, RunState, RunStatus, Update } from "./generated/protocol";

export type Send = (command: Command) => void;

export const initialState: RunState = {
  status: { phase: "idle", auto: false, goal: null, url: null, workflow: null, ask: null, report: null, error: null },
  model: { name: null, device: null, loading: null, error: null, choices: [] },
  page: null,
  prediction: null,
  trace: [],
  workflows: [],
};

export function reduce(state: RunState, update: Update): RunState {
  switch (update.update) {
    case "state":
      return update.state;
    case "status":
      return { ...state, status: update.status };
    case "model":
      return { ...state, model: update.model };
    case "page":
      return { ...state, page: update.page };
    case "prediction":
      return { ...state, prediction: update.prediction };
    case "workflows":
      return { ...state, workflows: update.workflows };
    case "trace":
      return { ...state, trace: [...state.trace.slice(0, update.keep), ...update.entries] };
    case "rejected":
      return { ...state, status: { ...state.status, error: update.message } };
  }
}

export function isBusy({ phase }: RunStatus): boolean {
  return phase === "opening" || phase === "predicting" || phase === "acting" || phase === "stopping";
}

/** A goal has been started and has not ended. */
export function isUnderWay(status: RunStatus): boolean {
  return isBusy(status) || status.phase === "paused";
}

/** The person is using the page themselves. */
export function isYours({ ask }: RunStatus): boolean {
  return ask?.question.kind === "your_turn" || ask?.question.kind === "recording";
}

/** Nothing has been started since the last reset. */
export function isBlank({ status, trace }: RunState): boolean {
  return status.phase === "idle" && status.goal === null && trace.length === 0;
}
