//! A named operation with the schema of its fields, from which a CLI command or an MCP tool is made.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value};

pub struct Entry {
    pub name: &'static str,
    pub summary: &'static str,
    pub schema: Map<String, Value>,
    /// The field that the command line also takes without its name.
    pub main: Option<&'static str>,
}

impl Entry {
    pub fn of<T: JsonSchema>(name: &'static str, summary: &'static str) -> Self {
        let settings = SchemaSettings::default()
            .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
        let mut schema = settings.into_generator().into_root_schema_for::<T>().ensure_object().clone();
        schema.remove("title");
        schema.entry("properties").or_insert(Map::new().into());
        Self { name, summary, schema, main: None }
    }

    pub fn requires(&self, field: &str) -> bool {
        self.schema
            .get("required")
            .and_then(Value::as_array)
            .is_some_and(|all| all.iter().any(|name| name == field))
    }

    pub fn with_main(self, field: &'static str) -> Self {
        Self { main: Some(field), ..self }
    }
}
