//! Copies a message into a target's type, field by field on the wire, and reports what differs.
//!
//! Checking and migrating are this one walk, so a verdict cannot disagree with a migration. Working
//! on the wire keeps the order of fields and maps, and all that no schema explains.

use std::rc::Rc;

use bytes::Bytes;
use hashbrown::{HashMap, HashSet};

use super::compatibility::reads_on_the_wire;
use super::payload::{accepts, numbers, repeats_singular_field, says_nothing, scalar_in};
use super::route::{self, Plan, Remark, Route};
use super::{Finding, FindingKind, Report, Target, Verdict, graph};
use crate::graph::{OpDefs, holds_nodes, reading};
use crate::message::Trail;
use crate::schema::{FieldDef, MessageId, WellKnown};
use crate::wire::{Payload, Reader, WireField, WireType, Writer};
use crate::{ErrorKind, Field, Kind, MessageRef, MessageType, Result};

/// A MetaGraph's record of its producer's ops. It names every type that each op allowed, used or
/// not, and TensorFlow loads a model whatever it says.
const PRODUCER_OPS: &str = "tensorflow.MetaGraphDef.MetaInfoDef.stripped_op_list";

/// Longer attrs are mostly weights, which do not repeat.
const LONGEST_REMEMBERED: usize = 512;

/// `message` as the bytes of a `ty`, with all that a lossy migration would do to it.
pub(super) fn rewrite(
    message: MessageRef<'_>,
    ty: &MessageType,
    target: &Target,
) -> Result<(Vec<u8>, Report)> {
    let input = Bytes::from(message.encode_to_vec()?);
    let mut rewriter = Rewriter {
        target,
        report: Report::default(),
        plans: HashMap::new(),
        unremarkable: HashSet::new(),
    };
    let producer = OpDefs::of(message.schema());
    let place = Place {
        trail: &Trail::Root,
        depth: 0,
        producer: &producer,
        in_graph: false,
        is_advisory: false,
    };
    let mut out = Writer::with_capacity(input.len());
    rewriter.message(&input, &message.message_type(), ty, place, &mut out)?;
    Ok((out.finish(), rewriter.report))
}

struct Rewriter<'a> {
    target: &'a Target,
    report: Report,
    plans: HashMap<(MessageId, MessageId), Rc<Plan>>,
    /// The entries of a graph's maps that needed no change. A graph repeats a few attrs thousands of times.
    unremarkable: HashSet<(MessageId, Bytes)>,
}

/// Where the walk stands, and what it knows from the messages around it.
#[derive(Clone, Copy)]
struct Place<'a> {
    trail: &'a Trail<'a>,
    depth: usize,
    producer: &'a OpDefs,
    /// Whether the nodes in here have been checked already, with their graph.
    in_graph: bool,
    /// Whether the target does without whatever it lacks in here.
    is_advisory: bool,
}

/// One message on its way over.
struct Transfer<'a> {
    input: &'a Bytes,
    old: &'a MessageType,
    new: &'a MessageType,
    /// How many values each old field has had so far.
    counts: Vec<usize>,
    /// For each new field, the old one that fills it.
    filled_by: Vec<Option<u16>>,
}

