import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/**
 * Writes licenses.txt, with the notice of every package that the pages depend on.
 * Vite's own list would miss the packages that MapLibre has already bundled into itself.
 */
export function licenses(frontend) {
  return {
    name: "licenses",
    generateBundle() {
      const { packages } = JSON.parse(readFileSync(join(frontend, "package-lock.json"), "utf8"));
      const notices = Object.entries(packages)
        .filter(([path, { dev }]) => path && !dev)
        .map(([path, { version, license = "see below" }]) => {
          const files = readdirSync(join(frontend, path));
          const own = files.filter((name) => /^(licen[cs]e|notice)/i.test(name));
          const texts = (own.length ? own : files.filter((name) => /^readme/i.test(name))).map((name) =>
            readFileSync(join(frontend, path, name), "utf8").trim(),
          );
          return [`${path.split("node_modules/").at(-1)} ${version} (${license})`, ...texts].join("\n\n");
        });
      const source = ["These pages include the following software.", ...notices].join(
        `\n\n${"-".repeat(80)}\n`,
      );
      this.emitFile({ type: "asset", fileName: "licenses.txt", source });
    },
  };
}
