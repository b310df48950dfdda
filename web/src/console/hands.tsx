import { useRef, type KeyboardEvent, type MouseEvent, type ReactElement } from "react";
import { Button, Input, type PageDialog, type PersonInput } from "../shared";

type Give = (input: PersonInput) => void;

/** Where a pointer event falls in the page's own pixels. */
export function pointOf(event: MouseEvent, [width, height]: [number, number]): { x: number; y: number } {
  const box = event.currentTarget.getBoundingClientRect();
  return { x: ((event.clientX - box.x) / box.width) * width, y: ((event.clientY - box.y) / box.height) * height };
}

function modifiersOf({ altKey, ctrlKey, metaKey, shiftKey }: MouseEvent | KeyboardEvent): number {
  return Number(altKey) + 2 * Number(ctrlKey) + 4 * Number(metaKey) + 8 * Number(shiftKey);
}

/** An invisible text area over the picture, so that pasting and input methods work as well as keys. */
export function Hands({ size, give }: { size: [number, number]; give: Give }): ReactElement {
  const onMouse = (event: MouseEvent): void => {
    if (event.button !== 0) return;
    const clicks = event.type === "mousemove" ? 0 : Math.min(Math.max(event.detail, 1), 3);
    const down = (event.buttons & 1) === 1;
    give({ kind: "mouse", ...pointOf(event, size), down, clicks, modifiers: modifiersOf(event) });
  };
  const onKey = (event: KeyboardEvent<HTMLTextAreaElement>): void => {
    const { key, code, keyCode, nativeEvent } = event;
    const isShortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
    const arrivesAsText = nativeEvent.isComposing || keyCode === 229 || key === "Dead" || (isShortcut && key === "v");
    if (arrivesAsText) return;
    event.preventDefault();
    const down = event.type === "keydown";
    const typed = key === "Enter" ? "\r" : [...key].length === 1 ? key : null;
    const text = down && !isShortcut ? typed : null;
    give({ kind: "key", down, key, code, key_code: keyCode, modifiers: modifiersOf(event), text });
    // Tab belongs to the page, so this is the keyboard's way out.
    if (key === "Escape" && !down) event.currentTarget.blur();
  };
  const flush = (field: HTMLTextAreaElement): void => {
    if (field.value !== "") give({ kind: "text", text: field.value });
    field.value = "";
  };
  return (
    <textarea
      aria-label="The page. Your keys go to it until you press Escape."
      autoComplete="off"
      spellCheck={false}
      className="absolute inset-0 size-full cursor-default resize-none opacity-0"
      onMouseDown={onMouse}
      onMouseUp={onMouse}
      onMouseMove={onMouse}
      onKeyDown={onKey}
      onKeyUp={onKey}
      onInput={(event) => event.nativeEvent.isComposing || flush(event.currentTarget)}
      onCompositionEnd={(event) => flush(event.currentTarget)}
    />
  );
}

/** The page's own alert, confirm or prompt, which its picture does not show. */
export function PageQuestion({ dialog: { kind, message }, give }: { dialog: PageDialog; give: Give }): ReactElement {
  const field = useRef<HTMLInputElement>(null);
  const answer = (accept: boolean): void => give({ kind: "answer", accept, text: field.current?.value ?? "" });
  return (
    <div className="absolute inset-0 grid place-items-center bg-black/50">
      <div role="alertdialog" aria-label="The page says" className="w-80 space-y-2 rounded-lg border bg-card p-3">
        <p className="text-xs text-muted-foreground">The page says</p>
        <p className="line-clamp-6 wrap-anywhere">{kind === "beforeunload" ? "Leave this page?" : message}</p>
        {kind === "prompt" && <Input ref={field} aria-label="Your answer" />}
        <div className="flex justify-end gap-1.5">
          {kind !== "alert" && (
            <Button variant="outline" onClick={() => answer(false)}>
              Cancel
            </Button>
          )}
          <Button onClick={() => answer(true)}>OK</Button>
        </div>
      </div>
    </div>
  );
}
