import { X } from "lucide-react";
import { useId, type ReactElement, type ReactNode } from "react";
import { Button } from "./button";
import { cn } from "./cn";

interface Props {
  title: string;
  onClose: () => void;
  className?: string;
  children: ReactNode;
}

function show(dialog: HTMLDialogElement | null): void {
  dialog?.showModal();
}

/** Open for as long as it is mounted. It is the browser's own, since a library's would need inline styles. */
export function Dialog({ title, onClose, className, children }: Props): ReactElement {
  const heading = useId();
  return (
    <dialog
      ref={show}
      closedby="any"
      aria-labelledby={heading}
      onClose={onClose}
      className={cn(
        "m-auto w-md max-w-[calc(100vw-1.5rem)] rounded-xl border border-input bg-card p-4 text-foreground shadow-2xl backdrop:bg-black/60",
        className,
      )}
    >
      <h2 id={heading} className="mb-3 pr-8 text-sm font-semibold wrap-anywhere">
        {title}
      </h2>
      {children}
      <form method="dialog" className="absolute top-3 right-3">
        <Button type="submit" variant="ghost" size="icon" aria-label="Close">
          <X />
        </Button>
      </form>
    </dialog>
  );
}
