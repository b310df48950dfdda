//! Reads a tab's frames and merges them into one snapshot.

use std::collections::HashMap;
use std::time::Duration;

use futures::future::BoxFuture;
use katai_core::{Element, InputKind, Ref, Region, Snapshot, State};
use katai_page::text;
use katai_page::wire::{FrameSlot, Observation};
use url::Url;

use crate::error::{Error, Result};
use crate::link::Link;
use crate::module::Modules;
use crate::world::{Look, World};

const FRAME_LIMIT: usize = 40;
/// A frame that is slower than this to answer is left out, so that one stuck advert does not stop the run.
const FRAME_PATIENCE: Duration = Duration::from_secs(5);
/// A document can be replaced while it is being read.
const ATTEMPTS: usize = 5;

/// A frame of the last snapshot.
pub struct Frame {
    pub id: String,
    pub url: String,
    /// The index of the frame that holds it, and its `<iframe>` there.
    pub parent: Option<(usize, Ref)>,
}

pub struct Frames {
    link: Link,
    worlds: HashMap<String, World>,
    pub modules: Modules,
    next_ref: u32,
    /// The top frame first.
    pub listed: Vec<Frame>,
    /// The frame of each element that is not in the top one.
    owners: HashMap<Ref, usize>,
    /// One of the listed frames draws a password as plain text.
    pub reveals_password: bool,
}

impl Frames {
    pub fn new(link: Link) -> Self {
        Self {
            link,
            worlds: HashMap::new(),
            modules: Modules::default(),
            next_ref: 1,
            listed: Vec::new(),
            owners: HashMap::new(),
            reveals_password: false,
        }
    }

    /// Refs for elements that the host makes up.
    pub fn reserve_refs<const N: usize>(&mut self) -> [Ref; N] {
        std::array::from_fn(|_| {
            self.next_ref += 1;
            Ref(self.next_ref - 1)
        })
    }

    pub fn frame_of(&self, element: Ref) -> usize {
        self.owners.get(&element).copied().unwrap_or(0)
    }

    /// The world of a listed frame.
    pub fn world(&self, frame: usize) -> Result<&World> {
        let gone = || Error::Protocol { method: "a command".into(), message: "its frame has gone".into() };
        self.listed.get(frame).and_then(|frame| self.worlds.get(&frame.id)).ok_or_else(gone)
    }

    pub fn existing(&self, frame: &str) -> Option<&World> {
        self.worlds.get(frame)
    }

    pub async fn ensure(&mut self, frame: &str, session: &str) -> Result<&mut World> {
        if self.worlds.get(frame).is_none_or(|world| world.session != session) {
            let world = World::install(&self.link, session, frame, &mut self.modules).await?;
            self.worlds.insert(frame.into(), world);
        }
        Ok(self.worlds.get_mut(frame).expect("it was just put there"))
    }

    /// Drops a world whose document has gone.
    pub fn forget(&mut self, frame: &str) {
        self.worlds.remove(frame);
    }

    pub async fn read(&mut self, look: Look) -> Result<Snapshot> {
        let tab = self.link.tab()?;
        self.listed.clear();
        self.owners.clear();
        self.reveals_password = false;
        let snapshot = self.read_frame(tab.target, tab.session, None, look).await?;
        let state = self.link.state();
        let is_wanted = |id: &String| {
            self.listed.iter().any(|frame| frame.id == *id) || state.tabs.iter().any(|tab| tab.target == *id)
        };
        self.worlds.retain(|id, _| is_wanted(id));
        Ok(snapshot)
    }

    async fn observe(&mut self, frame: &str, session: &str, look: Look) -> Result<Observation> {
        let mut attempt = 1;
        loop {
            let next_ref = self.next_ref;
            let observed = async { self.ensure(frame, session).await?.observe(next_ref, look).await }.await;
            match observed {
                Ok(observation) => {
                    self.next_ref = observation.next_ref;
                    return Ok(observation);
                }
                // The module may have given out refs that were never heard of, so it must not be used again.
                Err(error) => {
                    self.forget(frame);
                    if attempt == ATTEMPTS || !matches!(error, Error::Protocol { .. }) {
                        return Err(error);
                    }
                }
            }
            attempt += 1;
        }
    }

