//! What the user set in the editor. See docs/settings.md.

use std::path::PathBuf;

use serde_json::Value;

use crate::ide::InlayHintKinds;
use crate::isa::Target;

pub(super) const SECTION: &str = "ptxls";
const NAMES: [&str; 5] = ["arch", "gpgpuSim", "cudaPath", "compileFlags", "inlayHints"];

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Settings {
    pub arch: Option<Target>,
    pub gpgpu_sim: bool,
    pub cuda_path: Option<PathBuf>,
    pub compile_flags: Vec<String>,
    pub inlay_hints: InlayHintKinds,
}

impl Settings {
    /// Reads the settings themselves, or an object that has them under `ptxls`. A wrong one keeps its
    /// default and adds a complaint. The result is `None` if `value` says nothing of ptxls.
    pub fn read(value: &Value, complaints: &mut Vec<String>) -> Option<Settings> {
        let is_ours = || NAMES.iter().any(|name| value.get(name).is_some());
        let section = value.get(SECTION).filter(|section| !section.is_null());
        let value = section.or(is_ours().then_some(value))?;
        let text = |complaints: &mut _, name| {
            field::<String>(value, name, complaints).filter(|text| !text.is_empty())
        };
        let arch = text(complaints, "arch").map(|name| name.parse());
        Some(Settings {
            arch: arch.and_then(|arch| {
                arch.map_err(|error| complaints.push(format!("setting `arch`: {error}"))).ok()
            }),
            gpgpu_sim: field(value, "gpgpuSim", complaints).unwrap_or(false),
            cuda_path: text(complaints, "cudaPath").map(PathBuf::from),
            compile_flags: field(value, "compileFlags", complaints).unwrap_or_default(),
            inlay_hints: field(value, "inlayHints", complaints).unwrap_or_default(),
        })
    }
}

/// Whether a client says only that something has changed. Lua writes an empty table as a list.
pub(super) fn is_blank(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().all(Value::is_null),
        Value::Array(list) => list.is_empty(),
        _ => value.is_null(),
    }
}

fn field<T: serde::de::DeserializeOwned>(
    object: &Value,
    name: &str,
    complaints: &mut Vec<String>,
) -> Option<T> {
    // Lua writes an empty table as a list.
    let value = object
        .get(name)
        .filter(|value| !value.is_null() && value.as_array().is_none_or(|list| !list.is_empty()))?;
    T::deserialize(value)
        .map_err(|error| complaints.push(format!("setting `{name}`: {error}")))
        .ok()
}
