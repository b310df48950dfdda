//! The verbs that change something. Their steps pass the same gate as any run's.

use std::num::NonZeroUsize;
use std::sync::Arc;

use katai_core::{Element, NoticeKind, Role, Snapshot};
use katai_flow::{Deed, Step, Template, Workflow};
use katai_page::text;
use katai_tools::Document;
use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::listing::{Row, Subject};
use crate::menu::is_whole;
use crate::recognise::{self, is_titled, label};
use crate::site::Site;
use crate::verb::{BUILT_IN, Fields, Item};

impl Site {
    /// The item's line in the cart is read before and after. Only a difference counts, since it may have been there.
    pub(crate) async fn add_to_cart(&mut self, item: &Item, fields: &Fields) -> Result<()> {
        let (url, title) = match item {
            Item::Row(number) => self.row(*number)?,
            Item::Address(given) => {
                let url = self.start.join(given).ok().map(String::from).filter(|url| self.is_own(url));
                (url.ok_or_else(|| Error::Usage("the item's address is not on this site".into()))?, None)
            }
        };
        let before = self.read_in_browser(&Subject::Cart).await?.listing.rows;
        let page = self.visit(&url).await?;
        is_whole(&page)?;
        let heading = Document::of(self.browser().await?, page.clone(), true).await?.top_heading().map(|it| it.text);
        let titles: Vec<String> = heading.into_iter().chain(title).collect();
        let name = titles.last().unwrap_or(&page.title);
        let button = titles.iter().chain([name]).find_map(|title| recognise::add_button(&page, title));
        let button = button
            .ok_or_else(|| Error::blocked(format!("the page of “{name}” has no button that adds it to the cart")))?;
        let own: Vec<&Element> = recognise::members(&page, button.form).filter(|it| recognise::is_field(it)).collect();
        let steps = fill_and_send(&page, &own, fields, button)?;
        let pressed = match self.send(&url, steps).await {
            Err(error) if !error.leaves_it_to_the_page() => return Err(error),
            pressed => pressed,
        };

        let unconfirmed =
            |why: &dyn std::fmt::Display| Error::unconfirmed(format!("“{name}” may not have been added: {why}"));
        let after = self.read_in_browser(&Subject::Cart).await.map_err(|error| unconfirmed(&error))?.listing.rows;
        let lines = |rows: Vec<Row>| -> Vec<Row> {
            let is_its = |(field, value): (&String, &Value)| {
                let value = value.as_str().unwrap_or_default();
                if field == "url" {
                    value == url || value == page.url
                } else {
                    titles.iter().any(|title| is_titled(value, title))
                }
            };
            rows.into_iter().filter(|row| row.iter().any(is_its)).collect()
        };
        let (count, before, after) = (after.len(), lines(before), lines(after));
        self.offer("cart");
        let is_more = after.len() > before.len();
        let Some(line) = after.iter().find(|line| is_more || !before.contains(line)) else {
            let seen =
                if after.is_empty() { "the cart does not show it" } else { "its line in the cart has not changed" };
            return Err(unconfirmed(&pressed.err().map_or(seen.into(), |error| format!("{seen}, and {error}"))));
        };
        self.answer.set("in_cart", line.clone());
        self.answer.set("count", count);
        Ok(())
    }

    pub(crate) async fn submit(&mut self, number: NonZeroUsize, fields: &Fields) -> Result<()> {
        let page = self.visit_start().await?;
        let forms = recognise::forms(&page);
        let Some(form) = forms.get(number.get() - 1) else {
            return Err(match recognise::asks_for_login(&page) {
                true => Error::Login,
                false => Error::Usage(format!("there is no form {number}: the page has {}", forms.len())),
            });
        };
        let steps = fill_and_send(&page, &form.fields, fields, form.button)?;
        let after = self.send(&page.url, steps).await?;
        self.answer.set("title", after.title.clone());
        self.answer.set("url", after.url.clone());
        let notice = after.notices.iter().find(|it| it.kind != NoticeKind::Error && !page.notices.contains(it));
        self.answer.fields.extend(notice.map(|notice| ("says".into(), notice.text.as_str().into())));
        if recognise::asks_for_login(&after) && !recognise::asks_for_login(&page) {
            return Err(Error::Login);
        }
        let is_filled =
            |it: &Element| it.is_typeable() && fields.iter().any(|(_, value)| !value.is_empty() && *value == it.value);
        let is_unmoved = after.url == page.url && (after.elements.iter().any(is_filled) || after.text == page.text);
        match notice.is_none() && is_unmoved {
            true => Err(Error::unconfirmed("the form was sent, and the page shows no sign that it was taken")),
            false => Ok(()),
        }
    }

    /// The steps are this page's own, so they are not kept.
    async fn send(&mut self, page: &str, steps: Vec<Step>) -> Result<Arc<Snapshot>> {
        let mut workflow = Workflow { steps, ..self.workflow("submit", page) };
        workflow.validate()?;
        let steps = std::mem::take(&mut workflow.steps);
        self.take(&mut workflow, steps, &Map::new()).await
    }

    pub(crate) async fn own(&mut self, name: &str, fields: &Fields) -> Result<()> {
        let Some(workflow) = self.stored(name)? else {
            let name = text::tidy(name, text::NAME_LIMIT);
            return Err(Error::Usage(format!(
                "“{name}” is none of {}, and no workflow of this site's",
                BUILT_IN.join(", ")
            )));
        };
        let values = fields.iter().map(|(name, value)| (name.clone(), value.as_str().into())).collect();
        let outcome = self.play(&workflow, &values, true).await?;
        self.answer.set("title", outcome.report.title);
        self.answer.set("url", outcome.report.url);
        self.answer.fields.extend(outcome.read.map(|read| ("read".into(), read)));
        // The run has succeeded, and must not be repeated for want of a file.
        outcome.repaired.and_then(|repaired| self.store.save_repair(&workflow, &repaired).ok());
        Ok(())
    }
}

fn fill_and_send(page: &Snapshot, offered: &[&Element], given: &Fields, button: &Element) -> Result<Vec<Step>> {
    let plain = |name: &str| name.trim_matches([' ', ':', '*']).to_lowercase();
    let step = |(name, value): &(String, String)| {
        let is_called = |it: &&&Element| plain(label(it)) == plain(name);
        let is_chosen = |it: &&&Element| {
            it.role == Role::Radio && plain(page.section_of(it)) == plain(name) && plain(&it.name) == plain(value)
        };
        let has_hint = |it: &&&Element| it.role != Role::Radio && it.hint.split(' ').any(|word| word == name);
        let found = offered.iter().find(is_called).or_else(|| offered.iter().find(has_hint));
        if let Some(radio) = offered.iter().find(is_chosen) {
            return Ok(Step::at(Deed::Check, page, radio));
        }
        let Some(field) = found else {
            let names: Vec<&str> = offered.iter().map(|it| label(it)).collect();
            let names = if names.is_empty() { "none".into() } else { names.join(", ") };
            return Err(Error::Usage(format!(
                "the form has no field “{}”; it has {names}",
                text::tidy(name, text::NAME_LIMIT)
            )));
        };
        let deed = match field.role {
            Role::Select => Deed::Select,
            role if role.is_toggle() => Deed::Check,
            _ => Deed::Type,
        };
        Ok(Step { value: Some(Template::literal(value)), ..Step::at(deed, page, field) })
    };
    given.iter().map(step).chain([Ok(Step { sends: true, ..Step::at(Deed::Click, page, button) })]).collect()
}
