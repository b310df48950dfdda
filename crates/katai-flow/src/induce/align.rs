//! Which steps of several demonstrations are the same step.

use katai_core::Role;

use super::Column;
use crate::address::path_of;
use crate::demonstration::{Demonstration, Move};
use crate::error::{Error, Result};
use crate::file::MAX_STEPS;
use crate::format::Deed;

/// How alike two moves are: on the same element, on the same field by another name, or on siblings.
const SAME: u32 = 4;
const RENAMED: u32 = 2;
const SIBLINGS: u32 = 1;

pub struct Alignment {
    /// The steps that every demonstration has, in the order of the newest.
    pub columns: Vec<Column>,
    /// Where the last of them is in each demonstration.
    pub last: Vec<usize>,
    pub dropped: Vec<String>,
}

pub fn align(demonstrations: &[Demonstration]) -> Result<Alignment> {
    if demonstrations.iter().any(|it| it.moves.len() > MAX_STEPS) {
        return Err(Error::Broken(format!("it would have more than {MAX_STEPS} steps")));
    }
    let newest = &demonstrations[demonstrations.len() - 1].moves;
    let partners = |it: &Demonstration| match it.moves == *newest {
        true => (0..newest.len()).map(Some).collect(),
        false => partners(newest, &it.moves),
    };
    let partners: Vec<Vec<_>> = demonstrations.iter().map(partners).collect();
    let places: Vec<Vec<usize>> =
        (0..newest.len()).filter_map(|at| partners.iter().map(|partners| partners[at]).collect()).collect();
    let places = corrected(demonstrations, &places);
    if places.is_empty() {
        return Err(Error::Unlike("they have no step in common".into()));
    }
    let kept = |demonstration: usize, at| places.iter().position(|place| place[demonstration] == at);
    let detours: Vec<_> =
        demonstrations.iter().enumerate().map(|(index, it)| detours(it, |at| kept(index, at))).collect();
    let is_needed = |(next, _): &&(Option<usize>, &Move)| detours.iter().all(|own| own.iter().any(|it| it.0 == *next));
    if let Some((_, first)) = detours[detours.len() - 1].iter().find(is_needed) {
        return Err(Error::Unlike(format!("they take different ways from this step on: {}", first.step())));
    }
    let column = |place: &Vec<usize>| {
        let lead = &newest[place[place.len() - 1]];
        // Where one pressed Enter and another the button, the newest way is kept.
        let unified = |own: &Move| match is_same_deed(own, lead) {
            true => own.clone(),
            false => Move { before: own.before.clone(), ..lead.clone() },
        };
        Column(demonstrations.iter().zip(place).map(|(it, &at)| unified(&it.moves[at])).collect())
    };
    let columns: Vec<_> = places.iter().map(column).collect();
    let strays = demonstrations.iter().enumerate().flat_map(|(index, it)| {
        it.moves.iter().enumerate().filter(move |(at, _)| kept(index, *at).is_none()).map(|(_, stray)| stray)
    });
    if let Some(stray) = strays.clone().find(|it| it.sends).filter(|_| !columns.iter().any(|it| it.newest().sends)) {
        return Err(Error::Unlike(format!("not all of them have this step, which sends: {}", stray.step())));
    }
    let last = (0..demonstrations.len()).map(|index| places.iter().map(|it| it[index]).max().unwrap_or(0)).collect();
    Ok(Alignment { columns, last, dropped: strays.map(|stray| stray.step().to_string()).collect() })
}

/// A field that was filled in again, with only other fields and strays in between, counts once, with its last value.
fn corrected(demonstrations: &[Demonstration], places: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let last_try = |(index, &at): (usize, &usize)| {
        let moves = &demonstrations[index].moves;
        let goes_on = |&later: &usize| {
            !moves[later].sends && (moves[later].deed.edits() || places.iter().all(|place| place[index] != later))
        };
        let replaces = |&later: &usize| {
            let (then, now) = (&moves[at], &moves[later]);
            matches!(then.deed, Deed::Type | Deed::Select) && !then.sends && now.deed == then.deed && now.is_on(then)
        };
        (at + 1..moves.len()).take_while(goes_on).filter(replaces).last().unwrap_or(at)
    };
    let mut places: Vec<Vec<_>> = places.iter().map(|it| it.iter().enumerate().map(last_try).collect()).collect();
    places.sort_by_key(|place| place.last().copied());
    places.dedup_by_key(|place| place.last().copied());
    places
}

