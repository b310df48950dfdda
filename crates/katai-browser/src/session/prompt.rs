//! A `prompt()` is shown to the model as what it is to a person: a dialog with a field and two buttons.

use katai_core::{Action, Element, InputKind, Operation, Ref, Region, Role, Snapshot, State};
use katai_page::text;

use super::Session;
use crate::outcome::{DialogKind, Obstacle, Unfit};

pub struct Prompt {
    field: Ref,
    ok: Ref,
    cancel: Ref,
}

impl Session {
    /// The open prompt as a page, if there is one.
    pub(super) fn prompt_snapshot(&mut self) -> Option<Snapshot> {
        let Some(dialog) = self.link.state().dialog.clone().filter(|dialog| dialog.kind == DialogKind::Prompt) else {
            self.prompt = None;
            return None;
        };
        let Prompt { field, ok, cancel } = *self.prompt.get_or_insert_with(|| {
            let [field, ok, cancel] = self.frames.reserve_refs();
            Prompt { field, ok, cancel }
        });
        let element = |id, role, name: &str| Element {
            id,
            role,
            name: name.into(),
            region: Region::Dialog,
            ..Element::default()
        };
        let question = text::name(&dialog.message);
        let field = Element {
            input: InputKind::Text,
            value: text::value(&dialog.answer),
            state: State::FOCUSED,
            ..element(field, Role::Textbox, &question)
        };
        let behind = self.latest.as_deref();
        Some(Snapshot {
            url: behind.map_or(dialog.url, |page| page.url.clone()),
            title: behind.map(|page| page.title.clone()).unwrap_or_default(),
            viewport: behind.map(|page| page.viewport).unwrap_or_default(),
            elements: vec![field, element(ok, Role::Button, "OK"), element(cancel, Role::Button, "Cancel")],
            text: question,
            ..Snapshot::default()
        })
    }

    /// `text` has its secrets resolved.
    pub(super) fn act_on_prompt(&self, prompt: &Prompt, action: &Action, text: Option<&str>) -> Result<(), Obstacle> {
        self.link.update(|state| {
            let dialog = state.dialog.as_mut().ok_or(Obstacle::Stale)?;
            let accept = match (action.operation, text) {
                (Operation::TypeText | Operation::AppendText, _) if action.target != Some(prompt.field) => {
                    return Err(Obstacle::Unfit(Unfit::NotEditable));
                }
                (Operation::TypeText | Operation::AppendText, Some(text)) => {
                    let appends = action.operation == Operation::AppendText && !dialog.answer.is_empty();
                    dialog.answer = if appends { format!("{} {text}", dialog.answer) } else { text.into() };
                    return Ok(());
                }
                (Operation::Click, _) if action.target == Some(prompt.cancel) => false,
                (Operation::Click, _) if action.target == Some(prompt.ok) => true,
                (Operation::PressEnter, _) => true,
                (Operation::Back, _) => false,
                _ => return Ok(()),
            };
            state.gate.note_typed(prompt.field, &dialog.answer, InputKind::Text, false);
            state.dialog.take().into_iter().for_each(|dialog| self.link.monitor.answer(state, dialog, accept));
            Ok(())
        })
    }
}
