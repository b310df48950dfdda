// Zips the built extension in the first argument's folder for a web store, to the file that the second names.
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, sep } from "node:path";
import { zipSync } from "fflate";

const [folder, zip] = process.argv.slice(2);
const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile());
const files = Object.fromEntries(names.map((name) => [name.replaceAll(sep, "/"), readFileSync(join(folder, name))]));
const manifest = JSON.parse(files["manifest.json"]);
// A store gives the extension its id, and refuses a manifest that has a key.
delete manifest.key;
writeFileSync(
  zip,
  zipSync({ ...files, "manifest.json": Buffer.from(JSON.stringify(manifest, null, 2)) }, { level: 9 }),
);
