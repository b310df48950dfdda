import { useState, type FormEvent, type ReactElement } from "react";
import {
  Button,
  Dialog,
  Input,
  OPERATIONS,
  Select,
  type Action,
  type Operation,
  type RunState,
  type Send,
} from "../shared";

const ON_THE_PAGE: Operation[] = ["SCROLL_DOWN", "SCROLL_UP", "BACK", "WAIT", "DONE", "BLOCKED"];

interface Props {
  picked: Partial<Action>;
  state: RunState;
  send: Send;
  onClose: () => void;
}

/** A step of the person's own. What they have not said is filled in from the model's likeliest choice for the element. */
export function Override({ picked, state: { page, prediction, status }, send, onClose }: Props): ReactElement {
  const element = page?.elements.find(({ id }) => id === picked.target);
  const choices = prediction?.choices.filter(({ ref }) => ref === (picked.target ?? null)) ?? [];
  const likeliest = picked.operation ?? choices[0]?.operation;
  const operations = [...new Set([...(likeliest ? [likeliest] : []), ...(element?.operations ?? []), ...ON_THE_PAGE])];
  const [operation, setOperation] = useState(operations[0] ?? "SCROLL_TO");
  const suggested = picked.text ?? choices.find((choice) => choice.operation === operation)?.text;
  const isMasked = suggested?.includes("••••") ?? false;
  const [edited, setEdited] = useState<string | null>(null);
  const types = operation === "TYPE_TEXT" || operation === "APPEND_TEXT";
  const text = edited ?? (isMasked ? null : (suggested ?? (types ? "" : (element?.options[0] ?? null))));
  const canAct = status.phase === "paused";
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    send({
      command: "override",
      action: {
        operation,
        target: ON_THE_PAGE.includes(operation) ? null : (picked.target ?? null),
        text: types || operation === "SELECT" ? text : null,
      },
    });
    onClose();
  };
  return (
    <Dialog title={element ? `${element.name || `e${element.id}`} (${element.role})` : "The page"} onClose={onClose}>
      <form className="space-y-3" onSubmit={submit}>
        <div className="flex gap-1.5">
          <Select
            aria-label="What to do"
            className="shrink-0 only:grow"
            value={operation}
            onChange={({ target }) => setOperation(target.value as Operation)}
          >
            {operations.map((operation) => (
              <option key={operation} value={operation}>
                {OPERATIONS[operation]}
              </option>
            ))}
          </Select>
          {types && (
            <Input
              type={element?.input === "password" ? "password" : "text"}
              aria-label="Text to type"
              autoComplete="off"
              placeholder={isMasked ? "The goal's password" : "Text, or a secret's {{name}}"}
              value={text ?? ""}
              onChange={({ target }) => setEdited(target.value)}
            />
          )}
          {operation === "SELECT" && (
            <Select
              aria-label="Option"
              className="grow"
              value={text ?? ""}
              onChange={({ target }) => setEdited(target.value)}
            >
              {element?.options.map((option, index) => (
                <option key={index}>{option}</option>
              ))}
            </Select>
          )}
        </div>
        <div className="flex items-center justify-between gap-4">
          <p className="text-xs text-muted-foreground">
            {canAct
              ? "It is taken instead of the model's step. Whatever it sends still needs approval."
              : "You can choose a step while a run is paused. Start one with Step or Predict only."}
          </p>
          <Button type="submit" disabled={!canAct}>
            Take this step
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
