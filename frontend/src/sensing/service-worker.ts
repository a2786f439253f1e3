// Keeps the page, so that it opens without a connection. It never keeps the API's answers.

/** What the page needs to start. The build writes the list, so each new build makes a new worker. */
declare const FILES: string[];

interface WorkerEvent {
  request: Request;
  waitUntil(work: Promise<unknown>): void;
  respondWith(response: Promise<Response>): void;
}
const worker = self as unknown as {
  addEventListener(type: string, listener: (event: WorkerEvent) => void): void;
  skipWaiting(): Promise<void>;
  clients: { claim(): Promise<void> };
};

const CACHE = `pages ${FILES[0]}`;
const PATIENCE_MS = 4000;

async function keepPage() {
  await (await caches.open(CACHE)).addAll(["/", ...FILES]);
  await worker.skipWaiting();
}

async function dropOlderPages() {
  for (const name of await caches.keys()) if (name !== CACHE) await caches.delete(name);
  await worker.clients.claim();
}

const kept = (path: string) => caches.match(path, { cacheName: CACHE, ignoreVary: true });

/** The server's page if it comes soon, since a weak signal is as common as none. */
async function openPage(request: Request): Promise<Response> {
  const fresh = fetch(request);
  const late = new Promise<null>((resolve) => setTimeout(resolve, PATIENCE_MS, null));
  const response = await Promise.race([fresh.catch(() => null), late]);
  return response && response.status < 500 ? response : ((await kept("/")) ?? fresh);
}

worker.addEventListener("install", (event) => event.waitUntil(keepPage()));
worker.addEventListener("activate", (event) => event.waitUntil(dropOlderPages()));
worker.addEventListener("fetch", (event) => {
  const { request } = event;
  const { pathname } = new URL(request.url);
  if (request.mode === "navigate" && pathname === "/") event.respondWith(openPage(request));
  else if (FILES.includes(pathname)) event.respondWith(kept(pathname).then((file) => file ?? fetch(request)));
});
