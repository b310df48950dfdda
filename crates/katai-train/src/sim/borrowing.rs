//! Furnishes the simulated site with the menus and content of a real app.

use std::collections::HashMap;

use katai_core::{Element, Region, Snapshot, State};

use super::Sim;
use super::stage::{Id, Item};

/// What the stage works out for itself.
const STAGED: State = State::OFF_SCREEN.union(State::FOCUSED).union(State::COVERED);

impl<'a> Sim<'a> {
    pub fn draw_real_page(&mut self) -> Option<&'a Snapshot> {
        let pages = self.scenery?;
        Some(self.pick(pages))
    }

    pub fn borrow_menus(&mut self) {
        let Some(page) = self.draw_real_page() else { return };
        let in_menus = |element: &&Element| !matches!(element.region, Region::Main | Region::Dialog | Region::Popup);
        let menus: Vec<&Element> = page.elements.iter().filter(in_menus).collect();
        let stretch = self.stretch(&menus, 60);
        self.borrow(page, stretch, None);
    }

    /// Whether there was content to borrow.
    pub fn borrow_content(&mut self) -> bool {
        let Some(page) = self.draw_real_page() else { return false };
        let in_content = |element: &&Element| element.region == Region::Main && !element.is(State::TOP_HEADING);
        let content: Vec<&Element> = page.elements.iter().filter(in_content).collect();
        let most = *self.pick(&[15, 40, 120]);
        let stretch = self.stretch(&content, most);
        self.stage.view.prose.clone_from(&page.text);
        !self.borrow(page, stretch, Some(self.stage.view.page)).is_empty()
    }

    pub fn stretch<'t, T>(&mut self, items: &'t [T], most: usize) -> &'t [T] {
        let start = if self.chance(0.7) { 0 } else { self.rng.usize(..=items.len().saturating_sub(most)) };
        &items[start..items.len().min(start + most)]
    }

    /// Copies elements as filler, except search boxes: the simulated site has its own, which works.
    pub fn borrow(&mut self, from: &Snapshot, elements: &[&Element], page: Option<usize>) -> Vec<Id> {
        let (mut rows, mut forms) = (HashMap::new(), HashMap::new());
        let origin: String = from.url.split_inclusive('/').take(3).collect();
        let mut ids = Vec::new();
        for &element in elements {
            if katai_brief::is_search_field(from, element) || from.form_of(element).is_some_and(|form| form.searches) {
                continue;
            }
            let row = element
                .row
                .and_then(|row| rows.entry(row).or_insert_with(|| self.stage.new_row(from.row_of(element))).clone());
            let form = element.form.and_then(|form| *forms.entry(form).or_insert_with(|| self.stage.new_form(false)));
            let href = element.href.replace(&origin, "https://site.test/");
            let section = from.section_of(element).to_owned();
            let element =
                Element { form, href, row: None, section: None, state: element.state - STAGED, ..element.clone() };
            ids.push(self.stage.add_to(page, Item { section, element, row, filler: true }));
        }
        ids
    }
}
