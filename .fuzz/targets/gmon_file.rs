//! Whatever is read can be diagnosed and written, and no sample goes missing unreported.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(file) = gmon::File::parse(bytes) else { return };
    assert!(file.findings().iter().all(|finding| !finding.to_string().is_empty()));
    let Ok(written) = file.profile().write() else { return };
    let again = gmon::File::parse(&written.bytes).unwrap();
    assert_eq!(again.samples() + written.left_out + written.unaddressable, file.samples());
});
