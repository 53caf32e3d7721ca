//! DOT and Mermaid. Boxes are known by number, so text from a file is only ever in a quoted label.

use super::Drawing;
use super::body::Dependency;
use super::fold::Look;

const DOT_STYLE: &str = r##"  graph [fontname="Helvetica", fontsize=10, labelloc=t, nodesep=0.2, ranksep=0.12];
  node [fontname="Helvetica", fontsize=10, shape=box, style=filled, fillcolor=white, height=0.15, margin="0.08,0.01"];
  edge [arrowsize=0.45];
"##;

impl Drawing {
    /// The drawing in Graphviz's language.
    pub fn to_dot(&self) -> String {
        let mut dot = format!("digraph {{\n{DOT_STYLE}");
        if !self.caption.is_empty() {
            dot += &format!("  label=\"{}\";\n", dot_label(&self.caption));
        }
        for (number, shape) in self.folded.boxes.iter().enumerate() {
            let style = match shape.look {
                Look::Terminal => r##", style="filled,rounded", fillcolor="#fff2cc""##,
                Look::Node => "",
                Look::Scope => r##", fillcolor="#dae8fc""##,
            };
            dot += &format!(
                "  n{number} [label=\"{}\"{style}];\n",
                dot_label(&shape.lines)
            );
        }
        for ((from, to), dependency) in &self.folded.arrows {
            let style = match dependency {
                Dependency::Data => "",
                Dependency::Control => " [style=dashed]",
            };
            dot += &format!("  n{from} -> n{to}{style};\n");
        }
        dot + "}\n"
    }

    /// The drawing as a Mermaid flowchart.
    pub fn to_mermaid(&self) -> String {
        let mut chart = "flowchart TD\n".to_owned();
        for line in &self.caption {
            // Mermaid finds its directives even inside a comment, and those start with `%%{`.
            chart += &format!("  %% {}\n", line.replace('%', "#37;"));
        }
        for (number, shape) in self.folded.boxes.iter().enumerate() {
            let (open, close) = match shape.look {
                Look::Terminal => ("([", "])"),
                Look::Node => ("[", "]"),
                Look::Scope => ("[[", "]]"),
            };
            let lines: Vec<_> = shape.lines.iter().map(|line| mermaid_text(line)).collect();
            chart += &format!("  n{number}{open}\"{}\"{close}\n", lines.join("<br>"));
        }
        for ((from, to), dependency) in &self.folded.arrows {
            let arrow = match dependency {
                Dependency::Data => "-->",
                Dependency::Control => "-.->",
            };
            chart += &format!("  n{from} {arrow} n{to}\n");
        }
        chart
    }
}

/// Graphviz expands escapes such as `\N` in a label, and HTML's entities too.
fn dot_label(lines: &[String]) -> String {
    let escaped = |line: &String| {
        let line = line.replace('\\', r"\\").replace('"', "\\\"");
        line.replace('&', "&amp;")
    };
    let lines: Vec<_> = lines.iter().map(escaped).collect();
    lines.join(r"\n")
}

/// Mermaid reads a label as HTML and as Markdown, and looks for its own statements in it. So only
/// what is harmless stays, and the rest is written as character codes.
fn mermaid_text(text: &str) -> String {
    let characters: Vec<_> = text.chars().collect();
    let is_in_word = |place: Option<usize>| {
        let character = place.and_then(|place| characters.get(place));
        character.is_some_and(|character| character.is_alphanumeric())
    };
    let mut written = String::new();
    for (place, &character) in characters.iter().enumerate() {
        let is_harmless = match character {
            '/' | ',' => true,
            // Elsewhere these start emphasis or a list.
            '_' | '.' | '-' => is_in_word(place.checked_sub(1)) && is_in_word(Some(place + 1)),
            // `direction TB` is a statement wherever it stands.
            ' ' => place > 0 && characters[place - 1] != ' ' && !written.ends_with("direction"),
            _ => character.is_alphanumeric(),
        };
        if is_harmless {
            written.push(character);
        } else {
            written += &format!("#{};", u32::from(character));
        }
    }
    written
}
