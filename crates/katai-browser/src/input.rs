//! Real mouse and key events. They go to the tab, and the browser routes them to the right frame.

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchKeyEventParams, DispatchKeyEventType, DispatchMouseEventParams, DispatchMouseEventType, InsertTextParams,
    MouseButton,
};
use chromiumoxide::keys::get_key_definition;
use futures::future::try_join_all;
use katai_page::wire::Point;

use crate::chord::is_shortcut;
use crate::error::Result;
use crate::link::{Link, Reply};

/// A short number or code is typed key by key, since masks and one-box-a-digit fields work on key events.
const KEY_BY_KEY_LIMIT: usize = 24;
/// The modifier of editing shortcuts: Meta on macOS, and Control elsewhere.
const SHORTCUT: i64 = if cfg!(target_os = "macos") { 4 } else { 2 };

pub struct Input<'a> {
    pub link: &'a Link,
    pub session: String,
}

/// The main button is `down` or not. With no `clicks`, the pointer only moves.
pub fn mouse_event(x: f64, y: f64, down: bool, clicks: u8) -> DispatchMouseEventParams {
    let kind = match (clicks, down) {
        (0, _) => DispatchMouseEventType::MouseMoved,
        (_, true) => DispatchMouseEventType::MousePressed,
        (_, false) => DispatchMouseEventType::MouseReleased,
    };
    DispatchMouseEventParams {
        button: Some(if down || clicks > 0 { MouseButton::Left } else { MouseButton::None }),
        buttons: Some(down.into()),
        click_count: Some(clicks.into()),
        ..DispatchMouseEventParams::new(kind, x, y)
    }
}

impl Input<'_> {
    pub fn mouse(&self, point: Point, down: bool, clicks: u8) -> Reply {
        self.link.page(&self.session, mouse_event(point.x.into(), point.y.into(), down, clicks))
    }

    pub async fn hover(&self, point: Point) -> Result<()> {
        self.mouse(point, false, 0).await.map(drop)
    }

    pub async fn click(&self, point: Point, clicks: u8) -> Result<()> {
        // A move alone waits for the next frame. Sent with the press, it is delivered at once.
        let mut events = vec![self.mouse(point, false, 0)];
        events.extend((1..=clicks).flat_map(|count| [true, false].map(|down| self.mouse(point, down, count))));
        try_join_all(events).await.map(drop)
    }

    /// Presses and releases a key, named as in `KeyboardEvent.key`. With `command`, it is that editing shortcut.
    pub async fn stroke(&self, key: &str, modifiers: i64, command: Option<&str>) -> Result<()> {
        let definition = get_key_definition(key);
        let text = match key {
            _ if is_shortcut(modifiers) => None,
            "Enter" => Some("\r"),
            _ => (key.chars().count() == 1).then_some(key),
        };
        let event = |kind| DispatchKeyEventParams {
            key: Some(key.into()),
            code: definition.map(|definition| definition.code.into()),
            windows_virtual_key_code: definition.map(|definition| definition.key_code),
            modifiers: Some(modifiers),
            ..DispatchKeyEventParams::new(kind)
        };
        let down = DispatchKeyEventParams {
            text: text.map(Into::into),
            commands: command.map(|command| vec![command.into()]),
            ..event(if text.is_some() { DispatchKeyEventType::KeyDown } else { DispatchKeyEventType::RawKeyDown })
        };
        let events = [down, event(DispatchKeyEventType::KeyUp)].map(|event| self.link.page(&self.session, event));
        try_join_all(events).await.map(drop)
    }

    pub async fn press(&self, key: &str) -> Result<()> {
        self.stroke(key, 0, None).await
    }

    pub async fn select_all(&self) -> Result<()> {
        self.stroke("a", SHORTCUT, Some("selectAll")).await
    }

    pub async fn move_to_end(&self) -> Result<()> {
        let key = if cfg!(target_os = "macos") { "ArrowDown" } else { "End" };
        self.stroke(key, SHORTCUT, Some("moveToEndOfDocument")).await
    }

    /// Inserts the text, ending with a real key so that listeners for keys run too. No character acts as Enter or Tab.
    pub async fn type_text(&self, text: &str) -> Result<()> {
        let is_key = |c: char| c == ' ' || c.is_ascii_graphic();
        let keyed = text.len() <= KEY_BY_KEY_LIMIT
            && text.chars().all(is_key)
            && text.contains(|c: char| c.is_ascii_digit())
            && !text.contains(|c: char| c.is_ascii_lowercase());
        // After inserting several lines, a rich editor's caret is not always at their end.
        let ends_with_key = text.ends_with(is_key) && !text.contains('\n');
        let (inserted, keys) = text.split_at(if keyed { 0 } else { text.len() - usize::from(ends_with_key) });
        if !inserted.is_empty() {
            self.link.page(&self.session, InsertTextParams::new(inserted)).await?;
        }
        for index in 0..keys.len() {
            self.press(&keys[index..=index]).await?;
        }
        if keys.is_empty() {
            // What an input method sends around the text that it composes.
            self.press("Process").await?;
        }
        Ok(())
    }
}
