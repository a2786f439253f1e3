import { Chart } from "../shared/Chart";
import { counted, formatDate, formatNumber, withUnit } from "../shared/format";
import { Empty, Loaded } from "../shared/notices";
import { changed, Link } from "../shared/url";
import { addressOf } from "./addresses";
import { perPeriod } from "./days";
import { chosenTime, TimeSelect, UserSelect, userParam } from "./filters";
import { Card, Figures, Page } from "./layout";
import { type Channel, inOrder, type Readings, senderName, TIME_ZONE, useReading } from "./readings";
import type { Feed } from "./server";
import { visitor } from "./visitor";
import { FeedSelect, WithFeed } from "./WithFeed";

const HOURS = Array.from({ length: 24 }, (_, hour) => hour);
const MOST_ROWS = 100;

export default function StatisticsPage() {
  return <WithFeed>{(feed) => <Statistics feed={feed} />}</WithFeed>;
}

function Statistics({ feed }: { feed: Feed }) {
  const user = userParam.value;
  const selection = { user, ...chosenTime() };
  const statistics = useReading(feed.name, "statistics", { ...selection, time_zone: TIME_ZONE });
  const channels = useReading(feed.name, "channels", selection);
  const others = statistics.data?.per_user.flatMap(({ user }) => user ?? []);
  const links = (["map", "sessions", "coverage"] as const).map((page) => (
    <Link key={page} class="button" href={addressOf(page, { user })}>
      {user === visitor.value?.me.user?.name ? "Your" : "Their"} {page}
    </Link>
  ));
  return (
    <Page title={user ? `Statistics of ${user}` : "Statistics"} actions={user && links}>
      <div class="row fields filters">
        <FeedSelect feed={feed} />
        <TimeSelect />
        <UserSelect others={others} />
      </div>
      <Loaded from={statistics}>
        {(data) =>
          data.points ? (
            <>
              <Activity data={data} />
              <div class="columns">
                {!user && <Contributors users={data.per_user} />}
                <Loaded from={channels}>{({ channels }) => <Channels channels={channels} />}</Loaded>
              </div>
            </>
          ) : (
            <Empty title="No points">Nothing was recorded that matches these choices.</Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function Activity({ data }: { data: Readings["statistics"] }) {
  const { period, starts, counts } = perPeriod(data.per_day);
  const undated = data.per_day.reduce((left, { points }) => left - points, data.points);
  return (
    <>
      <Figures
        items={[
          ["Points", formatNumber(data.points)],
          data.users > 1
            ? ["Contributors", formatNumber(data.users)]
            : ["Devices", formatNumber(data.sources)],
          ["Sessions", formatNumber(data.sessions)],
          ["Active days", formatNumber(data.days)],
        ]}
      />
      {undated > 0 && (
        <p class="notice">
          The charts leave out {counted(undated, "point")} dated in the future or in 1970. A device's clock is
          probably wrong: the list of sessions shows whose.
        </p>
      )}
      {undated < data.points && (
        <div class="columns">
          <Card title={`Points per ${period}`} lead={`${formatDate(data.first)} to ${formatDate(data.last)}`}>
            <Chart
              label={`Points per ${period}`}
              xScale="days"
              x={starts}
              series={[{ label: "Points", values: counts, kind: "bars" }]}
            />
          </Card>
          <Card title="Points by hour of the day" lead={`In your time zone, ${TIME_ZONE}`}>
            <Chart
              label="Points by hour of the day"
              x={HOURS}
              xSteps={[3, 6, 12]}
              series={[{ label: "Points", values: data.per_hour, kind: "bars" }]}
              formatX={(hour) => `${hour}:00`}
            />
          </Card>
        </div>
      )}
    </>
  );
}

function Contributors({ users }: { users: Readings["statistics"]["per_user"] }) {
  const ranked = [...users].sort((a, b) => b.points - a.points).slice(0, MOST_ROWS);
  return (
    <Card title="Contributors" lead={users.length > MOST_ROWS && `The ${MOST_ROWS} with the most points`}>
      <div class="scrolls tall">
        <table>
          <thead>
            <tr>
              <th>Name</th>
              <th class="number">Points</th>
              <th class="number">Sessions</th>
              <th class="number wide-only">Days</th>
              <th class="number wide-only">Last seen</th>
            </tr>
          </thead>
          <tbody>
            {ranked.map((row) => (
              <tr key={row.user}>
                <td class="clipped">
                  {row.user ? <Link href={changed({ user: row.user })}>{row.user}</Link> : senderName(null)}
                </td>
                <td class="number">{formatNumber(row.points)}</td>
                <td class="number">{formatNumber(row.sessions)}</td>
                <td class="number wide-only">{formatNumber(row.days)}</td>
                <td class="number wide-only">{formatDate(row.last)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}

function Channels({ channels }: { channels: Channel[] }) {
  if (!channels.length) return null;
  return (
    <Card title="Channels">
      <div class="scrolls tall">
        <table>
          <thead>
            <tr>
              <th>Name</th>
              <th class="number">Values</th>
              <th class="number wide-only">Least</th>
              <th class="number">Greatest</th>
            </tr>
          </thead>
          <tbody>
            {inOrder(channels).map(({ name, count, min, max, unit }) => (
              <tr key={name}>
                <td class="clipped">{name}</td>
                <td class="number">{formatNumber(count)}</td>
                <td class="number wide-only">{withUnit(min, unit)}</td>
                <td class="number">{withUnit(max, unit)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}
