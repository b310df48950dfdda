import { Gauge as GaugeIcon, Pencil } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import {
  Badge,
  Button,
  cn,
  confidenceColour,
  duration,
  OPERATIONS,
  percent,
  Progress,
  StepText,
  type Predicted,
} from "../shared";
import { Caption, Empty, Panel, PanelBar, Scroller } from "./panel";
import type { Pointing } from "./pointing";
import { Kbd } from "./shortcuts";

const OPERATIONS_SHOWN = 4;
const CHOICES_SHOWN = 6;
const ARC = "M 14.4 68 A 39 39 0 1 1 85.6 68";

function Gauge({ label, about, value }: { label: string; about: string; value: number }): ReactElement {
  return (
    <div
      role="meter"
      aria-label={label}
      aria-valuenow={Math.round(value * 100)}
      aria-valuemin={0}
      aria-valuemax={100}
      title={about}
    >
      <svg
        viewBox="0 6 100 70"
        aria-hidden
        fill="none"
        strokeWidth={7}
        strokeLinecap="round"
        className={confidenceColour(value)}
      >
        <path d={ARC} className="stroke-input/70" />
        <path
          d={ARC}
          pathLength={1}
          stroke="currentColor"
          strokeDasharray={`${value} 2`}
          className="transition-all duration-300"
        />
        <text x={50} y={59} textAnchor="middle" className="fill-foreground text-[19px] font-semibold tabular-nums">
          {percent(value)}
        </text>
      </svg>
      <p className="text-center text-xs text-muted-foreground">{label}</p>
    </div>
  );
}

function Bar({
  probability,
  taken,
  children,
}: {
  probability: number;
  taken: boolean;
  children: ReactNode;
}): ReactElement {
  return (
    <span className="grid grid-cols-[1fr_auto] gap-x-2 gap-y-1 py-1 text-xs">
      <span className="truncate">{children}</span>
      <span className={cn("tabular-nums", !taken && "text-muted-foreground")}>{percent(probability)}</span>
      <Progress value={probability} className={cn("col-span-2 h-1", !taken && "text-muted-foreground")} />
    </span>
  );
}

function Time({ timing, actMs }: { timing: Predicted["timing"]; actMs: number | null }): ReactElement {
  const all: [string, number | null, string][] = [
    ["Observe", timing.observe, "bg-muted-foreground"],
    ["Model", timing.model, "bg-primary"],
    ["Guard and value", timing.plan, "bg-warning"],
    ["Act and settle", actMs, "bg-success"],
  ];
  return (
    <section>
      <Caption>
        Time <span className="tabular-nums">{duration(all.reduce((sum, [, ms]) => sum + (ms ?? 0), 0))}</span>
      </Caption>
      <div aria-hidden className="mb-2 flex h-1.5 gap-px overflow-hidden rounded-full">
        {all.map(([name, ms, colour]) =>
          ms ? <span key={name} className={colour} style={{ flexGrow: ms * 100 }} /> : null,
        )}
      </div>
      <dl className="grid grid-cols-[1fr_auto] gap-y-0.5 text-xs">
        {all.map(([name, ms, colour]) => (
          <div key={name} className="contents">
            <dt className="flex items-center gap-2">
              <span className={cn("size-1.5 rounded-full", colour)} /> {name}
            </dt>
            <dd className="text-right text-muted-foreground tabular-nums">{ms === null ? "—" : duration(ms)}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

interface Props {
  title: string;
  prediction: Predicted | null;
  actMs: number | null;
  /** Given while the prediction is still pending, and another step can be picked. */
  pointing: Pointing | null;
}

export function Decision({ title, prediction, actMs, pointing }: Props): ReactElement {
  return (
    <Panel aria-label="Decision">
      <PanelBar className="pr-1.5">
        <h2 className="mr-auto font-semibold">{title}</h2>
        {prediction && pointing && (
          <Button
            variant="ghost"
            size="sm"
            onClick={() =>
              pointing.pick({
                operation: prediction.step.operation,
                target: prediction.ref,
                text: prediction.step.text,
              })
            }
          >
            <Pencil /> Override
          </Button>
        )}
      </PanelBar>
      {prediction ? (
        <Scroller aria-label="Why this step" className="space-y-4 p-3">
          <Reasons prediction={prediction} pointing={pointing} />
          <Time timing={prediction.timing} actMs={actMs} />
        </Scroller>
      ) : (
        <Empty icon={GaugeIcon}>
          The model's odds appear here.
          <br />
          <Kbd>P</Kbd> predicts without acting.
        </Empty>
      )}
    </Panel>
  );
}

function Reasons({ prediction, pointing }: Pick<Props, "pointing"> & { prediction: Predicted }): ReactElement {
  const { step, choices, operations, overridden, checkpoint } = prediction;
  const operation = operations.find((share) => share.operation === step.operation)?.probability ?? step.confidence;
  return (
    <>
      <div>
        <p className="line-clamp-4 text-sm wrap-anywhere">
          <StepText step={step} />
        </p>
        <Badge tone={overridden ? "primary" : "muted"} className="mt-1.5 max-w-full overflow-hidden">
          {overridden ? "Chosen by you" : `Chosen by ${checkpoint}`}
        </Badge>
      </div>
      {!overridden && (
        <div className="grid grid-cols-3 gap-2">
          <Gauge label="Confidence" about="The probability of the whole step" value={step.confidence} />
          <Gauge label="Operation" about="The probability of this operation, on any target" value={operation} />
          <Gauge
            label="Target"
            about="The probability of this target, given the operation"
            value={Math.min(1, step.confidence / operation || 0)}
          />
        </div>
      )}
      {choices.length > 0 && (
        <>
          <section>
            <Caption>Operations</Caption>
            {operations.slice(0, OPERATIONS_SHOWN).map(({ operation, probability }) => (
              <Bar key={operation} probability={probability} taken={operation === step.operation}>
                {OPERATIONS[operation]}
              </Bar>
            ))}
          </section>
          <section onPointerLeave={() => pointing?.setHover(null)}>
            <Caption>Targets</Caption>
            {choices.slice(0, CHOICES_SHOWN).map((choice, index) => {
              const { operation, ref, text, probability } = choice;
              const taken =
                operation === step.operation &&
                ref === prediction.ref &&
                (operation !== "SELECT" || text === step.text);
              const bar = (
                <Bar key={index} probability={probability} taken={taken}>
                  <StepText step={choice} />
                </Bar>
              );
              if (!pointing) return bar;
              return (
                <button
                  key={index}
                  className="-mx-1.5 block w-[calc(100%+0.75rem)] cursor-pointer rounded-md px-1.5 text-left hover:bg-muted"
                  onPointerEnter={() => pointing.setHover(ref === null ? null : { id: ref, inTable: false })}
                  onClick={() => pointing.pick({ operation, target: ref, text })}
                >
                  {bar}
                </button>
              );
            })}
          </section>
        </>
      )}
    </>
  );
}
