//! The parameters found so far, and the most specific template that covers several texts.

use indexmap::IndexMap;

use super::fresh_name;
use crate::format::{Parameter, ParameterKind};
use crate::template::{Part, Style, Template, mentions, tokens};

/// Shorter values are everywhere by chance, unless they vary and the text varies with them.
const SHORTEST_TELLING: usize = 3;
const DELIMITERS: [char; 5] = ['/', '?', '&', '=', '#'];
const SEPARATORS: [&str; 4] = [": ", " - ", " – ", " — "];

pub struct Known {
    pub parameter: Parameter,
    /// In each demonstration.
    pub values: Vec<String>,
}

impl Known {
    pub fn is_telling(&self) -> bool {
        let is_long = |value: &String| value.chars().count() >= SHORTEST_TELLING;
        self.parameter.kind != ParameterKind::Boolean && (!all_same(&self.values) || self.values.iter().all(is_long))
    }
}

pub struct Values {
    demonstrations: usize,
    pub known: IndexMap<String, Known>,
}

impl Values {
    pub fn new(demonstrations: usize) -> Self {
        Self { demonstrations, known: IndexMap::new() }
    }

    pub fn is_single(&self) -> bool {
        self.demonstrations == 1
    }

    pub fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    /// Whether this text has one of the values in it.
    pub fn is_in(&self, text: &str) -> bool {
        self.known.values().filter(|it| it.is_telling()).flat_map(|it| &it.values).any(|value| mentions(text, value))
    }

    /// A value that every demonstration gave is its default.
    pub fn add(&mut self, label: &str, kind: ParameterKind, about: &str, values: Vec<String>) -> Template {
        let name = fresh_name(label, &kind.to_string(), &self.known);
        let newest = values.last().cloned();
        let (default, example) = if !self.is_single() && all_same(&values) { (newest, None) } else { (None, newest) };
        let description =
            if about.ends_with(" the") { format!("{about} {label}") } else { format!("{about} “{label}”") };
        self.known.insert(name.clone(), Known { parameter: Parameter { kind, description, default, example }, values });
        Template::parameter(&name)
    }

    /// These texts in terms of earlier values, as when an address is typed twice.
    pub fn reuse(&self, texts: &[String]) -> Option<Template> {
        let templates = self.abstracted(texts, Style::Name);
        let template = templates.first().filter(|first| all_same(&templates) && first.parameters().next().is_some())?;
        let is_faithful = |(at, text): (usize, &String)| template.fill(&self.arguments(at)) == *text;
        // Without a second look, a value inside another may be chance, and so may two numbers that are equal.
        let is_sure = !all_same(texts) || template.parts().len() == 1 && texts[0].contains(char::is_alphabetic);
        (is_sure && texts.iter().enumerate().all(is_faithful)).then(|| template.clone())
    }

    fn arguments(&self, demonstration: usize) -> crate::Arguments {
        let mut arguments = crate::Arguments::default();
        self.known.iter().for_each(|(name, known)| arguments.set(name, &known.values[demonstration]));
        arguments
    }

    /// Each demonstration's text, with a parameter wherever every one of them has that parameter's value.
    pub fn abstracted(&self, texts: &[String], style: Style) -> Vec<Template> {
        let mut templates: Vec<_> = texts.iter().map(|text| Template::literal(text)).collect();
        let mut known: Vec<_> = self.known.iter().filter(|(_, it)| it.is_telling()).collect();
        known.sort_by_key(|(_, it)| std::cmp::Reverse(it.values[0].len()));
        for (name, Known { parameter, values }) in known {
            // An account called "admin" has nothing to do with the folder of that name.
            let is_chance =
                parameter.default.is_some() && style == Style::Address || all_same(texts) && !all_same(values);
            let part = Part::Parameter(name.clone());
            let with: Vec<_> =
                templates.iter().zip(values).map(|(it, value)| it.replace(value, &part, style)).collect();
            if !is_chance && with.iter().all(|it| it.parts().contains(&part)) {
                templates = with;
            }
        }
        templates
    }

    /// A goal with each value's name in its place.
    pub fn described(&self, goal: &str) -> String {
        let template = self.abstracted(&vec![goal.to_owned(); self.demonstrations], Style::Name).swap_remove(0);
        let mut names = crate::Arguments::default();
        self.known.keys().for_each(|name| names.set(name, &format!("<{name}>")));
        template.fill(&names)
    }

    pub fn into_parameters(self) -> IndexMap<String, Parameter> {
        self.known.into_iter().map(|(name, known)| (name, known.parameter)).collect()
    }
}

pub fn all_same<T: PartialEq>(items: &[T]) -> bool {
    items.windows(2).all(|pair| pair[0] == pair[1])
}

/// Keeps the parameters and what the texts between them share, with a wildcard for the rest.
pub fn merge(templates: &[Template], style: Style) -> Template {
    let names: Vec<Vec<&str>> = templates.iter().map(|it| it.parameters().collect()).collect();
    let parameter = |name: &&str| Part::Parameter((*name).into());
    if !all_same(&names) {
        return [Part::Any].into_iter().chain(names[0].first().map(parameter)).chain([Part::Any]).collect();
    }
    let stretch = |template: &Template, at: usize| {
        let parts = template.parts().split(|part| matches!(part, Part::Parameter(_))).nth(at).unwrap_or_default();
        parts.iter().cloned().collect::<Template>().text()
    };
    let merged = |at: usize| {
        let texts: Vec<_> = templates.iter().map(|template| stretch(template, at)).collect();
        let words: Vec<_> = texts.iter().map(|text| tokens(text, style)).collect();
        let parts = match style {
            _ if all_same(&words) => vec![Part::Text(texts[0].clone())],
            Style::Address => {
                let (head, _, tail) = between_delimiters(&texts);
                vec![Part::Text(head), Part::Any, Part::Text(tail)]
            }
            // Two descriptions may begin with the same word by chance.
            Style::Name => {
                let signs = common_head(&texts).chars().take_while(|c| !c.is_alphanumeric()).collect();
                vec![Part::Text(signs), Part::Any]
            }
        };
        parts.into_iter().chain(names[0].get(at).map(parameter))
    };
    (0..=names[0].len()).flat_map(merged).collect()
}

/// What addresses begin with, what differs in each, and what they end with. Only whole parts count as shared.
pub fn between_delimiters(texts: &[String]) -> (String, Vec<String>, String) {
    let head = common_head(texts).trim_end_matches(|c| !DELIMITERS.contains(&c));
    let rests: Vec<_> = texts.iter().map(|text| &text[head.len()..]).collect();
    let tails = rests[0].match_indices(['/', '?', '&', '#', '.']).map(|(at, _)| &rests[0][at..]);
    let tail = tails.into_iter().find(|tail| rests.iter().all(|rest| rest.ends_with(tail))).unwrap_or_default();
    (head.into(), rests.iter().map(|rest| rest[..rest.len() - tail.len()].into()).collect(), tail.into())
}

/// The names without a caption that they share, as in "Select: Oslo".
pub fn between_separators(texts: &[String]) -> Vec<String> {
    let head = common_head(texts);
    let ends = SEPARATORS.iter().filter_map(|separator| Some(head.rfind(separator)? + separator.len()));
    let caption = ends.max().unwrap_or_default();
    texts.iter().map(|text| text[caption..].into()).collect()
}

fn common_head(texts: &[String]) -> &str {
    texts.iter().fold(&*texts[0], |head, text| {
        &head[..head.chars().zip(text.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()]
    })
}
