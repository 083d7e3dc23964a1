//! What each part of a kernel's report gives to the text. Its JSON is its own fields.

pub trait Section {
    /// Its cells in the table of many kernels, each with its column's heading. Every kernel gives
    /// the same columns; one that is empty for all is left out.
    fn cells(&self) -> Vec<(&'static str, Option<String>)>;

    /// Its entries in the detail of one kernel, each with a label. An entry may have several lines.
    fn details(&self) -> Vec<(&'static str, String)>;
}
