import { Download, Footprints } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import { Button, cn, counted, duration, StepList, type Predicted } from "../shared";
import { Empty, Panel, PanelBar, Scroller } from "./panel";
import type { PastStep } from "./past-step";
import { exportRun, type Recording } from "./recording";
import { Kbd } from "./shortcuts";

interface Props {
  hidden?: boolean;
  inert?: boolean;
  goal: ReactNode;
  trace: ReactNode;
  stage: ReactNode;
  inspector: ReactNode;
  decision: ReactNode;
}

/** Three columns, or one on a narrow screen. */
export function Workspace({ hidden, inert, goal, trace, stage, inspector, decision }: Props): ReactElement {
  return (
    <main
      inert={inert}
      className={cn(
        "grid min-h-0 flex-1 grid-cols-1 gap-2 px-2 pb-2 inert:opacity-50 lg:grid-cols-[clamp(19rem,20vw,25rem)_minmax(0,1fr)_clamp(15rem,19vw,23rem)]",
        hidden && "hidden",
      )}
    >
      <div className="flex min-h-0 min-w-0 flex-col gap-2">
        <Panel aria-label="The run" className="gap-2 overflow-y-auto p-3 pt-1.5">
          {goal}
        </Panel>
        {trace}
      </div>
      <div className="grid min-h-0 grid-cols-1 grid-rows-[min(70vw,30rem)_26rem] gap-2 lg:grid-rows-[minmax(0,3fr)_minmax(0,2fr)]">
        {stage}
        {inspector}
      </div>
      {decision}
    </main>
  );
}

interface TraceProps {
  run: Recording;
  steps: PastStep[];
  prediction: Predicted | null;
  selected: number | null;
  onSelect: (number: number) => void;
}

export function Trace({ run, steps, prediction, selected, onSelect }: TraceProps): ReactElement {
  const worked = steps.reduce(
    (sum, { prediction: { timing }, act_ms }) => sum + timing.observe + timing.model + timing.plan + act_ms,
    0,
  );
  return (
    <Panel aria-label="Trace" className="min-h-36 flex-1 max-lg:max-h-80">
      <PanelBar className="pr-1.5">
        <h2 className="font-semibold">Trace</h2>
        <p className="mr-auto text-xs text-muted-foreground tabular-nums">
          {steps.length > 0 && `${counted(steps.length, "step")} in ${duration(worked)}`}
        </p>
        <Button variant="ghost" size="sm" disabled={steps.length === 0} onClick={() => exportRun(run)}>
          <Download /> Export
        </Button>
      </PanelBar>
      {prediction || run.trace.some(({ entry }) => entry !== "screenshot") ? (
        <Scroller aria-label="The steps so far" className="p-1.5">
          <StepList trace={run.trace} prediction={prediction} selected={selected} onSelect={onSelect} />
        </Scroller>
      ) : (
        <Empty icon={Footprints}>
          No steps yet. <Kbd>Space</Kbd> takes one, and <Kbd>R</Kbd> runs to the end.
        </Empty>
      )}
    </Panel>
  );
}
