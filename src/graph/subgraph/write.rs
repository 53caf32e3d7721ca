//! Writes the nodes that a cut keeps, and its placeholders, as a `GraphDef`.

use hashbrown::{HashMap, HashSet};

use super::{Cut, Port, functions, placeholder};
use crate::error::Printable;
use crate::graph::links::{Source, TOP_LEVEL, attr_in};
use crate::graph::reading::{message, values};
use crate::{DynamicMessage, Result, Value};

impl Cut<'_> {
    pub fn write(&mut self) -> Result<DynamicMessage> {
        let placeholders = self.name_placeholders();
        let mut nodes = Vec::new();
        let mut fed = self.fed.iter().peekable();
        for place in 0..self.is_kept.len() {
            if self.is_kept[place] {
                nodes.push(self.rewired(place, &placeholders)?);
            }
            while let Some(&(_, index)) = fed.next_if(|(node, _)| *node == place) {
                let name = &placeholders[&(place, index)];
                let node = self.links.nodes[place].node;
                let mut placeholder = placeholder::new(node, index, name, &mut self.types)?;
                self.drop_lost_colocations(&mut placeholder)?;
                nodes.push(placeholder);
            }
        }

        // What is not nodes or functions stays: the versions, and fields that we do not know.
        let mut def = self.graph.def().to_message();
        def.clear_field("node")?;
        def.list_mut("node")?.extend(nodes)?;
        let kept = (0..self.is_kept.len()).filter(|&node| self.is_kept[node]);
        functions::prune(&mut def, &self.links, kept)?;
        Ok(def)
    }

    fn name_placeholders(&mut self) -> HashMap<Port, String> {
        let mut names = HashMap::new();
        let mut made_up = HashSet::new();
        for port @ (node, index) in self.fed.clone() {
            let mut name = self.node(node).name().to_owned();
            if index != 0 || self.is_kept[node] {
                name += &format!("_{index}");
                while self.links.top_level_node(&name).is_some() || !made_up.insert(name.clone()) {
                    name += "_input";
                }
                let tensor = self.tensor_name(port);
                self.warn(format!(
                    "the placeholder for {tensor} is called {}",
                    Printable(&name)
                ));
            }
            names.insert(port, name);
        }
        names
    }

    /// A kept node, with its inputs from the placeholders.
    fn rewired(
        &self,
        place: usize,
        placeholders: &HashMap<Port, String>,
    ) -> Result<DynamicMessage> {
        let node = self.node(place);
        let mut def = node.def().to_message();
        for (position, input) in node.inputs().enumerate() {
            let Source::Output(output) = self.links.resolve(TOP_LEVEL, input) else {
                continue;
            };
            let replacement = if !input.starts_with('^') {
                placeholders.get(&(output.node, output.index)).cloned()
            } else if self.is_kept[output.node] {
                None
            } else {
                let first = self.fed.partition_point(|(node, _)| *node < output.node);
                Some(format!("^{}", placeholders[&self.fed[first]]))
            };
            if let Some(replacement) = replacement {
                def.list_mut("input")?.set(position, replacement)?;
            }
        }
        self.drop_lost_colocations(&mut def)?;
        Ok(def)
    }

    /// TensorFlow refuses a node that asks to be placed with one that is not there.
    fn drop_lost_colocations(&self, def: &mut DynamicMessage) -> Result<()> {
        let is_lost = |value: Value<'_>| {
            let location = value.as_bytes().and_then(|it| str::from_utf8(it).ok());
            let Some(name) = location.and_then(|it| it.strip_prefix("loc:@")) else {
                return false;
            };
            let node = self.links.top_level_node(name);
            !node.is_some_and(|node| {
                self.is_kept[node] || self.fed.binary_search(&(node, 0)).is_ok()
            })
        };
        let class = attr_in(def.as_view(), "_class");
        let Some(list) = class.and_then(|value| message(value, "list")) else {
            return Ok(());
        };
        if !values(list, "s").any(is_lost) {
            return Ok(());
        }
        if values(list, "s").all(is_lost) {
            def.map_mut("attr")?.remove("_class");
            return Ok(());
        }
        let class = def.map_mut("attr")?.into_message_mut("_class")?;
        let mut locations = class.into_message_mut("list")?.into_list_mut("s")?;
        locations.retain(|value| !is_lost(value));
        Ok(())
    }
}
