//! Reads a sketch's text.

use super::syntax::{
    Block, BlockKind, Control, Flag, FormId, Kind, Line, Place, Sketch, Step, Table, Target, Task, Variable, Verb,
    Wording,
};
use crate::pattern::Pattern;

type Parsed<T> = Result<T, String>;

const BLOCKS: [(&str, BlockKind); 5] = [
    ("page", BlockKind::Page),
    ("part", BlockKind::Part),
    ("popup", BlockKind::Popup),
    ("dialog", BlockKind::Dialog),
    ("panel", BlockKind::Panel),
];
const PLACES: [(&str, Place); 8] = [
    ("main", Place::Main),
    ("header", Place::Header),
    ("nav", Place::Nav),
    ("aside", Place::Aside),
    ("footer", Place::Footer),
    ("row", Place::Row),
    ("form", Place::Form),
    ("find", Place::Find),
];
const KINDS: [(&str, Kind); 22] = [
    ("a", Kind::Link),
    ("b", Kind::Button),
    ("s", Kind::Submit),
    ("c", Kind::Clickable),
    ("mi", Kind::MenuItem),
    ("tab", Kind::Tab),
    ("th", Kind::Column),
    ("t", Kind::Field),
    ("ta", Kind::Area),
    ("pw", Kind::Password),
    ("num", Kind::Number),
    ("date", Kind::Date),
    ("q", Kind::Search),
    ("sel", Kind::Select),
    ("combo", Kind::Combo),
    ("auto", Kind::Suggest),
    ("cb", Kind::Checkbox),
    ("r", Kind::Radio),
    ("sw", Kind::Switch),
    ("h1", Kind::TopHeading),
    ("h", Kind::Heading),
    ("x", Kind::Text),
];
const FLAGS: [(&str, Flag); 8] = [
    ("on", Flag::On),
    ("open", Flag::Open),
    ("required", Flag::Required),
    ("hover", Flag::Hover),
    ("dbl", Flag::Double),
    ("deletes", Flag::Deletes),
    ("clears", Flag::Clears),
    ("stay", Flag::Stay),
];

#[derive(Clone, Copy, Default)]
enum Within {
    #[default]
    Nothing,
    Table(usize),
    Block(usize),
    Task,
}

#[derive(Default)]
struct Parser {
    sketch: Sketch,
    within: Within,
    form: Option<FormId>,
    /// Which block uses which part, and before which of its own lines.
    uses: Vec<(usize, usize, usize)>,
}

/// The sketch, or every line that is wrong.
pub fn parse(file: &str, text: &str) -> Result<Sketch, Vec<String>> {
    let lines = || (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'));
    let mut parser = Parser::default();
    parser.sketch.file = file.to_owned();
    lines().for_each(|(_, line)| parser.declare(line));
    let mut problems: Vec<String> = lines()
        .filter_map(|(number, line)| Some(format!("{file}:{number}: {}", parser.read(number, line).err()?)))
        .collect();
    if parser.sketch.pages().next().is_none() {
        problems.push(format!("{file}: there is no page"));
    }
    parser.include_parts();
    if problems.is_empty() { Ok(parser.sketch) } else { Err(problems) }
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
    (word, rest.trim())
}

fn lookup<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|(name, _)| *name == word).map(|(_, found)| *found)
}

fn pattern(text: &str) -> Parsed<Pattern> {
    Pattern::try_from(text.to_owned())
}

fn variable(text: &str, table: Option<usize>) -> Parsed<Variable> {
    let (name, values) = text.split_once('=').ok_or("expected NAME = VALUES")?;
    Ok(Variable { name: name.trim().to_owned(), values: pattern(values)?, table })
}

/// An element's name, and then each of its marks.
fn split_marks(text: &str) -> Vec<&str> {
    let mut starts = vec![0];
    let mut is_quoted = false;
    for (index, character) in text.char_indices() {
        let rest = &text[index + character.len_utf8()..];
        let is_mark = match character {
            '"' => rest.contains('"'),
            '@' | '=' | ':' => !rest.is_empty() && !rest.starts_with(' '),
            '>' => rest.starts_with(|next: char| next == '.' || next.is_ascii_lowercase()),
            '-' => rest.starts_with('>'),
            '!' => lookup(&FLAGS, first_word(rest).0).is_some(),
            _ => false,
        };
        if is_mark && !is_quoted && (index == 0 || text[..index].ends_with(' ')) {
            starts.push(index);
            is_quoted = character == '"';
        } else if character == '"' {
            is_quoted = false;
        }
    }
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    starts.iter().zip(ends).map(|(&start, end)| text[start..end].trim()).collect()
}

impl Parser {
    /// Blocks and tables may be used before the line that starts them.
    fn declare(&mut self, line: &str) {
        let (keyword, rest) = first_word(line);
        let name = first_word(rest).0.to_owned();
        if let Some(kind) = lookup(&BLOCKS, keyword).filter(|_| !line.starts_with(' ')) {
            self.sketch.blocks.push(Block { name, kind, title: Pattern::default(), lines: Vec::new() });
        } else if line.starts_with("table ") {
            self.sketch.tables.push(Table { name, key: String::new() });
        }
    }

