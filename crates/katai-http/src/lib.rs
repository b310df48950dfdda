//! What Katai's local HTTP services share: who may call them, and how they stop.
