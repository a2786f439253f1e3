import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { transformWithOxc } from "vite";

/** The files that a chunk needs before it can run. Those that it imports later are left out. */
function needs(bundle, chunk) {
  const { importedCss, importedAssets } = chunk.viteMetadata;
  const imported = chunk.imports.flatMap((name) => needs(bundle, bundle[name]));
  return [chunk.fileName, ...importedCss, ...importedAssets, ...imported];
}

/** For an entry with a service-worker.ts, writes sw.js, in which FILES lists what the page needs to start. */
export function offline(root, entries) {
  return {
    name: "offline",
    enforce: "post",
    async generateBundle(_, bundle) {
      for (const entry of entries) {
        const path = join(root, entry, "service-worker.ts");
        if (!existsSync(path)) continue;
        const chunk = Object.values(bundle).find((each) => each.isEntry && each.name === entry);
        const files = [...new Set(needs(bundle, chunk))].map((name) => `/${name}`);
        const { code } = await transformWithOxc(readFileSync(path, "utf8"), path);
        const source = `const FILES = ${JSON.stringify(files)};\n${code}`;
        this.emitFile({ type: "asset", fileName: `${entry}/sw.js`, source });
      }
    },
  };
}
