//! The nodes of a graph or of one function, and the rules for their names and their inputs.

use std::ops::Range;
use std::rc::Rc;

use super::cycles::{self, Edge};
use super::names::Naming;
use super::ports::{Declaration, Declarations, Mismatch, Ports};
use super::{Faults, Rule};
use crate::Value;
use crate::error::{Count, Printable};
use crate::graph::reading::{message, values};
use crate::graph::scope::{Reference, Scope, Target, split_index};
use crate::graph::{Function, Graph, Node};

/// Nodes that can name each other.
pub(super) struct Body<'a> {
    pub members: Vec<Member<'a>>,
    scope: Scope<'a>,
    /// `None` for a graph's own nodes.
    pub signature: Option<Signature<'a>>,
}

pub(super) struct Member<'a> {
    pub node: Node<'a>,
    /// `None` if the op is not known.
    pub declaration: Option<Rc<Declaration<'a>>>,
    outputs: Option<Rc<Ports>>,
}

/// A function, as its body sees it: the values of its attrs are up to each caller.
pub(super) struct Signature<'a> {
    pub declaration: Declaration<'a>,
    inputs: Option<Rc<Ports>>,
}

/// What an input names.
pub(super) struct Source<'b> {
    /// `None` for an argument of the function.
    member: Option<usize>,
    /// The ports that it takes, if they are known. In a function one input can take a whole list.
    pub tensors: Option<(&'b Ports, Range<u64>)>,
}

/// Why an input names nothing.
#[derive(Clone, Copy)]
pub(super) enum Miss {
    NoNode,
    NoOutput,
}

impl Miss {
    /// Words to follow the name.
    pub fn words(self) -> &'static str {
        match self {
            Self::NoNode => "which is no node",
            Self::NoOutput => "which is no output of that node",
        }
    }
}

impl<'a> Body<'a> {
    pub fn of_graph(graph: Graph<'a>, declarations: &mut Declarations<'a>) -> Self {
        Self::new(graph.own_nodes(), Scope::of_graph(graph), declarations)
    }

    pub fn of_function(function: Function<'a>, declarations: &mut Declarations<'a>) -> Self {
        // Without a signature, the `FunctionDef` itself reads as one that declares nothing.
        let declaration = Declaration::of_op(function.signature().unwrap_or(function.def()));
        let signature = Signature {
            inputs: declaration.inputs.ports(|_| None),
            declaration,
        };
        Self {
            signature: Some(signature),
            ..Self::new(function.nodes(), Scope::of_function(function), declarations)
        }
    }

    fn new(
        nodes: impl Iterator<Item = Node<'a>>,
        scope: Scope<'a>,
        declarations: &mut Declarations<'a>,
    ) -> Self {
        let mut members = Vec::new();
        for node in nodes {
            let declaration = declarations.get(node.op());
            let outputs = declaration
                .as_ref()
                .and_then(|it| it.outputs.ports(|name| it.attr_of(node, name)));
            members.push(Member {
                node,
                declaration,
                outputs,
            });
        }
        Self {
            members,
            scope,
            signature: None,
        }
    }

    pub fn has_node(&self, name: &str) -> bool {
        self.scope.node(name).is_some()
    }

    /// Whether the body is that of a function with such an attr.
    pub fn declares_attr(&self, name: &str) -> bool {
        let signature = self.signature.as_ref();
        signature.is_some_and(|it| it.declaration.attrs.contains_key(name))
    }

