//! Makes the data for Katai's built-in model.
