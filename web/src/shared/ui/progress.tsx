import type { ReactElement } from "react";
import { cn } from "./cn";

/** A bar filled to `value`, from 0 to 1, in the current text colour. The figure beside it speaks for it. */
export function Progress({ value, className }: { value: number; className?: string }): ReactElement {
  return (
    <span aria-hidden className={cn("block h-1.5 overflow-hidden rounded-full bg-input/60 text-primary", className)}>
      <span className="block h-full rounded-full bg-current" style={{ width: `${value * 100}%` }} />
    </span>
  );
}
