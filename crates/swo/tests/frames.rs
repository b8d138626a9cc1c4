//! TPIU and OFLOW frames, and telling them apart.

use swo::framing::{Framing, detect, find_alignment};
use swo::{oflow, tpiu};

fn itm() -> Vec<u8> {
    let sample = |n: u32| {
        let pc_sample = [0x17, (n * 6) as u8, (n / 9) as u8, 0x00, 0x08];
        // Its payload looks like the filler between TPIU frames.
        let local_timestamp = [0xc0, 0xff, 0x7f];
        [&pc_sample[..], &local_timestamp].concat()
    };
    (0..600).flat_map(sample).collect()
}

fn framed(source: u8, bytes: &[u8], per_frame: usize) -> Vec<u8> {
    bytes.chunks(per_frame).flat_map(|chunk| tpiu::Frame::pack(source, chunk).0.0).collect()
}

fn deframed(bytes: &[u8], source: u8, chunk: usize) -> Vec<u8> {
    let (mut deframer, mut data) = (tpiu::Deframer::new(), Vec::new());
    for chunk in bytes.chunks(chunk) {
        deframer.feed(chunk, |id, run| data.extend(run.iter().filter(|_| id == source)));
    }
    data
}

#[test]
fn a_frame_by_hand() {
    let frame = [
        0x03,
        0x11, // source 1 at once; data
        0x20,
        0x22, // data whose low bit is auxiliary bit 1; data
        0x05,
        0x33, // source 2, delayed by auxiliary bit 2; so this is still source 1
        0x40,
        0x44, // source 2
        0x01,
        0x00,
        0x00,
        0x00,
        0x00,
        0x00,        // padding
        0x03,        // source 1 for the next frame
        0b0000_0110, // the auxiliary bits
    ];
    // The next frame is all data, and auxiliary bit 7 is the low bit of its last byte.
    let stream = [&frame[..], &[0x10; 15], &[0x80]].concat();
    let next = [&[0x10; 14][..], &[0x11]].concat();
    assert_eq!(deframed(&stream, 1, 99), [&[0x11, 0x21, 0x22, 0x33][..], &next].concat());
    assert_eq!(deframed(&stream, 2, 99), [0x40, 0x44]);
}

#[test]
fn sync_words_and_filler_are_dropped_at_any_chunking() {
    for per_frame in 1..=14 {
        let mut stream = Vec::new();
        for (index, frame) in framed(5, &itm(), per_frame).chunks(16).enumerate() {
            let (head, tail) = frame.split_at(2 * (index % 8));
            stream.extend(tpiu::SYNC.repeat(index % 3));
            let filler = [0xff, 0x7f];
            stream.extend([head, &filler.repeat(index % 5 / 3), tail].concat());
        }
        for chunk in [1, 7, 16, 1000] {
            assert_eq!(deframed(&stream, 5, chunk), itm(), "{per_frame} a frame, cut at {chunk}");
        }
    }
}

#[test]
fn a_sync_word_mends_the_alignment_wherever_it_falls() {
    for lost in 1..16 {
        let frames = framed(1, &itm()[..28], 14);
        let stream = [&frames[..16 - lost], &tpiu::SYNC, &frames].concat();
        let (mut deframer, mut data) = (tpiu::Deframer::new(), Vec::new());
        deframer.feed(&stream, |_, run| data.extend_from_slice(run));
        assert!(data.ends_with(&itm()[..28]), "{lost} lost");
        assert_eq!(deframer.realignments(), 1);
    }
}

#[test]
fn frames_are_found_at_any_offset_with_any_source() {
    let console: Vec<u8> =
        b"motor rpm=4711 ok\n".repeat(200).iter().flat_map(|&c| [1, c]).collect();
    for source in 1..0x70 {
        for (payload, per_frame) in [(itm(), 14), (itm(), 5), (console.clone(), 14)] {
            let cut = (usize::from(source) + per_frame) % 16;
            let stream = &framed(source, &payload, per_frame)[cut..];
            assert_eq!(detect(stream), Framing::Tpiu, "source {source}, {per_frame} a frame");
            assert_eq!(find_alignment(&stream[..4096]), Some((16 - cut) % 16));
        }
    }
}

