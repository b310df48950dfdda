import {
  AskCard,
  Button,
  CheckpointPicker,
  GoalBox,
  isBlank,
  isYours,
  movesFor,
  Outcome,
  RunControls,
  StatusBadge,
  StepList,
  useDraft,
  Workflows,
} from "katai-web/shared";
import { Hand } from "lucide-react";
import { useEffect, useRef, useSyncExternalStore, type ReactElement } from "react";
import { Elsewhere } from "./elsewhere";
import { TroubleCard } from "./trouble";
import { currentView, send, subscribe } from "./worker";

const EXAMPLES = [
  "Search for 'linen apron' and open it",
  "Sign in as ada with password {{password}}",
  "Sort the orders by date",
];

function Welcome({ choose }: { choose: (goal: string) => void }): ReactElement {
  return (
    <div className="space-y-2 px-2 pt-2 text-muted-foreground">
      <p>Katai works in the tab beside this panel, and asks before it sends, pays or deletes. A goal can be:</p>
      <ul className="-mx-2">
        {EXAMPLES.map((goal) => (
          <li key={goal}>
            <Button
              variant="ghost"
              className="h-auto w-full justify-start px-2 py-1.5 text-left font-normal whitespace-normal text-foreground"
              onClick={() => choose(goal)}
            >
              {goal}
            </Button>
          </li>
        ))}
      </ul>
    </div>
  );
}

export function Panel(): ReactElement {
  const { run, trouble, tabs } = useSyncExternalStore(subscribe, currentView);
  const { status, model, trace, prediction } = run;
  const draft = useDraft(status);
  const moves = movesFor(run, draft);
  const goal = useRef<HTMLDivElement>(null);
  const question = useRef<HTMLDivElement>(null);
  const progress = useRef<HTMLElement>(null);
  const focusGoal = (): void => goal.current?.querySelector("textarea")?.focus();

  useEffect(focusGoal, []);
  // A click in the page takes the keyboard with it. It comes back to the card and not to a button, so Tab must come first.
  useEffect(() => {
    if (status.ask === null || isYours(status)) return;
    window.focus();
    if (!question.current?.contains(document.activeElement)) question.current?.focus();
  }, [status.ask?.id]);
  // A card takes room from the steps, and the latest must stay in view.
  useEffect(() => {
    progress.current?.scrollTo(0, progress.current.scrollHeight);
  }, [status.ask?.id, status.phase, trouble?.kind]);
  useEffect(() => {
    const onKey = ({ key }: KeyboardEvent): void => {
      if (key === "Escape" && moves.stop && !document.querySelector("dialog")) send(moves.stop);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [moves.stop]);

  // Chrome's own style sheet for extensions sets the font of <body>, and beats the theme's layers.
  return (
    <main className="flex h-dvh flex-col font-sans text-[13px]">
      <h1 className="sr-only">Katai</h1>
      <div className="max-h-[80dvh] shrink-0 space-y-2.5 overflow-y-auto border-b bg-card p-3">
        <div className="flex items-center justify-between gap-2">
          <StatusBadge status={status} />
          <CheckpointPicker model={model} send={send} />
        </div>
        <div ref={goal}>
          <GoalBox status={status} draft={draft} onSubmit={() => moves.run && send(moves.run)} />
        </div>
        <RunControls moves={moves} send={send} />
        {status.phase === "paused" && (
          <Button variant="outline" className="w-full" onClick={() => send({ command: "take_over" })}>
            <Hand /> Take over, to use the page yourself
          </Button>
        )}
        <Elsewhere tabs={tabs} />
        <div ref={question} tabIndex={-1} className="outline-none empty:hidden">
          <AskCard ask={status.ask} send={send} />
        </div>
        {trouble ? <TroubleCard trouble={trouble} /> : <Outcome status={status} />}
        <Workflows state={run} send={send} />
      </div>
      <section
        ref={progress}
        aria-label="Progress"
        tabIndex={0}
        className="min-h-0 flex-1 overflow-y-auto p-1.5 -outline-offset-2"
      >
        {isBlank(run) ? (
          <Welcome
            choose={(goal) => {
              draft.edit({ goal });
              focusGoal();
            }}
          />
        ) : (
          <StepList trace={trace} prediction={prediction} />
        )}
      </section>
    </main>
  );
}
