//! Has prost and buffa generate their code for the types in types.txt, and adds to it what reads every value.

fn main() {
    println!("cargo::rerun-if-changed=types.txt");
    #[cfg(feature = "rivals")]
    rivals::generate().expect("the peers' code can be generated");
}

#[cfg(feature = "rivals")]
mod rivals {
    use std::collections::BTreeSet;
    use std::error::Error;
    use std::fs;
    use std::path::{Path, PathBuf};

    use prost_reflect::prost_types::FileDescriptorSet;
    use prost_reflect::{DescriptorPool, FileDescriptor, MessageDescriptor};
    use quote::{ToTokens, format_ident, quote};
    use syn::{Item, Visibility, parse_quote};

    const SCHEMA: &str = "../../descriptors/2.22.0/schema.binpb";

    type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

    pub fn generate() -> Result {
        println!("cargo::rerun-if-changed={SCHEMA}");
        let out = PathBuf::from(std::env::var("OUT_DIR")?);
        let pool = DescriptorPool::decode(fs::read(SCHEMA)?.as_slice())?;
        let find = |name: &str| {
            pool.get_message_by_name(name)
                .ok_or(format!("the schema has no {name}"))
        };
        let types = fs::read_to_string("types.txt")?
            .lines()
            .map(find)
            .collect::<std::result::Result<Vec<_>, _>>()?;
        let mut files = BTreeSet::new();
        types
            .iter()
            .for_each(|ty| add_with_imports(&ty.parent_file(), &mut files));

        let folder = fresh_folder(out.join("prost"))?;
        let file = pool
            .file_descriptor_protos()
            .filter(|file| files.contains(file.name()))
            .cloned()
            .collect();
        let mut prost = prost_build::Config::new();
        prost
            .btree_map(["."])
            .bytes(["."])
            .compile_well_known_types();
        prost
            .out_dir(&folder)
            .include_file("mod.rs")
            .compile_fds(FileDescriptorSet { file })?;
        add_checksums(&folder, |_| true)?;

        let folder = fresh_folder(out.join("buffa"))?;
        let buffa = buffa_build::Config::new()
            .descriptor_set(SCHEMA)
            .files(&Vec::from_iter(files));
        buffa.out_dir(&folder).include_file("mod.rs").compile()?;
        add_checksums(&folder, |file| file.contains("__view"))?;

        Ok(fs::write(
            out.join("with_type.rs"),
            with_type_macro(&types),
        )?)
    }

    fn fresh_folder(folder: PathBuf) -> Result<PathBuf> {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir(&folder)?;
        Ok(folder)
    }

    fn add_with_imports(file: &FileDescriptor, files: &mut BTreeSet<String>) {
        if files.insert(file.name().to_owned()) {
            file.dependencies()
                .for_each(|import| add_with_imports(&import, files));
        }
    }

    /// `with_type!(name, function(argument))` calls `function::<T>(argument)` for the generated type of that name.
    fn with_type_macro(types: &[MessageDescriptor]) -> String {
        let names = types.iter().map(MessageDescriptor::full_name);
        let paths = names.clone().map(|name| {
            let parts = name.split('.').map(|part| format_ident!("{part}"));
            quote!(generated #(::#parts)*)
        });
        let arms = quote!(#(#names => $function::<#paths>($argument),)* _ => Ok(()));
        quote!(
            macro_rules! with_type { ($name:expr, $function:ident($argument:expr)) => { match $name { #arms } } }
        )
        .to_string()
    }

    fn add_checksums(folder: &Path, is_wanted: fn(&str) -> bool) -> Result {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if is_wanted(&entry.file_name().to_string_lossy()) {
                let mut file = syn::parse_file(&fs::read_to_string(entry.path())?)?;
                add_impls(&mut file.items);
                fs::write(entry.path(), file.to_token_stream().to_string())?;
            }
        }
        Ok(())
    }

    /// Implements `Checksum` for each message and oneof, as a programmer would by hand: field by field.
    fn add_impls(items: &mut Vec<Item>) {
        let mut impls = Vec::new();
        for item in items.iter_mut() {
            let (name, generics, body) = match item {
                Item::Mod(module) => {
                    module
                        .content
                        .iter_mut()
                        .for_each(|(_, items)| add_impls(items));
                    continue;
                }
                Item::Struct(message) if !matches!(message.fields, syn::Fields::Unnamed(_)) => {
                    let public = message
                        .fields
                        .iter()
                        .filter(|field| matches!(field.vis, Visibility::Public(_)));
                    let fields = public
                        .flat_map(|field| &field.ident)
                        .filter(|name| !name.to_string().starts_with("__"));
                    let body = quote!(::tfproto_peers::checksum::message([#(crate::Checksum::checksum(&self.#fields)),*]));
                    (&message.ident, &message.generics, body)
                }
                Item::Enum(oneof)
                    if oneof
                        .variants
                        .iter()
                        .all(|variant| variant.fields.len() == 1) =>
                {
                    let variants = oneof.variants.iter().map(|variant| &variant.ident);
                    let body = quote!(match self { #(Self::#variants(value) => crate::Checksum::checksum(value),)* });
                    (&oneof.ident, &oneof.generics, body)
                }
                _ => continue,
            };
            impls.push(
                parse_quote!(impl #generics crate::Checksum for #name #generics {
                    fn checksum(&self) -> u64 { #body }
                }),
            );
        }
        items.extend(impls);
    }
}
