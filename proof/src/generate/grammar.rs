//! Reads the template files that say what random kernels are made of.
//!
//! `[name]` opens a section, and each unindented line in it starts a template, which indented lines continue.
//! A template may begin with `sm_80+` (the lowest target) and then with `x3` (how much likelier it is than the others).

use std::collections::HashMap;

use fastrand::Rng;

type Template = Vec<&'static str>;

pub(super) struct Grammar {
    sections: HashMap<&'static str, Vec<Template>>,
}

impl Grammar {
    /// Keeps the templates that target `sm` can compile.
    pub(super) fn parse(text: &'static str, sm: u32) -> Grammar {
        let mut sections = HashMap::<_, Vec<Template>>::new();
        let mut section = "";
        let mut lines =
            text.lines().filter(|line| !line.is_empty() && !line.starts_with("# ")).peekable();
        while let Some(line) = lines.next() {
            if let Some(name) = line.strip_prefix('[') {
                section = name.trim_end_matches(']');
                continue;
            }
            let (lowest_sm, line) = number_between(line, "sm_", "+ ").unwrap_or((0, line));
            let (weight, line) = number_between(line, "x", " ").unwrap_or((1, line));
            let mut template = vec![line];
            while let Some(line) = lines.next_if(|line| line.starts_with(' ')) {
                template.push(line.trim_start());
            }
            if sm >= lowest_sm {
                let copies = std::iter::repeat_n(template, weight as usize);
                sections.entry(section).or_default().extend(copies);
            }
        }
        Grammar { sections }
    }

    pub(super) fn has(&self, section: &str) -> bool {
        self.sections.contains_key(section)
    }

    pub(super) fn pick(&self, section: &str, rng: &mut Rng) -> &[&'static str] {
        let Some(templates) = self.sections.get(section) else {
            panic!("the grammar has no template in [{section}]");
        };
        &templates[rng.u32(..templates.len() as u32) as usize]
    }
}

fn number_between<'a>(line: &'a str, before: &str, after: &str) -> Option<(u32, &'a str)> {
    let (number, rest) = line.strip_prefix(before)?.split_once(after)?;
    Some((number.parse().ok()?, rest))
}
