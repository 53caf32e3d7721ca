//! A column that holds what a path selects.

use super::fields::push_value;
use super::pass::Unknown;
use crate::table::builder::{Absent, Builder};
use crate::table::layout;
use crate::{DynamicMessage, Error, ErrorKind, FieldPath, Match, MessageType, Result};

pub(super) struct PathColumn {
    path: FieldPath,
    /// The full name of the field that the path ends in.
    field_name: String,
    /// Which of the plan's builders it fills.
    pub place: usize,
}

impl PathColumn {
    /// Also gives its empty builder: a list if the path can select several places.
    pub fn new(path: FieldPath, ty: &MessageType, place: usize) -> Result<(Self, Builder)> {
        let probe = path.probe(ty)?;
        let Some(field) = probe.field() else {
            let message = "a column needs a path to a field, and `.` is the whole message";
            return Err(Error::new(ErrorKind::InvalidValue, message));
        };
        let mut builder = if probe.is_whole_field() {
            layout::field_column(field).with_absent(Absent::Null)
        } else {
            layout::element_column(field)
        };
        if path.may_select_several() {
            builder = Builder::list(builder);
        }
        let field_name = field.full_name().to_owned();
        let column = Self {
            path,
            field_name,
            place,
        };
        Ok((column, builder))
    }

    pub fn fill(
        &self,
        message: &DynamicMessage,
        mut column: &mut Builder,
        row: usize,
        unknown: Unknown,
    ) -> Result<()> {
        column.seek(row);
        if self.path.may_select_several() {
            column = column.push_list();
        }
        for found in self.path.select(message)? {
            let pushed = self.push(&found, column, unknown);
            pushed.map_err(|error| error.within(found.path()))?;
        }
        Ok(())
    }

    fn push(&self, found: &Match, column: &mut Builder, unknown: Unknown) -> Result<()> {
        let Some(field) = found.field().filter(|it| it.full_name() == self.field_name) else {
            let message = format!(
                "the column is of {}, and this is another field",
                self.field_name
            );
            return Err(Error::new(ErrorKind::InvalidValue, message));
        };
        if field.has_presence() && !found.is_set() {
            column.push_absent();
            return Ok(());
        }
        push_value(field, found.value(), column, unknown)
    }
}
