import { createRoot } from "react-dom/client";
import { Panel } from "./panel";
import "./panel.css";
import { startHost } from "./worker";

// The model loads while the goal is being typed.
startHost();
createRoot(document.body.appendChild(document.createElement("div"))).render(<Panel />);
