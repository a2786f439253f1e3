import { useState } from "preact/hooks";
import { request } from "../../shared/api";
import { Button, Checkbox, Dialog, Form, Input } from "../../shared/controls";
import { counted } from "../../shared/format";
import { Empty, Loaded, Problem } from "../../shared/notices";
import { useAction, useResource } from "../../shared/resource";
import { changed, go, Link, urlParam } from "../../shared/url";
import { addressOf, widgetParam } from "../addresses";
import { Card, Confirm, Page, SignInLink } from "../layout";
import { path, remove } from "../server";
import { user } from "../visitor";
import { WidgetForm } from "./WidgetForm";
import { type Dashboard, type Widget, WidgetCard } from "./Widgets";

const dashboardParam = urlParam("dashboard");
type Settings = Pick<Dashboard, "name" | "shared">;

export default function DashboardsPage() {
  const id = dashboardParam.value;
  if (!id) return <Dashboards />;
  return widgetParam.value ? (
    <Alone key={id + widgetParam.value} id={id} />
  ) : (
    <OneDashboard key={id} id={id} />
  );
}

function Dashboards() {
  const list = useResource(
    (signal) => request<{ dashboards: Dashboard[] }>(path`/dashboards`, { signal }),
    [],
  );
  const [creating, setCreating] = useState(false);
  async function create(settings: Settings) {
    const { id } = await request<Dashboard>(path`/dashboards`, { json: { ...settings, widgets: [] } });
    go(addressOf("dashboards", { dashboard: id }));
  }
  const start = (
    <Button kind="primary" onClick={() => setCreating(true)}>
      New dashboard
    </Button>
  );
  return (
    <Page
      title="Dashboards"
      lead="Live values and histories, side by side."
      actions={user.value ? start : <SignInLink />}
    >
      <Loaded from={list}>
        {({ dashboards }) =>
          dashboards.length ? (
            <div class="cards">
              {dashboards.map(({ id, name, shared, widgets }) => (
                <Card
                  key={id}
                  title={<Link href={addressOf("dashboards", { dashboard: id })}>{name}</Link>}
                  lead={counted(widgets.length, "widget")}
                  actions={<span class="badge plain">{shared ? "Shared" : "Private"}</span>}
                />
              ))}
            </div>
          ) : (
            <Empty title="No dashboards yet">{!user.value && "Sign in to make one."}</Empty>
          )
        }
      </Loaded>
      {creating && (
        <Dialog title="New dashboard" onClose={() => setCreating(false)}>
          <SettingsForm submit="Create dashboard" onSubmit={create} />
        </Dialog>
      )}
    </Page>
  );
}

function SettingsForm(props: {
  settings?: Settings;
  submit: string;
  onSubmit: (settings: Settings) => unknown;
}) {
  const [name, setName] = useState(props.settings?.name ?? "");
  const [shared, setShared] = useState(props.settings?.shared ?? false);
  return (
    <Form submit={props.submit} onSubmit={() => props.onSubmit({ name, shared })}>
      <Input label="Name" required value={name} onChange={setName} />
      <Checkbox label="Share it with those who can read its feeds" checked={shared} onChange={setShared} />
    </Form>
  );
}

function OneDashboard({ id }: { id: string }) {
  const address = path`/dashboards/${id}`;
  const loaded = useResource((signal) => request<Dashboard>(address, { signal }), []);
  const [saved, setSaved] = useState<Dashboard | null>(null);
  const [editing, setEditing] = useState<Widget | "new" | "settings" | null>(null);
  const board = saved ?? loaded.data;
  async function save(changes: Partial<Dashboard>) {
    const { name, shared, widgets } = { ...board!, ...changes };
    setSaved(await request<Dashboard>(address, { method: "PUT", json: { name, shared, widgets } }));
    setEditing(null);
  }
  const arrange = useAction((widgets: Widget[]) => save({ widgets }));
  if (!board) {
    return (
      <Page title="Dashboard">
        <Loaded from={loaded}>{() => null}</Loaded>
      </Page>
    );
  }

  const { widgets, mine } = board;
  const place = (widget: Widget) =>
    save({
      widgets:
        editing === "new"
          ? [...widgets, widget]
          : widgets.map((each) => (each.id === widget.id ? widget : each)),
    });
  function actionsOf(widget: Widget, index: number) {
    const others = widgets.filter((each) => each !== widget);
    const earlier = [...others.slice(0, index - 1), widget, ...others.slice(index - 1)];
    const button = (text: string, onClick: () => unknown) => (
      <Button kind="quiet" small onClick={onClick}>
        {text}
      </Button>
    );
    return (
      <>
        <Link class="button quiet small" href={changed({ widget: widget.id })}>
          Show alone
        </Link>
        {mine && button("Edit", () => setEditing(widget))}
        {mine && index > 0 && button("Move up", () => arrange.run(earlier))}
        {mine && button("Remove", () => arrange.run(others))}
      </>
    );
  }
  const actions = (
    <>
      <Link class="button" href={changed({ widget: "all" })}>
        Show alone
      </Link>
      {mine && <Button onClick={() => setEditing("settings")}>Settings</Button>}
      {mine && (
        <Confirm
          action="Delete"
          title={`Delete ${board.name}?`}
          onConfirm={() => remove(address).then(() => go(addressOf("dashboards")))}
        >
          <p>The measurements stay.</p>
        </Confirm>
      )}
      {mine && (
        <Button kind="primary" onClick={() => setEditing("new")}>
          New widget
        </Button>
      )}
    </>
  );
  return (
    <Page
      title={board.name}
      lead={mine && `${board.shared ? "Shared" : "Private"}. Changes are saved at once.`}
      actions={actions}
    >
      <Problem error={arrange.error} />
      <div class="columns">
        {widgets.map((widget, index) => (
          <WidgetCard key={widget.id} widget={widget} height={180} actions={actionsOf(widget, index)} />
        ))}
      </div>
      {!widgets.length && <Empty title="No widgets yet">{mine && "Add a live value or a history."}</Empty>}
      {editing && (
        <Dialog title={editing === "settings" ? "Settings" : "Widget"} onClose={() => setEditing(null)}>
          {editing === "settings" ? (
            <SettingsForm settings={board} submit="Save" onSubmit={save} />
          ) : (
            <WidgetForm widget={editing === "new" ? undefined : editing} onSubmit={place} />
          )}
        </Dialog>
      )}
    </Page>
  );
}

/** One widget, or all, without the page around them: for a screen on a wall. */
function Alone({ id }: { id: string }) {
  const chosen = widgetParam.value;
  const loaded = useResource(async (signal) => {
    if (chosen === "all") return (await request<Dashboard>(path`/dashboards/${id}`, { signal })).widgets;
    return [await request<Widget>(path`/dashboards/${id}/widgets/${chosen}`, { signal })];
  }, []);
  return (
    <div class="alone columns">
      <Loaded from={loaded}>
        {(widgets) =>
          widgets.map((widget) => (
            <WidgetCard
              key={widget.id}
              widget={widget}
              height={Math.max(180, widgets.length > 1 ? 0 : innerHeight - 230)}
            />
          ))
        }
      </Loaded>
    </div>
  );
}
