//! A workflow's one JSON Schema, from which each of its surfaces is made.

use serde_json::{Map, Value, json};

use crate::format::{Parameter, ParameterKind, Workflow};

impl Workflow {
    /// Of the object that [`Workflow::bind`] takes. It has no secret, since a caller never gives one.
    pub fn schema(&self) -> Map<String, Value> {
        let properties: Map<_, _> = self.parameters.iter().map(|(name, it)| (name.clone(), it.schema())).collect();
        let required: Vec<_> = self.parameters.iter().filter(|(_, it)| it.default.is_none()).map(|it| it.0).collect();
        Map::from_iter([
            ("type".into(), json!("object")),
            ("properties".into(), properties.into()),
            ("required".into(), json!(required)),
            ("additionalProperties".into(), json!(false)),
        ])
    }

    /// Its description, or failing that its steps.
    pub fn summary(&self) -> String {
        if !self.description.is_empty() {
            return self.description.clone();
        }
        let steps: Vec<_> = self.steps.iter().map(ToString::to_string).collect();
        format!("On {}: {}", self.start, steps.join("; "))
    }

    /// As a tool for an LLM's function calling.
    pub fn function(&self) -> Value {
        let function = json!({"name": self.name, "description": self.summary(), "parameters": self.schema()});
        json!({"type": "function", "function": function})
    }
}

impl Parameter {
    fn schema(&self) -> Value {
        let mut schema = match self.kind {
            ParameterKind::Number => json!({"type": "number"}),
            ParameterKind::Boolean => json!({"type": "boolean"}),
            ParameterKind::Email => json!({"type": "string", "format": "email"}),
            ParameterKind::Url => json!({"type": "string", "format": "uri"}),
            ParameterKind::Date => json!({"type": "string", "format": "date"}),
            _ => json!({"type": "string"}),
        };
        let typed = |text: &String| match self.kind {
            ParameterKind::Number => text.trim().parse::<f64>().map_or(Value::Null, Into::into),
            ParameterKind::Boolean => crate::arguments::truth(text).into(),
            _ => json!(text),
        };
        if !self.description.is_empty() {
            schema["description"] = json!(self.description);
        }
        if let Some(default) = self.default.as_ref().map(typed).filter(|value| !value.is_null()) {
            schema["default"] = default;
        }
        if let Some(example) = self.example.as_ref().map(typed).filter(|value| !value.is_null()) {
            schema["examples"] = json!([example]);
        }
        schema
    }
}
