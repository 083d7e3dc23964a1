//! A listing as PTXPlus, plain PTX or CUDA C++.

use ptxls_syntax::TextSize;
use rustc_hash::FxHashMap;

use super::Cursor;
use super::derived::{DerivedDocument, DerivedLanguage};
use crate::model::{FileId, Snapshot, links};
use crate::print::{self, Form, Options};

/// Translates the image at `offset`, or all the file's. The error is for the user.
pub fn translate(
    snapshot: &Snapshot,
    file: FileId,
    offset: Option<TextSize>,
    form: Form,
) -> Result<DerivedDocument, String> {
    let (db, document) = (snapshot.db(), snapshot.document(file));
    let mut images = print::sass_images(db, document);
    if images.is_empty() {
        return Err(match document.items()[0].kind {
            ptxls_syntax::ItemKind::Unsupported(notation) => crate::checks::refusal(notation),
            _ => "this file has no SASS to translate; `cuobjdump -sass -elf -ptx PROGRAM` writes a listing".to_owned(),
        });
    }
    let at_cursor = offset.map(|offset| Cursor::new(snapshot, file, offset).item.image());
    let chosen = images.iter().position(|(image, _)| Some(*image) == at_cursor);
    // A file that compiles holds one image.
    if let Some(index) = chosen.or((form != Form::PtxPlus).then_some(0)) {
        images = vec![images.swap_remove(index)];
    }
    let translation = print::translate(snapshot, &images, Options { form, ..Options::default() });
    if let Some(refusal) = translation.refusals.first() {
        return Err(refusal.clone());
    }
    let language = match form {
        Form::PtxPlus => DerivedLanguage::PtxPlus,
        Form::Ptx => DerivedLanguage::Ptx,
        Form::Cuda => DerivedLanguage::Cuda,
    };
    let mut by_item: FxHashMap<_, _> = translation.line_map.into_iter().collect();
    let functions =
        document.items().iter().filter_map(|placed| Some((placed, by_item.remove(&placed.item)?)));
    let mut derived = DerivedDocument::new(language, translation.text);
    derived.map_lines(functions.flat_map(|(placed, lines)| {
        lines.into_iter().map(|(range, lines)| (placed.absolute(range), lines))
    }));
    derived.notes = links::refusals(db, images.iter().map(|(image, _)| *image));
    derived.notes.extend(translation.notes);
    Ok(derived)
}
