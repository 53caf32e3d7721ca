//! buffa's generated views, which borrow from the input.

use buffa::{DecodeOptions, HasMessageView, MapView, MessageView, ViewEncode};
use bytes::Bytes;
use tfproto_peers::{EDITED, Job, Result, checksum, output, serve};

use crate::Checksum;
use generated::tensorflow::__buffa::view::oneof::feature;
use generated::tensorflow::__buffa::view::{
    ConfigProtoView, ExampleView, GraphDefView, SavedModelView, StepStatsView,
};

#[allow(warnings, clippy::all)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/buffa/mod.rs"));
}

pub fn run(job: &Job) -> Result {
    match (job.row.as_str(), job.type_name.as_str()) {
        ("edit", "tensorflow.ConfigProto") => edit(job, |mut config: ConfigProtoView| {
            config.gpu_options.as_mut()?.allocator_type = EDITED;
            Some(config)
        }),
        ("edit", "tensorflow.StepStats") => edit(job, |mut stats: StepStatsView| {
            stats.dev_stats.as_mut_vec()[0].device = EDITED;
            Some(stats)
        }),
        ("edit", "tensorflow.GraphDef") => {
            edit(job, |mut graph| edit_graph(&mut graph).and(Some(graph)))
        }
        ("edit", "tensorflow.SavedModel") => edit(job, |mut model: SavedModelView| {
            edit_graph(model.meta_graphs.as_mut_vec()[0].graph_def.as_mut()?).and(Some(model))
        }),
        ("edit", "tensorflow.Example") => edit(job, |mut example: ExampleView| {
            // A map's view cannot be changed in place.
            let features = example.features.as_mut()?;
            let mut entries = Vec::from_iter(std::mem::take(&mut features.feature));
            let (_, city) = entries.iter_mut().find(|(key, _)| *key == "city")?;
            let feature::Kind::BytesList(list) = city.kind.as_mut()? else {
                return None;
            };
            list.value.as_mut_vec()[0] = EDITED.as_bytes();
            features.feature = MapView::new(entries);
            Some(example)
        }),
        (_, name) => with_type!(name, run_row(job)),
    }
}

fn decode<'a, V: MessageView<'a>>(input: &'a Bytes) -> Result<V> {
    // The default budget of memory refuses large models.
    Ok(DecodeOptions::new()
        .with_element_memory_limit(usize::MAX)
        .decode_view(input)?)
}

fn run_row<'a, M: HasMessageView<View<'a>: ViewEncode<'a> + Checksum>>(job: &'a Job) -> Result {
    let decode = decode::<M::View<'a>>;
    match job.row.as_str() {
        "decode" => serve(&job.inputs, decode, |view| Ok(view.encode_to_vec())),
        "read" => serve(
            &job.inputs,
            |input| Ok(decode(input)?.checksum()),
            checksum::evidence,
        ),
        "encode" => serve(
            &job.prepare(decode)?,
            |view| Ok(view.encode_to_vec()),
            output,
        ),
        _ => Ok(()),
    }
}

fn edit<'a, V: ViewEncode<'a>>(job: &'a Job, change: impl Fn(V) -> Option<V>) -> Result {
    let work = |input| {
        Ok(change(decode(input)?)
            .ok_or("the field to edit is missing")?
            .encode_to_vec())
    };
    serve(&job.inputs, work, output)
}

fn edit_graph(graph: &mut GraphDefView) -> Option<()> {
    graph.node.as_mut_vec().first_mut()?.device = EDITED;
    Some(())
}