    fn read_frame(
        &mut self,
        id: String,
        session: String,
        parent: Option<(usize, Ref)>,
        look: Look,
    ) -> BoxFuture<'_, Result<Snapshot>> {
        Box::pin(async move {
            let Observation { page: mut snapshot, elements, base, frames, reveals_password, .. } =
                self.observe(&id, &session, look).await?;
            self.reveals_password |= reveals_password;
            let index = self.listed.len();
            // A blank or `srcdoc` frame belongs to the page that made it.
            let inherited =
                parent.filter(|_| snapshot.url.starts_with("about:")).map(|(parent, _)| &self.listed[parent].url);
            let url = inherited.unwrap_or(&snapshot.url).clone();
            snapshot.elements = elements.into_iter().map(Element::from).collect();
            resolve_addresses(&mut snapshot, &base, &url);
            self.listed.push(Frame { id: id.clone(), url, parent });
            if parent.is_some() {
                self.owners.extend(snapshot.elements.iter().map(|element| (element.id, index)));
            }
            let mut inserted = 0;
            for slot in frames {
                let Some(world) = self.worlds.get_mut(&id).filter(|_| self.listed.len() < FRAME_LIMIT) else { break };
                let Ok(child) = world.frame_in(slot.id).await else { continue };
                let own_session = self.link.state().frame_sessions.get(&child).cloned();
                let read = self.read_frame(
                    child.clone(),
                    own_session.unwrap_or(session.clone()),
                    Some((index, slot.id)),
                    look,
                );
                match tokio::time::timeout(FRAME_PATIENCE, read).await {
                    Ok(Ok(inner)) if !inner.url.starts_with("chrome-error:") => {
                        let position = slot.position + inserted;
                        inserted += inner.elements.len();
                        splice(&mut snapshot, inner, &slot, position);
                    }
                    Ok(Err(Error::DialogOpen)) => return Err(Error::DialogOpen),
                    _ => self.forget(&child),
                }
            }
            Ok(snapshot)
        })
    }
}

pub fn resolve_addresses(snapshot: &mut Snapshot, base: &str, url: &str) {
    let Ok(mut base) = Url::parse(base) else { return };
    base.set_fragment(None);
    let resolve = |address: &mut String| {
        if address.starts_with('#') {
            address.insert_str(0, base.as_str());
        } else if let Ok(whole) = base.join(address) {
            *address = whole.into();
        }
    };
    snapshot.elements.iter_mut().map(|element| &mut element.href).filter(|href| !href.is_empty()).for_each(resolve);
    for form in &mut snapshot.forms {
        if form.action.is_empty() { url.clone_into(&mut form.action) } else { resolve(&mut form.action) }
    }
}

/// Puts a child frame's snapshot into its parent's.
fn splice(outer: &mut Snapshot, mut inner: Snapshot, slot: &FrameSlot, position: usize) {
    let title = (!slot.name.is_empty()).then(|| {
        inner.sections.push(slot.name.clone());
        inner.sections.len() as u32 - 1
    });
    let is_captcha =
        inner.url.contains("captcha") || text::mentions(&slot.name, "captcha|recaptcha|hcaptcha|security challenge");
    let shift = |index: Option<u32>, by: usize| index.map(|index| index + by as u32);
    for element in &mut inner.elements {
        let rect = &mut element.rect;
        (rect.x, rect.y) = (rect.x + slot.rect.x, rect.y + slot.rect.y);
        let in_view = rect.x < outer.viewport.width
            && rect.y < outer.viewport.height
            && rect.x + rect.w > 0.
            && rect.y + rect.h > 0.;
        element.state |= slot.state & (State::OFF_SCREEN | State::COVERED)
            | if in_view { State::empty() } else { State::OFF_SCREEN };
        if element.region == Region::Main {
            element.region = slot.region;
        }
        // A rich editor is often a frame's whole body.
        if element.name.is_empty() && element.input == InputKind::Multiline {
            element.name.clone_from(&slot.name);
        }
        if is_captcha {
            element.hint = format!("captcha {}", element.hint).trim_end().into();
        }
        element.row = shift(element.row, outer.rows.len());
        element.section = shift(element.section.or(title), outer.sections.len());
        element.form = shift(element.form, outer.forms.len());
    }
    outer.elements.splice(position..position, inner.elements);
    outer.rows.append(&mut inner.rows);
    outer.sections.append(&mut inner.sections);
    outer.forms.append(&mut inner.forms);
    outer.notices.append(&mut inner.notices);
    if !slot.state.intersects(State::OFF_SCREEN | State::COVERED) {
        if !inner.text.is_empty() {
            outer.text.extend([if outer.text.is_empty() { "" } else { "\n" }, &inner.text]);
        }
        outer.busy |= inner.busy && slot.region != Region::Aside;
        outer.viewport.can_scroll_up |= inner.viewport.can_scroll_up;
        outer.viewport.can_scroll_down |= inner.viewport.can_scroll_down;
    }
}
