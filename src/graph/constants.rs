//! The constants of a message, under the names by which people ask for them.

use std::collections::HashMap;
use std::fmt;

use super::Graph;
use crate::error::{Error, ErrorKind, Printable, Result};
use crate::message::MessageRef;
use crate::tensor::{Tensor, TensorType};

/// A name and a `TensorProto`, which has not been checked yet.
///
/// ```
/// use tfproto::graph::Constant;
///
/// let graph = tfproto::Schema::latest().message("GraphDef")?.parse_text(
///     "node { name: 'bias' op: 'Const'
///             attr { key: 'value' value { tensor { dtype: DT_FLOAT float_val: 0.5 } } } }",
/// )?;
/// let constants = Constant::all_in(&graph).unwrap();
/// let bias = Constant::find(&constants, "bias")?.tensor()?;
/// assert_eq!(bias.to_vec::<f32>()?, [0.5]);
/// # Ok::<(), tfproto::Error>(())
/// ```
#[derive(Clone)]
pub struct Constant<'a> {
    name: String,
    proto: MessageRef<'a>,
}

impl<'a> Constant<'a> {
    /// The constants of [all graphs](Graph::all_in) in a message, function bodies included; `None`
    /// if its type holds no graphs. A `TensorProto` is itself a constant, named `tensor`.
    pub fn all_in(message: impl Into<MessageRef<'a>>) -> Option<Vec<Self>> {
        let message = message.into();
        if message.type_name() == "tensorflow.TensorProto" {
            return Some(vec![Self {
                name: "tensor".to_owned(),
                proto: message,
            }]);
        }
        let mut uses = HashMap::new();
        let mut constants = Vec::new();
        for graph in Graph::all_in(message)? {
            for (node, proto) in graph.constants() {
                let name = unique_name(node.qualified_name(), &mut uses);
                constants.push(Self { name, proto });
            }
        }
        Some(constants)
    }

    /// The constant that `name` stands for. That may be its tensor's name, `node:0`, or its node's
    /// alone if just one function has it.
    pub fn find<'c>(constants: &'c [Self], name: &str) -> Result<&'c Self> {
        let node = name.strip_suffix(":0").unwrap_or(name);
        if let Some(exact) = constants.iter().find(|constant| constant.name == node) {
            return Ok(exact);
        }
        let has_node = |constant: &&Self| constant.name.split('@').next() == Some(node);
        let in_functions: Vec<_> = constants.iter().filter(has_node).collect();
        match in_functions[..] {
            [only] => Ok(only),
            [first, ..] => {
                let count = in_functions.len();
                let message = format!("{count} functions have a constant `{}`", Printable(node));
                let hint = format!("add the function, as in `{}`", Printable(&first.name));
                let names = in_functions.iter().map(|constant| &constant.name);
                let error = Error::new(ErrorKind::UnknownName, message);
                Err(error.with_hint(hint).with_candidates(names))
            }
            [] => {
                let message = format!("there is no constant `{}`", Printable(name));
                let error = Error::new(ErrorKind::UnknownName, message);
                match most_alike(constants, node) {
                    Some(meant) => Err(error.with_suggestion(meant)),
                    None => Err(error),
                }
            }
        }
    }

    /// The [node's name](super::Node::qualified_name). Where a name comes up again, it gets `#2`,
    /// `#3` and so on.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The same constant under a name that is not `taken`, numbered as any repeated name is.
    pub(crate) fn renamed(mut self, is_taken: impl Fn(&str) -> bool) -> Self {
        let mut numbered = (2_u64..).map(|count| format!("{}#{count}", self.name));
        self.name = numbered.find(|name| !is_taken(name)).unwrap_or_default();
        self
    }

    /// The dtype and the shape that the constant declares.
    pub fn tensor_type(&self) -> TensorType {
        TensorType::from_proto(self.proto)
    }

    /// The values, or an error that names the constant; see [`Tensor::from_proto`].
    pub fn tensor(&self) -> Result<Tensor> {
        Tensor::named(self.proto, &self.name)
    }
}

/// `name`, numbered if it has been used before.
fn unique_name(mut name: String, uses: &mut HashMap<String, usize>) -> String {
    // A numbered name may be in use too.
    loop {
        let count = uses.entry(name.clone()).or_default();
        *count += 1;
        if *count == 1 {
            return name;
        }
        name += &format!("#{count}");
    }
}

/// Names of nodes are long, so likeness is a share of their length, not a count of typos.
fn most_alike<'c>(constants: &'c [Constant<'_>], wanted: &str) -> Option<&'c str> {
    let names = constants.iter().map(Constant::name);
    let scored = names.map(|name| (strsim::normalized_levenshtein(wanted, name), name));
    let (likeness, name) = scored.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (likeness > 0.5).then_some(name)
}

impl fmt::Debug for Constant<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Constant({:?}, {})", self.name, self.tensor_type())
    }
}
