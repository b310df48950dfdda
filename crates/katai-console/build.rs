//! `include_dir!` cannot tell Cargo what it has read.

fn main() {
    println!("cargo::rerun-if-changed=src/generated");
    println!("cargo::rerun-if-changed=../../examples/site");
}
