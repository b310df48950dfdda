//! All that the page shows, for reading.

use futures::future::BoxFuture;
use katai_page::content::Piece;
use katai_page::wire::Request;

use super::Session;
use crate::error::Result;

impl Session {
    /// The shown tree of the latest snapshot's page, frames merged and secrets masked. Nothing, behind a `prompt()`.
    /// Unless `detailed`, attributes and text-level markup are left out.
    pub async fn content(&self, detailed: bool) -> Result<Vec<Piece>> {
        if self.link.state().dialog.is_some() {
            return Ok(Vec::new());
        }
        let mut pieces = self.frame_content(0, detailed).await?;
        for piece in &mut pieces {
            let values = piece.attributes.iter_mut().map(|(_, value)| value);
            for text in values.chain([&mut piece.text]).filter(|text| !text.is_empty()) {
                *text = self.mask(text);
            }
        }
        Ok(pieces)
    }

    fn frame_content(&self, frame: usize, detailed: bool) -> BoxFuture<'_, Result<Vec<Piece>>> {
        Box::pin(async move {
            let mut pieces: Vec<Piece> = self.frames.world(frame)?.ask(Request::Content { detailed }).await?;
            for (child, listed) in self.frames.listed.iter().enumerate() {
                let Some((_, element)) = listed.parent.filter(|&(parent, _)| parent == frame) else { continue };
                let Some(at) = pieces.iter().position(|piece| piece.id == Some(element)) else { continue };
                // A frame that has gone since the snapshot is no reason to read nothing.
                let inner = self.frame_content(child, detailed).await.unwrap_or_default();
                let depth = pieces[at].depth + 1;
                let inner = inner.into_iter().map(|piece| Piece { depth: piece.depth + depth, ..piece });
                pieces.splice(at + 1..at + 1, inner);
            }
            Ok(pieces)
        })
    }
}
