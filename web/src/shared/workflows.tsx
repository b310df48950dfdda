import { Circle, Workflow } from "lucide-react";
import { useEffect, useId, useState, type FormEvent, type ReactElement } from "react";
import type { Offer, RunState } from "./generated/protocol";
import { isUnderWay, type Send } from "./state";
import { Button } from "./ui/button";
import { Dialog } from "./ui/dialog";
import { Input } from "./ui/input";

/** The part of JSON Schema that a workflow's parameters use. */
interface Property {
  type: "string" | "number" | "boolean";
  format?: string;
  description?: string;
  default?: string | number | boolean;
  examples?: (string | number | boolean)[];
}

const INPUT_TYPES: Record<string, string> = { email: "email", uri: "url", date: "date" };

function Field({ name, property, required }: { name: string; property: Property; required: boolean }): ReactElement {
  const id = useId();
  const about = property.description && `${id}-about`;
  const label = (
    <label htmlFor={id} className="block font-medium first-letter:uppercase">
      {name.replaceAll("_", " ")}
    </label>
  );
  return (
    <div className="space-y-1">
      {property.type === "boolean" ? (
        <div className="flex items-center gap-2">
          <input id={id} name={name} type="checkbox" aria-describedby={about} defaultChecked={property.default === true} />
          {label}
        </div>
      ) : (
        <>
          {label}
          <Input
            id={id}
            name={name}
            type={property.type === "number" ? "number" : (INPUT_TYPES[property.format ?? ""] ?? "text")}
            step="any"
            required={required}
            aria-describedby={about}
            defaultValue={property.default?.toString()}
            placeholder={property.examples?.[0]?.toString()}
          />
        </>
      )}
      {about && (
        <p id={about} className="text-xs text-muted-foreground">
          {property.description}
        </p>
      )}
    </div>
  );
}

function submitted(event: FormEvent<HTMLFormElement>): FormData {
  event.preventDefault();
  return new FormData(event.currentTarget);
}

function RunForm({ offer, send }: { offer: Offer; send: Send }): ReactElement {
  const { properties, required } = offer.schema as { properties: Record<string, Property>; required: string[] };
  const fields = Object.entries(properties);
  const run = (form: FormData): void => {
    const values = fields.map(([name, { type }]) => [name, type === "boolean" ? form.has(name) : form.get(name)]);
    send({ command: "run_workflow", name: offer.name, arguments: Object.fromEntries(values), call: null });
  };
  return (
    <form className="space-y-3" onSubmit={(event) => run(submitted(event))}>
      <p className="line-clamp-4 text-muted-foreground wrap-anywhere">{offer.description}</p>
      {fields.map(([name, property]) => (
        <Field key={name} name={name} property={property} required={required.includes(name)} />
      ))}
      <Button type="submit" className="w-full">
        Run workflow
      </Button>
    </form>
  );
}

function RecordForm({ state, asksWhere, send }: Props): ReactElement {
  const record = (form: FormData): void =>
    send({ command: "record", name: String(form.get("name")), url: form.get("url")?.toString() ?? null });
  return (
    <form className="space-y-3" onSubmit={(event) => record(submitted(event))}>
      <p className="text-muted-foreground">
        Do the task once yourself, and Katai keeps the steps. Record it again under the same name with other values,
        and what differs becomes its parameters.
      </p>
      <Input
        name="name"
        aria-label="Name of the workflow"
        placeholder="A name, such as add-book"
        title="Lower-case letters, digits, - and _"
        pattern="[a-z0-9_\-]{1,48}"
        autoComplete="off"
        required
      />
      {asksWhere && (
        <Input
          name="url"
          aria-label="Where the workflow starts"
          placeholder={state.page ? "Leave empty to start from this page" : "Where to start: a URL or a file"}
          spellCheck={false}
          required={state.page === null}
        />
      )}
      <Button type="submit" className="w-full">
        Start recording
      </Button>
    </form>
  );
}

interface Props {
  state: RunState;
  send: Send;
  /** Otherwise a recording starts wherever the tab is. */
  asksWhere?: boolean;
}

/** A button for each stored workflow, and one to record another. They make way for a run. */
export function Workflows({ state, send, asksWhere }: Props): ReactElement | null {
  const [open, setOpen] = useState<Offer | "record" | null>(null);
  // The command line may have changed the store meanwhile.
  useEffect(() => {
    const refresh = (): void => send({ command: "list_workflows" });
    addEventListener("focus", refresh);
    return () => removeEventListener("focus", refresh);
  }, [send]);
  if (isUnderWay(state.status)) return null;
  const close = (): void => setOpen(null);
  const begin: Send = (command) => {
    close();
    send(command);
  };
  return (
    <section aria-label="Workflows">
      <div className="flex h-7 items-center justify-between">
        <h2 className="font-semibold">Workflows</h2>
        <Button variant="ghost" size="sm" onClick={() => setOpen("record")}>
          <Circle className="fill-destructive text-destructive" /> Record
        </Button>
      </div>
      <ul className="flex max-h-24 flex-wrap gap-1.5 overflow-y-auto empty:hidden">
        {state.workflows.map((offer) => (
          <li key={offer.name} className="min-w-0">
            <Button
              variant="outline"
              size="sm"
              className="max-w-full -outline-offset-2"
              title={offer.description}
              onClick={() => setOpen(offer)}
            >
              <Workflow /> <span className="truncate">{offer.name}</span>
            </Button>
          </li>
        ))}
      </ul>
      {open !== null && (
        <Dialog title={open === "record" ? "Record a workflow" : open.name} onClose={close}>
          {open === "record" ? (
            <RecordForm state={state} asksWhere={asksWhere} send={begin} />
          ) : (
            <RunForm offer={open} send={begin} />
          )}
        </Dialog>
      )}
    </section>
  );
}
