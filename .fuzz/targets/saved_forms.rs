//! Recognising and reading a saved form does not depend on chunking.
#![no_main]

mod capture;

use swo::framing::Framing;
use swo_capture::{Form, Options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut options = Options::default();
    options.framing = Some(Framing::Raw);
    options.form = [None, None, Some(Form::Hex), Some(Form::Csv)][bytes.len() % 4];
    assert_eq!(capture::read(bytes, 29, options.clone()), capture::read(bytes, 1 << 20, options));
});
