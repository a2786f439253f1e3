import "../shared/theme.css";
import { render } from "preact";
import { Overlays } from "../shared/notices";

render(<Overlays />, document.getElementById("app")!);
