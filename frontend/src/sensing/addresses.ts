// The addresses of the pages.
import { type Query, withQuery } from "../shared/api";
import { urlParam } from "../shared/url";

export const TITLES = {
  map: "Map",
  sessions: "Sessions",
  coverage: "Coverage",
  statistics: "Statistics",
  dashboards: "Dashboards",
  questionnaire: "Questionnaire",
  data: "Data",
  feeds: "Feeds",
  tokens: "Devices",
  account: "Account",
  record: "Record",
} as const;
export type PageName = keyof typeof TITLES;

export const pageParam = urlParam<PageName>("page", "map", Object.keys(TITLES) as PageName[]);
export const feedParam = urlParam("feed");
export const channelParam = urlParam("channel");
/** With this, a dashboard's widget, or "all" of them, shows without the page around it. */
export const widgetParam = urlParam("widget");

/** Another page, which keeps the chosen feed and channel. */
export function addressOf(page: PageName, query: Query = {}): string {
  const channel = (query.feed ?? feedParam.value) === feedParam.value ? channelParam.value : null;
  return withQuery("/", { page, feed: feedParam.value, channel, ...query });
}
