// The choices of channel, time and contributor that several pages have. All live in the address.
import { Input, Select } from "../shared/controls";
import { DAY, HOUR, MINUTE } from "../shared/format";
import { setParams, urlParam } from "../shared/url";
import { channelParam } from "./addresses";
import { type Channel, channelTitle, type Selection } from "./readings";
import { user } from "./visitor";

export const PERIODS = {
  all: "All time",
  hour: "Last hour",
  day: "Last 24 hours",
  week: "Last 7 days",
  month: "Last 30 days",
};
export type Period = keyof typeof PERIODS;
export const LENGTHS: Record<string, number | undefined> = {
  hour: HOUR,
  day: DAY,
  week: 7 * DAY,
  month: 30 * DAY,
};

const CHOICES = { ...PERIODS, custom: "From … until …" };
const periodParam = urlParam("period", "all", Object.keys(CHOICES) as (keyof typeof CHOICES)[]);
const startParam = urlParam("start");
const endParam = urlParam("end");
export const userParam = urlParam("user");

const moment = (text: string) => (/^-?\d{1,14}$/.test(text) ? Number(text) : undefined);

export function chosenTime(): Selection {
  if (periodParam.value !== "custom") return { since: LENGTHS[periodParam.value] };
  return { start: moment(startParam.value), end: moment(endParam.value) };
}

/** A moment as a date field holds it: in the reader's zone, to the minute. */
function fieldText(time: number | undefined): string {
  if (time === undefined) return "";
  return new Date(time - new Date(time).getTimezoneOffset() * MINUTE).toISOString().slice(0, 16);
}

export function TimeSelect() {
  const field = (label: string, param: typeof startParam) => (
    <Input
      label={label}
      type="datetime-local"
      value={fieldText(moment(param.value))}
      // While a year is being typed, it is 2, then 20, then 202.
      onChange={(text) => (!text || text >= "1000") && param.set(text && String(new Date(text).getTime()))}
    />
  );
  const choose = (period: string) =>
    setParams({ period: period === "all" ? null : period, start: null, end: null });
  return (
    <>
      <Select label="Time" value={periodParam.value} options={CHOICES} onChange={choose} />
      {periodParam.value === "custom" && field("From", startParam)}
      {periodParam.value === "custom" && field("Until", endParam)}
    </>
  );
}

export function UserSelect({ others = [] }: { others?: string[] }) {
  const own = user.value?.name;
  const names = [...new Set([own, userParam.value, ...others])].filter((name): name is string => !!name);
  if (!names.length) return null;
  const options = names.map((name) => [name, name === own ? "Only me" : name] as const);
  return (
    <Select
      label="Contributor"
      value={userParam.value}
      options={[["", "Everyone"], ...options]}
      onChange={userParam.set}
    />
  );
}

interface ChannelSelectProps {
  channels: Channel[];
  value: string;
  /** Choices that come before the channels. */
  first?: (readonly [string, string])[];
  onChange?: (name: string) => void;
}

export function ChannelSelect({
  channels,
  value,
  first = [],
  onChange = channelParam.set,
}: ChannelSelectProps) {
  const options = channels.map((channel) => [channel.name, channelTitle(channel)] as const);
  return <Select label="Channel" value={value} options={[...first, ...options]} onChange={onChange} />;
}