    fn block(&self, name: &str) -> Parsed<usize> {
        let found = self.sketch.blocks.iter().position(|block| block.name == name);
        found.ok_or_else(|| format!("there is no page or block called {name:?}"))
    }

    fn table(&self, name: &str) -> Parsed<usize> {
        let found = self.sketch.tables.iter().position(|table| table.name == name);
        found.ok_or_else(|| format!("there is no table called {name:?}"))
    }

    fn read(&mut self, number: usize, line: &str) -> Parsed<()> {
        let (keyword, rest) = first_word(line);
        match (line.starts_with(' '), self.within) {
            (false, _) => self.begin(number, keyword, rest)?,
            (true, Within::Table(table)) => {
                let variable = variable(line, Some(table))?;
                if self.sketch.variable(&variable.name).is_some() {
                    return Err(format!("{:?} is declared twice", variable.name));
                }
                if self.sketch.tables[table].key.is_empty() {
                    self.sketch.tables[table].key.clone_from(&variable.name);
                }
                self.sketch.variables.push(variable);
            }
            (true, Within::Block(block)) if keyword == "use" => {
                for name in rest.split([',', ';', ' ']).filter(|name| !name.is_empty()) {
                    self.uses.push((block, self.block(name)?, self.sketch.blocks[block].lines.len()));
                }
            }
            (true, Within::Block(block)) => {
                let line = self.line(line.trim())?;
                self.sketch.blocks[block].lines.push(line);
            }
            (true, Within::Task) => self.task_line(keyword, rest, line)?,
            (true, Within::Nothing) => return Err("this line is indented, and belongs to nothing".into()),
        }
        Ok(())
    }

    fn begin(&mut self, number: usize, keyword: &str, rest: &str) -> Parsed<()> {
        (self.within, self.form) = (Within::Nothing, None);
        match keyword {
            "app" => self.sketch.name = pattern(rest)?,
            "let" => self.sketch.variables.push(variable(rest, None)?),
            "never" => self.sketch.impossible.push(pattern(rest)?),
            "table" => self.within = Within::Table(self.table(first_word(rest).0)?),
            "task" | "here" => {
                self.within = Within::Task;
                self.sketch.tasks.push(Task { line: number, ..Task::default() });
                self.task_line(keyword, rest, "")?;
            }
            _ if lookup(&BLOCKS, keyword).is_some() => {
                let (name, title) = first_word(rest);
                let block = self.block(name)?;
                if self.sketch.blocks[block].title.count() > 0 {
                    return Err(format!("two blocks are called {name:?}"));
                }
                self.within = Within::Block(block);
                self.sketch.blocks[block].title = pattern(title)?;
            }
            _ => return Err(format!("{keyword:?} starts nothing")),
        }
        Ok(())
    }

    fn line(&mut self, text: &str) -> Parsed<Line> {
        let (head, elements) = text.split_once(": ").ok_or("expected PLACE: ELEMENTS")?;
        let (place, section) = first_word(head.trim_start_matches('+'));
        let (place, section) = match place {
            "each" => (Place::Each(self.table(first_word(section).0)?), first_word(section).1),
            _ => (lookup(&PLACES, place).ok_or_else(|| format!("{place:?} is no place"))?, section),
        };
        let elements: Vec<&str> = elements.split(" ; ").map(|it| it.trim_end_matches(" ;")).collect();
        let first = self.sketch.controls.len();
        if !head.starts_with('+') {
            let is_form = matches!(place, Place::Form | Place::Find) || elements.iter().any(|it| it.starts_with("s "));
            let searches =
                place == Place::Find || (place != Place::Form && elements.iter().any(|it| it.starts_with("q ")));
            self.form = is_form.then_some(FormId { first, searches });
        }
        let section = (!section.is_empty()).then(|| pattern(section)).transpose()?;
        let line = Line { place, section, controls: first..first + elements.len() };
        let controls = elements.iter().map(|element| self.control(element, &line)).collect::<Parsed<Vec<_>>>()?;
        self.sketch.controls.extend(controls);
        Ok(line)
    }

