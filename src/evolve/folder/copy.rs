//! Writes a whole model around a message that has been migrated.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::damage;
use crate::open::{Format, Input, Model};
use crate::saved_model::listing::{self, Item};
use crate::saved_model::{FINGERPRINT_FILE, MESSAGE_FILES};
use crate::{DynamicMessage, Error, ErrorKind, Result};

/// The files that go with a SavedModel's message: its variables, its assets and whatever else its
/// folder holds.
///
/// ```
/// use tfproto::{evolve::ModelCopy, open::Format};
///
/// let input = tfproto::open("tests/fixtures/tiny_saved_model")?;
/// let copy = ModelCopy::of(&input)?;
/// let mut model = input.into_message()?;
/// model.set_path("meta_graphs[0].meta_info_def.tags[0]", "train")?;
///
/// let folder = tempfile::tempdir()?;
/// let notes = copy.write(folder.path(), &model.encode_to_vec()?, Format::Binary)?;
/// assert!(notes[0].starts_with("fingerprint.pb is left out"));
/// assert!(folder.path().join("variables/variables.index").is_file());
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ModelCopy {
    original: DynamicMessage,
    /// The name of the file that it was read from.
    original_file: OsString,
    items: Vec<Item>,
}

impl ModelCopy {
    /// Lists the files of the model that `input` is.
    ///
    /// # Errors
    ///
    /// If it was not opened by its folder, or if variables or assets are missing or damaged, as no
    /// copy would load.
    pub fn of(input: &Input) -> Result<Self> {
        // A message that cannot be read has the better reason.
        if let Some(error) = input.deferred_error() {
            return Err(error.clone());
        }
        let Some(model) = Model::of(input) else {
            let message = "only a SavedModel's folder can be written as a folder";
            let error = Error::new(ErrorKind::InvalidValue, message).in_file(input.name());
            return Err(error.with_hint("name the model's folder, or a file for the output"));
        };
        let folder = model.folder;
        if let Some(finding) = damage::findings(model)?.first() {
            let message = format!("the model is not whole: {}", finding.message());
            return Err(Error::new(ErrorKind::Malformed, message).in_file(folder.path().display()));
        }
        let original_file = folder.message_file().file_name().unwrap_or_default();
        Ok(Self {
            original: model.message.clone(),
            original_file: original_file.to_owned(),
            items: listing::all_under(folder.path())?,
        })
    }

    /// Fills `folder`, which has to be empty, with the files and with `message`, a `SavedModel` in
    /// the binary or the text format. It returns a note on each file that is left out.
    ///
    /// The fingerprint is kept only if the message is still the same. After an error the folder may
    /// hold some of the files, but no message.
    pub fn write(&self, folder: &Path, message: &[u8], format: Format) -> Result<Vec<String>> {
        let [binary_file, text_file] = MESSAGE_FILES;
        let message_file = match format {
            Format::Binary => binary_file,
            Format::Text => text_file,
            _ => {
                let message = format!("a model's message is binary or text, not {format}");
                return Err(Error::new(ErrorKind::InvalidValue, message));
            }
        };

        let mut notes = Vec::new();
        // The first item is the folder itself.
        for item in self.items.iter().skip(1) {
            let name = item.name.to_str().unwrap_or_default();
            if item.name == self.original_file {
                continue;
            } else if MESSAGE_FILES.contains(&name) {
                notes.push(format!("{name} is left out, as it is a second message"));
            } else if name == FINGERPRINT_FILE && !self.is_original(message, format) {
                notes.push(format!(
                    "{name} is left out, as it describes the old message; TensorFlow loads a model \
                     without one"
                ));
            } else {
                copy(item, &folder.join(&item.name))?;
            }
        }
        write_new(&folder.join(message_file), message)?;
        Ok(notes)
    }

    fn is_original(&self, message: &[u8], format: Format) -> bool {
        let ty = self.original.message_type();
        let read = match format {
            Format::Text => ty.parse_text(message),
            _ => ty.decode_slice(message),
        };
        read.is_ok_and(|message| message == self.original)
    }
}

fn copy(item: &Item, to: &Path) -> Result<()> {
    if item.file_size.is_none() {
        return fs::create_dir(to).map_err(|error| Error::from(error).in_file(to.display()));
    }
    let file = File::open(&item.path);
    let file = file.map_err(|error| Error::from(error).in_file(item.path.display()))?;
    write_new(to, file)
}

/// Never writes over a file, which might be one of the original's.
fn write_new(path: &Path, mut content: impl Read) -> Result<()> {
    let written = File::create_new(path).and_then(|mut file| io::copy(&mut content, &mut file));
    written.map_err(|error| Error::from(error).in_file(path.display()))?;
    Ok(())
}
