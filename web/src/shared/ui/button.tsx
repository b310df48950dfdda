import { cva, type VariantProps } from "class-variance-authority";
import type { ComponentProps, ReactElement } from "react";
import { cn } from "./cn";

const variants = cva(
  "inline-flex shrink-0 cursor-pointer items-center justify-center gap-1.5 rounded-md font-medium whitespace-nowrap transition-colors disabled:pointer-events-none disabled:opacity-40",
  {
    variants: {
      variant: {
        default: "bg-primary text-primary-foreground hover:bg-primary/85",
        outline: "border border-input bg-card hover:bg-muted",
        ghost: "text-muted-foreground hover:bg-muted hover:text-foreground aria-pressed:text-primary",
        warning: "bg-warning text-background hover:bg-warning/85",
      },
      size: { default: "h-8 px-3", sm: "h-7 px-2 text-xs", icon: "size-7" },
    },
    defaultVariants: { variant: "default", size: "default" },
  },
);

type Props = ComponentProps<"button"> & VariantProps<typeof variants>;

export function Button({ className, variant, size, ...props }: Props): ReactElement {
  return <button type="button" className={cn(variants({ variant, size }), className)} {...props} />;
}
