import tailwind from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react(), tailwind()],
  build: {
    outDir: "../crates/katai-console/src/generated",
    emptyOutDir: true,
    target: "es2024",
    assetsInlineLimit: 0,
    modulePreload: false,
    license: { fileName: "licences.md" },
    rolldownOptions: { output: { entryFileNames: "assets/console.js", assetFileNames: "assets/[name][extname]" } },
  },
});
