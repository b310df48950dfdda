//! Facts about where a link leads.

use super::{Sheet, Situation};
use crate::beyond::Beyond;
use crate::shortlist::Candidate;

impl Situation<'_> {
    pub(super) fn destination(&self, candidate: &Candidate, sheet: &mut Sheet) {
        let (fresh, beyond) = (self.fresh(), candidate.beyond.unwrap_or_default());
        let addressed = (candidate.address - candidate.name.meant()) & fresh;
        sheet.count(
            "new words in its address",
            (addressed - self.scene.path.meant() - self.scene.query.meant()).count(),
            2,
        );
        sheet.flag("address is cued", (candidate.address_cues & fresh).any());
        sheet.count("concealed words", (candidate.conceals.meant() & fresh).count(), 3);
        sheet.flag(
            "conceals a word that names nothing",
            (candidate.conceals.meant() & (fresh - self.scene.whole_names)).any(),
        );

        sheet.flag("glimpsed", candidate.beyond.is_some());
        let unnamed = fresh - candidate.name.meant();
        sheet.count("fields beyond", (beyond.fields & fresh).count(), 4);
        sheet.count("controls beyond", (beyond.controls & unnamed).count(), 3);
        sheet.count("phrases beyond", (beyond.phrases & unnamed).count(), 4);
        sheet.count("words beyond", (beyond.found() & unnamed).count(), 4);
        sheet.count("cued beyond", (beyond.cued & fresh).count(), 2);
        sheet.count("new words beyond", (beyond.found() & (fresh - self.scene.anywhere)).count(), 3);
        sheet.level("form beyond", [1, 2, 4].iter().rposition(|&least| beyond.field_count >= least), 3);

        let rivals = self.shortlist.iter().filter(|other| other.element.href != candidate.element.href);
        let strength = |beyond: Beyond| beyond.strength(fresh);
        let (own, best) = (strength(beyond), rivals.filter_map(|other| other.beyond.map(strength)).max().unwrap_or(0));
        let standings = [own > best + 2, own > best, own == best, own + 2 >= best, true];
        sheet.level("standing beyond", standings.iter().position(|holds| *holds).filter(|_| own > 0), standings.len());
    }
}