#[test]
fn raw_streams_noise_and_idle_pins_are_not_frames() {
    let mut state = 1u32;
    let mut next = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 24) as u8
    };
    let mut streams = vec![itm(), vec![0; 5000], vec![0xff; 5000], Vec::new()];
    for lose_one_in in 10..60 {
        streams.push((0..4096).map(|_| next()).collect());
        streams.push(itm().into_iter().filter(|_| next() % lose_one_in != 0).collect());
    }
    for (index, stream) in streams.iter().enumerate() {
        assert_eq!(detect(stream), Framing::Raw, "stream {index}");
    }
}

#[test]
fn damaged_repetitive_text_is_not_frames() {
    for line in ["Hello world line ", "tick ", "adc=", "motor: at speed "] {
        let text: String = (0..900).map(|n| format!("{line}{n}\n")).collect();
        assert_eq!(detect(text.as_bytes()), Framing::Raw, "{line:?} as plain text");
        // Writes to port 0, of each size.
        for (header, size) in [(0x01, 1), (0x02, 2), (0x03, 4)] {
            let writes =
                text.as_bytes().chunks_exact(size).flat_map(|part| [&[header], part].concat());
            let clean: Vec<u8> = writes.collect();
            for step in (40..440).step_by(13) {
                let kept = clean.iter().enumerate().filter(|(at, _)| at % step != 7);
                let lossy: Vec<u8> = kept.map(|(_, &byte)| byte).collect();
                // No packet begins with 0x04.
                let junk_first = [&vec![0x04; step], &clean[..]].concat();
                let idle_between =
                    [&lossy[..step / 4], &[0x01], &[0; 900], &itm()[..40], &[0x04; 3]].concat();
                for stream in [&lossy[..], &lossy[..step], &junk_first, &idle_between] {
                    assert_eq!(
                        detect(stream),
                        Framing::Raw,
                        "{line:?}, {size}, {step}, {}",
                        stream.len()
                    );
                }
            }
        }
    }
}

#[test]
fn a_few_frames_and_frames_that_rarely_name_their_source_are_found() {
    let frame = tpiu::Frame::pack(1, b"\x01P\x01A\x01S\x01S").0.0;
    assert_eq!(detect(&[&tpiu::SYNC.repeat(4)[..], &frame, &tpiu::SYNC].concat()), Framing::Tpiu);
    assert_eq!(detect(&framed(1, &itm()[..70], 14)), Framing::Tpiu);

    let unnamed = |data: &[u8]| {
        let auxiliary = (0..8).map(|slot| (data[2 * slot] & 1) << slot).sum();
        (0..15).map(|at| data[at] & !u8::from(at % 2 == 0)).chain([auxiliary]).collect::<Vec<u8>>()
    };
    let stream: Vec<u8> = itm().chunks_exact(15).flat_map(unnamed).collect();
    assert_eq!((detect(&stream[3..]), find_alignment(&stream[3..1000])), (Framing::Tpiu, Some(13)));
}

#[test]
fn oflow_is_found_however_large_its_frames() {
    for size in [600, 2048, 3000, oflow::MAX_PAYLOAD] {
        let wire: Vec<u8> = itm().repeat(4).chunks(size).flat_map(oflow_frame).collect();
        for cut in [0, 1, 10, size / 2] {
            assert_eq!(detect(&wire[cut..]), Framing::Oflow, "{size} a frame, cut at {cut}");
        }
    }
}

fn oflow_frame(payload: &[u8]) -> Vec<u8> {
    let mut wire = Vec::new();
    oflow::Frame { tag: 1, payload }.encode(|bytes| wire.extend_from_slice(bytes)).unwrap();
    wire
}

fn oflow_payloads(mut wire: &[u8]) -> Vec<Result<Vec<u8>, oflow::Error>> {
    let mut deframer = oflow::Deframer::new();
    std::iter::from_fn(|| Some(deframer.next_frame(&mut wire)?.map(|f| f.payload.to_vec())))
        .collect()
}

