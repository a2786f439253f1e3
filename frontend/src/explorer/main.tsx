import "../shared/theme.css";
import "./layout.css";
import "./panels/panels.css";
import "./graph/graph.css";
import { render } from "preact";
import { App } from "./App";

render(<App />, document.getElementById("app")!);
