//! Writes rows as messages of any type, with a field for each column.

use std::collections::HashSet;
use std::ops::Range;

use super::convert::{self, Rounding, misfit, out_of_range};
use super::messages::RowWriter;
use crate::error::Printable;
use crate::schema::{EnumType, FieldDef, MessageDef, Shape};
use crate::table::cells::{Cell, Cells, Member, Values};
use crate::table::layout;
use crate::table::notes::Notes;
use crate::wire::{Payload, WireType, Writer};
use crate::{Control, Error, ErrorKind, Kind, MessageType, Result, Schema};

/// The columns of a table or of a struct, bound to the fields of a type, in order of number.
pub(super) struct FieldWriter<'a> {
    def: &'a MessageDef,
    columns: Vec<Column<'a>>,
}

struct Column<'a> {
    schema: &'a Schema,
    field: &'a FieldDef,
    cells: &'a Cells,
    /// For the structs that the cells are, or hold.
    inner: Option<FieldWriter<'a>>,
    rounding: Rounding,
}

impl<'a> FieldWriter<'a> {
    pub fn new(ty: &'a MessageType, members: &'a [Member], is_lossy: bool) -> Result<Self> {
        Self::bind(ty.schema(), ty.def(), members, is_lossy)
    }

    fn bind(
        schema: &'a Schema,
        def: &'a MessageDef,
        members: &'a [Member],
        is_lossy: bool,
    ) -> Result<Self> {
        let mut columns = Vec::new();
        for Member { name, cells } in members {
            let Some(field) = layout::field_named(def, name) else {
                if is_lossy {
                    continue;
                }
                let error = def.no_such_field(name, |field| &field.name);
                return Err(error.pointing_to(Control::Lossy, "{} drops that column"));
            };
            let elements = match &cells.values {
                Values::List(lists) | Values::Map(lists) if field.is_repeated() => &lists.items,
                _ => cells,
            };
            let inner = match &elements.values {
                Values::Struct(members) if field.kind.is_message() => {
                    let def = schema.message_def(field.message_id());
                    let inner = Self::bind(schema, def, members, is_lossy);
                    Some(inner.map_err(|error| error.within(&field.name))?)
                }
                _ => None,
            };
            columns.push(Column {
                schema,
                field,
                cells,
                inner,
                rounding: Rounding::new(is_lossy),
            });
        }
        columns.sort_by_key(|column| column.field.number);
        if let Some([column, _]) = columns
            .windows(2)
            .find(|it| it[0].field.index == it[1].field.index)
        {
            let message = format!("two columns stand for {}", column.field.full_name);
            return Err(Error::new(ErrorKind::InvalidValue, message));
        }
        Ok(Self { def, columns })
    }

    /// Of two entries with one key, a reader would drop the first.
    fn check_keys(&self, entries: Range<usize>) -> Result<()> {
        if entries.len() < 2 {
            return Ok(());
        }
        let (key_field, _) = self.def.key_and_value();
        let keys = self
            .columns
            .iter()
            .find(|it| it.field.index == key_field.index);
        let mut met = HashSet::new();
        for row in entries {
            let cell = keys.map_or(Cell::Null, |keys| keys.cells.get(row));
            let key = (convert::bytes(cell).ok(), convert::integer(cell).ok());
            if !met.insert(key) {
                return Err(Error::new(ErrorKind::DataLoss, "this map has a key twice"));
            }
        }
        Ok(())
    }

    #[cold]
    fn rivals(&self, oneof: u16, row: usize) -> Error {
        let is_rival = |it: &&Column<'_>| it.field.oneof == Some(oneof) && !it.cells.is_null(row);
        let names: Vec<_> = self
            .columns
            .iter()
            .filter(is_rival)
            .map(|it| &*it.field.name)
            .collect();
        let message = format!(
            "only one of {} can have a value, as they are the oneof {}",
            names.join(" and "),
            self.def.oneofs[usize::from(oneof)].name
        );
        Error::new(ErrorKind::InvalidValue, message)
    }
}

impl RowWriter for FieldWriter<'_> {
    fn write(&self, row: usize, out: &mut Writer) -> Result<()> {
        let mut oneofs_set = smallvec::SmallVec::<[u16; 8]>::new();
        for column in self
            .columns
            .iter()
            .filter(|column| !column.cells.is_null(row))
        {
            if let Some(oneof) = column.field.oneof {
                if oneofs_set.contains(&oneof) {
                    return Err(self.rivals(oneof, row));
                }
                oneofs_set.push(oneof);
            }
            let written = column.write(row, self.def.is_map_entry, out);
            written.map_err(|error| error.within(&column.field.name))?;
        }
        Ok(())
    }

    fn add_notes(&self, notes: &Notes) {
        for column in &self.columns {
            column.rounding.add_note(&column.field.name, notes);
            if let Some(inner) = &column.inner {
                inner.add_notes(notes);
            }
        }
    }
}

