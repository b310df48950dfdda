//! An observation is mostly the same as the last, and carrying it out of the page takes longer than comparing the two.
//! So the page sends only what lies between their common start and their common end.

/// A method for the page module's object, which takes an ASCII text and [`Baseline::number`]. The host may have missed
/// an answer, and then the numbers differ and the text goes whole.
pub const SHORTEN: &str = "function (text, number) {
    const last = this.baseline?.number === number ? this.baseline.text : '';
    this.baseline = { number: number + 1, text };
    const common = (most, part) => {
        let least = 0;
        while (least < most) {
            const middle = Math.ceil((least + most) / 2);
            if (part(text, least, middle) === part(last, least, middle)) least = middle;
            else most = middle - 1;
        }
        return least;
    };
    const room = Math.min(text.length, last.length);
    const head = common(room, (it, from, to) => it.slice(from, to));
    const tail = common(room - head, (it, from, to) => it.slice(it.length - to, it.length - from));
    return `${head} ${tail} ${text.slice(head, text.length - tail)}`;
}";

/// The last text that the host received.
#[derive(Default)]
pub struct Baseline {
    pub number: u32,
    text: String,
}

impl Baseline {
    /// Takes in an answer of [`SHORTEN`]'s, and returns the whole text.
    pub fn advance(&mut self, answer: &str) -> Option<&str> {
        let (head, rest) = answer.split_once(' ')?;
        let (tail, middle) = rest.split_once(' ')?;
        let end = self.text.get(self.text.len().checked_sub(tail.parse().ok()?)?..)?;
        self.text = [self.text.get(..head.parse().ok()?)?, middle, end].concat();
        self.number += 1;
        Some(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_rebuilt_from_the_last_and_an_answer_that_does_not_fit_changes_nothing() {
        let mut baseline = Baseline::default();
        assert_eq!(baseline.advance("0 0 one two three"), Some("one two three"));
        assert_eq!(baseline.advance("4 6 2 and"), Some("one 2 and three"));
        for unfit in ["16 0 ", "0 16 ", "0 0", "-1 0 a"] {
            assert_eq!(baseline.advance(unfit), None, "{unfit}");
        }
        assert_eq!(baseline.advance("15 0 "), Some("one 2 and three"));
        assert_eq!(baseline.number, 3);
    }
}
