//! Lays a user's files over a base, settling every clash by symbol, since TensorFlow moves its
//! types between files and its files between folders.
//!
//! The sources are equals: they may repeat a definition, but not contradict one another. The base
//! yields to them, and loses what they redefine. A file keeps its bytes unless that changes it.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Schema;
use super::descriptor::{File, invalid};
use super::outline::{Definition, Import, Outline, forwarding_file};
use crate::error::{Error, Printable, Result};

/// The folder for what other files still need from a base file that a source has replaced.
const REPLACED: &str = "replaced/";

/// The files of both layers, with no name or symbol twice, and how many at the front are the
/// sources'.
pub(super) fn merge(sources: &[File], base: Option<&Schema>) -> Result<(Vec<File>, usize)> {
    let mut files = reconcile(sources)?;
    let source_count = files.len();
    if let Some(base) = base {
        let lower = yielding_to(&files, base)?;
        files.extend(lower);
        drop_broken(&mut files, source_count);
        let moved = moved_imports(&files, source_count);
        let forwarded = moved.iter().flat_map(|file| file.types.clone()).collect();
        drop_unused_leftovers(&mut files, source_count, forwarded);
        for file in &moved {
            files.push(Outline::new(&file.forwarder)?);
        }
    }
    import_new_homes(&mut files);
    let files = files.into_iter().map(Outline::into_file).collect();
    Ok((files, source_count))
}

/// What stands in for a file that only other releases have under its name.
pub(super) struct MovedFile {
    /// A file of that name, which publicly imports the files where its types are now.
    pub forwarder: File,
    types: Vec<Box<str>>,
}

/// A stand-in for each import of the sources that has moved.
fn moved_imports(files: &[Outline], source_count: usize) -> Vec<MovedFile> {
    let homes = homes(files);
    let present: HashSet<&String> = files.iter().map(|file| &file.name).collect();
    let imports = files[..source_count].iter().flat_map(|file| &file.imports);
    let imported: BTreeSet<&String> = imports.map(|import| &import.name).collect();
    let missing = imported.into_iter().filter(|name| !present.contains(name));
    missing
        .filter_map(|name| moved_file(name, &homes))
        .collect()
}

/// A stand-in for the file `name`, if a release has one whose types are among `homes`, which has
/// the file of each symbol.
pub(super) fn moved_file(name: &str, homes: &HashMap<&str, &str>) -> Option<MovedFile> {
    if name.starts_with("google/") {
        return None;
    }
    for release in Schema::releases().rev().flat_map(Schema::tensorflow) {
        let mut types = types_behind(name, &release);
        types.retain(|symbol| homes.contains_key(symbol));
        if types.is_empty() {
            continue;
        }
        let targets: BTreeSet<String> = types.iter().map(|symbol| homes[symbol].into()).collect();
        return Some(MovedFile {
            forwarder: forwarding_file(name, targets),
            types: types.into_iter().map(Box::from).collect(),
        });
    }
    None
}

/// The types that an import of the file `name` is for in `release`.
fn types_behind<'a>(name: &str, release: &'a Schema) -> Vec<&'a str> {
    let Some(file) = release.files().iter().find(|file| file.name == name) else {
        return Vec::new();
    };
    // What a move leaves behind is a file with no types, which imports the new one.
    let is_empty = types_and_files(release).all(|(_, home)| home != name);
    let is_imported = |home: &str| file.imports.iter().any(|import| import == home);
    types_and_files(release)
        .filter(|&(_, home)| home == name || (is_empty && is_imported(home)))
        .map(|(symbol, _)| symbol)
        .collect()
}

/// The full name of each message and enum, and the name of its file.
pub(super) fn types_and_files(schema: &Schema) -> impl Iterator<Item = (&str, &str)> {
    let index = &schema.types.index;
    let messages = index
        .messages
        .iter()
        .map(|message| (&*message.full_name, message.file));
    let enums = index
        .enums
        .iter()
        .map(|enumeration| (&*enumeration.full_name, enumeration.file));
    messages
        .chain(enums)
        .map(|(symbol, file)| (symbol, &*index.files[file].name))
}

/// The sources, with what they repeat kept once.
fn reconcile(sources: &[File]) -> Result<Vec<Outline>> {
    let mut files: Vec<Outline> = Vec::new();
    let mut by_name: HashMap<&str, &File> = HashMap::new();
    // The index of each definition's file, and its index in that file.
    let mut by_symbol: HashMap<Box<str>, (usize, usize)> = HashMap::new();
    for source in sources {
        let mut file = Outline::new(source)?;
        if let Some(first) = by_name.get(&*source.name) {
            // Each protoc brings its own edition of the well-known types, and any of them will do.
            if !source.is_well_known() {
                require_same(&Outline::new(first)?, &file)?;
            }
            continue;
        }
        for definition in std::mem::take(&mut file.definitions) {
            let Some(&(file_index, index)) = by_symbol.get(definition.name()) else {
                file.definitions.push(definition);
                continue;
            };
            let first = &files[file_index];
            if !first.definitions[index].is_same_as(&definition) {
                let names = format!("{} and {}", Printable(&first.name), Printable(&file.name));
                return Err(clash(&names, &definition));
            }
        }
        for (index, definition) in file.definitions.iter().enumerate() {
            by_symbol.insert(definition.name().into(), (files.len(), index));
        }
        by_name.insert(&source.name, source);
        files.push(file);
    }
    Ok(files)
}

