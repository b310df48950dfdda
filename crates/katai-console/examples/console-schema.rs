//! Prints the JSON Schema that `cargo xtask dist` turns into the console's TypeScript types.

fn main() {
    print!("{}", katai_console::schema());
}
