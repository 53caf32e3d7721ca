//! Four families of messages, field by field, against bytes that TensorFlow wrote. The expected
//! values are those that `protoc --decode` prints for the same files.

#![allow(deprecated, reason = "deprecated fields are tested like any other")]

use tfproto::Result;
use tfproto::prelude::*;
use tfproto::typed::tensorflow::*;
use tfproto::typed::toco::{FileFormat, IoDataType, TocoFlags};

use super::{fixture, release};

/// For each field: its getter gives the expected value, and its setter sets that field alone. All
/// setters together have to give TensorFlow's bytes, so no field can be left out of the list.
macro_rules! check_fields {
    ($read:ident, $ty:ident { $($get:ident, $set:ident: $how:ident $expected:tt;)* }) => {
        let mut all = $ty::new_in(&release("2.10"))?;
        $(
            let mut alone = $ty::new_in(&release("2.10"))?;
            check_fields!(@$how $expected, $read, alone, $get, $set);
            assert_eq!(alone.$get(), $read.$get());
            let names: Vec<&str> = alone.as_dynamic().fields().map(|(field, _)| field.name()).collect();
            assert_eq!(names, [stringify!($get)]);
            all.merge(&alone)?;
        )*
        assert_eq!(all.encode_canonical()?, $read.encode_to_vec()?);
    };
    (@value($value:expr), $read:ident, $built:ident, $get:ident, $set:ident) => {
        assert!($read.$get() == $value && $built.$get() != $value, stringify!($get));
        $built.$set($value)?;
    };
    (@list($($value:expr),*), $read:ident, $built:ident, $get:ident, $set:ident) => {
        assert_eq!($read.$get().to_vec(), [$($value),*]);
        $built.$set([$($value),*])?;
    };
    (@map($key:expr => $value:expr), $read:ident, $built:ident, $get:ident, $edit:ident) => {
        assert_eq!($read.$get().iter().collect::<Vec<_>>(), [($key, $value)]);
        $built.$edit()?.insert($key, $value)?;
    };
    // What these hold is checked as a message of its own.
    (@message(), $read:ident, $built:ident, $get:ident, $set:ident) => {
        $built.$set($read.$get())?;
    };
    (@messages(), $read:ident, $built:ident, $get:ident, $set:ident) => {
        assert_eq!($read.$get().len(), 1);
        $built.$set($read.$get())?;
    };
}

