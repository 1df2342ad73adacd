#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| rootfence::fuzzing::read_payload(bytes));
