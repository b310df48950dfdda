import { ListTree, LoaderCircle, MonitorOff, TriangleAlert } from "lucide-react";
import { useEffect, useMemo, useState, type ReactElement } from "react";
import {
  Alert,
  AskCard,
  GoalBox,
  isBusy,
  movesFor,
  Outcome,
  RunControls,
  sentence,
  useDraft,
  Workflows,
  type Action,
  type Send,
} from "../shared";
import { Candidates } from "./candidates";
import type { Connection } from "./connection";
import { Decision } from "./decision";
import { Inspector } from "./inspector";
import { LiveView } from "./live-view";
import { Override } from "./override";
import { Empty } from "./panel";
import { Changes, stepsOf, StepView } from "./past-step";
import { oddsOf, type Hover, type Pointing } from "./pointing";
import { useShortcuts } from "./shortcuts";
import { Welcome } from "./welcome";
import { Trace, Workspace } from "./workspace";

function NoPage({ connection: { link, state, exampleUrl, send } }: { connection: Connection }): ReactElement | null {
  const { status, model } = state;
  if (link === "connecting") return null;
  if (status.ask) return <Empty icon={MonitorOff}>The page opens once you have answered.</Empty>;
  if (isBusy(status) || state.page) {
    return (
      <p className="m-auto flex items-center gap-2 text-muted-foreground">
        <LoaderCircle className="animate-spin" />{" "}
        {model.name === null ? "Opening the page and loading the model" : "Opening the page"}
      </p>
    );
  }
  if (status.phase === "idle") return <Welcome exampleUrl={exampleUrl} send={send} />;
  return <Empty icon={MonitorOff}>No page is open. The next goal opens one.</Empty>;
}

/** The run that the server holds. */
export function Live({
  connection,
  hidden,
  onHelp,
}: {
  connection: Connection;
  hidden: boolean;
  onHelp: () => void;
}): ReactElement {
  const { link, state, send } = connection;
  const { status, page, prediction, trace } = state;
  const draft = useDraft(status);
  const [hover, setHover] = useState<Hover | null>(null);
  const [picked, pick] = useState<Partial<Action> | null>(null);
  const [selected, select] = useState<number | null>(null);
  const moves = movesFor(state, draft);
  useShortcuts(hidden ? null : moves, send, onHelp);
  // Whatever happens next, or is asked, concerns the live page.
  useEffect(() => select(null), [status.ask?.id, status.phase === "opening", status.auto, prediction?.id]);

  const steps = useMemo(() => stepsOf(trace), [trace]);
  const odds = useMemo(() => oddsOf(prediction), [prediction]);
  const pointing: Pointing = { hover, setHover, pick };
  const past = steps.find(({ number }) => number === selected);
  const taken = past ?? (prediction ? undefined : steps.at(-1));
  const shown = taken?.prediction ?? prediction;
  const candidates = page ? (
    <Candidates elements={page.elements} odds={odds} pointing={pointing} />
  ) : (
    <Empty icon={ListTree}>The page's controls are listed here once a goal has started.</Empty>
  );
  const answer: Send = (command) => {
    // A dialog of the page's that was left open would block the next step.
    if (connection.view.dialog) connection.give({ kind: "answer", accept: false, text: "" });
    send(command);
  };
  const run = (): void => {
    if (moves.run) send(moves.run);
    (document.activeElement as HTMLElement).blur();
  };
  return (
    <>
      <Workspace
        hidden={hidden}
        inert={link === "lost"}
        goal={
          <>
            <GoalBox
              status={status}
              draft={draft}
              onSubmit={run}
              urlPlaceholder={page ? "Leave empty to go on from this page" : "Where to start: a URL or a file"}
            />
            <RunControls moves={moves} send={send} />
            <AskCard ask={status.ask} send={answer} />
            {status.phase === "paused" && prediction?.stuck && (
              <Alert role="alert" tone="warning" icon={TriangleAlert} title="The model is stuck">
                <p>
                  {sentence(prediction.stuck)}{" "}
                  <span className="text-muted-foreground">Choose a step yourself, take over, or stop.</span>
                </p>
              </Alert>
            )}
            <Outcome status={status} />
            <Workflows state={state} send={send} asksWhere />
          </>
        }
        trace={
          <Trace
            run={state}
            steps={steps}
            prediction={status.report ? null : prediction}
            selected={selected}
            onSelect={(number) => select(number === selected ? null : number)}
          />
        }
        stage={
          <>
            <LiveView connection={connection} odds={odds} pointing={pointing} hidden={past !== undefined}>
              <NoPage connection={connection} />
            </LiveView>
            {past && <StepView step={past} count={steps.length} select={select} onLeave={() => select(null)} />}
          </>
        }
        inspector={
          <Inspector
            first={past ? ["Changes", <Changes change={past.change} />] : ["Candidates", candidates]}
            prediction={shown}
          />
        }
        decision={
          <Decision
            title={taken ? `Step ${taken.number}` : prediction && !status.report ? "Next step" : "Decision"}
            prediction={shown}
            actMs={taken?.act_ms ?? null}
            pointing={!taken && status.phase === "paused" ? pointing : null}
          />
        }
      />
      {picked && <Override picked={picked} state={state} send={send} onClose={() => pick(null)} />}
    </>
  );
}