#[test]
fn every_field_of_rewriter_config() -> Result<()> {
    use rewriter_config::*;
    let one = AttrValue::parse_text("i: 1")?;
    let config = RewriterConfig::decode_in(
        &release("2.10"),
        fixture("tf2.10/every_field/rewriter_config.pb"),
    )?;
    check_fields!(config, RewriterConfig {
        layout_optimizer, set_layout_optimizer: value(Toggle::Off);
        disable_model_pruning, set_disable_model_pruning: value(true);
        constant_folding, set_constant_folding: value(Toggle::ExperimentalMlir);
        memory_optimization, set_memory_optimization: value(MemOptType::SchedulingHeuristics);
        auto_parallel, set_auto_parallel: message();
        memory_optimizer_target_node_name_scope, set_memory_optimizer_target_node_name_scope: value("memory_optimizer_target_node_name_scope");
        arithmetic_optimization, set_arithmetic_optimization: value(Toggle::Aggressive);
        dependency_optimization, set_dependency_optimization: value(Toggle::ExperimentalMlir);
        loop_optimization, set_loop_optimization: value(Toggle::ExperimentalBoth);
        function_optimization, set_function_optimization: value(Toggle::On);
        debug_stripper, set_debug_stripper: value(Toggle::Off);
        meta_optimizer_iterations, set_meta_optimizer_iterations: value(NumIterationsType::One);
        shape_optimization, set_shape_optimization: value(Toggle::ExperimentalMlir);
        remapping, set_remapping: value(Toggle::ExperimentalBoth);
        scoped_allocator_optimization, set_scoped_allocator_optimization: value(Toggle::On);
        scoped_allocator_opts, set_scoped_allocator_opts: message();
        min_graph_nodes, set_min_graph_nodes: value(-17);
        pin_to_host_optimization, set_pin_to_host_optimization: value(Toggle::ExperimentalMlir);
        disable_meta_optimizer, set_disable_meta_optimizer: value(true);
        meta_optimizer_timeout_ms, set_meta_optimizer_timeout_ms: value((20 << 32) + 1);
        fail_on_optimizer_errors, set_fail_on_optimizer_errors: value(true);
        implementation_selector, set_implementation_selector: value(Toggle::Aggressive);
        auto_mixed_precision, set_auto_mixed_precision: value(Toggle::ExperimentalMlir);
        common_subgraph_elimination, set_common_subgraph_elimination: value(Toggle::ExperimentalBoth);
        auto_mixed_precision_mkl, set_auto_mixed_precision_mkl: value(Toggle::On);
        experimental_disable_compressed_tensor_optimization, set_experimental_disable_compressed_tensor_optimization: value(true);
        experimental_disable_folding_quantization_emulation, set_experimental_disable_folding_quantization_emulation: value(true);
        use_plugin_optimizers, set_use_plugin_optimizers: value(Toggle::ExperimentalMlir);
        auto_mixed_precision_cpu, set_auto_mixed_precision_cpu: value(Toggle::ExperimentalBoth);
        experimental_conditional_code_motion, set_experimental_conditional_code_motion: value(Toggle::On);
        auto_mixed_precision_onednn_bfloat16, set_auto_mixed_precision_onednn_bfloat16: value(Toggle::Off);
        cpu_layout_conversion, set_cpu_layout_conversion: value(CpuLayout::NchwToNhwc);
        optimizers, set_optimizers: list("optimizers", "optimizers1");
        custom_optimizers, set_custom_optimizers: messages();
        inter_optimizer_verifier_config, set_inter_optimizer_verifier_config: message();
        post_optimization_verifier_config, set_post_optimization_verifier_config: message();
    });

    let auto_parallel_options = config.auto_parallel();
    check_fields!(auto_parallel_options, AutoParallelOptions {
        enable, set_enable: value(true);
        num_replicas, set_num_replicas: value(-2);
    });

    let scoped_allocator_options = config.scoped_allocator_opts();
    check_fields!(scoped_allocator_options, ScopedAllocatorOptions {
        enable_op, set_enable_op: list("enable_op", "enable_op1");
    });

    let custom_graph_optimizer = config.custom_optimizers().get(0).unwrap();
    check_fields!(custom_graph_optimizer, CustomGraphOptimizer {
        name, set_name: value("name");
        parameter_map, parameter_map_mut: map("key" => one.as_view());
    });

    let verifier_config = config.inter_optimizer_verifier_config();
    check_fields!(verifier_config, VerifierConfig {
        verification_timeout_in_ms, set_verification_timeout_in_ms: value((1 << 32) + 1);
        structure_verifier, set_structure_verifier: value(verifier_config::Toggle::On);
    });
    Ok(())
}

#[test]
fn every_field_of_a_while_context() -> Result<()> {
    let context = WhileContextDef::decode_in(
        &release("2.10"),
        fixture("tf2.10/every_field/while_context.pb"),
    )?;
    check_fields!(context, WhileContextDef {
        context_name, set_context_name: value("context_name");
        parallel_iterations, set_parallel_iterations: value(-2);
        back_prop, set_back_prop: value(true);
        swap_memory, set_swap_memory: value(true);
        pivot_name, set_pivot_name: value("pivot_name");
        pivot_for_pred_name, set_pivot_for_pred_name: value("pivot_for_pred_name");
        pivot_for_body_name, set_pivot_for_body_name: value("pivot_for_body_name");
        loop_exit_names, set_loop_exit_names: list("loop_exit_names", "loop_exit_names1");
        values_def, set_values_def: message();
        loop_enter_names, set_loop_enter_names: list("loop_enter_names", "loop_enter_names1");
        maximum_iterations_name, set_maximum_iterations_name: value("maximum_iterations_name");
        nested_contexts, set_nested_contexts: messages();
    });

    let values_def = context.values_def();
    check_fields!(values_def, ValuesDef {
        values, set_values: list("values", "values1");
        external_values, external_values_mut: map("key" => "value");
    });

    let control_flow_context_def = context.nested_contexts().get(0).unwrap();
    check_fields!(control_flow_context_def, ControlFlowContextDef {
        cond_ctxt, set_cond_ctxt: message();
    });

    let cond_context_def = control_flow_context_def.cond_ctxt();
    check_fields!(cond_context_def, CondContextDef {
        context_name, set_context_name: value("context_name");
        pred_name, set_pred_name: value("pred_name");
        pivot_name, set_pivot_name: value("pivot_name");
        branch, set_branch: value(-4);
        values_def, set_values_def: message();
        nested_contexts, set_nested_contexts: messages();
    });
    Ok(())
}

