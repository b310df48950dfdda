use katai_agent::control::{Command, Update};
fn main() {
    let generator = schemars::generate::SchemaSettings::draft07().for_serialize().into_generator();
    println!("{:#}", generator.into_root_schema_for::<(Command, Update)>().as_value());
}
