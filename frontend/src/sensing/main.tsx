import "../shared/theme.css";
import "./pages.css";
import { render } from "preact";
import { App } from "./App";
import { keepFlushing } from "./record/outbox";
import { checkKey, refreshVisitor, unreachable } from "./visitor";

const RETRY_MS = 10_000;

render(<App />, document.getElementById("app")!);
refreshVisitor();
checkKey();
keepFlushing();
addEventListener("online", refreshVisitor);
setInterval(() => unreachable.value && refreshVisitor(), RETRY_MS);
// It exists only under HTTPS and on localhost. Without it, the page needs a connection to open.
navigator.serviceWorker?.register("/sw.js").catch(() => {});
