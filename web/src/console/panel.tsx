import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactElement, ReactNode } from "react";
import { cn } from "../shared";

export function Panel({ className, ...props }: ComponentProps<"section">): ReactElement {
  return (
    <section
      className={cn("flex min-h-0 min-w-0 flex-col overflow-clip rounded-xl border bg-card", className)}
      {...props}
    />
  );
}

export function PanelBar({ className, ...props }: ComponentProps<"div">): ReactElement {
  return <div className={cn("flex min-h-10 shrink-0 items-center gap-2 border-b px-3", className)} {...props} />;
}

/** A region that the keyboard can scroll. */
export function Scroller({ className, ...props }: ComponentProps<"div"> & { "aria-label": string }): ReactElement {
  const style = "relative min-h-0 flex-1 overflow-auto -outline-offset-2";
  return <div role="group" tabIndex={0} className={cn(style, className)} {...props} />;
}

export function Empty({ icon: Icon, children }: { icon: LucideIcon; children: ReactNode }): ReactElement {
  return (
    <div className="flex flex-1 flex-col items-center justify-center gap-2 p-4 text-center text-muted-foreground">
      <Icon className="size-5 opacity-60" />
      <p className="max-w-80 leading-6 text-balance">{children}</p>
    </div>
  );
}

export function Caption({ children }: { children: ReactNode }): ReactElement {
  return <h3 className="mb-1.5 flex justify-between text-xs font-medium text-muted-foreground">{children}</h3>;
}