#[test]
fn oflow_matches_orbuculum_on_the_wire() {
    // A frame is the tag, the payload and a checksum. On the wire, each run of them up to a zero
    // follows a COBS code, which is its length plus one. A zero ends the frame.
    let cases: [(&[u8], &[u8]); 4] = [
        // "A" on port 0: code 5, tag 1, the payload, checksum 0xbd, end.
        (&[0x01, 0x41], &[0x05, 0x01, 0x01, 0x41, 0xbd, 0x00]),
        // A PC sample: code 3 stands for its zero, and the checksum is 0x9a.
        (&[0x17, 0x34, 0x12, 0x00, 0x08], &[0x05, 0x01, 0x17, 0x34, 0x12, 0x03, 0x08, 0x9a, 0x00]),
        // The checksum is zero, so code 1 stands for it.
        (&[0x01, 0xfe], &[0x04, 0x01, 0x01, 0xfe, 0x01, 0x00]),
        // A sync: code 2, tag 1, a code for each of five zeros, 0x80, checksum 0x7f, end.
        (&[0, 0, 0, 0, 0, 0x80], &[0x02, 0x01, 0x01, 0x01, 0x01, 0x01, 0x03, 0x80, 0x7f, 0x00]),
    ];
    for (payload, wire) in cases {
        assert_eq!(oflow_frame(payload), wire);
        assert_eq!(oflow_payloads(wire), [Ok(payload.to_vec())]);
    }
    assert_eq!(detect(&cases.map(|(_, wire)| wire).concat()[3..]), Framing::Oflow);
}

#[test]
fn oflow_carries_every_length_and_drops_only_bad_frames() {
    for length in (0..600).chain([oflow::MAX_PAYLOAD]) {
        let payload = vec![0x55; length];
        assert_eq!(oflow_payloads(&oflow_frame(&payload)), [Ok(payload)]);
    }
    let wire = [
        &[5, 1, 0][..], // the code promises four bytes, and the frame ends after one
        &[0, 0],        // idle
        &[3, 1, 1, 0],  // code, tag, a wrong checksum, end
        &[1; 5000],     // more zeros than a frame can hold
        &[0],           // end
        &oflow_frame(&[7]),
    ]
    .concat();
    let errors = [oflow::Error::Cut, oflow::Error::Checksum, oflow::Error::TooLong];
    assert_eq!(oflow_payloads(&wire), [&errors.map(Err)[..], &[Ok(vec![7])]].concat());
}

#[cfg(feature = "serde")]
#[test]
fn a_framing_reads_back_from_its_json_name() {
    let framings = [Framing::Raw, Framing::Tpiu, Framing::Oflow];
    let json = r#"["raw","tpiu","oflow"]"#;
    assert_eq!(serde_json::to_string(&framings).unwrap(), json);
    assert_eq!(serde_json::from_str::<[Framing; 3]>(json).unwrap(), framings);
}

/// Gives its bytes a few at a time, as a serial port does.
#[cfg(feature = "std")]
struct Trickle<'a>(&'a [u8], usize);

#[cfg(feature = "std")]
impl std::io::Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let room = self.1.min(buffer.len());
        self.0.read(&mut buffer[..room])
    }
}

#[test]
#[cfg(feature = "std")]
fn a_reader_gives_an_error_for_frames_and_every_packet_of_anything_else() {
    let frames = [&[0xff, 0xff, 0xff, 0x7f][..], &framed(1, &itm(), 14)].concat();
    let after_junk = [&[0x04, 0x14, 0xff][..], &itm()].concat();
    for chunk in [7, 64, usize::MAX] {
        let items: Vec<_> = swo::Reader::new(Trickle(&frames, chunk)).collect();
        let [Err(error)] = &items[..] else { panic!("{chunk}: {} items", items.len()) };
        assert!(error.to_string().contains("TPIU frames"), "{error}");

        let items = swo::Reader::new(Trickle(&after_junk, chunk)).map(Result::unwrap);
        assert!(items.eq(swo::decode(&after_junk)));
    }
    let forced = swo::Reader::new(&frames[..]).assume_raw().map(Result::unwrap);
    assert!(forced.eq(swo::decode(&frames)));
}
