//! Any chunking gives the same items, they cover the input, and each packet encodes to itself.
#![no_main]

use swo::{Decoder, Packet};

libfuzzer_sys::fuzz_target!(|input: (Vec<u8>, &[u8])| {
    let (sizes, bytes) = input;
    let (mut decoder, mut items, mut rest) = (Decoder::new(), Vec::new(), bytes);
    for size in sizes.into_iter().map(usize::from).chain([usize::MAX]) {
        let (chunk, after) = rest.split_at(size.min(rest.len()));
        decoder.feed(chunk).for_each(|item| items.push(item));
        rest = after;
    }
    items.extend(decoder.finish());
    assert!(swo::decode(bytes).eq(items.iter().copied()));
    assert!(items.iter().flat_map(|item| item.bytes()).eq(bytes.iter().copied()));
    for item in items {
        assert_eq!(item.packet.encode().is_err(), matches!(item.packet, Packet::Unknown { .. }));
        assert!(item.to_string().len() < 128);
    }
});
