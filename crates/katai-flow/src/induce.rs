//! From demonstrations to a workflow, by anti-unification: what they share stays, what differs becomes a parameter,
//! and what only some of them did drops out.

mod align;
mod check;
mod general;

use indexmap::IndexMap;
use katai_agent::Expect;
use katai_browser::Secrets;
use katai_core::{InputKind, Region, Role};
use url::{Position, Url};

use self::general::{Values, all_same, between_separators, merge};
use crate::address::{is_number, is_same_site, is_token, loosen};
use crate::demonstration::{Demonstration, Move};
use crate::error::{Error, Result};
use crate::format::{Deed, ParameterKind, Step, Target, Workflow};
use crate::template::{Part, Style, Template, is_parameter_name, mentions, tokens};

/// After a value, this many words of a link are a description that another value would not share.
const DESCRIPTION_WORDS: usize = 3;

#[derive(Clone, Debug)]
pub struct Induced {
    pub workflow: Workflow,
    /// The stray steps, in words.
    pub dropped: Vec<String>,
    /// How many it was induced from.
    pub demonstrations: usize,
    /// Where [`Store::teach`](crate::Store::teach) put the workflow that this replaces, if that had been edited or repaired.
    pub edited: Option<std::path::PathBuf>,
}

/// One demonstration is enough: what was typed or chosen in it becomes the parameters. The newest comes last.
pub fn induce(name: &str, demonstrations: &[Demonstration]) -> Result<Induced> {
    Workflow::check_name(name)?;
    let newest = demonstrations.last().filter(|it| !it.moves.is_empty()).ok_or(Error::NothingShown)?;
    if let Some(other) = demonstrations.iter().find(|other| !is_same_site(&other.start, &newest.start)) {
        return Err(Error::Unlike(format!("one starts at {}, and another at {}", other.start, newest.start)));
    }
    let alignment = align::align(demonstrations)?;
    let mut inducer = Inducer { values: Values::new(demonstrations.len()), goal: newest.goal.as_deref() };
    let starts: Vec<_> = demonstrations.iter().map(|it| it.start.clone()).collect();
    let mut workflow = Workflow::new(name, inducer.address(&starts, None));
    for (index, column) in alignment.columns.iter().enumerate() {
        let mut step = inducer.step(column, &newest.start);
        let typed = index.checked_sub(1).map(|earlier| alignment.columns[earlier].newest());
        if step.deed == Deed::Enter && typed.is_some_and(|it| it.deed.types() && it.is_same_field(column.newest())) {
            step.target = None;
        }
        workflow.steps.push(step);
    }
    workflow.check = check::induce(demonstrations, &alignment, &inducer.values, &workflow.steps);
    workflow.description = inducer.goal.map(|goal| inducer.values.described(goal)).unwrap_or_default();
    workflow.parameters = inducer.values.into_parameters();
    workflow.validate()?;
    Ok(Induced { workflow, dropped: alignment.dropped, demonstrations: demonstrations.len(), edited: None })
}

impl Workflow {
    /// With a run's own test of success added to its check, in terms of its parameters.
    pub fn expecting(mut self, expect: &Expect) -> Self {
        let examples = || self.parameters.iter().filter_map(|(name, it)| Some((name, it.example.as_ref()?)));
        let general = |text: Template, style| {
            examples().fold(text, |text, (name, value)| text.replace(value, &Part::Parameter(name.clone()), style))
        };
        let shows: Vec<_> = expect.texts.iter().map(|text| general(Template::literal(text), Style::Name)).collect();
        // The check sees no host.
        let path = |url: &String| {
            url.split_once("://").map_or(url.clone(), |it| it.1.split_once('/').unwrap_or_default().1.into())
        };
        let url = expect.url.as_ref().map(|url| general(format!("*{}*", path(url)).into(), Style::Address));
        self.check.url = url.unwrap_or(self.check.url);
        self.check.shows.extend(shows);
        self
    }
}

/// One step, as each demonstration took it.
struct Column(Vec<Move>);

impl Column {
    fn newest(&self) -> &Move {
        self.0.last().expect("there is a demonstration")
    }

    fn texts(&self, text: impl Fn(&Move) -> String) -> Vec<String> {
        self.0.iter().map(text).collect()
    }

    fn of_target(&self, part: fn(&Target) -> &Template) -> Vec<String> {
        self.texts(|it| part(it.target()).text())
    }
}

impl Move {
    /// A field may be drawn anew while it is typed in.
    fn is_same_field(&self, other: &Self) -> bool {
        self.is_on(other) || self.target().form == other.target().form && self.target().hint == other.target().hint
    }
}

struct Inducer<'a> {
    values: Values,
    goal: Option<&'a str>,
}

