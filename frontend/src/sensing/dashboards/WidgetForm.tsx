import { useState } from "preact/hooks";
import { Form, Input, Segmented, Select } from "../../shared/controls";
import { Problem } from "../../shared/notices";
import { feedParam } from "../addresses";
import { ChannelSelect, PERIODS, type Period } from "../filters";
import { inOrder, mainChannel, numeric, useReading } from "../readings";
import { randomId } from "../server";
import { feeds } from "../visitor";
import type { Widget } from "./Widgets";

const KINDS = { live: "Live value", history: "History" };

export function WidgetForm({ widget, onSubmit }: { widget?: Widget; onSubmit: (widget: Widget) => unknown }) {
  const names = feeds.value.filter(({ can_read }) => can_read).map(({ name }) => name);
  const [kind, setKind] = useState(widget?.kind ?? "live");
  const [title, setTitle] = useState(widget?.title ?? "");
  const [feed, setFeed] = useState(
    widget?.feed ?? names.find((name) => name === feedParam.value) ?? names[0] ?? "",
  );
  const [wanted, setWanted] = useState({ channel: widget?.channel, source: widget?.source });
  const [period, setPeriod] = useState<Period>(widget?.options.period ?? "all");

  const known = useReading(feed, "channels", feed ? {} : null);
  const all = inOrder(known.data?.channels);
  const channels = kind === "live" ? all : numeric(all);
  const channel = (
    channels.find(({ name }) => name === wanted.channel) ??
    mainChannel(channels) ??
    channels[0]
  )?.name;
  const latest = useReading(feed, "latest", channel ? { channel } : null);
  const sources = [
    ...new Set([wanted.source, ...(latest.data?.latest ?? []).map(({ source }) => source)]),
  ].filter((source): source is string => !!source);

  function save() {
    if (!channel || known.loading) throw new Error("Choose a feed that has values to show.");
    const id = widget?.id ?? randomId();
    return onSubmit({
      id,
      kind,
      title: title.trim() || channel,
      feed,
      channel,
      source: wanted.source || null,
      options: { period },
    });
  }
  return (
    <Form submit={widget ? "Save widget" : "Add widget"} onSubmit={save}>
      <Segmented label="Kind" value={kind} options={KINDS} onChange={setKind} />
      <Select
        label="Feed"
        value={feed}
        options={names}
        onChange={(name) => {
          setFeed(name);
          setWanted({ channel, source: null });
        }}
      />
      <Problem error={known.error} />
      <div class="row fields">
        <ChannelSelect
          channels={channels}
          value={channel ?? ""}
          onChange={(channel) => setWanted({ ...wanted, channel })}
        />
        <Select
          label="Source"
          value={wanted.source ?? ""}
          options={[["", "All sources"], ...sources]}
          onChange={(source) => setWanted({ ...wanted, source })}
        />
      </div>
      {kind === "history" && (
        <Select label="Period at first" value={period} options={PERIODS} onChange={setPeriod} />
      )}
      <Input label="Title" placeholder={channel} value={title} onChange={setTitle} />
    </Form>
  );
}
