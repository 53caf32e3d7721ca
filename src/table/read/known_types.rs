//! The types of features: as the caller gives them, or else as a survey found them.

use std::collections::BTreeMap;

use super::choice::Column;
use super::survey::Survey;
use crate::error::Printable;
use crate::table::ColumnType;
use crate::table::column_type::Nesting;
use crate::table::example_tags::{ExampleTags, FEATURE_LISTS};
use crate::{Error, ErrorKind, MessageType, Result};

pub(super) struct KnownTypes {
    pub features: BTreeMap<String, ColumnType>,
    feature_lists: BTreeMap<String, ColumnType>,
}

impl KnownTypes {
    pub fn new(
        survey: Survey,
        given: &BTreeMap<String, ColumnType>,
        tags: ExampleTags,
    ) -> Result<Self> {
        let features = survey.features.into_iter();
        let lists = survey.feature_lists.into_iter();
        let mut known = Self {
            features: features
                .filter_map(|(name, seen)| Some((name, seen.feature_type()?)))
                .collect(),
            feature_lists: lists
                .map(|(name, seen)| (name, seen.feature_list_type()))
                .collect(),
        };
        for (name, &ty) in given {
            if ty.nesting != Nesting::ListOfLists {
                known.features.insert(name.clone(), ty);
            } else if tags.sequence.is_some() {
                known.feature_lists.insert(name.clone(), ty);
            } else {
                let message =
                    format!("{ty} is the type of a feature list, and an Example has none");
                return Err(Error::new(ErrorKind::InvalidValue, message));
            }
        }
        Ok(known)
    }

    pub fn everything(&self) -> Vec<Column> {
        let mut columns: Vec<_> = self.features.keys().map(Column::new).collect();
        if !self.feature_lists.is_empty() {
            columns.push(Column::new(FEATURE_LISTS));
        }
        columns
    }

    pub fn lists_chosen_by(&self, source: &str) -> Vec<(&str, ColumnType)> {
        let chosen = if source == FEATURE_LISTS {
            Vec::from_iter(&self.feature_lists)
        } else {
            Vec::from_iter(self.feature_lists.get_key_value(source))
        };
        chosen
            .into_iter()
            .map(|(name, &ty)| (name.as_str(), ty))
            .collect()
    }

    /// What is no feature has to start as a path does, with a field of `ty`.
    pub fn require_path(&self, source: &str, ty: &MessageType) -> Result<()> {
        let first_step = source.split('.').next().unwrap_or_default();
        if ty.field(first_step).is_ok() {
            return Ok(());
        }
        let message = format!("no record has values for a feature `{}`", Printable(source));
        let names = self.features.keys().chain(self.feature_lists.keys());
        Err(Error::new(ErrorKind::UnknownName, message)
            .suggesting(source, names.map(String::as_str)))
    }
}
