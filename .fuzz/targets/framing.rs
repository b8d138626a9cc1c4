//! Finding and following the framing does not depend on chunking.
#![no_main]

mod capture;

use swo::framing::Framing;
use swo_capture::{Form, Options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut options = Options::default();
    options.form = Some(Form::Binary);
    options.framing = [None, None, Some(Framing::Tpiu), Some(Framing::Oflow)][bytes.len() % 4];
    assert_eq!(capture::read(bytes, 301, options.clone()), capture::read(bytes, 1 << 20, options));
});
