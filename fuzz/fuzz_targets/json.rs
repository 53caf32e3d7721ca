#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tfproto_fuzz::with_type(
    input,
    tfproto_fuzz::round_trips::json
));
