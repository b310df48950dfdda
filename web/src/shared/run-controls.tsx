import { Eye, MousePointerClick, Pause, Play, RotateCcw, Square, StepForward, type LucideIcon } from "lucide-react";
import type { ReactElement } from "react";
import type { Move, Moves } from "./moves";
import type { Send } from "./state";
import { Button } from "./ui/button";

const CONTROLS: Record<Move, [label: string, icon: LucideIcon, about: string]> = {
  run: ["Run", Play, "Take steps until the goal is met"],
  pause: ["Pause", Pause, "Finish this step and take no more"],
  step: ["Step", StepForward, "Take one step"],
  predict: ["Predict only", Eye, "Choose a step and touch nothing"],
  act: ["Act", MousePointerClick, "Carry out the prediction"],
  stop: ["Stop", Square, "End the run now"],
  reset: ["Reset", RotateCcw, "Close the session and clear the trace"],
};

export function RunControls({ moves, send }: { moves: Moves; send: Send }): ReactElement {
  const shown: Move[] = [moves.pause ? "pause" : "run", "step", "predict", "act", "stop", "reset"];
  return (
    <div role="group" aria-label="Run controls" className="grid grid-cols-[1fr_1fr_1.35fr] gap-1.5">
      {shown.map((move, place) => {
        const [label, Icon, about] = CONTROLS[move];
        const command = moves[move];
        // A disabled button would drop the keyboard's focus at every step.
        return (
          <Button
            key={place}
            variant={place === 0 ? "default" : "outline"}
            className="px-2 aria-disabled:pointer-events-none aria-disabled:opacity-40"
            title={about}
            aria-disabled={command === null}
            onClick={() => command && send(command)}
          >
            <Icon /> {label}
          </Button>
        );
      })}
    </div>
  );
}
