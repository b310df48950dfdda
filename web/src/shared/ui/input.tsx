import type { ComponentProps, ReactElement } from "react";
import { cn } from "./cn";

const FIELD =
  "min-w-0 rounded-md border border-input bg-background px-2.5 -outline-offset-1 placeholder:text-muted-foreground disabled:opacity-40";

export function Input({ className, ...props }: ComponentProps<"input">): ReactElement {
  return <input className={cn(FIELD, "h-8 w-full read-only:border-border", className)} {...props} />;
}

export function Textarea({ className, ...props }: ComponentProps<"textarea">): ReactElement {
  const sized = "block field-sizing-content max-h-32 min-h-16 w-full resize-none py-1.5 read-only:border-border";
  return <textarea className={cn(FIELD, sized, className)} {...props} />;
}

export function Select({ className, ...props }: ComponentProps<"select">): ReactElement {
  return <select className={cn(FIELD, "h-8 px-1.5", className)} {...props} />;
}
