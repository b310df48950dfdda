import { useCallback, useEffect, useReducer, useRef, useState, type RefObject } from "react";
import { initialState, reduce } from "../shared";
import type { FromViewer, PersonInput, RunState, Send, ToViewer, Update, View } from "../shared";

const RETRY_MS = 1000;

export interface Connection {
  link: "connecting" | "open" | "lost";
  state: RunState;
  view: View;
  exampleUrl: string;
  /** Frames are drawn straight onto it, with no render. */
  canvas: RefObject<HTMLCanvasElement | null>;
  send: Send;
  give: (input: PersonInput) => void;
  /** Each hears every update as it comes, which a render may skip, and the loss of the link. */
  listeners: Set<(update: Update | "lost") => void>;
}

async function draw(canvas: HTMLCanvasElement | null, jpeg: ArrayBuffer): Promise<void> {
  const image = await createImageBitmap(new Blob([jpeg]));
  if (canvas) {
    if (canvas.width !== image.width || canvas.height !== image.height) {
      [canvas.width, canvas.height] = [image.width, image.height];
    }
    canvas.getContext("2d", { alpha: false })?.drawImage(image, 0, 0);
  }
  image.close();
}

/** The run as the server has it. Every connection begins with the whole state, so a reload loses nothing. */
export function useConnection(): Connection {
  const [state, dispatch] = useReducer(reduce, initialState);
  const [link, setLink] = useState<Connection["link"]>("connecting");
  const [view, setView] = useState<View>({ size: null, dialog: null });
  const [exampleUrl, setExampleUrl] = useState("");
  const [listeners] = useState<Connection["listeners"]>(() => new Set());
  const canvas = useRef<HTMLCanvasElement>(null);
  const socket = useRef<WebSocket>(null);
  const post = useCallback((message: FromViewer) => {
    if (socket.current?.readyState === WebSocket.OPEN) socket.current.send(JSON.stringify(message));
  }, []);

  useEffect(() => {
    let retry: number | undefined;
    let drawing = Promise.resolve();
    const hear = (message: ToViewer): void => {
      if ("run" in message) {
        dispatch(message.run);
        for (const listener of listeners) listener(message.run);
      } else if ("view" in message) setView(message.view);
      else {
        setExampleUrl(message.hello.example_url);
        setView({ size: null, dialog: null });
        setLink("open");
      }
    };
    const connect = (): void => {
      socket.current = new WebSocket(`${location.origin.replace("http", "ws")}/socket${location.search}`);
      socket.current.binaryType = "arraybuffer";
      socket.current.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
        if (typeof data === "string") return hear(JSON.parse(data) as ToViewer);
        // A hidden tab gets no animation frames, and so is sent no pictures.
        const askForMore = (): void => void requestAnimationFrame(() => post("drawn"));
        drawing = drawing.then(() => draw(canvas.current, data)).then(askForMore, askForMore);
      };
      socket.current.onclose = () => {
        setLink("lost");
        for (const listener of listeners) listener("lost");
        retry = setTimeout(connect, RETRY_MS);
      };
    };
    connect();
    return () => {
      clearTimeout(retry);
      if (socket.current) socket.current.onclose = null;
      socket.current?.close();
    };
  }, [post]);

  const send = useCallback<Send>((command) => post({ command }), [post]);
  const give = useCallback((input: PersonInput) => post({ input }), [post]);
  return { link, state, view, exampleUrl, canvas, send, give, listeners };
}
