//! The System One protocol: typed questions about a state, answered with probabilities.
//!
//! A model reads keys in the order they were sent, so every map here keeps its order.

pub mod python;
mod request;
mod response;

pub use request::{
    MAX_LEVELS, MAX_OPTIONS, MAX_QUESTIONS, MAX_REQUEST_BYTES, MAX_TOTAL_OPTIONS, NoulCriteria, Question, Request,
    RequestError,
};
pub use response::{Answer, Response, Usage, likeliest};
