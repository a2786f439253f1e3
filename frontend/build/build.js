// Builds every folder of src/ that has an index.html into the Python package.
// `npm run build -- explorer` builds one, and leaves the others' files in place.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { build } from "vite";
import { licenses } from "./licenses.js";
import { offline } from "./offline.js";

const frontend = join(import.meta.dirname, "..");
const root = join(frontend, "src");
const page = (entry) => join(root, entry, "index.html");
const chosen = process.argv.slice(2);
const entries = chosen.length ? chosen : readdirSync(root).filter((entry) => existsSync(page(entry)));

await build({
  root,
  configFile: false,
  logLevel: "warn",
  plugins: [licenses(frontend), offline(root, entries)],
  worker: { format: "es" },
  build: {
    outDir: join(frontend, "../src/trailwise/web/built"),
    emptyOutDir: !chosen.length,
    // The content security policy allows no inlined script.
    assetsInlineLimit: 0,
    // MapLibre alone is a megabyte.
    chunkSizeWarningLimit: 1500,
    rolldownOptions: { input: Object.fromEntries(entries.map((entry) => [entry, page(entry)])) },
  },
});