/// The stretches of stray moves that sent something or led to the page of the next step. Each comes as the index of
/// that step, with its own first move.
fn detours(demonstration: &Demonstration, kept: impl Fn(usize) -> Option<usize>) -> Vec<(Option<usize>, &Move)> {
    let indices: Vec<_> = (0..demonstration.moves.len()).collect();
    let stretches = indices.split(|&at| kept(at).is_some()).filter(|stretch| !stretch.is_empty());
    let detour = |stretch: &[usize]| {
        let (first, last) = (&demonstration.moves[stretch[0]], stretch[stretch.len() - 1]);
        let next = kept(last + 1);
        let moved = next.is_some() && first.before.address != demonstration.after(last).address;
        (moved || stretch.iter().any(|&at| demonstration.moves[at].sends)).then_some((next, first))
    };
    stretches.filter_map(detour).collect()
}

/// For each of `ours`, the index of the same step among `theirs`.
fn partners(ours: &[Move], theirs: &[Move]) -> Vec<Option<usize>> {
    let mut best = vec![vec![0; theirs.len() + 1]; ours.len() + 1];
    for (i, our) in ours.iter().enumerate() {
        for (j, their) in theirs.iter().enumerate() {
            best[i + 1][j + 1] = (best[i][j] + likeness(our, their)).max(best[i][j + 1]).max(best[i + 1][j]);
        }
    }
    // From the end, so that of two tries at one step the later counts.
    let (mut partners, mut i, mut j) = (vec![None; ours.len()], ours.len(), theirs.len());
    while i > 0 && j > 0 {
        let likeness = likeness(&ours[i - 1], &theirs[j - 1]);
        if likeness > 0 && best[i][j] == best[i - 1][j - 1] + likeness {
            (i, j) = (i - 1, j - 1);
            partners[i] = Some(j);
        } else if best[i][j] == best[i - 1][j] {
            i -= 1;
        } else {
            j -= 1;
        }
    }
    // A form's fields can be filled in any order.
    for (i, our) in ours.iter().enumerate().filter(|(_, our)| our.deed.edits()) {
        let is_free = |j: &usize| !partners.contains(&Some(*j)) && likeness(our, &theirs[*j]) > 0;
        partners[i] = partners[i].or_else(|| (0..theirs.len()).rev().find(is_free));
    }
    partners
}

fn is_same_deed(a: &Move, b: &Move) -> bool {
    a.deed == b.deed || a.deed.ticks() && b.deed.ticks()
}

fn likeness(a: &Move, b: &Move) -> u32 {
    let (one, other) = (a.target(), b.target());
    if !is_same_deed(a, b) {
        return u32::from(a.submits && b.submits && (a.searches, a.sends) == (b.searches, b.sends)) * SIBLINGS;
    }
    if !a.has_target() {
        return if a.value == b.value { SAME } else { SIBLINGS };
    }
    let is_field = a.deed.fills() || a.deed == Deed::Enter;
    let shelf = |it: &Move| path_of(&it.target().link.text()).matches('/').count();
    let is_listed_alike = one.section == other.section || shelf(a) > 0 && shelf(a) == shelf(b);
    match () {
        _ if one.role != other.role && !is_field => 0,
        _ if one.name == other.name => SAME + u32::from(a.is_on(b)),
        _ if !one.link.is_empty() && one.link == other.link => SAME,
        _ if is_field
            && one.hint == other.hint
            && (!one.hint.is_empty() || a.seen.only_in_row && one.form.is_empty()) =>
        {
            if one.hint.is_empty() {
                SIBLINGS
            } else {
                RENAMED
            }
        }
        _ if a.deed == Deed::Enter => SIBLINGS,
        _ if is_field || one.region != other.region || a.sends != b.sends || a.submits && one.row.is_empty() => 0,
        // Two boxes of a form are two settings, where two radio buttons are one.
        _ if a.deed.ticks() && one.role != Role::Radio && !one.form.is_empty() && one.hint != other.hint => 0,
        _ => u32::from(is_listed_alike || one.row.is_empty() == other.row.is_empty()) * SIBLINGS,
    }
}
