import type { ComponentType } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button } from "../shared/controls";
import { counted } from "../shared/format";
import icon from "../shared/icon.svg";
import { Loaded, Overlays, Problem } from "../shared/notices";
import { useResource } from "../shared/resource";
import { Link } from "../shared/url";
import { AccountPage } from "./account/AccountPage";
import { TokensPage } from "./account/TokensPage";
import { addressOf, type PageName, pageParam, TITLES, widgetParam } from "./addresses";
import { DataPage } from "./data/DataPage";
import { FeedsPage } from "./feeds/FeedsPage";
import { QuestionnairePage } from "./questionnaire/QuestionnairePage";
import { waiting } from "./record/outbox";
import { RecordPage } from "./record/RecordPage";
import { refreshVisitor, unreachable, user, visitor } from "./visitor";

/** A page with maps or charts loads when it is opened, so that a phone that only records never fetches them. */
function later(load: () => Promise<{ default: ComponentType }>): ComponentType {
  return () => {
    const loaded = useResource(load, []);
    // Browsers remember a failed import, and the server may have newer pages by now.
    if (loaded.error)
      return <Unavailable error="This page could not be loaded." retry={() => location.reload()} />;
    return <Loaded from={loaded}>{({ default: Page }) => <Page />}</Loaded>;
  };
}

const PAGES: Record<PageName, ComponentType> = {
  map: later(() => import("./map/MapPage")),
  sessions: later(() => import("./sessions/SessionsPage")),
  coverage: later(() => import("./map/CoveragePage")),
  statistics: later(() => import("./StatisticsPage")),
  dashboards: later(() => import("./dashboards/DashboardsPage")),
  questionnaire: QuestionnairePage,
  data: DataPage,
  feeds: FeedsPage,
  tokens: TokensPage,
  account: AccountPage,
  record: RecordPage,
};
const MENU = (Object.keys(PAGES) as PageName[]).filter((page) => page !== "record");

function Unavailable(props: { error: string; retry: () => void }) {
  return (
    <div class="page narrow">
      <Problem {...props} />
    </div>
  );
}

export function App() {
  const page = pageParam.value;
  const Page = PAGES[page];
  const main = useRef<HTMLElement>(null);
  const alone = page === "dashboards" && !!widgetParam.value;
  // An ordinary effect comes a frame later, and would take the focus from whoever has begun to type.
  useLayoutEffect(() => {
    const moved = document.title.includes("·");
    document.title = `${TITLES[page]} · trailwise`;
    if (!moved) return;
    main.current!.focus({ preventScroll: true });
    scrollTo(0, 0);
    // Someone may have let this visitor into a feed since.
    refreshVisitor();
  }, [page]);
  return (
    <>
      {!alone && <Header page={page} />}
      {visitor.value && unreachable.value && (
        <p class="notice warning offline">
          The server is out of reach. You can still record, and it is sent later.
        </p>
      )}
      <main ref={main} tabIndex={-1}>
        {visitor.value ? (
          <Page />
        ) : (
          unreachable.value && <Unavailable error={unreachable.value} retry={refreshVisitor} />
        )}
      </main>
      {!alone && page !== "map" && (
        <footer>
          <a href="/openapi.json">API</a>
          <a href="/licenses.txt">Licences</a>
        </footer>
      )}
      <Overlays />
    </>
  );
}

function Header({ page }: { page: PageName }) {
  const [open, setOpen] = useState(false);
  useLayoutEffect(() => setOpen(false), [page]);
  const count = waiting.value.length;
  return (
    <header class="top">
      <Link class="brand" href={addressOf("map")}>
        <img src={icon} alt="" width="26" height="26" />
        trailwise
      </Link>
      <nav id="menu" class={open ? "open" : undefined} aria-label="Pages">
        {MENU.map((name) => (
          <Link key={name} href={addressOf(name)} current={name === page}>
            {name === "account" ? (user.value?.name ?? "Sign in") : TITLES[name]}
          </Link>
        ))}
      </nav>
      <Link class="button primary" href={addressOf("record")} current={page === "record"}>
        Record
        {count > 0 && (
          <span class="badge warning" title={`${counted(count, "measurement")} not sent yet`}>
            {count}
          </span>
        )}
      </Link>
      <Button aria-expanded={open} aria-controls="menu" onClick={() => setOpen(!open)}>
        Menu
      </Button>
    </header>
  );
}
