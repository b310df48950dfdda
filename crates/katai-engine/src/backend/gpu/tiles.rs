//! Attention's work as data, so that one plan serves any sequences of about the same total length.

use super::ROW_BLOCK;
use crate::backend::Span;

const TILE_QUERIES: usize = 64;
const TILE_FIELDS: usize = 6;
/// Empty tiles make up the number. They cost nothing, and keep the plans few.
const TILE_BLOCK: usize = 16;

#[derive(PartialEq)]
pub struct Tiling {
    pub spans: Vec<Span>,
    pub only_read: bool,
    pub window: Option<usize>,
}

impl Tiling {
    /// Each output row's position in its sequence, padded as rows are, and then the tiles; and how many those are.
    ///
    /// A tile is: its sequence's first row, its first output row, its number of queries, the first and the end of
    /// the positions whose keys it needs, and the window.
    pub fn indices(&self) -> (Vec<u32>, u32) {
        let (mut positions, mut tiles) = (Vec::new(), Vec::new());
        for span in &self.spans {
            let window = self.window.unwrap_or(usize::MAX).min(span.rows.len());
            for queries in span.queries(self.only_read).chunks(TILE_QUERIES) {
                let (low, high) = queries.iter().fold((usize::MAX, 0), |(low, high), &at| (low.min(at), high.max(at)));
                let keys = low.saturating_sub(window)..span.rows.len().min(high + window + 1);
                tiles.extend([span.rows.start, positions.len(), queries.len(), keys.start, keys.end, window]);
                positions.extend(queries);
            }
        }
        positions.resize(positions.len().next_multiple_of(ROW_BLOCK), 0);
        tiles.resize(tiles.len().next_multiple_of(TILE_FIELDS * TILE_BLOCK), 0);
        let count = (tiles.len() / TILE_FIELDS) as u32;
        (positions.into_iter().chain(tiles).map(|index| index as u32).collect(), count)
    }
}
