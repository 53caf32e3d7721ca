//! Lays a user's files over a base, settling every clash by symbol, since TensorFlow moves its types
//! between files and its files between folders.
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

/// The files of both layers, with no name or symbol twice, and how many at the front are the sources'.
pub(super) fn merge(sources: &[File], base: Option<&Schema>) -> Result<(Vec<File>, usize)> {
    let mut files = reconcile(sources)?;
    let source_count = files.len();
    if let Some(base) = base {
        let lower = yielding_to(&files, base)?;
        files.extend(lower);
        drop_broken(&mut files, source_count);
        let (forwarders, forwarded) = forward_missing_imports(&files, source_count);
        drop_unused_leftovers(&mut files, source_count, forwarded);
        files.extend(
            forwarders
                .iter()
                .map(Outline::new)
                .collect::<Result<Vec<_>>>()?,
        );
    }
    import_new_homes(&mut files);
    Ok((
        files.into_iter().map(Outline::into_file).collect(),
        source_count,
    ))
}

/// A file for each import of the sources that has moved, and the types that those files pass on.
fn forward_missing_imports(
    files: &[Outline],
    source_count: usize,
) -> (Vec<File>, HashSet<Box<str>>) {
    let (homes, present): (_, HashSet<&String>) =
        (homes(files), files.iter().map(|file| &file.name).collect());
    let imports = files[..source_count]
        .iter()
        .flat_map(|file| &file.imports)
        .map(|import| &import.name);
    let missing: BTreeSet<_> = imports.filter(|name| !present.contains(name)).collect();
    let (forwarders, types): (_, Vec<_>) = missing
        .into_iter()
        .filter_map(|name| moved_file(name, &homes))
        .unzip();
    (forwarders, types.into_iter().flatten().collect())
}

/// For a file that only other releases have under this name, one that forwards to the `homes` of its
/// types, and those types.
pub(super) fn moved_file(name: &str, homes: &HashMap<&str, &str>) -> Option<(File, Vec<Box<str>>)> {
    if name.starts_with("google/") {
        return None;
    }
    Schema::releases()
        .rev()
        .flat_map(Schema::tensorflow)
        .find_map(|release| {
            // What a move leaves behind is a file with no types, which imports the new one.
            let file = release.files().iter().find(|file| file.name == name)?;
            let is_empty = types_and_files(&release).all(|(_, home)| home != name);
            let is_inside = |home: &str| {
                home == name || (is_empty && file.imports.iter().any(|import| import == home))
            };
            let types = types_and_files(&release)
                .filter(|(symbol, home)| is_inside(home) && homes.contains_key(symbol));
            let types: Vec<Box<str>> = types.map(|(symbol, _)| symbol.into()).collect();
            let targets: BTreeSet<_> = types
                .iter()
                .map(|symbol| homes[&**symbol].to_owned())
                .collect();
            (!types.is_empty()).then(|| (forwarding_file(name, targets), types))
        })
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
            match by_symbol
                .get(definition.name())
                .map(|&(file, index)| (&files[file], index))
            {
                None => file.definitions.push(definition),
                Some((first, index)) if first.definitions[index].is_same_as(&definition) => {}
                Some((first, _)) => {
                    let files = format!("{} and {}", Printable(&first.name), Printable(&file.name));
                    return Err(clash(&files, &definition));
                }
            }
        }
        let places = file.definitions.iter().enumerate();
        by_symbol.extend(
            places.map(|(index, definition)| (definition.name().into(), (files.len(), index))),
        );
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
            return Err(clash(
                &format!("two files named {}", Printable(&first.name)),
                definition,
            ));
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
            !definition
                .symbols
                .iter()
                .any(|symbol| taken.contains_key(&**symbol))
        });
        while !names.insert(file.name.clone()) {
            file.name.insert_str(0, REPLACED);
        }
    }
    Ok(files)
}

/// Drops the base's definitions that use a nested type which the sources' version of its parent lacks.
fn drop_broken(files: &mut [Outline], source_count: usize) {
    loop {
        let defined: HashSet<Box<str>> = homes(files).into_keys().map(Box::from).collect();
        let is_whole = |definition: &Definition| {
            definition
                .references
                .iter()
                .all(|name| defined.contains(name))
        };
        if !retain(&mut files[source_count..], is_whole) {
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
    files.extend(
        leftovers
            .into_iter()
            .filter(|file| !file.definitions.is_empty()),
    );
}

/// Has each file import the files in which the types that it uses have ended up.
fn import_new_homes(files: &mut [Outline]) {
    let homes = homes(files);
    let by_name: HashMap<&str, &Outline> = files.iter().map(|file| (&*file.name, file)).collect();
    let additions = files.iter().map(|file| {
        let mut visible = HashSet::from([&*file.name]);
        let mut pending: Vec<&Import> = file.imports.iter().collect();
        while let Some(import) = pending.pop() {
            if let Some(imported) = by_name
                .get(&*import.name)
                .filter(|_| visible.insert(&import.name))
            {
                pending.extend(imported.imports.iter().filter(|import| import.is_public));
            }
        }
        let needed = file
            .definitions
            .iter()
            .flat_map(|user| &user.references)
            .filter_map(|name| homes.get(&**name));
        needed
            .filter(|home| !visible.contains(*home))
            .map(|&home| home.to_owned())
            .collect::<BTreeSet<_>>()
    });
    for (index, names) in additions.collect::<Vec<_>>().into_iter().enumerate() {
        files[index]
            .imports
            .extend(names.into_iter().map(|name| Import {
                name,
                is_public: false,
            }));
    }
}

/// The name of the file that defines each symbol.
fn homes(files: &[Outline]) -> HashMap<&str, &str> {
    let mut homes = HashMap::new();
    for file in files {
        homes.extend(
            file.definitions
                .iter()
                .flat_map(|owner| &owner.symbols)
                .map(|name| (&**name, &*file.name)),
        );
    }
    homes
}

fn definitions(files: &[Outline]) -> impl Iterator<Item = &Definition> {
    files.iter().flat_map(|file| &file.definitions)
}

/// Keeps the definitions that `keep` accepts, and tells whether any went.
fn retain(files: &mut [Outline], keep: impl Fn(&Definition) -> bool) -> bool {
    let before = definitions(files).count();
    files
        .iter_mut()
        .for_each(|file| file.definitions.retain(&keep));
    definitions(files).count() < before
}
