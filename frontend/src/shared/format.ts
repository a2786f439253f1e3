// The pages are in English, so their numbers and dates are too. Times are in the reader's zone.
const LOCALE = "en-GB";
const MISSING = "–";
const numbers = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat("en-US", options).format;
const whole = numbers({ maximumFractionDigits: 0 });
const threeDigits = numbers({ maximumSignificantDigits: 3 });
const compact = numbers({ notation: "compact", maximumSignificantDigits: 3 });

type Maybe = number | null | undefined;
const known = (value: Maybe): value is number => value != null && Number.isFinite(value);
const withMinus = (text: string) => text.replace(/^-/, "−");

/** 1,234 or 12.3 or 0.00123: three digits, but every digit before the point. */
export function formatNumber(value: Maybe): string {
  if (!known(value)) return MISSING;
  const size = Math.abs(value);
  if (size === 0) return "0";
  if (size < 1e-4 || size >= 1e15) return withMinus(value.toExponential(1));
  return withMinus(size >= 100 ? whole(value) : threeDigits(value));
}

/** 12.3K, where there is little room. */
export function formatCompact(value: Maybe): string {
  return known(value) && Math.abs(value) >= 1000 ? withMinus(compact(value)) : formatNumber(value);
}

/** With this many digits, and every digit before the point. */
export function formatPrecise(value: Maybe, digits = 7): string {
  if (!known(value) || Math.abs(value) >= 10 ** digits || value === 0) return formatNumber(value);
  return withMinus(value.toLocaleString("en-US", { maximumSignificantDigits: digits }));
}

/** The shortest format in which these values differ, as 1,013.2 and 1,013.6 hPa must on a scale. */
export function formatFor(values: number[]): (value: number) => string {
  const formats = [
    formatCompact,
    ...[4, 5, 6, 8, 12].map((digits) => (value: number) => formatPrecise(value, digits)),
  ];
  const different = new Set(values.map((value) => value.toPrecision(12))).size;
  return formats.find((format) => new Set(values.map(format)).size >= different) ?? formatCompact;
}

export const formatSigned = (value: Maybe) => (known(value) && value > 0 ? "+" : "") + formatNumber(value);

export const formatPercent = (share: Maybe) => (known(share) ? `${formatNumber(share * 100)}%` : MISSING);

export function withUnit(value: Maybe, unit?: string | null, format = formatNumber): string {
  return known(value) && unit
    ? `${format(value)}${unit === "°" || unit === "%" ? "" : " "}${unit}`
    : format(value);
}

/** "1 point", "2,000 points". */
export const counted = (count: number, one: string, many = `${one}s`) =>
  `${whole(count)} ${count === 1 ? one : many}`;

export const [SECOND, MINUTE, HOUR, DAY] = [1e3, 60e3, 3600e3, 86400e3];

type Moment = number | string | Date | null | undefined;

function moments(options: Intl.DateTimeFormatOptions) {
  const { format } = new Intl.DateTimeFormat(LOCALE, options);
  return (moment: Moment) => {
    const date = new Date(moment ?? Number.NaN);
    return Number.isNaN(date.getTime()) ? MISSING : format(date);
  };
}

/** These take milliseconds since 1970, ISO text or a Date. */
export const formatDate = moments({ dateStyle: "medium" });
export const formatTime = moments({ timeStyle: "medium" });
export const formatDateTime = moments({ dateStyle: "medium", timeStyle: "short" });
export const formatMoment = moments({ dateStyle: "medium", timeStyle: "medium" });

export function formatDuration(seconds: Maybe): string {
  if (!known(seconds)) return MISSING;
  if (seconds < 59.5) return `${Math.round(seconds)} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 60) return `${minutes} min`;
  if (minutes >= 48 * 60) return counted(Math.round(minutes / 1440), "day");
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

export const formatDistance = (metres: Maybe) =>
  known(metres) && metres >= 999.5 ? withUnit(metres / 1000, "km") : withUnit(metres, "m");
