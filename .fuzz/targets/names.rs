//! An SVD file or a list of names gives names or an error.
#![no_main]

use swo_analysis::{svd, tags, threads};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = text.parse::<svd::Interrupts>();
    let _ = format!("<device><interrupt>{text}</interrupt></device>").parse::<svd::Interrupts>();
    let _ = text.parse::<threads::Names>();
    let _ = text.parse::<tags::Names>();
});
