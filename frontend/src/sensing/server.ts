// The server's API, as far as every page needs it.
import { type RequestOptions, request, saveFile, send } from "../shared/api";

const API = "/api/v1";

/** A path below the API, with each inserted value escaped: path`/feeds/${name}`. */
export function path(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return API + String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

export const remove = (address: string) => request(address, { method: "DELETE" });

export const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

/** Saves a reply as a file. A plain link would save a refusal too. */
export async function download(name: string, address: string, options: RequestOptions = {}): Promise<void> {
  saveFile(name, await (await send(address, options)).blob());
}

export interface Me {
  user: { name: string; anonymous: boolean; has_password: boolean } | null;
  sign_up: boolean;
}

export type Access = "open" | "closed";
export type Role = "reader" | "writer" | "member" | "owner";

export interface Feed {
  name: string;
  description: string;
  read: Access;
  write: Access;
  role: Role | null;
  can_read: boolean;
  can_write: boolean;
}

/** An id that the page makes itself. `crypto.randomUUID` exists only under HTTPS. */
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");
}
