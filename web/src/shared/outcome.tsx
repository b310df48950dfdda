import { CircleAlert, CircleCheck, CircleStop, LoaderCircle, TriangleAlert } from "lucide-react";
import type { ReactElement } from "react";
import { counted, sentence } from "./format";
import type { Phase, RunStatus, Status } from "./generated/protocol";
import { isBusy } from "./state";
import { Alert } from "./ui/alert";
import { Badge, type Tone } from "./ui/badge";

const ENDINGS: Record<Status, [title: string, tone: Tone, advice: string]> = {
  done: ["Done", "success", ""],
  blocked: ["Blocked", "warning", "Name the control or quote the value in the goal, and run it again."],
  unconfirmed: ["Unconfirmed", "warning", "Look at the page before you rely on it."],
  max_steps: ["Out of steps", "warning", "Split the goal into smaller ones."],
  needs_approval: ["Not approved", "warning", ""],
  needs_human: ["Needs you", "warning", "Deal with it on the page, and run the goal again."],
  error: ["Failed", "destructive", ""],
};

const PHASES: Record<Phase, string> = {
  idle: "Idle",
  opening: "Opening",
  paused: "Paused",
  predicting: "Predicting",
  acting: "Acting",
  stopping: "Stopping",
  ended: "Ended",
  stopped: "Stopped",
};

export function StatusBadge({ status }: { status: RunStatus }): ReactElement {
  const working = isBusy(status) && status.ask === null;
  let label = status.auto ? "Running" : PHASES[status.phase];
  let tone: Tone = working ? "primary" : "muted";
  if (status.ask?.question.kind === "recording") [label, tone] = ["Recording", "destructive"];
  else if (status.ask) [label, tone] = ["Waiting for you", "warning"];
  else if (status.phase === "ended" && status.report) [label, tone] = ENDINGS[status.report.status];
  return (
    <Badge role="status" tone={tone} data-phase={status.phase} className="h-6 px-2 text-xs">
      {working ? (
        <LoaderCircle className="size-3 animate-spin" />
      ) : (
        <span className="size-1.5 rounded-full bg-current" />
      )}
      {label}
    </Badge>
  );
}

/** Why the last command came to nothing, and how the run ended. */
export function Outcome({ status: { error, report, phase, workflow } }: { status: RunStatus }): ReactElement {
  const [title, tone, goalAdvice] = ENDINGS[report?.status ?? "error"];
  const caution = workflow?.sent && !report?.ok ? "It may have sent: look at the site before you run it again." : "";
  const advice = workflow ? caution : goalAdvice;
  const success = workflow ? `The workflow ${workflow.name} finished` : "The goal was met";
  return (
    <>
      {error !== null && (
        <Alert role="alert" tone="destructive" icon={CircleAlert} title="That did not work">
          <p>{sentence(error)}</p>
        </Alert>
      )}
      {report && phase === "stopped" && (
        <Alert tone="muted" icon={CircleStop} title="Stopped">
          <p>
            {sentence(report.reason ?? "")} {caution}
          </p>
        </Alert>
      )}
      {report && phase === "ended" && (
        <Alert data-status={report.status} tone={tone} icon={report.ok ? CircleCheck : TriangleAlert} title={title}>
          <p>
            {report.reason ? sentence(report.reason) : `${success} in ${counted(report.steps.length, "step")}.`}{" "}
            <span className="text-muted-foreground">{advice}</span>
          </p>
          {workflow?.read != null && (
            <pre
              tabIndex={0}
              role="group"
              aria-label="What it read"
              className="max-h-40 overflow-y-auto rounded-md border bg-background p-2 text-xs whitespace-pre-wrap"
            >
              {typeof workflow.read === "string" ? workflow.read : JSON.stringify(workflow.read, null, 1)}
            </pre>
          )}
        </Alert>
      )}
    </>
  );
}