fn require_same(first: &Outline, second: &Outline) -> Result<()> {
    for (one, other) in [(first, second), (second, first)] {
        let is_shared = |mine: &&Definition| {
            other
                .definitions
                .iter()
                .any(|theirs| mine.is_same_as(theirs))
        };
        if let Some(definition) = one.definitions.iter().find(|mine| !is_shared(mine)) {
            let names = format!("two files named {}", Printable(&first.name));
            return Err(clash(&names, definition));
        }
    }
    Ok(())
}

fn clash(files: &str, definition: &Definition) -> Error {
    invalid(format!(
        "{files} clash: they disagree on {}",
        Printable(definition.name())
    ))
    .with_hint("keep one of the two among the schema's sources")
}

/// The base's files, without what `sources` define.
fn yielding_to(sources: &[Outline], base: &Schema) -> Result<Vec<Outline>> {
    let taken = homes(sources);
    let mut names: HashSet<String> = sources.iter().map(|file| file.name.clone()).collect();
    let mut files = base
        .files()
        .iter()
        .map(Outline::new)
        .collect::<Result<Vec<_>>>()?;
    for file in &mut files {
        file.definitions.retain(|definition| {
            let mut symbols = definition.symbols.iter();
            !symbols.any(|symbol| taken.contains_key(&**symbol))
        });
        while !names.insert(file.name.clone()) {
            file.name.insert_str(0, REPLACED);
        }
    }
    Ok(files)
}

/// Drops the base's definitions that use a nested type which the sources' version of its parent
/// lacks.
fn drop_broken(files: &mut [Outline], source_count: usize) {
    // Each definition that goes may break others.
    loop {
        let defined: HashSet<Box<str>> = homes(files).into_keys().map(Box::from).collect();
        let is_complete = |definition: &Definition| {
            definition
                .references
                .iter()
                .all(|name| defined.contains(name))
        };
        if !retain(&mut files[source_count..], is_complete) {
            return;
        }
    }
}

/// What a source left out of a file that it replaces is gone, unless something still uses it.
fn drop_unused_leftovers(
    files: &mut Vec<Outline>,
    source_count: usize,
    mut used: HashSet<Box<str>>,
) {
    let mut leftovers: Vec<_> = files
        .extract_if(source_count.., |file| file.name.starts_with(REPLACED))
        .collect();
    used.extend(definitions(files).flat_map(|user| user.references.clone()));
    let is_used = |used: &HashSet<_>, leftover: &Definition| {
        leftover.symbols.iter().any(|name| used.contains(name))
    };
    // What a leftover that is used refers to is used as well.
    loop {
        let before = used.len();
        for leftover in definitions(&leftovers) {
            if is_used(&used, leftover) {
                used.extend(leftover.references.clone());
            }
        }
        if used.len() == before {
            break;
        }
    }
    retain(&mut leftovers, |leftover| is_used(&used, leftover));
    leftovers.retain(|file| !file.definitions.is_empty());
    files.extend(leftovers);
}

/// Has each file import the files in which the types that it uses have ended up.
fn import_new_homes(files: &mut [Outline]) {
    let homes = homes(files);
    let by_name: HashMap<&str, &Outline> = files.iter().map(|file| (&*file.name, file)).collect();
    let mut additions = Vec::new();
    for file in &*files {
        let visible = visible_from(file, &by_name);
        let references = file.definitions.iter().flat_map(|user| &user.references);
        let needed = references.filter_map(|name| homes.get(&**name).copied());
        let lacking = needed.filter(|home| !visible.contains(home));
        additions.push(lacking.map(String::from).collect::<BTreeSet<_>>());
    }
    for (file, names) in files.iter_mut().zip(additions) {
        for name in names {
            file.imports.push(Import {
                name,
                is_public: false,
            });
        }
    }
}

/// The files whose types `file` can use: itself, its imports, and what those import publicly.
fn visible_from<'a>(file: &'a Outline, by_name: &HashMap<&str, &'a Outline>) -> HashSet<&'a str> {
    let mut visible = HashSet::from([&*file.name]);
    let mut pending: Vec<&Import> = file.imports.iter().collect();
    while let Some(import) = pending.pop() {
        if let Some(imported) = by_name.get(&*import.name)
            && visible.insert(&import.name)
        {
            pending.extend(imported.imports.iter().filter(|import| import.is_public));
        }
    }
    visible
}

/// The name of the file that defines each symbol.
fn homes(files: &[Outline]) -> HashMap<&str, &str> {
    let mut homes = HashMap::new();
    for file in files {
        for symbol in file.definitions.iter().flat_map(|owner| &owner.symbols) {
            homes.insert(&**symbol, &*file.name);
        }
    }
    homes
}

fn definitions(files: &[Outline]) -> impl Iterator<Item = &Definition> {
    files.iter().flat_map(|file| &file.definitions)
}

/// Keeps the definitions that `keep` accepts, and says whether any went.
fn retain(files: &mut [Outline], keep: impl Fn(&Definition) -> bool) -> bool {
    let before = definitions(files).count();
    for file in &mut *files {
        file.definitions.retain(&keep);
    }
    definitions(files).count() < before
}
