//! An audit, for people.

use tfproto::graph::{Audit, Finding, FindingKind};

use super::figures::counted;
use super::page::Page;

/// A dataset may have thousands of files. The JSON has them all.
const MOST_TARGETS: usize = 20;

pub fn write(audit: &Audit, page: &mut Page) {
    for finding in &audit.findings {
        write_finding(finding, page);
    }
    let findings = match audit.findings.len() {
        0 => "No findings".to_owned(),
        count => counted(count as u64, "finding"),
    };
    let nodes = counted(audit.nodes, "node");
    let functions = counted(audit.functions, "function");
    page.heading(&format!("{findings} in {nodes} and {functions}"));
    if audit.saver_nodes > 0 {
        let nodes = counted(audit.saver_nodes, "node");
        page.paragraph(&format!(
            "Passed over: {nodes} of the saver's own save and restore."
        ));
    }
    if audit.asset_nodes > 0 {
        let nodes = counted(audit.asset_nodes, "node");
        page.paragraph(&format!(
            "Passed over: {nodes} for tables from the model's assets."
        ));
    }
    page.paragraph(audit.caveat);
}

fn write_finding(finding: &Finding, page: &mut Page) {
    page.heading(&format!("{} {}", finding.op, deed(finding.kind)));
    match finding.kind {
        FindingKind::KerasLambda => page.fact("layer", &finding.node),
        _ => page.fact("node", &finding.node),
    }
    page.fact("function", finding.function.as_deref().unwrap_or_default());
    page.fact("file", finding.file.as_deref().unwrap_or_default());
    page.fact("path", &finding.path);

    let mut is_unknown_shown = false;
    for target in finding.targets.iter().take(MOST_TARGETS) {
        is_unknown_shown |= target.contains("<?>");
        page.fact("target", target);
    }
    if finding.targets.len() > MOST_TARGETS {
        let more = finding.targets.len() - MOST_TARGETS;
        page.fact("target", &format!("… and {more} more, which --json lists"));
    }
    if finding.has_unknown_target && !is_unknown_shown {
        page.fact("target", "(not known until the model runs)");
    }

    let mut signatures = finding.signatures.join(", ");
    if finding.has_more_signatures {
        signatures += " and more";
    }
    page.fact("signatures", &signatures);
    if finding.runs_on_load {
        page.fact("runs", "when the model is loaded");
    } else if finding.is_exported && signatures.is_empty() {
        page.fact("runs", "when Python calls a function of the loaded model");
    }
}

fn deed(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::ReadsFiles => "reads files",
        FindingKind::WritesFiles => "writes files",
        FindingKind::Network => "uses the network",
        FindingKind::Python => "calls Python",
        FindingKind::HiddenCode => "runs code that the audit cannot see",
        FindingKind::CustomOp => "is a custom op, which may do anything",
        FindingKind::KerasLambda => "is a Keras layer that runs Python",
        _ => "reaches outside the computation",
    }
}
