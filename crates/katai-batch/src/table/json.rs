//! JSON Lines, or the same objects in an array.

use std::cell::Cell;
use std::fmt;
use std::io::{BufReader, Read};

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::{Cells, Flaw, MAX_ROW_BYTES, Rationed};

pub fn read(text: Rationed<impl Read>, each: impl FnMut(usize, Cells) -> Result<(), Flaw>) -> Result<(), Flaw> {
    let mut rows = Rows { each, left: text.left, number: 0, flaw: None };
    let mut json = serde_json::Deserializer::from_reader(BufReader::new(text));
    while json.end().is_err() {
        (&mut rows).deserialize(&mut json).map_err(|error| rows.flaw.take().unwrap_or(Flaw::Json(error)))?;
    }
    Ok(())
}

/// Hands on each object as it is read, so that an array is never held whole.
struct Rows<'a, F> {
    each: F,
    left: &'a Cell<usize>,
    number: usize,
    /// Serde's errors cannot carry one.
    flaw: Option<Flaw>,
}

impl<'de, F: FnMut(usize, Cells) -> Result<(), Flaw>> DeserializeSeed<'de> for &mut Rows<'_, F> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de, F: FnMut(usize, Cells) -> Result<(), Flaw>> Visitor<'de> for &mut Rows<'_, F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a row")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
        while rows.next_element_seed(&mut *self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let mut cells = Cells::new();
        while let Some((name, value)) = fields.next_entry::<String, Box<RawValue>>()? {
            cells.insert(name, cell(&value));
        }
        self.left.set(MAX_ROW_BYTES);
        if cells.values().any(|cell| !cell.is_empty()) {
            self.number += 1;
            self.flaw = (self.each)(self.number, cells).err();
        }
        self.flaw.as_ref().map_or(Ok(()), |flaw| Err(A::Error::custom(flaw)))
    }
}

/// A number stays as it is written: `1.50`, or an id of twenty digits.
fn cell(value: &RawValue) -> String {
    let text = serde_json::from_str::<Option<String>>(value.get());
    text.map_or_else(|_| value.get().to_owned(), |text| text.unwrap_or_default().trim().to_owned())
}
