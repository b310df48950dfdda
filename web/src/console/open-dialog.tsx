import { CircleAlert, FileJson, FolderOpen } from "lucide-react";
import { Component, useState, type ChangeEvent, type ReactElement, type ReactNode } from "react";
import { Alert, Button, Dialog, sentence } from "../shared";
import { openRecording, type Recording } from "./recording";

const CHOICE =
  "relative flex cursor-pointer flex-col items-center gap-1.5 rounded-lg border border-input p-4 text-center outline-primary hover:bg-muted has-focus-visible:outline-2";

export function OpenDialog({
  onOpen,
  onClose,
}: {
  onOpen: (recording: Recording) => void;
  onClose: () => void;
}): ReactElement {
  const [error, setError] = useState<string | null>(null);
  const read = ({ target }: ChangeEvent<HTMLInputElement>): void => {
    openRecording([...(target.files ?? [])]).then(onOpen, (error: Error) => setError(error.message));
    target.value = "";
  };
  return (
    <Dialog title="Open a recording" onClose={onClose}>
      <div className="grid grid-cols-2 gap-2">
        <label className={CHOICE}>
          <FolderOpen className="size-5 text-primary" /> A folder
          <span className="text-xs text-muted-foreground">from katai run --record</span>
          <input type="file" className="sr-only" {...{ webkitdirectory: "" }} onChange={read} />
        </label>
        <label className={CHOICE}>
          <FileJson className="size-5 text-primary" /> A trace
          <span className="text-xs text-muted-foreground">exported from a console</span>
          <input type="file" multiple accept=".json,.jsonl,.jpg" className="sr-only" onChange={read} />
        </label>
      </div>
      <p className="mt-3 text-xs text-muted-foreground">It is read in this tab, and sent nowhere.</p>
      {error !== null && (
        <Alert role="alert" tone="destructive" icon={CircleAlert} title="It could not be opened" className="mt-3">
          <p>{sentence(error)}</p>
        </Alert>
      )}
    </Dialog>
  );
}

/** A recording is a file from anywhere, and may lack what its views rely on. */
export class DamageBoundary extends Component<{ onClose: () => void; children: ReactNode }, { damaged: boolean }> {
  override state = { damaged: false };

  static getDerivedStateFromError(): { damaged: boolean } {
    return { damaged: true };
  }

  override render(): ReactNode {
    if (!this.state.damaged) return this.props.children;
    return (
      <Alert role="alert" tone="destructive" icon={CircleAlert} title="This recording is damaged" className="m-auto">
        <p>Parts of it are missing, or have been edited.</p>
        <Button variant="outline" onClick={this.props.onClose}>
          Back to live
        </Button>
      </Alert>
    );
  }
}