    fn control(&self, text: &str, line: &Line) -> Parsed<Control> {
        let (kind, rest) = first_word(text);
        let parts = split_marks(rest);
        let mut control = Control {
            kind: lookup(&KINDS, kind).ok_or_else(|| format!("{kind:?} is no kind of element, in {text:?}"))?,
            name: pattern(parts[0])?,
            hint: None,
            value: None,
            options: None,
            renamed: None,
            message: None,
            target: Target::None,
            flags: Vec::new(),
            form: self.form,
            line: line.clone(),
        };
        for mark in &parts[1..] {
            match mark.split_at(1) {
                ("@", hint) => control.hint = Some(pattern(hint)?),
                ("=", value) => control.value = Some(pattern(value)?),
                (":", options) => control.options = Some(pattern(options)?),
                ("-", name) => control.renamed = Some(pattern(&name[1..])?),
                ("\"", message) => control.message = Some(pattern(message.trim_end_matches('"'))?),
                (">", ".") => control.target = Target::Reload,
                (">", "close") => control.target = self.block("close").map_or(Target::Close, Target::Block),
                (">", name) => control.target = Target::Block(self.block(name)?),
                (_, flag) => control.flags.extend(lookup(&FLAGS, flag)),
            }
        }
        if control.kind == Kind::Text && control.target != Target::None && !control.is(Flag::Double) {
            control.kind = Kind::Clickable;
        }
        Ok(control)
    }

    fn task_line(&mut self, keyword: &str, rest: &str, line: &str) -> Parsed<()> {
        let mut task = self.sketch.tasks.pop().unwrap_or_default();
        let read = match keyword {
            "task" | "or" | "here" => {
                pattern(rest).map(|text| task.wordings.push(Wording { text, is_here: keyword == "here" }))
            }
            "let" => variable(rest, None).map(|variable| task.variables.push(variable)),
            _ => line.split(" ; ").try_for_each(|step| self.step(step, &mut task)),
        };
        self.sketch.tasks.push(task);
        read
    }

    fn step(&self, text: &str, task: &mut Task) -> Parsed<()> {
        let said = task.wordings.iter().map(|it| &it.text).chain(task.variables.iter().map(|it| &it.values));
        let slots: Vec<&str> = said.flat_map(Pattern::slots).collect();
        let (text, condition) =
            match text.rsplit_once(" if ").map(|(step, name)| (step, name.trim_matches(['{', '}', ' ']))) {
                Some((step, name)) if slots.contains(&name) => (step, Some(name.to_owned())),
                _ => (text, None),
            };
        let (word, rest) = first_word(text);
        let (subject, value) = match word {
            "set" | "append" | "enter" => rest.split_once(" = ").ok_or_else(|| format!("{text:?} has no value"))?,
            "sort" => rest.rsplit_once(' ').ok_or("expected sort COLUMN asc or desc")?,
            _ => (rest, ""),
        };
        let mut parts = subject.trim_start_matches('@').split(" @").map(str::trim);
        let name = parts.next().unwrap_or_default();
        let (numbers, words): (Vec<&str>, Vec<&str>) = parts.partition(|part| matches!(*part, "1" | "2" | "3"));
        let page = || {
            self.block(name).and_then(|block| match self.sketch.blocks[block].kind {
                BlockKind::Page => Ok(block),
                _ => Err(format!("{name:?} is not a page: go to its page, and click what opens it")),
            })
        };
        let verb = match word {
            "at" => Verb::At(page()?),
            "from" => Verb::From(page()?),
            "set" | "enter" => Verb::Set,
            "append" => Verb::Append,
            "click" => Verb::Click,
            "sort" => Verb::Sort,
            "scroll" => Verb::Scroll,
            "back" => Verb::Back,
            _ => return Err(format!("{word:?} is no step")),
        };
        let step = Step {
            verb,
            name: pattern(name)?,
            record: numbers.first().and_then(|number| number.parse::<usize>().ok()).map_or(0, |number| number - 1),
            near: words.first().map(|words| pattern(words)).transpose()?,
            value: pattern(value)?,
            condition,
        };
        task.steps.push(step.clone());
        task.steps.extend((word == "enter").then_some(Step { verb: Verb::Send, ..step }));
        Ok(())
    }

    fn include_parts(&mut self) {
        let whole: Vec<Vec<Line>> = (0..self.sketch.blocks.len()).map(|block| self.lines_of(block, 0)).collect();
        self.sketch.blocks.iter_mut().zip(whole).for_each(|(block, lines)| block.lines = lines);
    }

    fn lines_of(&self, block: usize, depth: usize) -> Vec<Line> {
        let mut lines = self.sketch.blocks[block].lines.clone();
        for &(_, part, before) in self.uses.iter().rev().filter(|(user, ..)| *user == block && depth < 4) {
            lines.splice(before..before, self.lines_of(part, depth + 1));
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_are_parted_from_the_name() {
        let parts = split_marks("Price >= 5 @cost =3 :a|b >list ->Less \"Saved: 1 >x\" !on");
        assert_eq!(parts, ["Price >= 5", "@cost", "=3", ":a|b", ">list", "->Less", "\"Saved: 1 >x\"", "!on"]);
        assert_eq!(split_marks("@pencil"), ["", "@pencil"]);
    }

    #[test]
    fn every_wrong_line_is_named() {
        let problems = parse("f", "page home Home\n  main: z Go\n  main: a Go >away\n").err().unwrap();
        assert_eq!(
            problems,
            ["f:2: \"z\" is no kind of element, in \"z Go\"", "f:3: there is no page or block called \"away\""]
        );
    }
}
