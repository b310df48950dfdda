//! Shows a person which element a step is about. The browser draws it above the page, which cannot tell.

use chromiumoxide::cdp::browser_protocol::{dom, overlay};
use katai_core::Ref;
use serde_json::json;
use tokio::sync::oneshot;

use super::Session;
use crate::link::field;

/// The outline goes when this is dropped, or when the debugger is lost.
pub struct Outline {
    _shown: oneshot::Sender<()>,
}

impl Session {
    /// Outlines an element of the latest snapshot, once `when` has come, if it is still there.
    pub fn outline(&self, element: Ref, when: impl Future<Output = ()> + Send + 'static) -> Option<Outline> {
        let world = self.frames.world(self.frames.frame_of(element)).ok()?;
        let (link, session, find) = (self.link.clone(), world.session.clone(), world.find_node(element));
        let (_shown, mut dropped) = oneshot::channel();
        tokio::spawn(async move {
            tokio::select! {
                biased;
                _ = &mut dropped => return None,
                () = when => {}
            }
            let node = field(&link.page(&session, find).await.ok()?, "/result/objectId").ok()?;
            let (monitor, session) = (&link.monitor, Some(session.as_str()));
            monitor.post(session, dom::EnableParams::default());
            monitor.post(session, overlay::EnableParams::default());
            let tint = |a: f32| json!({"r": 255, "g": 170, "b": 0, "a": a});
            let style = json!({"contentColor": tint(0.4), "paddingColor": tint(0.4), "borderColor": tint(1.0)});
            let highlight = json!({"objectId": node, "highlightConfig": style});
            drop(monitor.transport.send(session, overlay::HighlightNodeParams::IDENTIFIER.into(), highlight));
            dropped.await.ok();
            monitor.post(session, overlay::DisableParams::default());
            Some(())
        });
        Some(Outline { _shown })
    }
}
