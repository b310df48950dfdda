import { Binary, Trophy } from "lucide-react";
import type { ReactElement } from "react";
import {
  Badge,
  cn,
  counted,
  percent,
  type BriefRow,
  type Candidate,
  type Contest,
  type Heat,
  type Predicted,
} from "../shared";
import { Caption, Empty, Scroller } from "./panel";

const OPTIONS_SHOWN = 4;

function rounds({ heats, last }: Contest): [name: string, heat: Heat][] {
  const named = heats.map((heat, index): [string, Heat] => [last ? `Chunk ${index + 1}` : "One pass", heat]);
  return last ? [["Final", last], ...named] : named;
}

function absence(prediction: Predicted | null): string {
  if (!prediction) return "Predict a step, or choose one from the trace.";
  if (prediction.overridden && prediction.choices.length === 0) return "The model was not asked about this step.";
  return "It is not kept in recordings, nor once the model has read a password. Name a password as {{password}} instead.";
}

export function ModelInput({ prediction }: { prediction: Predicted | null }): ReactElement {
  const reading = prediction?.reading;
  if (!reading) return <Empty icon={Binary}>What the model read appears here. {absence(prediction)}</Empty>;
  return (
    <Scroller aria-label="What the model read" className="text-xs">
      {reading.kind === "brief" ? (
        <Brief rows={reading.rows} choices={prediction.choices} />
      ) : (
        reading.contests.flatMap((contest) =>
          rounds(contest).map(([name, { input, tokens }], index) => (
            <details key={contest.question + name} open={index === 0} className="border-b px-3 py-2">
              <summary className="cursor-pointer font-medium">
                {contest.question} · {name}{" "}
                <span className="font-normal text-muted-foreground">{counted(tokens, "token")}</span>
              </summary>
              <pre className="mt-2 whitespace-pre-wrap text-muted-foreground wrap-anywhere">{input}</pre>
            </details>
          )),
        )
      )}
    </Scroller>
  );
}

function Brief({ rows, choices }: { rows: BriefRow[]; choices: Candidate[] }): ReactElement {
  return (
    <table className="w-full table-fixed text-left [&_td]:px-3 [&_td]:py-1.5 [&_th]:px-3">
      <caption className="caption-bottom p-3 text-left text-muted-foreground">
        One row is one token. Words are as the model's vocabulary spells them, with ? for one that it lacks. It is also
        told how each pair of rows is related, which is not shown.
      </caption>
      <thead className="sticky top-0 h-7 bg-card text-muted-foreground shadow-[inset_0_-1px_var(--border)] *:*:font-normal">
        <tr>
          <th className="w-1/4">Row</th>
          <th className="w-1/4">Words and context</th>
          <th>Facts</th>
        </tr>
      </thead>
      <tbody>
        {rows.map(({ words, context, facts: [kind, ...facts], ref }, index) => (
          <tr key={index} className="border-b align-top text-muted-foreground">
            <td className="truncate">
              <Badge tone={ref === null ? "muted" : "primary"}>{kind}</Badge>{" "}
              {ref !== null && (choices.find((choice) => choice.ref === ref)?.target ?? `e${ref}`)}
            </td>
            <td className="leading-5 wrap-anywhere">
              <span className="text-[13px] text-foreground">{words}</span> {context}
            </td>
            <td className="leading-5">{facts.join(" · ")}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Tournament({ prediction }: { prediction: Predicted | null }): ReactElement {
  const reading = prediction?.reading;
  if (!reading)
    return <Empty icon={Trophy}>The chunks of options and their winners appear here. {absence(prediction)}</Empty>;
  if (reading.kind === "brief") {
    const shortlisted = counted(reading.rows.filter(({ ref }) => ref !== null).length, "candidate");
    return (
      <Empty icon={Trophy}>
        The built-in model needs no tournament: it scored a shortlist of {shortlisted} in one pass. Choose a Laya
        checkpoint to see one.
      </Empty>
    );
  }
  return (
    <Scroller aria-label="The tournament" className="space-y-3 p-3">
      {reading.contests.map((contest) => (
        <section key={contest.question}>
          <Caption>{contest.question}</Caption>
          <div className="grid grid-cols-[repeat(auto-fill,minmax(15rem,1fr))] gap-2 text-xs">
            {rounds(contest).map(([name, heat]) => (
              <div
                key={name}
                className={cn("rounded-lg border p-2", heat === contest.last && "border-primary/50 bg-primary/6")}
              >
                <h4 className="mb-1 flex justify-between font-medium">
                  {name}{" "}
                  <span className="font-normal text-muted-foreground">{counted(heat.options.length, "option")}</span>
                </h4>
                <ol>
                  {heat.options.slice(0, OPTIONS_SHOWN).map(([text, probability], place) => (
                    <li
                      key={place}
                      className={cn(
                        "flex items-center gap-1.5 py-px",
                        place === 0 ? "text-primary" : "text-muted-foreground",
                      )}
                    >
                      {place === 0 && <Trophy role="img" aria-label="Winner" className="size-3" />}
                      <span className="flex-1 truncate" title={text}>
                        {text}
                      </span>
                      <span className="tabular-nums">{percent(probability)}</span>
                    </li>
                  ))}
                </ol>
              </div>
            ))}
          </div>
        </section>
      ))}
    </Scroller>
  );
}
