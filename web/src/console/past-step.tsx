import { ChevronLeft, ChevronRight, ImageOff, Radio } from "lucide-react";
import { useState, type ReactElement } from "react";
import { Badge, Button, cn, counted, sentence, StepText, type Change, type Entry } from "../shared";
import { TargetBox } from "./boxes";
import { Empty, Panel, PanelBar, Scroller } from "./panel";

export type PastStep = Extract<Entry, { entry: "step" }> & { before?: string; after?: string };

/** The trace's steps, each with the screenshots on either side of it. */
export function stepsOf(trace: Entry[]): PastStep[] {
  const steps: PastStep[] = [];
  let before: string | undefined;
  for (const entry of trace) {
    if (entry.entry === "step") {
      steps.push({ ...entry, before });
      before = undefined;
    } else if (entry.entry === "screenshot") {
      before = entry.jpeg;
      const last = steps.at(-1);
      if (last) last.after ??= entry.jpeg;
    }
  }
  return steps;
}

interface Props {
  step: PastStep;
  count: number;
  select: (number: number) => void;
  onLeave: () => void;
}

export function StepView({ step, count, select, onLeave }: Props): ReactElement {
  const [side, setSide] = useState<"before" | "after">("after");
  const { number, prediction } = step;
  const { rect, viewport } = prediction;
  const jpeg = step[side];
  return (
    <Panel aria-label={`Step ${number}`}>
      <PanelBar className="gap-0.5 px-1.5">
        <Button
          variant="ghost"
          size="icon"
          aria-label="Previous step"
          disabled={number <= 1}
          onClick={() => select(number - 1)}
        >
          <ChevronLeft />
        </Button>
        <span className="text-xs whitespace-nowrap text-muted-foreground tabular-nums">
          {number} of {count}
        </span>
        <Button
          variant="ghost"
          size="icon"
          aria-label="Next step"
          disabled={number >= count}
          onClick={() => select(number + 1)}
        >
          <ChevronRight />
        </Button>
        <p className="mx-1.5 min-w-0 flex-1 truncate">
          <StepText step={prediction.step} />
        </p>
        {(["before", "after"] as const).map((name) => (
          <Button
            key={name}
            variant="ghost"
            size="sm"
            className="capitalize aria-pressed:bg-muted"
            aria-pressed={side === name}
            onClick={() => setSide(name)}
          >
            {name}
          </Button>
        ))}
        <Button variant="outline" size="sm" className="ml-1.5" onClick={onLeave}>
          <Radio /> Back to live
        </Button>
      </PanelBar>
      {jpeg === undefined ? (
        <Empty icon={ImageOff}>
          No screenshot was kept here. None is taken while the page shows a secret or a dialog.
        </Empty>
      ) : (
        <svg
          role="img"
          aria-label={`The page ${side} the step`}
          viewBox={`0 0 ${viewport.width} ${viewport.height}`}
          className="min-h-0 flex-1 bg-background"
        >
          <svg width={viewport.width} height={viewport.height}>
            <image href={`data:image/jpeg;base64,${jpeg}`} width="100%" height="100%" />
            {side === "before" && rect && <TargetBox rect={rect} />}
          </svg>
        </svg>
      )}
    </Panel>
  );
}

export function Changes({ change }: { change: Change }): ReactElement {
  const { diff, dialogs, downloads, declined_cookies, pending, summary } = change;
  const facts = [
    ...(diff.url === null ? [] : [["Address", diff.url]]),
    ...(diff.title === null ? [] : [["Title", diff.title]]),
    ...diff.notices.map(({ text }) => ["Notice", text]),
    ...dialogs.map(({ message, accepted }) => [accepted ? "Accepted" : "Dismissed", message]),
    ...downloads.map(({ name, path }) => ["Download", path ?? name]),
    ...(declined_cookies === null ? [] : [["Cookies", `Declined with “${declined_cookies}”`]]),
    ...pending.map((it) => [
      "Unfinished",
      typeof it === "string" ? it : "request" in it ? it.request.url : Object.keys(it).join(),
    ]),
  ];
  const lines = [...diff.text_added.map((text) => ["+", text]), ...diff.text_removed.map((text) => ["−", text])];
  return (
    <Scroller aria-label="What the step changed" className="space-y-2.5 p-3 text-xs wrap-anywhere">
      <p className="flex flex-wrap gap-1.5 empty:hidden">
        {diff.added.length > 0 && <Badge tone="success">{counted(diff.added.length, "element")} added</Badge>}
        {diff.removed.length > 0 && <Badge tone="destructive">{counted(diff.removed.length, "element")} removed</Badge>}
        {diff.changed.length > 0 && <Badge tone="warning">{counted(diff.changed.length, "element")} changed</Badge>}
        {diff.scrolled && <Badge>Scrolled</Badge>}
      </p>
      {facts.length + lines.length === 0 && <p className="text-muted-foreground">{sentence(summary)}</p>}
      {facts.map(([name, value], index) => (
        <p key={index} className="my-1 grid grid-cols-[5rem_1fr]">
          <span className="text-muted-foreground">{name}</span> {value}
        </p>
      ))}
      <ul className="mt-2.5 overflow-hidden rounded-md font-mono">
        {lines.map(([sign, text], index) => (
          <li
            key={index}
            className={cn(
              "px-2 py-0.5",
              sign === "+" ? "bg-success/8 text-success" : "bg-destructive/8 text-destructive",
            )}
          >
            {sign} {text}
          </li>
        ))}
      </ul>
    </Scroller>
  );
}
