import { useState } from "react";
import DatePicker from "react-datepicker";
import "react-datepicker/dist/react-datepicker.css";
import { createRoot } from "react-dom/client";
import Select from "react-select";
import { FixedSizeList } from "react-window";

const FLAVOURS = ["Chocolate", "Vanilla"].map((label) => ({ label, value: label }));

function Entry({ index, style, data: choose }) {
  return (
    <div style={style} onClick={() => choose(index)}>
      Entry {index}
    </div>
  );
}

export function App() {
  const [flavour, setFlavour] = useState(null);
  const [day, setDay] = useState(new Date(2031, 2, 2));
  const [clicks, setClicks] = useState("");
  const [entry, setEntry] = useState(0);
  return (
    <>
      <p>{[flavour?.label, day.getDate(), clicks, entry].join(" ")}</p>
      <Select aria-label="Flavour" options={FLAVOURS} value={flavour} onChange={setFlavour} />
      <label htmlFor="day">Day</label>
      <DatePicker id="day" selected={day} onChange={setDay} />
      <p onDoubleClick={() => setClicks("twice")}>Twice</p>
      <FixedSizeList height={300} width={300} itemCount={1000} itemSize={30} itemData={setEntry}>
        {Entry}
      </FixedSizeList>
    </>
  );
}

createRoot(document.getElementById("app")).render(<App />);
