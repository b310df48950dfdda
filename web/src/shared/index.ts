// What the console and the extension's side panel share.
export * from "./ask-card";
export * from "./checkpoint-picker";
export * from "./draft";
export * from "./format";
export type * from "./generated/protocol";
export * from "./goal-box";
export * from "./moves";
export * from "./outcome";
export * from "./run-controls";
export * from "./state";
export * from "./step-list";
export * from "./ui/alert";
export * from "./ui/badge";
export * from "./ui/button";
export * from "./ui/cn";
export { Dialog } from "./ui/dialog";
export * from "./ui/input";
export * from "./ui/progress";
