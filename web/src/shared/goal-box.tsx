import { History } from "lucide-react";
import { useId, useState, type KeyboardEvent, type ReactElement } from "react";
import type { Draft } from "./draft";
import type { RunStatus } from "./generated/protocol";
import { isUnderWay } from "./state";
import { Button } from "./ui/button";
import { Dialog } from "./ui/dialog";
import { Input, Textarea } from "./ui/input";

interface Props {
  status: RunStatus;
  draft: Draft;
  /** Enter was pressed. */
  onSubmit: () => void;
  /** With it, there is also a field for where to start. */
  urlPlaceholder?: string;
}

export function GoalBox({ status, draft, onSubmit, urlPlaceholder }: Props): ReactElement {
  const [choosing, setChoosing] = useState(false);
  const id = useId();
  const locked = isUnderWay(status);
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    if (!locked) onSubmit();
  };
  return (
    <div className="space-y-2">
      <div className="flex h-7 items-center justify-between">
        <label htmlFor={id} className="font-semibold">
          Goal
        </label>
        {locked && <span className="text-xs text-muted-foreground">Stop the run to change it</span>}
        {!locked && draft.recent.length > 0 && (
          <Button variant="ghost" size="sm" onClick={() => setChoosing(true)}>
            <History /> Recent
          </Button>
        )}
      </div>
      <Textarea
        id={id}
        placeholder="What should Katai do? Quote the 'values' to type, and name a secret as {{password}}"
        readOnly={locked}
        value={locked ? (status.goal ?? (status.workflow ? `The workflow ${status.workflow.name}` : "")) : draft.goal}
        onChange={(event) => draft.edit({ goal: event.target.value })}
        onKeyDown={onKeyDown}
      />
      {urlPlaceholder !== undefined && (
        <Input
          aria-label="Where to start"
          placeholder={urlPlaceholder}
          spellCheck={false}
          readOnly={locked}
          value={locked && status.goal !== null ? (status.url ?? "") : draft.url}
          onChange={(event) => draft.edit({ url: event.target.value })}
          onKeyDown={onKeyDown}
        />
      )}
      {choosing && (
        <Dialog title="Recent goals" onClose={() => setChoosing(false)}>
          <form method="dialog" className="-mx-2">
            {draft.recent.map((recent) => (
              <button
                key={recent.goal}
                className="block w-full cursor-pointer rounded-md px-2 py-1.5 text-left hover:bg-muted"
                onClick={() => draft.edit(recent)}
              >
                <span className="line-clamp-2 wrap-anywhere">{recent.goal}</span>
                <span className="block truncate text-xs text-muted-foreground">{recent.url}</span>
              </button>
            ))}
            <Button type="submit" variant="ghost" size="sm" className="mt-2" onClick={draft.forget}>
              Forget them all
            </Button>
          </form>
        </Dialog>
      )}
    </div>
  );
}
