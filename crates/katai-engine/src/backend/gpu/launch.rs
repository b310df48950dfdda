//! The kernels that every GPU driver has. Each takes `out`, the inputs `a`, `b` and `c`, `indices` and [`Sizes`].

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// `out[row] = a[indices[row]]`
    Select,
    /// `out[row] += a[row]`. With a depth of 0, every row gets the first.
    Add,
    /// The layer norm of `a`, with scale `b` and shift `c`. The setting is the bits of epsilon.
    Norm,
    /// `out = a × b`
    Product,
    /// `out += a × b`, at f32.
    AddProduct,
    /// `out = activation(a + b)`. The setting is the `Activation`'s number.
    Activate,
    /// Turns the queries and keys in `out` by the cosines `a` and sines `b` of the position `indices[row]`.
    Rotate,
    /// Attention within `a`, for heads of that width. The setting counts the tiles of the `Tiling` in `indices`.
    Attend32,
    Attend64,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Pod, Zeroable)]
pub struct Sizes {
    /// Of `out`, with its padding.
    pub rows: u32,
    pub width: u32,
    /// The width of `a`.
    pub depth: u32,
    pub setting: u32,
    /// Whether `a` is f16.
    pub narrow_in: u32,
    pub narrow_out: u32,
}

/// Buffers go by their number in the backend's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Launch {
    pub step: Step,
    pub out: usize,
    pub inputs: [Option<usize>; 3],
    pub indices: Option<usize>,
    pub sizes: Sizes,
}

impl Launch {
    /// With the inputs after `a`, and a setting.
    pub fn and(mut self, inputs: &[usize], setting: u32) -> Self {
        self.inputs[1..].iter_mut().zip(inputs).for_each(|(input, &id)| *input = Some(id));
        self.sizes.setting = setting;
        self
    }

    /// In the order that kernels take them.
    pub fn buffers(&self) -> [Option<usize>; 5] {
        let [a, b, c] = self.inputs;
        [Some(self.out), a, b, c, self.indices]
    }

    /// For attention, one block of threads for each tile and head.
    pub fn attention_grid(&self) -> Option<[u32; 2]> {
        match self.step {
            Step::Attend32 => Some([self.sizes.setting, self.sizes.width / 32]),
            Step::Attend64 => Some([self.sizes.setting, self.sizes.width / 64]),
            _ => None,
        }
    }
}
