//! The native-messaging port: stdout to the worker, and stdin from it.

use std::io::{self, Write};
use std::sync::mpsc;

use native_messaging::host::{MAX_TO_BROWSER, send_json};
use serde_json::value::RawValue;

use crate::wire::{Frame, Order};

/// A piece is JSON inside a JSON string, where its quotes and backslashes double.
const PIECE_BYTES: usize = MAX_TO_BROWSER / 2 - 64;

/// Sends orders in the order given, and never blocks.
#[derive(Clone)]
pub struct Port(mpsc::Sender<Box<RawValue>>);

impl Port {
    pub fn open(mut out: impl Write + Send + 'static) -> Self {
        let (sender, queue) = mpsc::channel();
        std::thread::spawn(move || {
            while let Ok(first) = queue.recv() {
                // Each message costs Chrome several hops, so whatever is waiting goes in one.
                let batch: Vec<_> = [first].into_iter().chain(queue.try_iter()).collect();
                if write(&mut out, &batch).is_err() {
                    return;
                }
            }
        });
        Self(sender)
    }

    /// If Chrome has closed the port, the order is lost, and the host ends when it reads that.
    pub fn send(&self, order: &Order) {
        self.0.send(serde_json::value::to_raw_value(order).expect("an order is plain data")).ok();
    }
}

fn write(out: &mut impl Write, orders: &[Box<RawValue>]) -> io::Result<()> {
    let mut send = |frame: &Frame<&[Box<RawValue>]>| {
        // Stdout's own buffer would split a message at each byte that reads as a line's end.
        let mut bytes = Vec::new();
        send_json(&mut bytes, frame).map_err(io::Error::other)?;
        out.write_all(&bytes).and_then(|()| out.flush())
    };
    if orders.iter().map(|order| order.get().len() + 1).sum::<usize>() <= 2 * PIECE_BYTES {
        return send(&Frame::Whole { orders });
    }
    let text = serde_json::to_string(orders)?;
    let mut rest = text.as_str();
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(rest.floor_char_boundary(PIECE_BYTES));
        send(&Frame::Piece { text: piece.into(), last: after.is_empty() })?;
        rest = after;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use native_messaging::host::decode_message_opt;
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn orders_of_any_size_arrive_whole_in_messages_that_chrome_takes() {
        let mut random = fastrand::Rng::with_seed(5);
        let edges = (2 * PIECE_BYTES - 4..2 * PIECE_BYTES).map(|size| "a".repeat(size));
        let alphabet = ['"', '\\', '\n', 'க', '🙂'];
        let mixed = [0, 700_000].map(|size| (0..size).map(|_| random.choice(alphabet).unwrap()).collect());
        for text in edges.chain(mixed).chain(["\"".repeat(MAX_TO_BROWSER)]) {
            let mut bytes = Vec::new();
            write(&mut bytes, &[serde_json::value::to_raw_value(&text).unwrap()]).unwrap();
            let (mut unread, mut pieces) = (bytes.as_slice(), String::new());
            let orders = loop {
                let frame = decode_message_opt(&mut unread, MAX_TO_BROWSER).unwrap().unwrap();
                let frame: Value = serde_json::from_str(&frame).unwrap();
                let Some(piece) = frame["text"].as_str() else { break frame["orders"].clone() };
                pieces.push_str(piece);
                if frame["last"] == true {
                    break serde_json::from_str(&pieces).unwrap();
                }
            };
            assert!(orders == json!([text]) && unread.is_empty(), "{} bytes", text.len());
        }
    }
}