#[test]
fn every_field_of_step_stats() -> Result<()> {
    use tensor_shape_proto::Dim;
    let stats = StepStats::decode_in(
        &release("2.10"),
        fixture("tf2.10/every_field/step_stats.pb"),
    )?;
    check_fields!(stats, StepStats {
        dev_stats, set_dev_stats: messages();
    });

    let device_step_stats = stats.dev_stats().get(0).unwrap();
    check_fields!(device_step_stats, DeviceStepStats {
        device, set_device: value("device");
        node_stats, set_node_stats: messages();
        thread_names, thread_names_mut: map(1 => "value");
    });

    let node_exec_stats = device_step_stats.node_stats().get(0).unwrap();
    check_fields!(node_exec_stats, NodeExecStats {
        node_name, set_node_name: value("node_name");
        all_start_micros, set_all_start_micros: value((2 << 32) + 1);
        op_start_rel_micros, set_op_start_rel_micros: value((3 << 32) + 1);
        op_end_rel_micros, set_op_end_rel_micros: value((4 << 32) + 1);
        all_end_rel_micros, set_all_end_rel_micros: value((5 << 32) + 1);
        memory, set_memory: messages();
        output, set_output: messages();
        timeline_label, set_timeline_label: value("timeline_label");
        scheduled_micros, set_scheduled_micros: value((9 << 32) + 1);
        thread_id, set_thread_id: value(10);
        referenced_tensor, set_referenced_tensor: messages();
        memory_stats, set_memory_stats: message();
        all_start_nanos, set_all_start_nanos: value((13 << 32) + 1);
        op_start_rel_nanos, set_op_start_rel_nanos: value((14 << 32) + 1);
        op_end_rel_nanos, set_op_end_rel_nanos: value((15 << 32) + 1);
        all_end_rel_nanos, set_all_end_rel_nanos: value((16 << 32) + 1);
        scheduled_nanos, set_scheduled_nanos: value((17 << 32) + 1);
    });

    let allocator_memory_used = node_exec_stats.memory().get(0).unwrap();
    check_fields!(allocator_memory_used, AllocatorMemoryUsed {
        allocator_name, set_allocator_name: value("allocator_name");
        total_bytes, set_total_bytes: value((2 << 32) + 1);
        peak_bytes, set_peak_bytes: value((3 << 32) + 1);
        live_bytes, set_live_bytes: value((4 << 32) + 1);
        allocator_bytes_in_use, set_allocator_bytes_in_use: value((5 << 32) + 1);
        allocation_records, set_allocation_records: messages();
    });

    let allocation_record = allocator_memory_used.allocation_records().get(0).unwrap();
    check_fields!(allocation_record, AllocationRecord {
        alloc_micros, set_alloc_micros: value((1 << 32) + 1);
        alloc_bytes, set_alloc_bytes: value((2 << 32) + 1);
    });

    let node_output = node_exec_stats.output().get(0).unwrap();
    check_fields!(node_output, NodeOutput {
        slot, set_slot: value(-1);
        tensor_description, set_tensor_description: message();
    });

    let tensor_description = node_output.tensor_description();
    check_fields!(tensor_description, TensorDescription {
        dtype, set_dtype: value(DataType::DtDouble);
        shape, set_shape: message();
        allocation_description, set_allocation_description: message();
    });

    let tensor_shape_proto = tensor_description.shape();
    check_fields!(tensor_shape_proto, TensorShapeProto {
        dim, set_dim: messages();
        unknown_rank, set_unknown_rank: value(true);
    });

    let dim = tensor_shape_proto.dim().get(0).unwrap();
    check_fields!(dim, Dim {
        size, set_size: value((1 << 32) + 1);
        name, set_name: value("name");
    });

    let allocation_description = node_exec_stats.referenced_tensor().get(0).unwrap();
    check_fields!(allocation_description, AllocationDescription {
        requested_bytes, set_requested_bytes: value((1 << 32) + 1);
        allocated_bytes, set_allocated_bytes: value((2 << 32) + 1);
        allocator_name, set_allocator_name: value("allocator_name");
        allocation_id, set_allocation_id: value((4 << 32) + 1);
        has_single_reference, set_has_single_reference: value(true);
        ptr, set_ptr: value(6);
    });

    let memory_stats = node_exec_stats.memory_stats();
    check_fields!(memory_stats, MemoryStats {
        temp_memory_size, set_temp_memory_size: value((1 << 32) + 1);
        device_temp_memory_size, set_device_temp_memory_size: value((2 << 32) + 1);
        persistent_memory_size, set_persistent_memory_size: value((3 << 32) + 1);
        device_persistent_memory_size, set_device_persistent_memory_size: value((4 << 32) + 1);
        persistent_tensor_alloc_ids, set_persistent_tensor_alloc_ids: list((5 << 32) + 1, (6 << 32) + 1);
        device_persistent_tensor_alloc_ids, set_device_persistent_tensor_alloc_ids: list((6 << 32) + 1, (7 << 32) + 1);
    });
    Ok(())
}

