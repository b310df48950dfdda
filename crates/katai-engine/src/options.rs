//! What to load, and where to run it.

use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

use katai_core::laya::Format;
use serde::Serialize;

use crate::hub::Hub;

pub const BUILTIN: &str = "builtin";

#[derive(Clone, Debug)]
pub struct EngineOptions {
    /// `builtin`, an alias, a Hub id or URL, a folder, or a file of weights like the built-in model's.
    pub checkpoint: String,
    pub device: Device,
    pub precision: Precision,
    /// Runs a Laya checkpoint on these CPU kernels, whatever the precision, instead of the fastest.
    pub kernel: Option<Kernel>,
    /// The most options that one sequence holds, instead of the checkpoint's own figure.
    pub max_options: Option<NonZeroUsize>,
    /// The format for a checkpoint that does not name its own.
    pub format: Format,
    /// Show downloads on stderr, if it is a terminal.
    pub progress: bool,
    pub hub: Hub,
}

impl Default for EngineOptions {
    fn default() -> Self {
        Self {
            checkpoint: BUILTIN.into(),
            device: Device::default(),
            precision: Precision::default(),
            kernel: None,
            max_options: None,
            format: Format::default(),
            progress: false,
            hub: Hub::from_env(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected one of: {0}")]
pub struct UnknownName(String);

/// An enum whose variants print as, and parse from, the given names.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $variant:ident = $text:literal $(| $alias:literal)?,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
        pub enum $name {
            $($(#[$note])* #[serde(rename = $text)] $variant,)+
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $text,)+ })
            }
        }

        impl FromStr for $name {
            type Err = UnknownName;

            fn from_str(name: &str) -> Result<Self, UnknownName> {
                match name {
                    $($text $(| $alias)? => Ok(Self::$variant),)+
                    _ => Err(UnknownName([$($text, $($alias,)?)+].join(", "))),
                }
            }
        }
    };
}

named! {
    #[derive(Default)]
    Device {
        /// Whichever is fastest for the model.
        #[default]
        Auto = "auto",
        Cpu = "cpu",
        Cuda = "cuda",
        Metal = "metal" | "mps",
        Wgpu = "wgpu",
    }
}

named! {
    #[derive(Default)]
    Precision {
        /// 16-bit products where the hardware has them. Sums are 32-bit, and the residual stream stays f32.
        #[default]
        Auto = "auto",
        F32 = "f32",
    }
}

named! {
    /// The code that does the arithmetic.
    Kernel {
        Avx512Int16 = "avx512-i16",
        Avx512 = "avx512-f32",
        Avx2Int16 = "avx2-i16",
        Avx2 = "avx2-f32",
        Neon = "neon-f32",
        Portable = "portable-f32",
        Candle = "candle",
        Cuda = "cuda-f16",
        Wgpu = "wgpu-f32",
    }
}
