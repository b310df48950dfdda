import { Info } from "lucide-react";
import { useEffect, useRef, type ReactElement, type ReactNode } from "react";
import { confidenceColour, counted, OPERATIONS, percent, sentence } from "./format";
import type { Change, Entry, Predicted, Step } from "./generated/protocol";
import { Badge } from "./ui/badge";
import { cn } from "./ui/cn";

/** An operation, its target and its text, on one line or wrapped. */
export function StepText({ step }: { step: Pick<Step, "operation" | "target" | "text"> }): ReactElement {
  const [, name, role] = /^(.*?)(\(\w+\))?$/s.exec(step.target ?? "") ?? [];
  const isInside = step.target !== null && (step.text !== null || step.operation === "PRESS_ENTER");
  return (
    <>
      <span className="font-semibold">{OPERATIONS[step.operation]}</span>{" "}
      {step.text !== null && <bdi className="text-primary">“{step.text}” </bdi>}
      {isInside && <span className="text-muted-foreground">in </span>}
      <bdi>{name}</bdi>
      <span className="text-muted-foreground">{role}</span>
    </>
  );
}

/** The most telling thing that a step changed. */
function gist({ diff, summary }: Change): string {
  const touched = diff.added.length + diff.removed.length + diff.changed.length;
  const place = diff.url === null ? undefined : `Now at ${diff.title || diff.url}`;
  return diff.notices[0]?.text ?? place ?? (touched > 0 ? `${counted(touched, "element")} changed` : summary);
}

function Row({
  mark,
  prediction,
  children,
}: {
  mark: ReactNode;
  prediction: Predicted;
  children: string;
}): ReactElement {
  const { step, overridden } = prediction;
  return (
    <>
      <span className="grid size-5 place-items-center rounded-full bg-muted text-[11px] text-muted-foreground tabular-nums">
        {mark}
      </span>
      <span className="min-w-0">
        <span className="line-clamp-2 wrap-anywhere">
          <StepText step={step} />
        </span>
        <span className="block truncate text-xs text-muted-foreground">{children}</span>
      </span>
      {overridden ? (
        <Badge tone="primary">Yours</Badge>
      ) : (
        <span
          title="Confidence"
          className={cn("text-xs leading-5 font-medium tabular-nums", confidenceColour(step.confidence))}
        >
          {percent(step.confidence)}
        </span>
      )}
    </>
  );
}

interface Props {
  trace: Entry[];
  /** The step that is pending or under way. */
  prediction: Predicted | null;
  /** With it, each step is a button. */
  onSelect?: (number: number) => void;
  selected?: number | null;
}

const ROW = "grid w-full grid-cols-[auto_1fr_auto] gap-2 rounded-md border border-transparent px-2 py-1.5 text-left";

export function StepList({ trace, prediction, onSelect, selected }: Props): ReactElement {
  const list = useRef<HTMLOListElement>(null);
  useEffect(() => {
    list.current?.lastElementChild?.scrollIntoView({ block: "nearest" });
  }, [trace.length, prediction?.id]);
  return (
    <ol ref={list} aria-label="Steps" aria-live="polite" className="space-y-0.5">
      {trace.map((entry, index) => {
        if (entry.entry === "screenshot") return null;
        if (entry.entry === "note") {
          return (
            <li key={index} className="flex gap-2.5 px-3 py-1 text-xs text-muted-foreground wrap-anywhere">
              <Info className="mt-px" /> {sentence(entry.message)}
            </li>
          );
        }
        const row = (
          <Row mark={entry.number} prediction={entry.prediction}>
            {gist(entry.change)}
          </Row>
        );
        return (
          <li key={index} data-step={entry.number}>
            {onSelect ? (
              <button
                aria-pressed={selected === entry.number}
                className={cn(
                  ROW,
                  "cursor-pointer -outline-offset-2 hover:bg-muted aria-pressed:border-primary/50 aria-pressed:bg-muted",
                )}
                onClick={() => onSelect(entry.number)}
              >
                {row}
              </button>
            ) : (
              <div className={ROW}>{row}</div>
            )}
          </li>
        );
      })}
      {prediction && (
        <li data-pending className={cn(ROW, "border-dashed border-input")}>
          <Row mark="→" prediction={prediction}>
            {prediction.stuck === null ? "Predicted" : "Cannot be taken"}
          </Row>
        </li>
      )}
    </ol>
  );
}
