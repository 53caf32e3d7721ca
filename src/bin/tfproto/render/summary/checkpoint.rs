//! The variables of a checkpoint, and the assets of a model.

use std::cmp::Reverse;

use tfproto::summary::{AssetSummary, CheckpointSummary};

use crate::render::figures::{self, counted, grouped};
use crate::render::page::{Column, Page};

pub fn print(checkpoint: &CheckpointSummary, page: &mut Page) {
    page.heading(&format!("Checkpoint {}", checkpoint.prefix));
    let count = grouped(checkpoint.variables);
    let size = figures::bytes(checkpoint.bytes);
    page.fact("variables", &format!("{count}, of {size}"));
    page.fact("parameters", &parameters(checkpoint));
    page.fact("values", &verdict(checkpoint));

    let nonfinite = checkpoint.nonfinite.as_deref().unwrap_or_default();
    let columns = [
        Column::Whole("name"),
        Column::Number("nan"),
        Column::Number("inf"),
    ];
    page.ranking("NaN or infinity", columns, nonfinite, |variable| {
        [
            variable.name.clone(),
            grouped(variable.nans),
            grouped(variable.infinities),
        ]
    });

    // The summary names only some variables, so no count of the rest is given.
    let (shown, _) = page.split(&checkpoint.largest);
    let columns = [
        Column::Short(""),
        Column::Short(""),
        Column::Fixed(""),
        Column::Number(""),
    ];
    page.ranking("Largest variables", columns, shown, |variable| {
        let own_name = variable.variable_name.clone();
        let other_name = own_name.filter(|name| *name != variable.short_key);
        [
            variable.short_key.clone(),
            other_name.unwrap_or_default(),
            variable.tensor_type.to_string(),
            figures::bytes(variable.bytes),
        ]
    });
}

/// As in `1,200 (1,199 float32, 1 int64)`.
fn parameters(checkpoint: &CheckpointSummary) -> String {
    let total = grouped(checkpoint.parameters);
    let mut dtypes = Vec::from_iter(&checkpoint.parameters_by_dtype);
    dtypes.sort_by_key(|&(_, count)| Reverse(count));
    match dtypes[..] {
        [] => total,
        [(dtype, _)] => format!("{total} {dtype}"),
        _ => {
            let share = |(dtype, &count)| format!("{} {dtype}", grouped(count));
            let shares = Vec::from_iter(dtypes.into_iter().map(share));
            format!("{total} ({})", shares.join(", "))
        }
    }
}

fn verdict(checkpoint: &CheckpointSummary) -> String {
    let variables = |count: usize| counted(count as u64, "variable");
    let mut findings = Vec::new();
    if !checkpoint.damaged.is_empty() {
        let count = variables(checkpoint.damaged.len());
        findings.push(format!("{count} missing or damaged"));
    }
    match checkpoint.nonfinite.as_deref() {
        None => findings.push("too large to read here; see `tfproto tensor --stats`".to_owned()),
        Some([]) if findings.is_empty() => findings.push("all finite".to_owned()),
        Some([]) => {}
        Some(some) => findings.push(format!("NaN or infinity in {}", variables(some.len()))),
    }
    findings.join("; ")
}

pub fn print_assets(assets: &[AssetSummary], page: &mut Page) {
    let columns = [Column::Whole(""), Column::Number("")];
    page.ranking("Assets", columns, assets, |asset| {
        let size = match asset.bytes {
            _ if asset.is_missing => "missing".to_owned(),
            Some(bytes) => figures::bytes(bytes),
            None => "folder".to_owned(),
        };
        [asset.name.clone(), size]
    });
}
