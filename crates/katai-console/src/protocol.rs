//! What goes over a viewer's socket as JSON. Frames go beside it, as binary messages that each hold a JPEG.

use katai_agent::Event;
use katai_agent::control::{Command, Update};
use katai_browser::{PageDialog, PersonInput};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FromViewer {
    Command(Command),
    Input(PersonInput),
    /// A frame has been drawn, so another may be sent.
    Drawn,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToViewer<'a> {
    Hello { example_url: &'a str },
    Run(Update),
    View(&'a View),
}

/// What the frames that follow do not say.
#[derive(Default, PartialEq, Serialize, JsonSchema)]
pub struct View {
    /// The viewport's width and height in CSS pixels, while there is a tab.
    pub size: Option<(f64, f64)>,
    pub dialog: Option<PageDialog>,
}

/// Of everything that the console's page reads or writes, a recording's events among it. Comments are left out, so
/// that rewording one does not make the built page stale.
pub fn schema() -> String {
    let uncomment = RecursiveTransform(|schema: &mut Schema| drop(schema.remove("description")));
    let generator = SchemaSettings::draft07().for_serialize().with_transform(uncomment).into_generator();
    let mut schema = generator.into_root_schema_for::<(FromViewer, ToViewer, Event)>();
    schema.insert("title".into(), "Protocol".into());
    format!("{}\n", schema.as_value())
}