impl Rewriter<'_> {
    /// Writes the fields of `input`, a valid `old`, as those of a `new`.
    fn message(
        &mut self,
        input: &Bytes,
        old: &MessageType,
        new: &MessageType,
        place: Place<'_>,
        out: &mut Writer,
    ) -> Result<()> {
        if place.depth > old.schema().limits().max_depth() {
            return Err(old.schema().limits().too_deep().within(place.trail));
        }
        let plan = self.plans.entry((old.def().id, new.def().id));
        let plan = Rc::clone(plan.or_insert_with(|| Plan::new(old, new, self.target).into()));
        let (input, producer) = self.prepare(input, old, place)?;
        let in_graph = place.in_graph || holds_nodes(old.full_name());
        let place = Place {
            producer: producer.as_ref().unwrap_or(place.producer),
            in_graph,
            ..place
        };

        let (counts, filled_by) = (vec![0; old.fields().len()], vec![None; new.fields().len()]);
        let mut transfer = Transfer {
            input: &input,
            old,
            new,
            counts,
            filled_by,
        };
        for wire in Reader::new(&input) {
            match old
                .def()
                .field_by_number(wire.number)
                .filter(|def| accepts(def, wire.payload))
            {
                Some(def) => self.field(
                    &mut transfer,
                    def,
                    &plan.routes[usize::from(def.index)],
                    &wire,
                    place,
                    out,
                )?,
                None => self.unknown_field(&transfer, &wire, place, out),
            }
        }
        self.absent_fields(&mut transfer, &plan, place, out);
        Ok(())
    }

    /// The bytes to walk, with the attrs of a graph mended, and the producer's ops if they are in there.
    fn prepare(
        &mut self,
        input: &Bytes,
        ty: &MessageType,
        place: Place<'_>,
    ) -> Result<(Bytes, Option<OpDefs>)> {
        let mut input = input.clone();
        if repeats_singular_field(&input, ty) {
            input = ty.decode(input)?.encode_canonical()?.into();
        }
        let mut producer = None;
        if ty.full_name() == "tensorflow.MetaGraphDef" {
            let meta_graph = ty.decode(input.clone())?;
            let info = reading::message(meta_graph.as_view(), "meta_info_def");
            if let Some(op_list) = info.and_then(|info| reading::message(info, "stripped_op_list"))
            {
                producer.insert(place.producer.clone()).add(op_list);
            }
        } else if !place.in_graph && holds_nodes(ty.full_name()) {
            let (graph, path) = (ty.decode(input.clone())?, place.trail.to_string());
            if let Some(edited) =
                graph::adapt(&graph, path, place.producer, self.target, &mut self.report)?
            {
                input = edited.encode_to_vec()?.into();
            }
        }
        Ok((input, producer))
    }

    fn field(
        &mut self,
        transfer: &mut Transfer<'_>,
        def: &FieldDef,
        route: &Route<u16>,
        wire: &WireField<'_>,
        place: Place<'_>,
        out: &mut Writer,
    ) -> Result<()> {
        let old = Field::new(transfer.old.schema(), def);
        // A path goes from a map's key straight into its value, and from an `Any` into its message.
        let is_transparent = transfer.old.def().is_map_entry
            || transfer.old.def().well_known == Some(WellKnown::Any);
        let trail = if is_transparent {
            *place.trail
        } else {
            Trail::Field(place.trail, def)
        };
        let place = Place {
            trail: &trail,
            is_advisory: place.is_advisory || *def.full_name == *PRODUCER_OPS,
            ..place
        };
        let index = transfer.counts[usize::from(def.index)];
        let count = if def.kind.is_number() {
            numbers(def.kind, wire.payload).count()
        } else {
            1
        };
        transfer.counts[usize::from(def.index)] += count;

        let Some(new) = self.destination(transfer, old, route, wire, index..index + count, place)
        else {
            return Ok(());
        };
        let (Payload::Delimited(content) | Payload::Group(content)) = wire.payload else {
            self.numbers(old, new, wire, index, place, out);
            return Ok(());
        };
        if def.kind.is_number() {
            self.numbers(old, new, wire, index, place, out);
            return Ok(());
        }
        let element = match old.map_key_and_value() {
            Some((key, _)) => Trail::Key(&trail, key.kind(), scalar_in(content, key.def)),
            None if old.is_list() => Trail::Index(&trail, index),
            None => trail,
        };
        let place = Place {
            trail: &element,
            depth: place.depth + 1,
            ..place
        };
        let content = transfer.input.slice_ref(content);
        match old
            .message_type()
            .zip(new.message_type())
            .or_else(|| self.embedded(transfer, old, &content, place))
        {
            Some((old_type, new_type)) => {
                self.nested(&content, &old_type, &new_type, new, place, out)?
            }
            None => self.string(old, new, &content, place, out),
        }
        Ok(())
    }

    /// The field that takes the values `indexes` of `old`, if there is one and it has room for them.
    fn destination<'t>(
        &mut self,
        transfer: &mut Transfer<'t>,
        old: Field<'_>,
        route: &Route<u16>,
        wire: &WireField<'_>,
        indexes: std::ops::Range<usize>,
        place: Place<'_>,
    ) -> Option<Field<'t>> {
        match route.remark.clone().filter(|_| indexes.start == 0) {
            Some((FindingKind::Dropped, words)) if says_nothing(old, wire.payload) => {
                self.note(
                    place,
                    (
                        FindingKind::Stripped,
                        format!("{words}, and it holds its default"),
                    ),
                );
            }
            remark => remark
                .into_iter()
                .for_each(|remark| self.note(place, remark)),
        }
        let new = Field::new(transfer.new.schema(), transfer.new.def().field(route.to?));
        let mut rivals = new
            .oneof()
            .into_iter()
            .flat_map(|oneof| oneof.fields())
            .chain([new]);
        let rival = rivals.find_map(|it| {
            transfer.filled_by[usize::from(it.def.index)].filter(|&by| by != old.def.index)
        });
        let obstacle = match rival {
            Some(rival) => format!(
                "cannot be set along with {}",
                transfer.old.def().field(rival).name
            ),
            None if indexes.end > 1 && !new.def.is_repeated() => "holds only one value".to_owned(),
            None => {
                transfer.filled_by[usize::from(new.def.index)] = Some(old.def.index);
                if old.def.is_repeated() != new.def.is_repeated()
                    || (old.kind() == Kind::Group) != (new.kind() == Kind::Group)
                {
                    let words = format!(
                        "field {} is laid out differently in {}",
                        old.full_name(),
                        self.target
                    );
                    self.note(place, (FindingKind::Converted, words));
                }
                return Some(new);
            }
        };
        self.note(
            place,
            (
                FindingKind::Dropped,
                format!("field {} {obstacle} in {}", old.full_name(), self.target),
            ),
        );
        None
    }

    fn nested(
        &mut self,
        content: &Bytes,
        old_type: &MessageType,
        new_type: &MessageType,
        field: Field<'_>,
        place: Place<'_>,
        out: &mut Writer,
    ) -> Result<()> {
        if field.kind() == Kind::Group {
            out.tag(field.number(), WireType::StartGroup);
            self.message(content, old_type, new_type, place, out)?;
            out.tag(field.number(), WireType::EndGroup);
        } else if field
            .map_key_and_value()
            .is_some_and(|(_, value)| !value.kind().is_message())
        {
            // An entry that lost its key or value would read as one with zero there, so it goes whole.
            let (mut entry, before) = (Writer::default(), self.report.findings().len());
            self.message(content, old_type, new_type, place, &mut entry)?;
            if self.report.findings()[before..]
                .iter()
                .all(|finding| finding.kind != FindingKind::Dropped)
            {
                out.delimited(field.number(), &entry.finish());
            }
        } else {
            let is_attr = place.in_graph && field.is_map() && content.len() <= LONGEST_REMEMBERED;
            let attr = is_attr.then(|| (old_type.def().id, content.clone()));
            if attr
                .as_ref()
                .is_some_and(|attr| self.unremarkable.contains(attr))
            {
                out.delimited(field.number(), content);
                return Ok(());
            }
            let (frame, before) = (
                out.open(field.number(), content.len()),
                self.report.findings().len(),
            );
            self.message(content, old_type, new_type, place, out)?;
            out.close(frame);
            self.unremarkable
                .extend(attr.filter(|_| self.report.findings().len() == before));
        }
        Ok(())
    }

    /// The old and new type of the message that a bytes field holds, as in an `Any` or a collection.
    fn embedded(
        &mut self,
        transfer: &Transfer<'_>,
        field: Field<'_>,
        content: &Bytes,
        place: Place<'_>,
    ) -> Option<(MessageType, MessageType)> {
        let (source, target) = (transfer.old.schema(), &self.target.schema);
        let is_any =
            transfer.old.def().well_known == Some(WellKnown::Any) && field.kind() == Kind::Bytes;
        let id = match is_any {
            true => source
                .resolve_url(
                    str::from_utf8(scalar_in(transfer.input, transfer.old.def().field(0)).bytes())
                        .ok()?,
                )
                .ok(),
            false => source.embedded_in(field.def, place.trail.nearest_key()),
        };
        let old = source.message_type(id?);
        old.decode(content.clone()).ok()?;
        let new = target
            .message_id(old.full_name())
            .map(|id| target.message_type(id));
        if new.is_none() {
            self.note(
                place,
                (
                    FindingKind::Unsupported,
                    format!("the embedded type {old} is not in {}", self.target),
                ),
            );
        }
        Some((old, new?))
    }

    fn string(
        &mut self,
        old: Field<'_>,
        new: Field<'_>,
        content: &[u8],
        place: Place<'_>,
        out: &mut Writer,
    ) {
        let words = || {
            format!(
                "field {} is of type {} in {}",
                old.full_name(),
                new.kind(),
                self.target
            )
        };
        if new.checks_utf8() && str::from_utf8(content).is_err() {
            return self.note(
                place,
                (
                    FindingKind::Dropped,
                    format!("{}, and this is not UTF-8", words()),
                ),
            );
        }
        if old.kind() != new.kind() {
            self.note_as(
                place,
                (FindingKind::Converted, words()),
                self.target.reads_names,
            );
        }
        out.delimited(new.number(), content);
    }

    /// One number, or a packed run of them that starts at `first_index`.
    fn numbers(
        &mut self,
        old: Field<'_>,
        new: Field<'_>,
        wire: &WireField<'_>,
        first_index: usize,
        place: Place<'_>,
        out: &mut Writer,
    ) {
        if old.kind() == new.kind() && old.kind() != Kind::Enum && old.is_list() == new.is_list() {
            return out.field(new.number(), wire.payload);
        }
        let is_packed = matches!(wire.payload, Payload::Delimited(_)) && new.is_list();
        let frame = is_packed.then(|| out.open(new.number(), wire.span.end - wire.value_start));
        for (index, bits) in (first_index..).zip(numbers(old.kind(), wire.payload)) {
            let Route { to, remark } = route::number(old, new, bits, self.target);
            let trail = if old.is_list() {
                Trail::Index(place.trail, index)
            } else {
                *place.trail
            };
            match remark {
                // One conversion speaks for a whole list, and does no harm where the bytes stay the same.
                Some(remark @ (FindingKind::Converted, _)) if index == 0 => {
                    self.note_as(
                        place,
                        remark,
                        !reads_on_the_wire(old.kind(), new.kind()) || to != Some(bits),
                    );
                }
                None | Some((FindingKind::Converted, _)) => {}
                Some(remark) => self.note(
                    Place {
                        trail: &trail,
                        ..place
                    },
                    remark,
                ),
            }
            if let Some(bits) = to {
                if !is_packed {
                    out.tag(new.number(), new.kind().wire_type());
                }
                out.number(new.kind().wire_type(), bits);
            }
        }
        frame.into_iter().for_each(|frame| out.close(frame));
    }

    fn unknown_field(
        &mut self,
        transfer: &Transfer<'_>,
        wire: &WireField<'_>,
        place: Place<'_>,
        out: &mut Writer,
    ) {
        let (number, ty, target) = (wire.number, transfer.old, self.target);
        let raw = &transfer.input[wire.span.clone()];
        match transfer
            .new
            .def()
            .field_by_number(number)
            .filter(|def| accepts(def, wire.payload))
        {
            // The items of a message set look like unknown groups.
            None if ty.def().is_message_set => {}
            None => self.note(
                place,
                (
                    FindingKind::Unrecognized,
                    format!("{ty} has no field number {number}, here or in {target}"),
                ),
            ),
            Some(def) => {
                let words = format!(
                    "{ty} has no field number {number} in {}, and {target} takes it for {}",
                    ty.schema(),
                    def.name
                );
                if transfer
                    .new
                    .decode_slice(raw)
                    .is_err_and(|error| error.kind() != ErrorKind::MissingRequired)
                {
                    return self.note(
                        place,
                        (FindingKind::Dropped, format!("{words}, which it is not")),
                    );
                }
                self.record(
                    place,
                    (FindingKind::Unrecognized, words),
                    Verdict::Compatible,
                );
            }
        }
        out.raw(raw);
    }

    /// Writes out the defaults that the target would read differently, and notes what it requires.
    fn absent_fields(
        &mut self,
        transfer: &mut Transfer<'_>,
        plan: &Plan,
        place: Place<'_>,
        out: &mut Writer,
    ) {
        for default in &plan.changed_defaults {
            let filled_by = &mut transfer.filled_by[usize::from(default.new)];
            if transfer.counts[usize::from(default.old)] == 0 && filled_by.is_none() {
                *filled_by = Some(default.old);
                out.raw(&default.encoded);
                let trail = Trail::Field(place.trail, transfer.old.def().field(default.old));
                default.remarks.iter().for_each(|remark| {
                    self.note(
                        Place {
                            trail: &trail,
                            ..place
                        },
                        remark.clone(),
                    )
                });
            }
        }
        for &index in plan
            .required
            .iter()
            .filter(|&&index| transfer.filled_by[usize::from(index)].is_none())
        {
            let words = format!(
                "field {} is required in {}",
                transfer.new.def().field(index).full_name,
                self.target
            );
            self.note(place, (FindingKind::Unsupported, words));
        }
    }

    fn note(&mut self, place: Place<'_>, remark: Remark) {
        let needs_migration = match remark.0 {
            FindingKind::Renamed => self.target.reads_names,
            FindingKind::Renumbered => !self.target.reads_names,
            _ => true,
        };
        self.note_as(place, remark, needs_migration);
    }

    fn note_as(&mut self, place: Place<'_>, (kind, message): Remark, needs_migration: bool) {
        use FindingKind::*;
        let mended = |needed| {
            if needed {
                Verdict::Migratable
            } else {
                Verdict::Compatible
            }
        };
        let (kind, verdict) = match kind {
            Dropped | Stripped if place.is_advisory => (Stripped, mended(self.target.reads_names)),
            Unrecognized if place.is_advisory => (kind, Verdict::Compatible),
            Dropped | Unsupported | CustomOp | Unrecognized => (kind, Verdict::Incompatible),
            Renamed | Renumbered | Converted | Stripped | DefaultWritten | Ambiguous => {
                (kind, mended(needs_migration))
            }
        };
        self.record(place, (kind, message), verdict);
    }

    fn record(&mut self, place: Place<'_>, (kind, message): Remark, verdict: Verdict) {
        self.report.add(Finding::new(
            place.trail.to_string(),
            message,
            kind,
            verdict,
        ));
    }
}
