import { Footprints } from "lucide-react";
import { useMemo, useState, type ReactElement } from "react";
import { Button, Outcome } from "../shared";
import { Decision } from "./decision";
import { Empty, Panel, PanelBar } from "./panel";
import { Changes, stepsOf, StepView } from "./past-step";
import type { Recording } from "./recording";
import { Inspector } from "./inspector";
import { Trace, Workspace } from "./workspace";

/** A run from a file. */
export function Replay({ recording, onClose }: { recording: Recording; onClose: () => void }): ReactElement {
  const steps = useMemo(() => stepsOf(recording.trace), [recording]);
  const [selected, select] = useState(1);
  const step = steps.find(({ number }) => number === selected);
  const prediction = step?.prediction ?? null;
  return (
    <Workspace
      goal={
        <>
          <PanelBar className="min-h-7 justify-between border-0 px-0">
            <h2 className="font-semibold">Recording</h2>
            <Button variant="ghost" size="sm" onClick={onClose}>
              Close
            </Button>
          </PanelBar>
          <p className="wrap-anywhere">{recording.status.goal}</p>
          <p className="text-xs text-muted-foreground wrap-anywhere">{recording.status.url}</p>
          <Outcome status={recording.status} />
        </>
      }
      trace={<Trace run={recording} steps={steps} prediction={null} selected={selected} onSelect={select} />}
      stage={
        step ? (
          <StepView step={step} count={steps.length} select={select} onLeave={onClose} />
        ) : (
          <Panel>
            <Empty icon={Footprints}>This run took no step.</Empty>
          </Panel>
        )
      }
      inspector={step && <Inspector first={["Changes", <Changes change={step.change} />]} prediction={prediction} />}
      decision={
        <Decision
          title={step ? `Step ${step.number}` : "Decision"}
          prediction={prediction}
          actMs={step?.act_ms ?? null}
          pointing={null}
        />
      }
    />
  );
}