impl Column<'_> {
    fn write(&self, row: usize, is_in_entry: bool, out: &mut Writer) -> Result<()> {
        let cell = self.cells.get(row);
        if !self.field.is_repeated() {
            let omits_zero = self.field.shape == Shape::Implicit && !is_in_entry;
            return self.write_one(cell, row, omits_zero, out);
        }
        let (items, rows) = match cell {
            Cell::List(lists) | Cell::Map(lists) => (&*lists.items, lists.span(row)),
            // A single value stands for a list of one.
            _ => (self.cells, row..row + 1),
        };
        if let (Shape::Map, Some(entries)) = (self.field.shape, &self.inner) {
            entries.check_keys(rows.clone())?;
        }
        if self.field.packed && !rows.is_empty() {
            let frame = out.open(self.field.number, rows.len());
            for row in rows {
                out.number(self.field.kind.wire_type(), self.bits(items.get(row))?);
            }
            out.close(frame);
            return Ok(());
        }
        for (index, row) in rows.enumerate() {
            let written = self.write_one(items.get(row), row, false, out);
            written.map_err(|error| error.within(format_args!("[{index}]")))?;
        }
        Ok(())
    }

    fn write_one(
        &self,
        cell: Cell<'_>,
        row: usize,
        omits_zero: bool,
        out: &mut Writer,
    ) -> Result<()> {
        let FieldDef { number, kind, .. } = *self.field;
        if kind.is_message() {
            return self.write_message(cell, row, out);
        }
        if kind.is_number() {
            let bits = self.bits(cell)?;
            if bits != 0 || !omits_zero {
                out.tag(number, kind.wire_type());
                out.number(kind.wire_type(), bits);
            }
            return Ok(());
        }
        let bytes = convert::bytes(cell)?;
        let is_text = matches!(cell, Cell::Text(_));
        if self.field.checked_utf8 && !is_text && str::from_utf8(bytes).is_err() {
            return Err(misfit(cell, "text in UTF-8"));
        }
        if !bytes.is_empty() || !omits_zero {
            out.delimited(number, bytes);
        }
        Ok(())
    }

    fn write_message(&self, cell: Cell<'_>, row: usize, out: &mut Writer) -> Result<()> {
        let number = self.field.number;
        let is_group = self.field.kind == Kind::Group;
        match (cell, &self.inner) {
            (Cell::Struct(_), Some(inner)) if is_group => {
                out.tag(number, WireType::StartGroup);
                inner.write(row, out)?;
                out.tag(number, WireType::EndGroup);
            }
            (Cell::Struct(_), Some(inner)) => {
                let frame = out.open(number, 0);
                inner.write(row, out)?;
                out.close(frame);
            }
            (Cell::Binary(bytes), _) => {
                self.schema
                    .message_type(self.field.message_id())
                    .decode_slice(bytes)?;
                let payload = if is_group {
                    Payload::Group(bytes)
                } else {
                    Payload::Delimited(bytes)
                };
                out.field(number, payload);
            }
            _ => return Err(misfit(cell, "a struct or a message in binary")),
        }
        Ok(())
    }

    /// A number, a bool or an enum as it is on the wire.
    fn bits(&self, cell: Cell<'_>) -> Result<u64> {
        let kind = self.field.kind;
        let integer = match (kind, cell) {
            (Kind::Float, _) => return Ok(self.rounding.float(cell)?.to_bits().into()),
            (Kind::Double, _) => return Ok(self.rounding.double(cell)?.to_bits()),
            (Kind::Enum, Cell::Text(name)) => self.enum_number(name)?,
            _ => convert::integer(cell)?,
        };
        let bits = match (kind, integer) {
            (Kind::Bool, 0 | 1) => Some(integer as u64),
            _ => kind.integer_bits(integer),
        };
        let bits = bits.ok_or_else(|| out_of_range(cell, kind))?;
        if self.field.closed_enum
            && self
                .enum_type()
                .value_by_number(bits as i32)
                .name()
                .is_none()
        {
            return Err(out_of_range(cell, Printable(self.enum_type().full_name())));
        }
        Ok(bits)
    }

    /// A value that has no name is spelt as its number.
    fn enum_number(&self, name: &[u8]) -> Result<i128> {
        let name = String::from_utf8_lossy(name);
        match name.parse() {
            Ok(number) => Ok(number),
            Err(_) => Ok(self.enum_type().value(&name)?.number().into()),
        }
    }

    fn enum_type(&self) -> EnumType<'_> {
        EnumType::new(self.schema, self.field.enum_id())
    }
}