#[test]
fn every_field_of_toco_flags() -> Result<()> {
    let flags = TocoFlags::decode_in(
        &release("2.10"),
        fixture("tf2.10/every_field/toco_flags.pb"),
    )?;
    check_fields!(flags, TocoFlags {
        input_format, set_input_format: value(FileFormat::Tflite);
        output_format, set_output_format: value(FileFormat::GraphvizDot);
        inference_type, set_inference_type: value(IoDataType::String);
        default_ranges_min, set_default_ranges_min: value(5.5);
        default_ranges_max, set_default_ranges_max: value(6.5);
        drop_fake_quant, set_drop_fake_quant: value(true);
        reorder_across_fake_quant, set_reorder_across_fake_quant: value(true);
        allow_custom_ops, set_allow_custom_ops: value(true);
        inference_input_type, set_inference_input_type: value(IoDataType::Complex128);
        drop_control_dependency, set_drop_control_dependency: value(true);
        debug_disable_recurrent_cell_fusion, set_debug_disable_recurrent_cell_fusion: value(true);
        propagate_fake_quant_num_bits, set_propagate_fake_quant_num_bits: value(true);
        default_int16_ranges_min, set_default_int16_ranges_min: value(15.5);
        default_int16_ranges_max, set_default_int16_ranges_max: value(16.5);
        allow_nudging_weights_to_use_fast_gemm_kernel, set_allow_nudging_weights_to_use_fast_gemm_kernel: value(true);
        dedupe_array_min_size_bytes, set_dedupe_array_min_size_bytes: value((18 << 32) + 1);
        split_tflite_lstm_inputs, set_split_tflite_lstm_inputs: value(false);
        quantize_weights, set_quantize_weights: value(true);
        dump_graphviz_dir, set_dump_graphviz_dir: value("dump_graphviz_dir");
        dump_graphviz_include_video, set_dump_graphviz_include_video: value(true);
        post_training_quantize, set_post_training_quantize: value(true);
        enable_select_tf_ops, set_enable_select_tf_ops: value(true);
        force_select_tf_ops, set_force_select_tf_ops: value(true);
        quantize_to_float16, set_quantize_to_float16: value(true);
        allow_dynamic_tensors, set_allow_dynamic_tensors: value(false);
        conversion_summary_dir, set_conversion_summary_dir: value("conversion_summary_dir");
        custom_opdefs, set_custom_opdefs: list("custom_opdefs", "custom_opdefs1");
        select_user_tf_ops, set_select_user_tf_ops: list("select_user_tf_ops", "select_user_tf_ops1");
        enable_tflite_resource_variables, set_enable_tflite_resource_variables: value(false);
        unfold_batchmatmul, set_unfold_batchmatmul: value(false);
        lower_tensor_list_ops, set_lower_tensor_list_ops: value(false);
        accumulation_type, set_accumulation_type: value(IoDataType::Int8);
        allow_bfloat16, set_allow_bfloat16: value(true);
        allow_all_select_tf_ops, set_allow_all_select_tf_ops: value(true);
        unfold_large_splat_constant, set_unfold_large_splat_constant: value(true);
        supported_backends, set_supported_backends: list("supported_backends", "supported_backends1");
        default_to_single_batch_in_tensor_list_ops, set_default_to_single_batch_in_tensor_list_ops: value(true);
        disable_per_channel_quantization, set_disable_per_channel_quantization: value(true);
        enable_mlir_dynamic_range_quantizer, set_enable_mlir_dynamic_range_quantizer: value(true);
        tf_quantization_mode, set_tf_quantization_mode: value("tf_quantization_mode");
        disable_infer_tensor_range, set_disable_infer_tensor_range: value(true);
        use_fake_quant_num_bits, set_use_fake_quant_num_bits: value(true);
        enable_dynamic_update_slice, set_enable_dynamic_update_slice: value(true);
        preserve_assert_op, set_preserve_assert_op: value(true);
        guarantee_all_funcs_one_use, set_guarantee_all_funcs_one_use: value(true);
    });
    Ok(())
}

