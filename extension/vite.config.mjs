import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react(), tailwindcss()],
  build: {
    outDir: "../native-host/generated",
    emptyOutDir: true,
    modulePreload: false,
    license: { fileName: "licences.md" },
    rolldownOptions: {
      input: { panel: "panel.html", worker: "src/worker/main.ts" },
      output: { entryFileNames: "[name].js", chunkFileNames: "[name].js", assetFileNames: "[name][extname]" },
    },
  },
});
