//! The built-in model's weights: what turns a brief into rows for the shared layers, and their output into scores.

use katai_brief::{Brief, FACT_COUNT, FORMAT, Lexicon, RELATION_COUNT, Relation, Row};
use katai_core::Operation;
use safetensors::SafeTensors;

use crate::model::{HeadStack, Weights};
use crate::{Error, Result};

const NORM_EPSILON: f32 = 1e-5;
const LANES: usize = 16;

/// One vector for each id.
struct Table {
    values: Vec<f32>,
    width: usize,
}

impl Table {
    fn load(tensors: &SafeTensors, name: &str, rows: usize, width: usize) -> Result<Self> {
        Ok(Self { values: Weights::tensor(tensors, name, &[rows, width])?, width })
    }

    /// Empty for an id past the table's end.
    fn get(&self, id: impl Into<usize>) -> &[f32] {
        let start = id.into() * self.width;
        self.values.get(start..start + self.width).unwrap_or_default()
    }
}

struct Linear {
    weight: Table,
    bias: Vec<f32>,
}

impl Linear {
    fn load(tensors: &SafeTensors, name: &str, outputs: usize, inputs: usize) -> Result<Self> {
        let weight = Table::load(tensors, &format!("{name}.weight"), outputs, inputs)?;
        Ok(Self { weight, bias: Weights::tensor(tensors, &format!("{name}.bias"), &[outputs])? })
    }

    fn output(&self, index: usize, input: &[f32]) -> f32 {
        // Separate sums let the compiler use vector registers.
        let mut sums = [0.0; LANES];
        for (weights, values) in self.weight.get(index).as_chunks::<LANES>().0.iter().zip(input.as_chunks::<LANES>().0)
        {
            (0..LANES).for_each(|lane| sums[lane] += weights[lane] * values[lane]);
        }
        self.bias[index] + sums.iter().sum::<f32>()
    }

    fn apply(&self, input: &[f32]) -> Vec<f32> {
        (0..self.bias.len()).map(|index| self.output(index, input)).collect()
    }
}

fn add(total: &mut [f32], values: &[f32], scale: f32) {
    total.iter_mut().zip(values).for_each(|(total, value)| *total += scale * value);
}

pub struct Network {
    facts: Table,
    tuned: Table,
    own: Linear,
    context: Linear,
    links: Table,
    distances: Table,
    stack: HeadStack,
    final_norm: [Vec<f32>; 2],
    operations: Linear,
    pointer: Pointer,
}

struct Pointer {
    field: Linear,
    word: Linear,
    links: Table,
    distances: Table,
    ends: Linear,
}

/// The model's output for one brief.
pub struct Reading<'a> {
    network: &'a Network,
    brief: &'a Brief,
    rows: Table,
    /// The pointer's view of the page's row and of each word's.
    words: Vec<Vec<f32>>,
}

impl Network {
    pub fn load(bytes: &[u8]) -> Result<(Self, Lexicon)> {
        let flawed = |cause: &dyn std::fmt::Display| Error::Weights(format!("it is not a Katai model: {cause}"));
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(|error| flawed(&error))?;
        let tensors = &SafeTensors::deserialize(bytes).map_err(|error| flawed(&error))?;
        let setting = |name: &str| {
            let value = header.metadata().as_ref().and_then(|settings| settings.get(name)?.parse::<usize>().ok());
            value.ok_or_else(|| flawed(&format_args!("its header has no {name}")))
        };
        let (format, width, heads, pointer) =
            (setting("format")?, setting("width")?, setting("heads")?, setting("pointer")?);
        if format != FORMAT as usize {
            return Err(Error::Weights(format!(
                "it was trained on briefs of format {format}, and this Katai writes {FORMAT}"
            )));
        }
        let lexicon = Lexicon::load(tensors).map_err(|error| flawed(&error))?;
        if ![width, pointer, lexicon.width()].iter().all(|size| size.is_multiple_of(LANES)) {
            return Err(flawed(&format_args!("its widths are not multiples of {LANES}")));
        }
        let norm = |part: &str| Weights::tensor(tensors, &format!("final_norm.{part}"), &[width]);
        let network = Self {
            facts: Table::load(tensors, "facts", FACT_COUNT, width)?,
            tuned: Table::load(tensors, "tuned", setting("tuned_words")?, width)?,
            own: Linear::load(tensors, "own", width, lexicon.width())?,
            context: Linear::load(tensors, "context", width, lexicon.width())?,
            links: Table::load(tensors, "links", RELATION_COUNT, heads)?,
            distances: Table::load(tensors, "distances", RELATION_COUNT, heads)?,
            stack: HeadStack::load(tensors, setting("layers")?, heads)?,
            final_norm: [norm("weight")?, norm("bias")?],
            operations: Linear::load(tensors, "operations", Operation::ALL.len(), width)?,
            pointer: Pointer {
                field: Linear::load(tensors, "pointer.field", pointer, width)?,
                word: Linear::load(tensors, "pointer.word", pointer, width)?,
                links: Table::load(tensors, "pointer.links.weight", RELATION_COUNT, pointer)?,
                distances: Table::load(tensors, "pointer.distances.weight", RELATION_COUNT, pointer)?,
                ends: Linear::load(tensors, "pointer.ends", 2, pointer)?,
            },
        };
        Ok((network, lexicon))
    }

