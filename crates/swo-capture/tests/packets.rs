//! From a capture to its packets.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use swo::framing::Framing;
use swo::{Damage, Packet, Sample, tpiu};
use swo_capture::{Capture, Error, Hint, Input, Notice, Options, Packets};

const CUT: Packet = Packet::Unknown { reason: Damage::Truncated };

fn packets_of(reader: impl Read + Send + 'static) -> Packets {
    Capture::new(Input::Reader(Box::new(reader)), Options::default()).unwrap().packets()
}

#[test]
fn a_hex_file_of_frames_gives_every_sample() {
    let samples: Vec<_> =
        (0..30_000).map(|n| Packet::PcSample(Sample::Pc(0x0800_0000 + 6 * n))).collect();
    let itm: Vec<u8> =
        samples.iter().flat_map(|sample| sample.encode().unwrap().to_vec()).collect();
    let frames = itm.chunks(14).flat_map(|chunk| tpiu::Frame::pack(5, chunk).0.0);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, frames.map(|byte| format!("{byte:02x} ")).collect::<String>()).unwrap();

    let mut packets = swo_capture::packets(&file).unwrap();
    assert!(packets.by_ref().map(|item| item.unwrap().packet).eq(samples));
    let chosen = Notice::SourceChosen { framing: Framing::Tpiu, source_id: 5, others: vec![] };
    let [form, framing, source] = packets.notices() else { panic!("{:?}", packets.notices()) };
    assert_eq!([form.hint(), framing.hint()], [Some(Hint::Binary), Some(Hint::Raw)]);
    assert_eq!(*source, chosen);
    assert_eq!(packets.summary().sources, [(5, 150_000)].into());
}

#[test]
fn no_packet_spans_a_gap() {
    let text = concat!(
        "70 17 34\n",    // an overflow, and the start of a PC sample
        "1z 00\n",       // a bad row
        "70 70 70 01\n", // three overflows, and the start of a write to port 0
    );
    let mut packets = packets_of(text.as_bytes());
    let items: Vec<_> =
        packets.by_ref().map(Result::unwrap).map(|item| (item.offset, item.packet)).collect();
    let overflow = Packet::Overflow;
    assert_eq!(
        items,
        [(0, overflow), (1, CUT), (3, overflow), (4, overflow), (5, overflow), (6, CUT)]
    );
    assert_eq!(packets.summary().bad_rows, 1);
    assert!(matches!(packets.notices(), [_, Notice::BadRow { line: 2, .. }]));
}

struct Broken;

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::ErrorKind::ConnectionReset.into())
    }
}

#[test]
fn an_error_comes_once_and_after_what_was_read() {
    let overflow_and_a_header = Cursor::new([0x70, 0x17]);
    let mut packets = packets_of(overflow_and_a_header.chain(Broken));
    assert_eq!(packets.next().unwrap().unwrap().packet, Packet::Overflow);
    assert_eq!(packets.next().unwrap().unwrap().packet, CUT);
    assert!(matches!(packets.next(), Some(Err(Error::Io { .. }))));
    assert!(packets.next().is_none());
    assert!(matches!(swo_capture::packets("no/such/file"), Err(Error::Io { .. })));
}

/// Endless writes to port 0. Its channel closes when it is dropped.
struct Endless {
    _alive: Sender<()>,
}

impl Read for Endless {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        io::repeat(0x01).read(buffer)
    }
}

#[test]
fn dropping_the_iterator_closes_the_input() {
    let (alive, closed) = mpsc::channel();
    let mut packets = packets_of(Endless { _alive: alive });
    assert_eq!(packets.nth(1000).unwrap().unwrap().offset, 2000);
    drop(packets);
    assert_eq!(closed.recv_timeout(Duration::from_secs(30)), Err(RecvTimeoutError::Disconnected));
}

/// An idle start is only counted while the framing is open, and then comes out in one read.
#[cfg(target_os = "linux")]
#[test]
fn a_long_idle_start_is_never_held_in_memory() {
    const IDLE_BYTES: u64 = 64 << 20;
    let end_of_sync = Cursor::new([0x80]);
    let items: Vec<_> = packets_of(io::repeat(0).take(IDLE_BYTES).chain(end_of_sync))
        .map(Result::unwrap)
        .map(|item| (item.packet, item.length))
        .collect();
    assert_eq!(items, [(Packet::Sync, IDLE_BYTES + 1)]);

    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let kibibytes: u64 = peak.trim_end_matches("kB").trim().parse().unwrap();
    assert!(kibibytes < 32 << 10, "{kibibytes} KiB");
}
