#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| rootfence::fuzzing::parse(text));
