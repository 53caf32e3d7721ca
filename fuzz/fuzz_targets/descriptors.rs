#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tfproto_fuzz::round_trips::descriptor_set(input));
