//! JSON Lines, or the same objects in an array.

use std::io::{BufReader, Read};

use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::{Cells, Flaw};

pub fn read(text: impl Read, mut each: impl FnMut(usize, Cells) -> Result<(), Flaw>) -> Result<(), Flaw> {
    let mut number = 0;
    for value in serde_json::Deserializer::from_reader(BufReader::new(text)).into_iter::<Box<RawValue>>() {
        let value = value.map_err(Flaw::Json)?;
        for row in serde_json::from_str::<Vec<&RawValue>>(value.get()).unwrap_or_else(|_| vec![&value]) {
            let fields: IndexMap<String, &RawValue> = serde_json::from_str(row.get())
                .map_err(|_| Flaw::row(number + 1, [row.get()], "it is not a JSON object"))?;
            let cells: Cells = fields.into_iter().map(|(name, value)| (name, cell(value))).collect();
            if cells.values().any(|cell| !cell.is_empty()) {
                number += 1;
                each(number, cells)?;
            }
        }
    }
    Ok(())
}

/// A number stays as it is written: `1.50`, or an id of twenty digits.
fn cell(value: &RawValue) -> String {
    let text = serde_json::from_str::<Option<String>>(value.get());
    text.map_or_else(|_| value.get().to_owned(), |text| text.unwrap_or_default().trim().to_owned())
}
