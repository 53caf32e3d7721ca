//! The places in a graph or a model where a name may stand that TensorFlow has generated.

use crate::display::sorted_entries;
use crate::error::Result;
use crate::graph::reading;
use crate::message::{DynamicMessage, List, Map, MessageRef, NewValue, Value};
use crate::schema::Field;

/// The sorts of names. Equal names of two sorts have nothing to do with each other.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// A function, or an op that stands where one could.
    Function,
    /// What ties nodes together across functions, such as a table's `shared_name`.
    Label,
    /// An argument or a node of one function.
    Local,
    /// The number that a function's captured tensor has in place of a name.
    Counter,
}

/// What a value lies in.
#[derive(Clone, Copy, Default)]
pub(super) struct Context<'a> {
    pub function: Option<&'a str>,
    pub node: &'a str,
    pub op: &'a str,
    /// The name of an attr, or of a list of arguments.
    pub slot: &'a str,
}

/// One occurrence of a name.
#[derive(Clone, Copy)]
pub(super) struct Mention<'a> {
    pub kind: Kind,
    pub name: &'a str,
    /// The field's name with its type's, such as `NodeDef.op`.
    pub field: &'a str,
    pub context: Context<'a>,
}

/// Gives the new name for a mention, if it is to have one.
type Rename<'a, 'r> = &'r mut dyn FnMut(Mention<'a>) -> Option<String>;

/// Types that mention nothing, and may be large.
const LEAVES: [&str; 4] = [
    "tensorflow.TensorProto",
    "tensorflow.TensorShapeProto",
    "tensorflow.OpList",
    "tensorflow.StructuredValue",
];

/// Every mention in a message. The entries of maps come in the order of their keys.
pub(super) fn all_in(message: MessageRef<'_>) -> Result<Vec<Mention<'_>>> {
    let mut mentions = Vec::new();
    renamed(message, &mut |mention| {
        mentions.push(mention);
        None
    })?;
    Ok(mentions)
}

/// A copy of the message with the names that `rename` gives, unless it gives none.
pub(super) fn renamed<'a>(
    message: MessageRef<'a>,
    rename: Rename<'a, '_>,
) -> Result<Option<DynamicMessage>> {
    Renamer { rename }.message(message, Context::default())
}

/// What the strings of a field name. Of a map, that goes for the keys too.
fn kind_in(field: &str, context: Context<'_>) -> Option<Kind> {
    match field {
        "OpDef.name"
        | "NodeDef.op"
        | "NameAttrList.name"
        | "NodeDef.ExperimentalDebugInfo.original_func_names"
        | "GradientDef.function_name"
        | "GradientDef.gradient_func"
        | "RegisteredGradient.gradient_func"
        | "SavedObjectGraph.concrete_functions"
        | "SavedFunction.concrete_functions"
        | "SavedBareConcreteFunction.concrete_function_name"
        | "CapturedTensor.concrete_function" => Some(Kind::Function),
        "RegisteredGradient.registered_op_type" => Some(Kind::Label),
        "OpDef.ArgDef.name"
        | "OpDef.control_output"
        | "NodeDef.name"
        | "NodeDef.input"
        | "FunctionDef.ret"
        | "FunctionDef.control_ret" => context.function.map(|_| Kind::Local),
        "AttrValue.s" => kind_in_attr(context),
        _ => None,
    }
}

fn kind_in_attr(context: Context<'_>) -> Option<Kind> {
    match context.slot {
        "forward_function_name" | "backward_function_name" => Some(Kind::Function),
        "_gradient_op_type" | "api_implements" => Some(Kind::Label),
        // A variable's `shared_name` is the name that its author gave it.
        "shared_name" if context.op.contains("HashTable") => Some(Kind::Label),
        "_user_specified_name" if context.function.is_some() => Some(Kind::Counter),
        _ => None,
    }
}

