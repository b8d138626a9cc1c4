//! TPIU and OFLOW deframing do not depend on chunking, and carry any payload.
#![no_main]

use swo::{oflow, tpiu};

fn from_tpiu(bytes: &[u8], size: usize) -> Vec<(u8, u8)> {
    let (mut deframer, mut data) = (tpiu::Deframer::new(), Vec::new());
    for chunk in bytes.chunks(size) {
        deframer.feed(chunk, |id, run| data.extend(run.iter().map(|&byte| (id, byte))));
    }
    data
}

fn from_oflow(bytes: &[u8], size: usize) -> Vec<Result<Vec<u8>, oflow::Error>> {
    let (mut deframer, mut frames) = (oflow::Deframer::new(), Vec::new());
    for mut chunk in bytes.chunks(size) {
        while let Some(frame) = deframer.next_frame(&mut chunk) {
            frames.push(frame.map(|frame| frame.payload.to_vec()));
        }
    }
    frames
}

libfuzzer_sys::fuzz_target!(|input: (u8, &[u8])| {
    let (size, bytes) = (usize::from(input.0) + 1, input.1);
    assert_eq!(from_tpiu(bytes, size), from_tpiu(bytes, 1));
    assert_eq!(from_oflow(bytes, size), from_oflow(bytes, 1));

    let parts = bytes.chunks(size % 14 + 1);
    let frames: Vec<u8> = parts.flat_map(|part| tpiu::Frame::pack(1, part).0.0).collect();
    let carried = from_tpiu(&frames, size).into_iter().filter(|&(id, _)| id == 1);
    assert!(carried.map(|(_, byte)| byte).eq(bytes.iter().copied()));

    let mut wire = Vec::new();
    let frame = oflow::Frame { tag: input.0, payload: bytes };
    if frame.encode(|part| wire.extend_from_slice(part)).is_ok() {
        assert_eq!(from_oflow(&wire, size), [Ok(bytes.to_vec())]);
    }
});
