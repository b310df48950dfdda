import type { Goal } from "./draft";
import type { Command, Pace, RunState } from "./generated/protocol";
import { isBlank, isBusy, isUnderWay } from "./state";

export type Move = Pace | "act" | "pause" | "stop" | "reset";
export type Moves = Record<Move, Command | null>;

/** The command behind each control, or null where it cannot be used now. With no run, the first three start one. */
export function movesFor(state: RunState, { goal, url }: Goal): Moves {
  const { status, prediction } = state;
  const paused = status.phase === "paused";
  const go = (pace: Pace): Command | null => {
    if (paused) return { command: pace };
    return isBusy(status) || goal.trim() === "" ? null : { command: "start", goal, url: url.trim() || null, pace };
  };
  const isPursuing = isBusy(status) && status.goal !== null && status.report === null;
  const canRunOn = isPursuing && !status.auto && status.phase !== "stopping";
  return {
    run: canRunOn ? { command: "run" } : go("run"),
    step: go("step"),
    predict: go("predict"),
    act: paused && prediction?.stuck === null ? { command: "act", prediction: prediction.id } : null,
    pause: status.auto ? { command: "pause" } : null,
    stop: isUnderWay(status) ? { command: "stop" } : null,
    reset: isBlank(state) ? null : { command: "reset" },
  };
}