impl<'a> Context<'a> {
    fn inside(mut self, message: MessageRef<'a>) -> Self {
        match message.type_name() {
            "tensorflow.FunctionDef" => {
                let signature = reading::message(message, "signature");
                self.function = signature.map(|signature| reading::text(signature, "name"));
            }
            "tensorflow.NodeDef" => {
                self.node = reading::text(message, "name");
                self.op = reading::text(message, "op");
            }
            _ => {}
        }
        self
    }

    fn in_slot(self, slot: &'a str) -> Self {
        Self { slot, ..self }
    }
}

/// Copies only the messages in which something changes.
struct Renamer<'a, 'r> {
    rename: Rename<'a, 'r>,
}

impl<'a> Renamer<'a, '_> {
    fn message(
        &mut self,
        message: MessageRef<'a>,
        context: Context<'a>,
    ) -> Result<Option<DynamicMessage>> {
        if LEAVES.contains(&message.type_name()) {
            return Ok(None);
        }
        let context = context.inside(message);
        let mut draft = Draft {
            original: message,
            edited: None,
        };
        for (field, value) in message.fields() {
            match value {
                Value::List(list) => self.list(list, context, &mut draft)?,
                Value::Map(map) => self.map(map, context, &mut draft)?,
                _ => {
                    if let Some(value) = self.value(field, value, context)? {
                        draft.edit().set(field, value)?;
                    }
                }
            }
        }
        Ok(draft.edited)
    }

    fn list(&mut self, list: List<'a>, context: Context<'a>, draft: &mut Draft<'a>) -> Result<()> {
        let field = list.field();
        let context = match field.name() {
            slot @ ("input_arg" | "output_arg") => context.in_slot(slot),
            _ => context,
        };
        for (index, element) in list.iter().enumerate() {
            if let Some(element) = self.value(field, element, context)? {
                draft.edit().list_mut(field)?.set(index, element)?;
            }
        }
        Ok(())
    }

    fn map(&mut self, map: Map<'a>, context: Context<'a>, draft: &mut Draft<'a>) -> Result<()> {
        let field = map.field();
        let mut entries = Vec::new();
        let mut has_changed = false;
        for (key, value) in sorted_entries(map) {
            let inside = context.in_slot(key.as_str().unwrap_or_default());
            let new_key = self.value(field, key, context)?;
            let new_value = self.value(field, value, inside)?;
            has_changed |= new_key.is_some() || new_value.is_some();
            let key = new_key.unwrap_or(key.into());
            entries.push((key, new_value.unwrap_or(value.into())));
        }
        if has_changed {
            // One key's new name may be another's old one.
            let mut map = draft.edit().map_mut(field)?;
            map.clear();
            map.extend(entries)?;
        }
        Ok(())
    }

    fn value(
        &mut self,
        field: Field<'a>,
        value: Value<'a>,
        context: Context<'a>,
    ) -> Result<Option<NewValue<'a>>> {
        if let Value::Message(message) = value {
            return Ok(self.message(message, context)?.map(NewValue::from));
        }
        Ok(self.text(field, value, context).map(NewValue::from))
    }

    fn text(&mut self, field: Field<'a>, value: Value<'a>, context: Context<'a>) -> Option<String> {
        let field = field.full_name().strip_prefix("tensorflow.")?;
        let kind = kind_in(field, context)?;
        let text = str::from_utf8(value.as_bytes()?).ok()?;
        let name = match kind {
            Kind::Local => reading::node_name(text),
            _ => text,
        };
        let mention = Mention {
            kind,
            name,
            field,
            context,
        };
        let new_name = (self.rename)(mention)?;
        Some(text.replacen(name, &new_name, 1))
    }
}

/// A message that is copied when it is first edited.
struct Draft<'a> {
    original: MessageRef<'a>,
    edited: Option<DynamicMessage>,
}

impl Draft<'_> {
    fn edit(&mut self) -> &mut DynamicMessage {
        let original = self.original;
        self.edited.get_or_insert_with(|| original.to_message())
    }
}
