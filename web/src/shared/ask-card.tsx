import { CircleDot, CircleHelp, Hand, KeyRound, ShieldAlert } from "lucide-react";
import { useState, type ReactElement } from "react";
import { percent, sentence } from "./format";
import type { Approval, Ask, Step } from "./generated/protocol";
import type { Send } from "./state";
import { StepText } from "./step-list";
import { Alert } from "./ui/alert";
import { Button } from "./ui/button";
import { Input } from "./ui/input";

interface Asked {
  id: number;
  send: Send;
}

/** Whatever the run waits for. No button takes the focus, so a stray key approves nothing. */
export function AskCard({ ask, send }: { ask: Ask | null; send: Send }): ReactElement | null {
  if (ask === null) return null;
  const { id, question } = ask;
  switch (question.kind) {
    case "approval":
      return <ApprovalCard key={id} id={id} send={send} approval={question.approval} />;
    case "unsure":
      return <UnsureCard key={id} id={id} send={send} step={question.step} />;
    case "secret":
      return <SecretField key={id} id={id} send={send} name={question.name} />;
    case "recording":
      return <RecordingCard key={id} id={id} send={send} name={question.name} />;
    case "your_turn":
      return <YourTurnCard key={id} id={id} send={send} reason={question.reason} />;
  }
}

function Answers({ id, send, yes, no }: Asked & { yes: string; no: string }): ReactElement {
  // The next card can appear in the same place between the two clicks of a double click.
  return (
    <div className="grid grid-cols-2 gap-1.5">
      <Button variant="outline" onClick={() => send({ command: "answer", id, approve: false })}>
        {no}
      </Button>
      <Button variant="warning" onClick={({ detail }) => detail < 2 && send({ command: "answer", id, approve: true })}>
        {yes}
      </Button>
    </div>
  );
}

const DEEDS: Record<Approval["risk"], string> = {
  submit: "Submit",
  upload: "Upload a file through",
  click: "Click",
  confirm: "Answer OK to",
  request: "Let the page send a request:",
  secret: "Type the secret",
  script: "Run",
  tool: "Call the page's tool",
};

function ApprovalCard({ approval, ...asked }: Asked & { approval: Approval }): ReactElement {
  return (
    <Alert role="alert" tone="warning" icon={ShieldAlert} title="Approval needed">
      <p>
        {DEEDS[approval.risk]} <bdi className="font-semibold">“{approval.subject}”</bdi>
      </p>
      <div
        tabIndex={0}
        role="group"
        aria-label="What will be sent"
        className="max-h-40 overflow-y-auto rounded-md border bg-background p-2"
      >
        <dl className="grid grid-cols-[fit-content(40%)_1fr] gap-x-3 gap-y-1 text-xs">
          <dt className="text-muted-foreground">Goes to</dt>
          <dd>{approval.destination}</dd>
          {approval.fields.map(([name, value], index) => (
            <div key={index} className="contents">
              <dt className="text-muted-foreground">{name}</dt>
              <dd className="whitespace-pre-wrap">{value || "—"}</dd>
            </div>
          ))}
        </dl>
      </div>
      <Answers {...asked} yes="Approve" no="Decline" />
    </Alert>
  );
}

function UnsureCard({ step, ...asked }: Asked & { step: Step }): ReactElement {
  return (
    <Alert role="alert" tone="warning" icon={CircleHelp} title={`Only ${percent(step.confidence)} sure`}>
      <p>
        <StepText step={step} />
      </p>
      <Answers {...asked} yes="Go ahead" no="Not this" />
    </Alert>
  );
}

function SecretField({ id, send, name }: Asked & { name: string }): ReactElement {
  const [value, setValue] = useState("");
  return (
    <Alert role="alert" tone="primary" icon={KeyRound} title="Secret needed">
      <form
        className="flex gap-1.5"
        onSubmit={(event) => {
          event.preventDefault();
          send({ command: "secret", id, value });
        }}
      >
        <Input
          type="password"
          autoFocus
          autoComplete="off"
          aria-label={`Value of ${name}`}
          placeholder={`{{${name}}}`}
          onChange={(event) => setValue(event.target.value)}
        />
        <Button type="submit" disabled={value === ""}>
          Use
        </Button>
      </form>
      <p className="text-xs text-muted-foreground">
        It is typed into the page. The model and the trace get only its name.
      </p>
    </Alert>
  );
}

function RecordingCard({ name, ...asked }: Asked & { name: string }): ReactElement {
  return (
    <Alert role="alert" tone="primary" icon={CircleDot} title={`Recording ${name}`}>
      <p>Do the task on the page. What you send goes at once, and a password is kept only by name.</p>
      <Answers {...asked} yes="Keep" no="Discard" />
    </Alert>
  );
}

function YourTurnCard({ id, send, reason }: Asked & { reason: string | null }): ReactElement {
  return (
    <Alert role="alert" tone="primary" icon={Hand} title="Your turn">
      <p>{reason !== null && sentence(reason)} Use the page yourself, then resume. What you send needs no approval.</p>
      <Button className="w-full" onClick={() => send({ command: "resume", id })}>
        Resume
      </Button>
    </Alert>
  );
}
