//! A workflow with nothing of its owner's in it.

use std::ops::Range;

use katai_browser::Secrets;

use crate::address::{is_token, loosen, without_tokens};
use crate::error::{Error, Result};
use crate::format::{Deed, Parameter, Workflow};
use crate::induce::fresh_name;
use crate::template::{Part, Style, Template};

/// Shorter values are everywhere by chance.
const SHORTEST_TELLING: usize = 3;
/// As in an account's, an order's or a telephone's number.
const SHORTEST_NUMBER: usize = 6;

impl Workflow {
    /// What `katai flow export` writes. Every text that it types must be given by whoever runs it. The values that it
    /// was taught with, email addresses, long numbers and tokens become wildcards wherever they stand.
    pub fn shareable(&self) -> Result<Self> {
        if self.start.text().starts_with("file:") {
            return Err(Error::Local);
        }
        let mut shared = self.clone();
        let remembered = shared.parameters.values_mut().flat_map(|it| [it.default.take(), it.example.take()]);
        let mut private: Vec<String> = remembered.flatten().collect();
        for step in &mut shared.steps {
            let Some(value) = step.value.as_mut().filter(|_| step.deed.types()) else { continue };
            let text = value.text();
            let is_secret = Secrets::names(&text).any(|name| text == format!("{{{{{name}}}}}"));
            let is_own =
                text.contains(char::is_alphanumeric) || value.parameters().next().is_none() && !text.is_empty();
            if !is_secret && is_own {
                let label = step.target.as_ref().map(|target| target.name.text()).unwrap_or_default();
                let name = fresh_name(&label, "value", &shared.parameters);
                *value = Template::parameter(&name);
                shared.parameters.insert(name, Parameter::default());
                private.push(text);
            }
        }
        private.retain(|value| value.chars().count() >= SHORTEST_TELLING && !matches!(&**value, "true" | "false"));
        private.sort_by_key(|value| std::cmp::Reverse(value.len()));
        let scrub = |template: &Template| {
            let unknown =
                private.iter().fold(template.clone(), |it, value| it.replace(value, &Part::Any, Style::Address));
            loosen(&unknown.map_text(|text| Template::replacing(text, emails(text), &Part::Any)), is_personal)
        };
        // With a wildcard in its place, a fixed row would fit somebody else's record.
        for target in shared.steps.iter_mut().flat_map(|step| &mut step.target) {
            if target.parameters().next().is_none() && scrub(&target.row) != target.row {
                let name = fresh_name("item", "item", &shared.parameters);
                target.row = Template::parameter(&name);
                shared.parameters.insert(name, Parameter::default());
            }
        }
        shared.patterns_mut().for_each(|pattern| *pattern = scrub(pattern));
        let descriptions = shared.parameters.values_mut().map(|parameter| &mut parameter.description);
        for description in descriptions.chain([&mut shared.description]) {
            *description = scrub(&Template::literal(description)).text();
        }
        let opened = shared.steps.iter_mut().filter(|step| step.deed == Deed::Open).flat_map(|step| &mut step.value);
        for address in opened.chain([&mut shared.start]).filter(|address| address.parameters().next().is_none()) {
            *address = Template::literal(&without_tokens(&address.text()));
        }
        Ok(shared)
    }
}

fn is_personal(word: &str) -> bool {
    is_token(word) || word.len() >= SHORTEST_NUMBER && word.bytes().all(|byte| byte.is_ascii_digit())
}

fn emails(text: &str) -> Vec<Range<usize>> {
    let mut start = 0;
    let words = text.split_inclusive(|c: char| !(c.is_alphanumeric() || "@.+-_".contains(c)));
    let email = |word: &str| {
        let bare = word.trim_end_matches(|c: char| !c.is_alphanumeric());
        let span = start..start + bare.len();
        start += word.len();
        bare.split_once('@').is_some_and(|(user, host)| !user.is_empty() && host.contains('.')).then_some(span)
    };
    words.filter_map(email).collect()
}
