export type Query = Record<string, string | number | boolean | null | undefined | readonly string[]>;

export interface RequestOptions {
  method?: string;
  query?: Query;
  /** Sent as JSON. The method is then POST, unless another is given. */
  json?: unknown;
  body?: BodyInit;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** A refusal, in the server's words. The status is 0 when no reply came. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** A path with its query. Empty values are left out, and a list repeats its key. */
export function withQuery(path: string, query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    [value].flat().flatMap((each) => (each == null || each === "" ? [] : [[key, String(each)]])),
  );
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

export const isAbort = (error: unknown) => error instanceof DOMException && error.name === "AbortError";

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** The server's reply, or an `ApiError`. */
export async function send(path: string, options: RequestOptions = {}): Promise<Response> {
  const { query, json, signal } = options;
  const body = json === undefined ? options.body : JSON.stringify(json);
  const headers = {
    ...(json === undefined ? {} : { "content-type": "application/json" }),
    ...options.headers,
  };
  const method = options.method ?? (body === undefined ? "GET" : "POST");
  const response = await fetch(withQuery(path, query), { method, headers, body, signal }).catch((error) => {
    throw isAbort(error) ? error : new ApiError(0, "The server cannot be reached. Check the connection.");
  });
  if (response.ok) return response;
  // A proxy's refusal is not JSON.
  const { detail } = await response.json().catch(() => ({}));
  throw new ApiError(
    response.status,
    typeof detail === "string" ? detail : `The server answered with status ${response.status}.`,
  );
}

export async function request<T = void>(path: string, options: RequestOptions = {}): Promise<T> {
  const response = await send(path, options);
  return response.status === 204 ? (undefined as T) : response.json();
}

/** Hands the browser a file to save. */
export function saveFile(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The address if it is safe as a link's target, since `javascript:` addresses run as code. */
export function webAddress(text: unknown): string | undefined {
  return typeof text === "string" && /^https?:\/\/\S+$/i.test(text) ? text : undefined;
}
