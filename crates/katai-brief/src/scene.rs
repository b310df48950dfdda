//! Where on the page each word of the goal shows up.

use foldhash::HashMap;
use katai_core::{Region, Role, Snapshot, State};

use crate::mask::Mask;
use crate::matcher::{Hit, Matcher};
use crate::memory::{heading, is_search_field};
use crate::shortlist::{Candidate, address_tail};

#[derive(Default)]
pub struct FormSummary {
    pub fields: usize,
    /// The goal's words that name its fields or their options, and those that its fields hold.
    pub named: Mask,
    pub holds: Mask,
}

#[derive(Default)]
pub struct Scene {
    pub forms: HashMap<u32, FormSummary>,
    pub title: Hit,
    pub heading: Hit,
    pub path: Hit,
    pub query: Hit,
    pub fragment: Hit,
    pub on_screen: Hit,
    pub notices: Vec<Hit>,
    pub link_names: Mask,
    pub button_names: Mask,
    pub field_names: Mask,
    pub whole_names: Mask,
    pub paraphrased: Mask,
    pub cued: Mask,
    pub options: Mask,
    pub field_values: Mask,
    pub search_values: Mask,
    pub ticked: Mask,
    pub unticked: Mask,
    pub selected: Mask,
    pub sorted: Mask,
    pub rows: Mask,
    pub concealed: Mask,
    pub headings_in_view: Mask,
    /// In any element's name, row or hidden entries.
    pub anywhere: Mask,
    /// Behind any of the links.
    pub beyond: Mask,
}

impl Scene {
    pub fn survey(snapshot: &Snapshot, candidates: &[Candidate], matcher: &mut Matcher) -> Self {
        let (address, fragment) = snapshot.url.split_once('#').unwrap_or((&snapshot.url, ""));
        let (path, query) = address.split_once('?').unwrap_or((address, ""));
        let mut scene = Self {
            title: matcher.hit(&snapshot.title),
            heading: matcher.hit(heading(snapshot)),
            path: matcher.hit(address_tail(path)),
            query: matcher.hit(&query.replace("%20", " ")),
            fragment: matcher.hit(fragment),
            on_screen: matcher.hit(&snapshot.text),
            notices: snapshot.notices.iter().map(|notice| matcher.hit(&notice.text)).collect(),
            ..Self::default()
        };
        candidates.iter().for_each(|candidate| scene.note(snapshot, candidate));
        candidates.chunk_by(|a, b| a.order == b.order).for_each(|field| scene.note_field(field, matcher.content));
        scene
    }

    /// A dropdown is several candidates.
    fn note_field(&mut self, candidates: &[Candidate], content: Mask) {
        let element = candidates[0].element;
        let Some(form) = element.form.filter(|_| element.is_field()) else { return };
        let form = self.forms.entry(form).or_default();
        form.fields += 1;
        for candidate in candidates {
            form.named |= (candidate.name.meant() | candidate.label.meant()) & content;
            form.holds |= candidate.value.phrase() & content;
        }
    }

    fn note(&mut self, snapshot: &Snapshot, candidate: &Candidate) {
        let (element, name) = (candidate.element, &candidate.name);
        // One word in common with a long name says little.
        let named = if name.coverage >= 0.5 { name.meant() } else { name.phrase() | name.run };
        let row = candidate.row.phrase() | candidate.row.run;
        self.rows |= row | candidate.row.shared;
        self.concealed |= candidate.conceals.meant();
        self.anywhere |= name.meant() | candidate.row.shared | candidate.conceals.meant();
        self.beyond |= candidate.beyond.unwrap_or_default().found();
        match element.role {
            _ if candidate.option.is_some() => {
                self.options |= named;
                self.field_names |= candidate.label.meant();
            }
            _ if element.is_typeable() => self.field_names |= name.meant(),
            Role::Link => self.link_names |= named,
            Role::Heading if element.state.intersects(State::TOP_HEADING | State::OFF_SCREEN) => {}
            Role::Heading => self.headings_in_view |= named,
            Role::Text => self.rows |= named,
            role if role.is_toggle() && element.is(State::CHECKED) => self.ticked |= named.or(row),
            role if role.is_toggle() => self.unticked |= named.or(row),
            _ => self.button_names |= named,
        }
        if element.role.is_control() && element.region != Region::Footer {
            self.whole_names |= name.phrase();
            self.paraphrased |= name.synonym;
            self.cued |= name.cued;
        }
        if is_search_field(snapshot, element) {
            self.search_values |= candidate.value.shared;
        } else {
            self.field_values |= candidate.value.phrase() | candidate.value.run;
        }
        if element.is(State::SELECTED) {
            self.selected |= named;
        }
        if element.state.intersects(State::ASCENDING | State::DESCENDING) {
            self.sorted |= named;
        }
    }
}
