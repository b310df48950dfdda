//! What the demonstrations' last pages have in common that was not so before.

use super::align::Alignment;
use super::general::{Known, Values, merge};
use crate::address::{is_number, loosen};
use crate::demonstration::{Demonstration, Scene};
use crate::format::{Check, ParameterKind, Step};
use crate::template::{Style, Template, mentions};

pub fn induce(demonstrations: &[Demonstration], alignment: &Alignment, values: &Values, steps: &[Step]) -> Check {
    let ends = demonstrations.iter().zip(&alignment.last);
    let scenes: Vec<(&Scene, &Scene)> = ends.map(|(it, &last)| (&it.moves[last].before, it.after(last))).collect();
    let those = |holds: fn(&Scene, &Scene, &str) -> bool| -> Vec<Template> {
        // A site writes numbers and dates in its own way.
        let is_quoted = |it: &Known| {
            let is_words =
                matches!(it.parameter.kind, ParameterKind::Text | ParameterKind::Email | ParameterKind::Choice);
            is_words && it.is_telling() && it.parameter.default.is_none()
        };
        let always =
            |it: &Known| scenes.iter().zip(&it.values).all(|((before, after), value)| holds(before, after, value));
        values.known.iter().filter(|(_, it)| is_quoted(it) && always(it)).map(|it| Template::parameter(it.0)).collect()
    };
    let mut check = Check { url: address(demonstrations, &scenes, values, steps), ..Check::default() };
    check.shows = those(|before, after, value| new_notices(before, after).any(|notice| mentions(notice, value)));
    if check.shows.is_empty() {
        check.shows = those(|before, after, value| mentions(&after.text, value) && !mentions(&before.text, value));
    }
    let stays = scenes.iter().all(|(before, after)| before.address == after.address);
    if stays && steps.iter().any(|step| step.sends) {
        check.gone =
            those(|_, after, value| after.lacks.iter().any(|name| name == value) && !mentions(&after.text, value));
        if check.shows.is_empty() && check.gone.is_empty() {
            check.confirms = confirmation(&scenes).map(Template::literal).unwrap_or_default();
        }
    }
    check
}

fn address(demonstrations: &[Demonstration], scenes: &[(&Scene, &Scene)], values: &Values, steps: &[Step]) -> Template {
    let addresses: Vec<_> = scenes.iter().map(|(_, after)| after.address.clone()).collect();
    let pattern = loosen(&merge(&values.abstracted(&addresses, Style::Address), Style::Address), is_number);
    // One look cannot tell where another value would have led.
    let was_led = steps.iter().flat_map(|step| &step.target).any(|target| target.parameters().next().is_some())
        || demonstrations[0].moves.last().is_some_and(|last| last.searches);
    let is_known = pattern.parameters().next().is_some()
        || demonstrations[0].moves.iter().any(|it| it.before.address == addresses[0]);
    if values.is_single() && was_led && !is_known { Template::default() } else { pattern }
}

fn new_notices<'a>(before: &'a Scene, after: &'a Scene) -> impl Iterator<Item = &'a String> {
    after.notices.iter().filter(|notice| !before.notices.contains(notice))
}

/// The longest stretch without a number that the site answered every demonstration with.
fn confirmation<'a>(scenes: &[(&'a Scene, &'a Scene)]) -> Option<&'a str> {
    let stretches = new_notices(scenes[0].0, scenes[0].1).flat_map(|notice| notice.split(char::is_numeric));
    let is_shared =
        |text: &&str| scenes.iter().all(|(before, after)| new_notices(before, after).any(|it| it.contains(text)));
    let worded = stretches.map(|text| text.trim_matches(|c: char| !c.is_alphabetic())).filter(|text| !text.is_empty());
    worded.filter(is_shared).max_by_key(|text| text.len())
}
