// The starting list, and a reader for the checks.
const START = ["Buy milk", "Water the plants", "x Pay electricity bill", "Book dentist appointment",
  "x Return library books", "Buy birthday card"];
localStorage["react-todos"] ??= JSON.stringify(START.map((line, i) =>
  ({ id: `seed-${i}`, title: line.replace(/^x /, ""), completed: line.startsWith("x ") })));

// True when the list is the starting one minus `removed` plus `added`. "x " marks a completed item.
globalThis.listChanged = (removed, added) => {
  const plain = lines => lines.map(line => line.toLowerCase().replace(/\.$/, "")).sort().join("\n");
  const now = JSON.parse(localStorage["react-todos"]).map(todo => (todo.completed ? "x " : "") + todo.title);
  return plain(now) === plain([...START.filter(line => !removed.includes(line)), ...added]);
};
