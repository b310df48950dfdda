import { Alert, Button, sentence, StepText } from "katai-web/shared";
import { CircleAlert } from "lucide-react";
import type { ReactElement, ReactNode } from "react";
import type { Trouble } from "../view";
import { startHost } from "./worker";

const INSTALL = (
  <code className="rounded bg-muted px-1 py-0.5 whitespace-nowrap select-all">katai extension install</code>
);
const RETRY = (
  <Button variant="outline" onClick={startHost}>
    Try again
  </Button>
);
const RELOAD = (
  <Button variant="outline" onClick={() => chrome.runtime.reload()}>
    Reload the extension
  </Button>
);

function explain({ kind, detail = "" }: Trouble): [title: string, advice: ReactNode, remedy?: ReactNode] {
  switch (kind) {
    case "no_host":
      return [
        "Katai is not set up for this browser",
        <>
          Run {INSTALL} in a terminal. The browser said: {detail}
        </>,
        RETRY,
      ];
    case "other_version": {
      const own = chrome.runtime.getManifest().version;
      const advice = (
        <>
          The extension is {own} and the program is {detail}. Run {INSTALL}, then reload the extension.
        </>
      );
      return ["The versions differ", advice, RELOAD];
    }
    case "refusal":
      return ["Katai cannot start", sentence(detail), RETRY];
    case "host_ended":
      return ["The Katai program ended", "It starts again with the next goal."];
    case "worker_ended":
      return ["The browser shut the extension down", "The run is over. You can run the goal again."];
    case "dismissed":
      return ["You cancelled the debugging", "Katai acts through the browser's debugger, so the run is over."];
    case "closed":
      return ["The tab was closed", "The run is over."];
    case "off_limits":
      return [
        "The tab went out of reach",
        "The browser keeps extensions out of its own pages, its web store, and pages that hold another extension's frame. " +
          "If a password manager opened its menu in the page, turn that off for this site and reload.",
      ];
  }
}

export function TroubleCard({ trouble }: { trouble: Trouble }): ReactElement {
  const [title, advice, remedy] = explain(trouble);
  return (
    <Alert role="alert" data-trouble={trouble.kind} tone="destructive" icon={CircleAlert} title={title}>
      <p>{advice}</p>
      {trouble.during && (
        <p>
          This step was under way, and may have taken effect: <StepText step={trouble.during} />
        </p>
      )}
      {remedy}
    </Alert>
  );
}
