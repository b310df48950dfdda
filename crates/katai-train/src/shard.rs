//! Writes examples as padded batches in a safetensors file, ready for the optimiser.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use katai_brief::{FACT_COUNT, FORMAT, Row};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::example::Example;

const BATCH: usize = 128;
/// PyTorch's softmax is five times as fast on whole vectors.
pub const ROW_MULTIPLE: usize = 16;

/// Batches hold examples of like length, so that little is padding.
pub fn write(path: &Path, mut examples: Vec<Example>) -> Result<()> {
    examples.sort_by_key(|example| example.brief.rows.len());
    let mut tensors: Vec<(String, Dtype, Vec<usize>, Vec<u8>)> = Vec::new();
    for (index, batch) in examples.chunks(BATCH).enumerate() {
        let named = |(name, dtype, shape, bytes)| (format!("{index}.{name}"), dtype, shape, bytes);
        tensors.extend(pack(batch).into_iter().map(named));
    }
    let views =
        tensors.iter().map(|(name, dtype, shape, bytes)| Ok((name, TensorView::new(*dtype, shape.clone(), bytes)?)));
    let metadata = [("format".to_owned(), FORMAT.to_string()), ("facts".to_owned(), fact_ids(&examples)?)].into();
    // The optimiser may be reading the folder, so a shard gets its name only once it is whole.
    let partial = path.with_extension("partial");
    safetensors::serialize_to_file(views.collect::<Result<Vec<_>>>()?, Some(metadata), &partial)?;
    Ok(std::fs::rename(partial, path)?)
}

/// The ids of each named fact, as JSON, for finding what it adds.
fn fact_ids(examples: &[Example]) -> serde_json::Result<String> {
    let mut names = [None; FACT_COUNT];
    for facts in examples.iter().flat_map(|example| &example.brief.rows).map(|row| &row.facts) {
        facts.iter().for_each(|fact| names[usize::from(fact.id)] = Some((facts[0].name, fact.name)));
    }
    let mut ids: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (id, (kind, name)) in names.into_iter().enumerate().filter_map(|(id, name)| Some((id, name?))) {
        ids.entry(format!("{kind}: {name}")).or_default().push(id);
    }
    serde_json::to_string(&ids)
}

fn pack(batch: &[Example]) -> [(&'static str, Dtype, Vec<usize>, Vec<u8>); 7] {
    let n =
        batch.iter().map(|example| example.brief.rows.len()).max().unwrap_or_default().next_multiple_of(ROW_MULTIPLE);
    let (rows, fact_bytes, id_count) = (batch.len() * n, FACT_COUNT / 8, Row::MAX_WORDS + Row::MAX_CONTEXT);
    let mut ids = vec![0u16; rows * id_count];
    let mut facts = vec![0u8; rows * fact_bytes];
    let mut relations = vec![0u8; rows * n * 2];
    let (mut offered, mut right) = (vec![0u16; rows], vec![0u16; rows]);
    let mut pointable = vec![0u8; rows];
    // The rows where a field's value starts and ends: 0 for no value, -1 where there is nothing to learn.
    let mut spans = vec![-1i16; rows * 2];
    for (example, first) in batch.iter().zip((0..).step_by(n)) {
        let brief = &example.brief;
        for (row, at) in brief.rows.iter().zip(first..) {
            ids[at * id_count..][..row.words.len()].copy_from_slice(&row.words);
            ids[at * id_count + Row::MAX_WORDS..][..row.context.len()].copy_from_slice(&row.context);
            for fact in &row.facts {
                facts[at * fact_bytes + usize::from(fact.id / 8)] |= 0x80 >> (fact.id % 8);
            }
        }
        for (line, at) in brief.relations.chunks(brief.rows.len()).zip(first..) {
            for (relation, pair) in line.iter().zip(relations[at * n * 2..].chunks_mut(2)) {
                pair.copy_from_slice(&[relation.link, relation.distance]);
            }
        }
        for (offer, &is_right) in brief.offers.iter().zip(&example.right) {
            offered[first + offer.row] |= 1 << offer.action.operation as u16;
            right[first + offer.row] |= u16::from(is_right) << offer.action.operation as u16;
        }
        pointable[first..=first + brief.word_count].fill(1);
        for (row, span) in &example.values {
            let ends = span.as_ref().map_or([0, 0], |span| [*span.start(), *span.end()].map(|word| word as i16 + 1));
            spans[(first + row) * 2..][..2].copy_from_slice(&ends);
        }
    }
    let shape = |tail: &[usize]| [&[batch.len(), n], tail].concat();
    let bytes = |values: &[u16]| bytemuck::cast_slice(values).to_vec();
    [
        ("ids", Dtype::U16, shape(&[id_count]), bytes(&ids)),
        ("facts", Dtype::U8, shape(&[fact_bytes]), facts),
        ("relations", Dtype::U8, shape(&[n, 2]), relations),
        ("offered", Dtype::U16, shape(&[]), bytes(&offered)),
        ("right", Dtype::U16, shape(&[]), bytes(&right)),
        ("pointable", Dtype::BOOL, shape(&[]), pointable),
        ("spans", Dtype::I16, shape(&[2]), bytemuck::cast_slice(&spans).to_vec()),
    ]
}