#[test]
fn unset_toco_flags_have_their_declared_defaults() -> Result<()> {
    let flags = TocoFlags::new_in(&release("2.10"))?;
    assert_eq!(flags.dedupe_array_min_size_bytes(), 64);
    assert!(
        flags.split_tflite_lstm_inputs()
            && flags.allow_dynamic_tensors()
            && flags.lower_tensor_list_ops()
    );
    assert!(
        flags.enable_tflite_resource_variables()
            && flags.unfold_batchmatmul()
            && !flags.quantize_weights()
    );
    assert_eq!(
        (flags.input_format(), flags.inference_type()),
        (FileFormat::Unknown, IoDataType::Unknown)
    );
    Ok(())
}

#[test]
fn the_converter_sets_some_flags_to_their_default() -> Result<()> {
    for version in ["1.15", "2.10"] {
        let flags = TocoFlags::decode_in(
            &release(version),
            fixture(&format!("tf{version}/toco_flags.pb")),
        )?;
        assert_eq!(
            (flags.input_format(), flags.output_format()),
            (FileFormat::TensorflowGraphdef, FileFormat::Tflite)
        );
        assert_eq!(
            (flags.inference_type(), flags.default_ranges_min()),
            (IoDataType::QuantizedUint8, -6.0)
        );
        assert_eq!(
            (flags.quantize_to_float16(), flags.has_quantize_to_float16()),
            (false, true)
        );
        assert_eq!(
            (
                flags.split_tflite_lstm_inputs(),
                flags.has_split_tflite_lstm_inputs()
            ),
            (true, false)
        );
    }
    Ok(())
}

#[test]
fn a_real_loop_holds_a_cond_that_holds_a_loop() -> Result<()> {
    use control_flow_context_def::Ctxt;
    let outer = WhileContextDef::decode(fixture("while_context_0.pb"))?;
    let Some(Ctxt::CondCtxt(cond)) = outer.nested_contexts().get(0).unwrap().ctxt() else {
        panic!("no cond")
    };
    let nested = cond.nested_contexts().get(0).unwrap();
    let Some(Ctxt::WhileCtxt(inner)) = nested.ctxt() else {
        panic!("no loop")
    };
    assert_eq!(
        (
            outer.parallel_iterations(),
            cond.branch(),
            inner.parallel_iterations()
        ),
        (10, 1, 2)
    );
    assert_eq!(
        inner.values_def().external_values().get("w:0"),
        Some("outer/even/inner/matmul/ReadVariableOp/Enter_1:0")
    );

    let mut rebuilt = ControlFlowContextDef::new();
    rebuilt.set_while_ctxt(inner)?;
    assert_eq!(rebuilt.encode_to_vec()?, nested.encode_to_vec()?);
    Ok(())
}

#[test]
fn a_real_trace_adds_up() -> Result<()> {
    let stats = StepStats::decode_in(&release("1.15"), fixture("tf1.15/step_stats.pb"))?;
    let nodes: Vec<_> = stats
        .dev_stats()
        .iter()
        .flat_map(|device| device.node_stats())
        .collect();
    assert_eq!(
        (
            nodes.len(),
            nodes
                .iter()
                .map(|node| node.all_end_rel_micros())
                .sum::<i64>()
        ),
        (140, 2224)
    );
    Ok(())
}
