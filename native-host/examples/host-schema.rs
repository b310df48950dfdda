//! Prints the schema from which `cargo xtask dist` makes the extension's types.

fn main() {
    println!("{:#}", katai_host::schema());
}