impl Inducer<'_> {
    fn step(&mut self, column: &Column, start: &str) -> Step {
        let newest = column.newest();
        let on = self.pattern(&column.texts(|it| it.before.address.clone()));
        let sends = column.0.iter().any(|it| it.sends);
        let target = newest.has_target().then(|| self.target(column, sends));
        let (mut deed, texts) = (newest.deed, column.texts(|it| it.value.clone()));
        let value = match deed {
            Deed::Open => Some(self.address(&texts, Some(start))),
            _ if deed.fills() => Some(self.value(newest, texts)),
            _ if column.0.iter().any(|it| it.deed != deed) => {
                deed = Deed::Check;
                let ticks = column.texts(|it| (it.deed == Deed::Check).to_string());
                Some(self.values.add(&label(newest), ParameterKind::Boolean, "Whether to tick", ticks))
            }
            _ => None,
        };
        Step { deed, target, value, sends, on: loosen(&on, is_number) }
    }

    fn value(&mut self, field: &Move, texts: Vec<String>) -> Template {
        let newest = &texts[texts.len() - 1];
        let is_fixed = match field.deed {
            Deed::Select if self.values.is_single() => self.goal.is_some_and(|goal| !mentions(goal, newest)),
            Deed::Select => all_same(&texts),
            _ => Secrets::names(newest).next().is_some() || texts.iter().all(String::is_empty),
        };
        if is_fixed {
            return Template::literal(newest);
        }
        let (kind, about) = match field.input {
            InputKind::None => (ParameterKind::Choice, "The option to choose for"),
            InputKind::Number | InputKind::Range => (ParameterKind::Number, "The number for"),
            InputKind::Email => (ParameterKind::Email, "The address for"),
            InputKind::Url => (ParameterKind::Url, "The address for"),
            InputKind::Date => (ParameterKind::Date, "The date for"),
            InputKind::Time => (ParameterKind::Time, "The time for"),
            InputKind::File => (ParameterKind::File, "The path of the file for"),
            _ => (ParameterKind::Text, "What to type in"),
        };
        let kind = if texts.iter().all(|text| kind.admit(text).is_ok()) { kind } else { ParameterKind::Text };
        let is_query = field.searches && field.deed.types() && mentions(&label(field), "search");
        // A field that is named after the text that it edits says nothing of what it is for.
        let label = if self.values.is_in(&label(field)) { "text".into() } else { label(field) };
        self.values.reuse(&texts).unwrap_or_else(|| match is_query {
            true => self.values.add("query", kind, "What to search for as the", texts),
            false => self.values.add(&label, kind, about, texts),
        })
    }

    fn target(&mut self, column: &Column, sends: bool) -> Target {
        let (newest, names, rows) = (column.newest(), column.of_target(|it| &it.name), column.of_target(|it| &it.row));
        let has_namesakes = column.0.iter().any(|it| it.seen.has_namesakes);
        let is_named_after_row = names.iter().zip(&rows).all(|(name, row)| mentions(name, row));
        let is_part_of_form = newest.submits || newest.deed.edits() && !newest.target().form.is_empty();
        let row_counts = rows.iter().all(|row| !row.is_empty())
            && (has_namesakes
                || is_named_after_row && (!all_same(&rows) || self.given(&rows[0]).is_some())
                || !is_part_of_form && all_same(&names) && (sends || !all_same(&rows) || self.values.is_in(&rows[0])));
        let row = if row_counts { self.name(&rows, "item", true) } else { Template::default() };
        let sections = column.of_target(|it| &it.section);
        let section_counts = has_namesakes && !row_counts && sections.iter().all(|section| !section.is_empty());
        let section = if section_counts { self.name(&sections, "section", false) } else { Template::default() };
        let name = self.own_name(column, &names, sends);
        let address = |part| self.pattern(&column.of_target(part));
        let is_alike = |part: fn(&Target) -> &Template| column.of_target(part).iter().all(|text| !text.is_empty());
        let hints = self.values.abstracted(&column.of_target(|it| &it.hint), Style::Name);
        Target {
            role: newest.target().role,
            region: newest.target().region,
            hint: if all_same(&hints) { hints[0].clone() } else { shared_identifier(&hints) },
            link: if is_alike(|it| &it.link) { address(|it| &it.link) } else { Template::default() },
            form: if is_alike(|it| &it.form) { address(|it| &it.form) } else { Template::default() },
            only: column.0.iter().all(|it| if row_counts { it.seen.only_in_row } else { it.target().only }),
            place: newest
                .target()
                .place
                .filter(|_| column.0.iter().all(|it| it.target().place == newest.target().place)),
            name,
            row,
            section,
        }
    }

    fn own_name(&mut self, column: &Column, names: &[String], sends: bool) -> Template {
        let (newest, links) = (column.newest(), column.of_target(|it| &it.link));
        let Target { role, region, name, section, .. } = newest.target();
        let is_command =
            matches!(role, Role::Button | Role::Tab) || *region != Region::Main && *region != Region::Popup;
        let uncounted: Vec<_> = names.iter().filter_map(|name| without_count(name)).collect();
        if is_command && uncounted.len() == names.len() && all_same(&uncounted) {
            return [Part::Text(format!("{}(", uncounted[0])), Part::Any, Part::Text(")".into())].into_iter().collect();
        }
        if all_same(&links) && !links[0].is_empty() && !all_same(names) {
            return name.clone();
        }
        // In a goal, a quoted button or field is where to act, and no value.
        let is_value =
            !is_command && !newest.deed.fills() && (!newest.deed.ticks() || newest.sends || *role == Role::Radio);
        let label = if *role == Role::Radio { section.text() } else { String::new() };
        let template = self.name(names, if label.is_empty() { "item" } else { &label }, is_value);
        match template.parts() {
            [.., Part::Parameter(_), Part::Text(rest)]
                if self.values.is_single() && !sends && tokens(rest, Style::Address).len() >= DESCRIPTION_WORDS =>
            {
                let signs = Part::Text(rest.chars().take_while(|c| !c.is_alphanumeric()).collect());
                template.parts()[..template.parts().len() - 1].iter().cloned().chain([signs, Part::Any]).collect()
            }
            _ => template,
        }
    }

    /// What differs between the texts, and no earlier value explains, becomes a parameter called `label`.
    fn name(&mut self, texts: &[String], label: &str, may_be_given: bool) -> Template {
        let templates = self.values.abstracted(texts, Style::Name);
        if templates[0].parameters().next().is_some() {
            return merge(&templates, Style::Name);
        }
        let values = match self.given(&texts[0]).filter(|_| may_be_given) {
            Some(value) => vec![value],
            None if all_same(texts) => return templates[0].clone(),
            None => between_separators(texts),
        };
        let parameter =
            self.values.add(label, ParameterKind::Choice, "The name that the page gives the", values.clone());
        templates[0].replace(&values[0], &parameter.parts()[0], Style::Name)
    }

    /// The goal's value in this text: a quotation, or the whole text where the goal writes it as a name.
    fn given(&self, text: &str) -> Option<String> {
        let goal = self.goal.filter(|_| self.values.is_single())?;
        let mut quoted = katai_brief::quotations(goal).map(|(_, inner)| &goal[inner]);
        let is_named =
            || goal.find(text).is_some_and(|at| at > 0) && mentions(goal, text) && text != text.to_lowercase();
        quoted.find(|value| mentions(text, value)).or_else(|| is_named().then_some(text)).map(Into::into)
    }

    /// For an address that is compared.
    fn pattern(&self, addresses: &[String]) -> Template {
        let pattern = merge(&self.values.abstracted(addresses, Style::Address), Style::Address);
        // One look cannot tell whether a number is that of the record that a value led to.
        loosen(&pattern, if self.values.is_single() && !self.values.is_empty() { is_number } else { is_token })
    }

    /// For an address that is opened. One on the site of `start` is kept without its host.
    fn address(&mut self, addresses: &[String], start: Option<&str>) -> Template {
        let split = |address: &String| match Url::parse(address) {
            Ok(url) => (url[..Position::BeforePath].to_owned(), url[Position::BeforePath..].to_owned()),
            Err(_) => (String::new(), address.clone()),
        };
        let (mut origins, rests): (Vec<_>, Vec<_>) = addresses.iter().map(split).unzip();
        let is_relative = start.is_some_and(|start| is_same_site(start, &addresses[addresses.len() - 1]));
        let origin = origins.pop().filter(|_| !is_relative).unwrap_or_default();
        if all_same(&rests) {
            return Template::literal(&(origin + &rests[0]));
        }
        let (head, values, tail) = general::between_delimiters(&rests);
        let decode = |value: &String| percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned();
        let values: Vec<_> = values.iter().map(decode).collect();
        let about = "The part of the address that names the";
        let page =
            self.values.reuse(&values).unwrap_or_else(|| self.values.add("page", ParameterKind::Text, about, values));
        [Part::Text(origin + &head)].into_iter().chain(page.parts().to_vec()).chain([Part::Text(tail)]).collect()
    }
}

