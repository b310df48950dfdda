import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactElement } from "react";
import type { Tone } from "./badge";
import { cn } from "./cn";

const TONES: Record<Tone, string> = {
  muted: "text-foreground",
  primary: "border-primary/40 bg-primary/6 text-primary",
  success: "border-success/35 bg-success/6 text-success",
  warning: "border-warning/40 bg-warning/6 text-warning",
  destructive: "border-destructive/40 bg-destructive/6 text-destructive",
};

type Props = ComponentProps<"section"> & { tone: Tone; icon: LucideIcon; title: string };

export function Alert({ tone, icon: Icon, title, className, children, ...props }: Props): ReactElement {
  return (
    <section aria-label={title} className={cn("rounded-lg border p-3", TONES[tone], className)} {...props}>
      <h2 className="flex items-center gap-2 font-semibold">
        <Icon className="size-4" />
        {title}
      </h2>
      <div className="mt-1.5 space-y-2.5 text-foreground wrap-anywhere empty:hidden">{children}</div>
    </section>
  );
}