    pub fn read<'a>(&'a self, brief: &'a Brief, lexicon: &Lexicon) -> Result<Reading<'a>> {
        let input: Vec<f32> = brief.rows.iter().flat_map(|row| self.embed(row, lexicon)).collect();
        let bias_of = |head: usize| {
            move |pair: &Relation| self.links.get(pair.link)[head] + self.distances.get(pair.distance)[head]
        };
        let bias: Vec<f32> = (0..self.links.width).flat_map(|head| brief.relations.iter().map(bias_of(head))).collect();
        let mut rows = Table { values: self.stack.forward(&input, &bias)?, width: self.facts.width };
        rows.values.chunks_mut(rows.width).for_each(|row| self.normalise(row));
        let words = (0..=brief.word_count).map(|row| self.pointer.word.apply(rows.get(row))).collect();
        Ok(Reading { network: self, brief, rows, words })
    }

    fn embed(&self, row: &Row, lexicon: &Lexicon) -> Vec<f32> {
        let scale = |ids: &[u16]| (ids.len().max(1) as f32).sqrt().recip();
        let pool = |ids: &[u16]| {
            let mut total = vec![0.0; lexicon.width()];
            for &id in ids {
                total.iter_mut().zip(lexicon.vector(id)).for_each(|(total, value)| *total += value * scale(ids));
            }
            total
        };
        let mut input = self.own.apply(&pool(&row.words));
        add(&mut input, &self.context.apply(&pool(&row.context)), 1.0);
        row.words.iter().for_each(|&id| add(&mut input, self.tuned.get(id), scale(&row.words)));
        row.facts.iter().for_each(|fact| add(&mut input, self.facts.get(fact.id), 1.0));
        input
    }

    fn normalise(&self, row: &mut [f32]) {
        let count = row.len() as f32;
        let mean = row.iter().sum::<f32>() / count;
        let deviation = (row.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / count + NORM_EPSILON).sqrt();
        let [weights, biases] = &self.final_norm;
        for ((value, weight), bias) in row.iter_mut().zip(weights).zip(biases) {
            *value = (*value - mean) / deviation * weight + bias;
        }
    }
}

impl Reading<'_> {
    pub fn logit(&self, row: usize, operation: Operation) -> f32 {
        self.network.operations.output(operation as usize, self.rows.get(row))
    }

    /// The logits that a field's value starts, and ends, at each word. Index 0 stands for no value, and `1 + i` for word `i`.
    pub fn ends(&self, field_row: usize) -> [Vec<f32>; 2] {
        let pointer = &self.network.pointer;
        let field = pointer.field.apply(self.rows.get(field_row));
        let pairs = &self.brief.relations[field_row * self.brief.rows.len()..];
        let score = |(word, pair): (&Vec<f32>, &Relation)| {
            let mut hidden = field.clone();
            for part in [word, pointer.links.get(pair.link), pointer.distances.get(pair.distance)] {
                add(&mut hidden, part, 1.0);
            }
            hidden.iter_mut().for_each(|value| *value = value.max(0.0));
            (pointer.ends.output(0, &hidden), pointer.ends.output(1, &hidden))
        };
        let (starts, ends) = self.words.iter().zip(pairs).map(score).unzip();
        [starts, ends]
    }
}
