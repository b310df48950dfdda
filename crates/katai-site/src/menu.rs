//! What can be done on a site, from one load of one page.

use katai_core::{Role, Snapshot, State};
use serde_json::{Map, Value, json};

use crate::error::{Error, Result};
use crate::folder::Kept;
use crate::recognise::{self, Form, Place, label};
use crate::site::Site;
use crate::verb::BUILT_IN;

const MOST_OFFERS: usize = 3;
const MOST_OPTIONS: usize = 12;

/// Each verb as it is written, and what on the page stands for it.
fn verbs(page: &Snapshot) -> Vec<(&'static str, String)> {
    let way = |place: Place| {
        place.way(page).map(|(recognise::Way::Control(it) | recognise::Way::Menu(it))| label(it).to_owned())
    };
    let form = || recognise::asks_for_login(page).then(|| "the form on this page".into());
    let forms: Vec<_> = recognise::forms(page).iter().map(|form| label(form.button)).take(MOST_OFFERS).collect();
    let found = [
        ("search QUERY", recognise::search_box(page).map(|field| label(field).into()).or_else(|| way(Place::Search))),
        ("cart", way(Place::Cart)),
        ("cart add ROW|URL", way(Place::Cart).map(|_| "add an item, and check the cart".into())),
        ("orders", way(Place::Orders)),
        ("forms", (!forms.is_empty()).then(|| forms.join(", "))),
        ("login USER", form().or_else(|| way(Place::Login))),
        ("logout", way(Place::Logout)),
    ];
    found.into_iter().filter_map(|(verb, about)| Some((verb, about?))).collect()
}

impl Site {
    pub(crate) async fn menu(&mut self) -> Result<()> {
        let page = self.visit_start().await?;
        let mut verbs: Map<String, Value> =
            verbs(&page).into_iter().map(|(verb, about)| (verb.into(), about.into())).collect();
        if self.folder.has(Kept::Login) {
            verbs.insert("login status".into(), "check the login".into());
        }
        for workflow in self.store.verbs(&self.name)?.into_iter().flatten().filter(|it| !BUILT_IN.contains(&&*it.name))
        {
            let written =
                workflow.parameters.keys().fold(workflow.name.clone(), |all, name| format!("{all} {name}=VALUE"));
            verbs.insert(written, workflow.description.into());
        }
        self.answer.set("title", page.title.clone());
        self.answer.set("verbs", verbs);
        self.offer_verbs(&page);
        if recognise::asks_for_login(&page) { Ok(()) } else { is_whole(&page) }
    }

    pub(crate) fn offer_verbs(&mut self, page: &Snapshot) {
        let verbs = verbs(page).into_iter().filter(|(verb, _)| !verb.starts_with("cart add") && *verb != "logout");
        verbs.take(MOST_OFFERS).for_each(|(verb, _)| self.offer(verb));
    }

    pub(crate) async fn forms(&mut self) -> Result<()> {
        let page = self.visit_start().await?;
        let forms = recognise::forms(&page);
        if forms.is_empty() && recognise::asks_for_login(&page) {
            return Err(Error::Login);
        }
        is_whole(&page)?;
        let row = |(form, number): (&Form, usize)| {
            let mut fields = Map::new();
            for field in &form.fields {
                let name = if field.role == Role::Radio { page.section_of(field) } else { "" };
                let takes = match field.role {
                    Role::Select => field.options[..field.options.len().min(MOST_OPTIONS)].join("|"),
                    Role::Radio => "true".into(),
                    role if role.is_toggle() => "true|false".into(),
                    _ => json!(field.input).as_str().unwrap_or_default().into(),
                };
                let notes =
                    [(field.is(State::REQUIRED), ", required".into()), (!name.is_empty(), format!(", for {name}"))];
                let notes = notes.into_iter().filter_map(|(applies, note): (bool, String)| applies.then_some(note));
                fields.insert(label(field).into(), notes.fold(takes, |all, note| all + &note).into());
            }
            json!({"n": number, "button": label(form.button), "fields": fields})
        };
        self.answer.set("count", forms.len());
        self.answer.set("forms", forms.iter().zip(1..).map(row).collect::<Value>());
        if !forms.is_empty() {
            self.offer("submit 1 FIELD=VALUE");
        }
        Ok(())
    }
}

/// Fails on an error page.
pub fn is_whole(page: &Snapshot) -> Result<()> {
    match page.status {
        Some(401) => Err(Error::Login),
        Some(status @ 400..) => Err(Error::blocked(format!("{} answered with HTTP {status}", page.url))),
        _ => Ok(()),
    }
}
