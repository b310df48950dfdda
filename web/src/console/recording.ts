import { initialState } from "../shared";
import type { Candidate, Entry, Event, Operation, Predicted, RunState, Share, Step } from "../shared";

const VERSION = 1;
const JOURNAL = "journal.jsonl";
const MAX_BYTES = 200e6;

/** A run that is over, as it is exported. */
export type Recording = Pick<RunState, "status" | "trace">;

type Line = Event & { version: number; at_ms: number; file?: string };
type Decided = Extract<Event, { event: "decided" }>;

export function exportRun({ status, trace }: Recording): void {
  const over = { ...status, ask: null, auto: false, error: null, phase: status.report ? status.phase : "stopped" };
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify({ katai_trace: VERSION, status: over, trace })]));
  link.download = `katai-trace-${new Date().toISOString().slice(0, 19).replaceAll(":", "")}.json`;
  link.click();
  URL.revokeObjectURL(link.href);
}

/** Reads an exported trace, or the files of a `--record` folder. It all happens in the browser. */
export async function openRecording(files: File[]): Promise<Recording> {
  // Later recordings lie in numbered folders inside the first.
  const own = files.filter((file) => file.webkitRelativePath.split("/").length <= 2);
  const file = own.find(({ name }) => name === JOURNAL) ?? own.find(({ name }) => /\.jsonl?$/.test(name));
  if (!file) throw new Error(`there is no ${JOURNAL} and no exported trace among those files`);
  if (file.size > MAX_BYTES) throw new Error(`${file.name} is larger than ${MAX_BYTES / 1e6} MB`);
  const text = await file.text();
  return file.name.endsWith(".jsonl") ? replay(readLines(text), own) : readExport(text, file.name);
}

function parse<T>(text: string, what: string): Partial<T> {
  try {
    return Object(JSON.parse(text)) as Partial<T>;
  } catch {
    throw new Error(`${what} is not valid JSON`);
  }
}

function readExport(text: string, name: string): Recording {
  const { katai_trace, status, trace } = parse<Recording & { katai_trace: number }>(text, `the file ${name}`);
  if (katai_trace !== VERSION || !status || !Array.isArray(trace)) {
    throw new Error(`the file ${name} is not a trace from this version of Katai`);
  }
  return { status: { ...status, ask: null }, trace };
}

function readLines(journal: string): Line[] {
  const lines = journal.split("\n");
  // A run that was killed may have left half a line.
  if (lines.length > 1 && !lines.at(-1)?.trim().endsWith("}")) lines.pop();
  return lines.flatMap((text, index) => {
    if (text.trim() === "") return [];
    const where = `line ${index + 1} of the journal`;
    const line = parse<Line>(text, where);
    if (line.version !== VERSION) throw new Error(`${where} is not from this version of Katai`);
    return [line as Line];
  });
}

async function replay(lines: Line[], files: File[]): Promise<Recording> {
  if (lines.length === 0) throw new Error("the journal is empty");
  const status = { ...initialState.status, phase: "stopped" } as Recording["status"];
  const trace: Entry[] = [];
  let decided: Decided | undefined;
  let proposedAt = 0;
  for (const line of lines) {
    if (line.event === "started") [status.goal, status.url] = [line.goal, line.url];
    else if (line.event === "finished") [status.report, status.phase] = [line.report, "ended"];
    else if (line.event === "decided") decided = line;
    else if (line.event === "proposed") proposedAt = line.at_ms;
    else if (line.event === "noted") trace.push({ entry: "note", message: line.message });
    else if (line.event === "screenshot") {
      const picture = files.find(({ name }) => name === line.file);
      if (picture) trace.push({ entry: "screenshot", jpeg: await base64(picture) });
    } else if (line.event === "acted" && decided) {
      const { number, step, change } = line;
      trace.push({
        entry: "step",
        number,
        change,
        prediction: predicted(step, decided),
        act_ms: line.at_ms - proposedAt,
      });
    }
  }
  return { status, trace };
}

function predicted(step: Step, { number, choices, snapshot }: Decided): Predicted {
  const isTaken = ({ operation, target, probability }: Candidate): boolean =>
    operation === step.operation && target === step.target && probability === step.confidence;
  const ref = choices.find(isTaken)?.ref ?? null;
  const sums = new Map<Operation, number>();
  for (const { operation, probability } of choices) sums.set(operation, (sums.get(operation) ?? 0) + probability);
  const operations = [...sums].map(([operation, probability]): Share => ({ operation, probability }));
  return {
    id: number,
    step,
    ref,
    rect: snapshot.elements.find(({ id }) => id === ref)?.rect ?? null,
    viewport: snapshot.viewport,
    overridden: false,
    stuck: null,
    checkpoint: "the model",
    choices,
    operations: operations.sort((a, b) => b.probability - a.probability),
    reading: null,
    timing: { observe: 0, model: step.latency_ms, plan: 0 },
  };
}

function base64(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(new Error(`the file ${file.name} could not be read`));
    reader.readAsDataURL(file);
  });
}
