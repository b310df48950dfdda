//! Katai's models: checkpoints, packing and backends.
