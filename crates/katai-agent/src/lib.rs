//! Katai's loop: observe, predict, act.
