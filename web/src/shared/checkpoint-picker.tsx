import { Check, ChevronDown, CircleAlert, Cpu, Download, LoaderCircle } from "lucide-react";
import { useState, type ReactElement } from "react";
import { sentence } from "./format";
import type { Loading, Model } from "./generated/protocol";
import type { Send } from "./state";
import { Alert } from "./ui/alert";
import { Badge } from "./ui/badge";
import { Button } from "./ui/button";
import { Dialog } from "./ui/dialog";
import { Input } from "./ui/input";
import { Progress } from "./ui/progress";

function progress({ name, bytes }: Loading): string {
  return bytes ? `${name}: ${Math.floor(bytes[0] / 1e6)} of ${Math.ceil(bytes[1] / 1e6)} MB` : `Loading ${name}`;
}

export function CheckpointPicker({ model, send }: { model: Model; send: Send }): ReactElement {
  const [open, setOpen] = useState(false);
  const [other, setOther] = useState("");
  const { name, device, loading, error, choices } = model;
  const load = (name: string): void => send({ command: "checkpoint", name });
  return (
    <>
      <Button
        variant="outline"
        size="sm"
        aria-haspopup="dialog"
        className="max-w-64 min-w-0 shrink"
        onClick={() => setOpen(true)}
      >
        {loading ? (
          <LoaderCircle className="animate-spin" />
        ) : error ? (
          <CircleAlert className="text-destructive" />
        ) : (
          <Cpu />
        )}
        <span className="sr-only">Checkpoint: </span>
        <span className="truncate">{loading ? progress(loading) : (name ?? "No model")}</span>
        {!loading && <span className="font-normal text-muted-foreground">{device}</span>}
        <ChevronDown className="text-muted-foreground" />
      </Button>
      {open && (
        <Dialog title="Checkpoint" className="w-lg" onClose={() => setOpen(false)}>
          <div className="space-y-3">
            <div className="-mx-2 max-h-[50vh] overflow-y-auto">
              {choices.map((choice) => (
                <button
                  key={choice.name}
                  aria-pressed={choice.name === name}
                  className="flex w-full cursor-pointer items-center gap-3 rounded-md px-2 py-1.5 text-left -outline-offset-2 hover:bg-muted"
                  onClick={() => load(choice.name)}
                >
                  <span className="min-w-0 flex-1">
                    <span className="block font-medium">{choice.name}</span>
                    <span className="block text-xs text-muted-foreground">{choice.about}</span>
                  </span>
                  {choice.name === name ? (
                    <Badge tone="success">
                      <Check /> In use
                    </Badge>
                  ) : (
                    choice.download_megabytes !== null && (
                      <Badge>
                        <Download /> {choice.download_megabytes} MB
                      </Badge>
                    )
                  )}
                </button>
              ))}
            </div>
            <form
              className="flex gap-1.5"
              onSubmit={(event) => {
                event.preventDefault();
                load(other);
              }}
            >
              <Input
                aria-label="Another checkpoint"
                placeholder="A Hugging Face id or URL, or a folder"
                spellCheck={false}
                value={other}
                onChange={(event) => setOther(event.target.value)}
              />
              <Button type="submit" variant="outline" disabled={other.trim() === ""}>
                Load
              </Button>
            </form>
            {loading && (
              <div role="status" className="space-y-1.5 text-xs text-muted-foreground wrap-anywhere">
                {loading.bytes && <Progress value={loading.bytes[0] / loading.bytes[1]} />}
                <p>
                  {progress(loading)}. {name !== null && `${name} stays in use until it is ready.`}
                </p>
              </div>
            )}
            {error !== null && (
              <Alert
                role="alert"
                tone="destructive"
                icon={CircleAlert}
                title={name === null ? "No model" : `Still using ${name}`}
              >
                <p>{sentence(error)}</p>
              </Alert>
            )}
          </div>
        </Dialog>
      )}
    </>
  );
}
