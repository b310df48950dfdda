import { Autocomplete, Button, Dialog, FormControlLabel, MenuItem, Slider, Stack, Switch, TextField } from "@mui/material";
import { useState } from "react";
import { createRoot } from "react-dom/client";

export function App() {
  const [state, setState] = useState({ name: "", size: "Small", city: "", alerts: false, volume: 10, review: "" });
  const set = (change) => setState((before) => ({ ...before, ...change }));
  return (
    <Stack spacing={2} sx={{ width: 300 }}>
      <p>{Object.values(state).join(" ")}</p>
      <TextField label="Name" value={state.name} onChange={(event) => set({ name: event.target.value })} />
      <TextField select label="Size" value={state.size} onChange={(event) => set({ size: event.target.value })}>
        <MenuItem value="Small">Small</MenuItem>
        <MenuItem value="Large">Large</MenuItem>
      </TextField>
      <Autocomplete
        options={["Paris", "Perth", "Quito"]}
        onChange={(_, city) => set({ city })}
        renderInput={(field) => <TextField {...field} label="City" />}
      />
      <FormControlLabel label="Alerts" control={<Switch onChange={(_, alerts) => set({ alerts })} />} />
      <Slider aria-label="Volume" value={state.volume} onChange={(_, volume) => set({ volume })} />
      <Button onClick={() => set({ review: "open" })}>Review</Button>
      <Dialog open={state.review === "open"}>
        <Button onClick={() => set({ review: "agreed" })}>Agree</Button>
      </Dialog>
    </Stack>
  );
}

createRoot(document.getElementById("app")).render(<App />);