    /// What a data input names.
    pub fn resolve(&self, input: &str) -> Result<Source<'_>, Miss> {
        let Reference { target, index } = self.scope.resolve(input).ok_or(Miss::NoNode)?;
        match target {
            Target::Argument(argument) => {
                let inputs = self.signature.as_ref().and_then(|it| it.inputs.as_deref());
                let all = inputs.map(|ports| (ports, ports.of_argument(argument)));
                Source::select(None, all, index)
            }
            Target::Node { position, output } if self.signature.is_some() => {
                let all = self.members[position].output_named(output)?;
                Source::select(Some(position), all, index)
            }
            Target::Node { position, .. } => {
                let outputs = self.members[position].outputs.as_deref();
                let all = outputs.map(|ports| (ports, 0..ports.count()));
                Source::select(Some(position), all, index.or(Some(0)))
            }
        }
    }

    pub fn check(&self, naming: Naming, faults: &mut Faults) {
        let mut edges = Vec::new();
        for (index, member) in self.members.iter().enumerate() {
            self.check_name(index, naming, faults);
            let mut incoming = Vec::new();
            self.check_data_inputs(member, &mut incoming, faults);
            self.check_control_inputs(member.node, &mut incoming, faults);
            edges.push(incoming);
            // The runtime has placed its nodes, and pruned those that they were placed with.
            if naming == Naming::Import {
                self.check_colocation(member.node, faults);
            }
        }
        let nodes: Vec<_> = self.members.iter().map(|member| member.node).collect();
        cycles::check(&nodes, &edges, faults);
    }

    fn check_name(&self, index: usize, naming: Naming, faults: &mut Faults) {
        let node = self.members[index].node;
        let name = node.name();
        if !naming.allows(name) {
            let words = match name {
                "" => "the node has no name".to_owned(),
                _ => format!("`{}` is not a valid name for a node", Printable(name)),
            };
            faults.add_at(Rule::NodeName, node, "name", words);
        } else if self.scope.node(name) != Some(index) {
            let words = format!("an earlier node is also called {name}");
            faults.add_at(Rule::UniqueName, node, "name", words);
        } else if self.scope.argument(name).is_some() {
            let words = format!("an argument of the function is also called {name}");
            faults.add_at(Rule::UniqueName, node, "name", words);
        }
    }

    fn check_data_inputs(&self, member: &Member<'a>, edges: &mut Vec<Edge>, faults: &mut Faults) {
        let node = member.node;
        let op = Printable(node.op());
        let mut sources = Vec::new();
        for (position, input) in node.inputs().enumerate() {
            if input.starts_with('^') {
                continue;
            }
            let source = self.resolve(input);
            if let Err(miss) = source {
                note_miss(node, position, input, miss, faults);
            }
            let source = source.ok();
            edges.push(Edge::Data(source.as_ref().and_then(|it| it.member)));
            sources.push((position, input, source.and_then(|it| it.tensors)));
        }

        let Some(declaration) = &member.declaration else {
            return;
        };
        let Some(ports) = declaration
            .inputs
            .ports(|name| declaration.attr_of(node, name))
        else {
            return;
        };
        let mut count: u64 = 0;
        let mut mismatches = Vec::new();
        for (position, input, tensors) in sources {
            let Some((outputs, range)) = tensors else {
                // In a function, what has no index may be a list of any length.
                if self.signature.is_some() && split_index(input).1.is_none() {
                    return;
                }
                count = count.saturating_add(1);
                continue;
            };
            if let Some(mismatch) = ports.mismatch(count, outputs, range.clone()) {
                mismatches.push((position, input, mismatch));
            }
            count = count.saturating_add(range.end - range.start);
        }

        // With an input too many or too few, the types of the others mean little.
        if count != ports.count() {
            let wanted = Count(ports.count());
            let inputs = if ports.count() == 1 {
                "input"
            } else {
                "inputs"
            };
            let words = format!("{op} needs {wanted} {inputs} and gets {}", Count(count));
            return faults.add_at(Rule::InputCount, node, "input", words);
        }
        for (position, input, mismatch) in mismatches {
            let Mismatch {
                port,
                wanted,
                given,
            } = mismatch;
            let input = Printable(input);
            let words =
                format!("input {port} of {op} needs {wanted} and gets {given} from {input}");
            faults.add_at(Rule::InputType, node, &format!("input[{position}]"), words);
        }
    }

    fn check_control_inputs(&self, node: Node<'a>, edges: &mut Vec<Edge>, faults: &mut Faults) {
        let mut follows_control = false;
        for (position, input) in node.inputs().enumerate() {
            let Some(name) = input.strip_prefix('^') else {
                if follows_control {
                    let words = format!("the input {} follows a control input", Printable(input));
                    faults.add_at(
                        Rule::ControlOrder,
                        node,
                        &format!("input[{position}]"),
                        words,
                    );
                    follows_control = false;
                }
                continue;
            };
            follows_control = true;
            match self.scope.node(name) {
                Some(member) => edges.push(Edge::Control(member)),
                None if self.scope.argument(name).is_some() => {}
                None => note_miss(node, position, input, Miss::NoNode, faults),
            }
        }
    }

    fn check_colocation(&self, node: Node<'a>, faults: &mut Faults) {
        let Some(groups) = node.attr("_class").and_then(|value| message(value, "list")) else {
            return;
        };
        for group in values(groups, "s").filter_map(Value::as_bytes) {
            let Some(name) = group.strip_prefix(b"loc:@") else {
                continue;
            };
            let name = String::from_utf8_lossy(name);
            if !self.has_node(&name) {
                let name = Printable(&name);
                let words = format!("the node is to be placed with {name}, which is no node");
                faults.add_at(Rule::Colocation, node, "attr[_class]", words);
            }
        }
    }
}

impl Member<'_> {
    /// The ports of one of the op's output arguments, if they are known.
    fn output_named(&self, name: &str) -> Result<Option<(&Ports, Range<u64>)>, Miss> {
        let Some(declaration) = &self.declaration else {
            return Ok(None);
        };
        let argument = declaration.outputs.index_of(name).ok_or(Miss::NoOutput)?;
        let outputs = self.outputs.as_deref();
        Ok(outputs.map(|ports| (ports, ports.of_argument(argument))))
    }
}

impl<'b> Source<'b> {
    /// The tensor at `index` among `all`, or without an index all of them.
    fn select(
        member: Option<usize>,
        all: Option<(&'b Ports, Range<u64>)>,
        index: Option<u64>,
    ) -> Result<Self, Miss> {
        let tensors = match (all, index) {
            (Some((ports, range)), Some(index)) => {
                if index >= range.end - range.start {
                    return Err(Miss::NoOutput);
                }
                let port = range.start + index;
                Some((ports, port..port + 1))
            }
            (all, _) => all,
        };
        Ok(Self { member, tensors })
    }
}

fn note_miss(node: Node<'_>, position: usize, input: &str, miss: Miss, faults: &mut Faults) {
    let rule = match miss {
        Miss::NoNode => Rule::InputNode,
        Miss::NoOutput => Rule::InputOutput,
    };
    let words = format!("an input names {}, {}", Printable(input), miss.words());
    faults.add_at(rule, node, &format!("input[{position}]"), words);
}