/// A page's script may rewrite a tooltip at any moment, but not the field name that follows it in a hint.
fn shared_identifier(hints: &[Template]) -> Template {
    let last = |hint: &Template| hint.text().split_whitespace().next_back().unwrap_or_default().to_owned();
    let words: Vec<_> = hints.iter().map(last).collect();
    if all_same(&words) { Template::literal(&words[0]) } else { Template::default() }
}

fn label(field: &Move) -> String {
    let Target { name, hint, .. } = field.target();
    if name.is_empty() { hint.text() } else { name.text() }
}

/// "Inbox " from "Inbox (3)".
fn without_count(name: &str) -> Option<&str> {
    let (words, count) = name.strip_suffix(')')?.rsplit_once('(')?;
    count.parse::<u32>().is_ok().then_some(words)
}

/// A parameter's name that is not yet taken, from a field's label.
pub(crate) fn fresh_name<T>(label: &str, fallback: &str, taken: &IndexMap<String, T>) -> String {
    const MOST_WORDS: usize = 3;
    let words = tokens(label.split(['(', '[']).next().unwrap_or_default(), Style::Address);
    let stem = words.join("_");
    let stem = if words.len() <= MOST_WORDS && is_parameter_name(&format!("{stem}_999")) { &stem } else { fallback };
    let mut names = std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}_{number}")));
    names.find(|name| !taken.contains_key(name)).expect("there are more numbers than parameters")
}

#[cfg(test)]
mod tests;
