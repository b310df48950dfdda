//! Facts about one earlier step.

use katai_core::{Operation, Region, Role, State};

use super::{Fact, STEP, Sheet, Situation};
use crate::memory::Step;

impl Situation<'_> {
    pub fn step_facts(step: &Step, age: usize) -> Vec<Fact> {
        let target = step.target.as_ref();
        let was = |state| target.is_some_and(|target| target.is(state));
        let mut sheet = Sheet::new("step", STEP);
        sheet.level("age", age, 6);
        sheet.level("operation", step.operation as usize, Operation::ALL.len());
        sheet.level("role", target.map(|target| target.role as usize), Role::Text as usize + 1);
        sheet.level("region", target.map(|target| target.region as usize), Region::Popup as usize + 1);
        sheet.flag("submitted", was(State::SUBMITS));
        sheet.flag("was collapsed", was(State::COLLAPSED));
        sheet.flag("column header", was(State::COLUMN_HEADER));
        sheet.flag("in a form", target.is_some_and(|target| target.form.is_some()));
        sheet.flag("in search", step.in_search);
        sheet.flag("navigated", step.navigated);
        sheet.flag("unchanged", !step.changed);
        sheet.flag("target remains", step.target_remains);
        sheet.level("notice", step.notice.map(|kind| kind as usize), 3);
        sheet.hit("name", &step.name);
        sheet.coverage("name covered", &step.name);
        sheet.hit("row", &step.row);
        sheet.facts
    }
}
