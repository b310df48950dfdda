//! The engine through its public interface, on small checkpoints that the tests write themselves.

mod browsing;
mod damage;
mod fixture;
mod hub;
mod parity;
mod stand_in;
mod values;
