//! Saved forms and framings, through the whole pipeline and at many chunk sizes.

use std::io::{self, Read};

use swo::{oflow, tpiu};
use swo_capture::{Capture, Gap, Input, Notice, Options, Piece};

struct Trickle(io::Cursor<Vec<u8>>, usize);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}

#[derive(Debug, Default, PartialEq)]
struct Outcome {
    itm: Vec<u8>,
    gaps: Vec<(usize, Gap)>,
    /// Notices, and then the error if there is one.
    said: String,
    /// Whether a saved form was announced.
    is_saved: bool,
}

/// The outcome, which must not depend on how the input is cut.
fn read(input: impl AsRef<[u8]>) -> Outcome {
    let outcomes = [usize::MAX, 1, 37].map(|chunk| {
        let reader = Box::new(Trickle(io::Cursor::new(input.as_ref().to_vec()), chunk));
        let mut capture = Capture::new(Input::Reader(reader), Options::default()).unwrap();
        let mut outcome = Outcome::default();
        loop {
            match capture.read(&mut |piece| match piece {
                Piece::Bytes(bytes) => outcome.itm.extend_from_slice(bytes),
                Piece::Gap(gap) => outcome.gaps.push((outcome.itm.len(), gap)),
                Piece::Notice(Notice::FormRecognised { .. }) => outcome.is_saved = true,
                Piece::Notice(notice) => outcome.said += &notice.to_string(),
                _ => {}
            }) {
                Ok(true) => {}
                Ok(false) => return outcome,
                Err(error) => {
                    return Outcome { said: outcome.said + &error.to_string(), ..outcome };
                }
            }
        }
    });
    let [whole, others @ ..] = outcomes;
    assert!(others.iter().all(|other| *other == whole), "the chunk size changed the outcome");
    whole
}

/// A saved form that stands for `itm`.
fn clean(itm: &[u8]) -> Outcome {
    Outcome { itm: itm.into(), is_saved: true, ..Outcome::default() }
}

fn utf16(text: &str) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

const BYTES: [u8; 6] = [0x01, 0x41, 0x01, 0xab, 0x61, 0x62];

#[test]
fn every_form_gives_the_same_bytes_however_it_was_saved() {
    let rows = |row: fn(u8) -> String| BYTES.map(row).concat();
    let forms = [
        "01 41 01 ab 61 62 \n".into(),
        "014101\nab6162".into(),
        "0x01, 0x41, 0x1,\n0xab, 0x61, 0x62,\n".into(),
        "// trace\nunsigned char t[] = {\n 0x01, 0x41, /* 0xff\n*/ 0x01,\n 0xab, 0x61, 0x62\n};\nunsigned int t_len = 6;\n".into(),
        "00000000: 0141 01ab  .A..\n00000004: 6162       ab\n".into(),
        "00000000  01 41 01 ab 61 62  |.A..ab|\n00000006\n".into(),
        "0000000 01 41 01 ab 61 62\n0000006\n".into(),
"0x20000000 <t>:\t0x01\t0x41\t0x01\n0x20000003 <t+3>:\t0xab\t0x61\t0x62\n".into(),
        "/t at 00000000:\n0000: 01 41 01 ab .A..\n/t at 00000004:\n0000: 61 62 ab\n".into(),
        format!("Time [s],Value,Parity Error,Framing Error\n{}", rows(|b| format!("0.5,{b:#04x},,\n"))),
        format!("Export\n\nTime [s];Value;Framing Error\n;;\n{}", rows(|b| format!("0,5;{b};\n"))),
        format!("name,type,start_time,\"data\"\n{}", rows(|b| format!("\"A, b\",\"data\",0.1,{b:#04x}\n"))),
        "[12:30:00] 01 41 01\n[12:30:01.250] ab 61 62\n".into(),
        "2024-03-11 12:30:00\n01 41 01\n12:30:01\nab 61 62\n".into(),
        "12:30:00.123 -> 01 41 01\n2024-03-11T12:30:00Z ab 61\n1.5s 62\n".into(),
        "2024-03-11T12:30:00Z RX: 01 41 01\n2024-03-11T12:30:01Z RX: ab 61 62\n".into(),
        "998\u{a0}01\u{a0}41 01\n1234 ab\u{a0}61 62\n".into(),
        "[    998] 01 41 01\n[   1234] ab 61 62\n".into(),
        "[Mon Mar 11 12:30:00.123 2024] 01 41 01\n[Tue Mar 12 00:00:01 2024] ab 61 62\n".into(),
        "01 41 01 ab  .A..\n61 62  ab\n".into(),
        rows(|b| format!("24-03-11 12:30:00 {b:02x}\n")),
        "01:41:01:ab:61:62\n".into(),
        "[12:30:00] 0000: 01 41 01 ab  .A..\n[12:30:01] 0004: 61 62  ab\n".into(),
        rows(|b| format!("uart-1: {b:02x}\n")),
        rows(|b| format!("uart-1: Start bit\n{}uart-1: {b:02x}\n", "uart-1: 0\n".repeat(8))),
        rows(|b| format!("1000-1096 UART: RX data: {b:02x}\n")),
        format!("Id,Time[ns],0:UART: RX/TX\n{}", rows(|b| format!("1,1000.00,{b:02x}\n"))),
        format!("Id;Time[ns];0:UART: RX/TX\n{}", rows(|b| format!("1;1000,00;{b:02x}\n"))),
        rows(|b| format!("type target_trace data {b:02x}\n\x1a")),
    ];
    for form in &forms {
        let variants = [
            form.clone().into_bytes(),
            form.to_uppercase().into(),
            form.replace('\n', "\r\n\r\n").into(),
            form.replace('\n', "\r").into(),
            format!("\u{feff}{form}").into(),
            utf16(form),
            form.replace("01", "\x1b[1;31m01\x1b[0m").replace('\n', "\x1b[K\n").into(),
        ];
        for (index, variant) in variants.iter().enumerate() {
            assert_eq!(read(variant), clean(&BYTES), "variant {index} of {form:?}");
        }
    }
    let putty =
        b"=~=~=~=~=~=~=~=~=~=~=~= PuTTY log 2026.01.02 03:04:05 =~=~=~=~=~=~=~=~=~=~=~=\r\n";
    assert_eq!(read([&putty[..], &BYTES].concat()), clean(&BYTES));
    assert_eq!(read([putty, forms[0].as_bytes()].concat()), clean(&BYTES));
}

#[test]
fn a_glitch_or_a_spreadsheet_error_spoils_no_more_than_its_row() {
    let glitch = read(format!("\0\n{}", "01 41\n".repeat(50)));
    assert_eq!((glitch.itm, &glitch.said[..8]), (b"\x01A".repeat(50), "line 1: "));
    assert_eq!(read("Time [s],Value\n# note\n#DIV/0!,0x70\n"), clean(&[0x70]));
    assert!(read(format!("Time [s],Value\n{}", "0.1,\n".repeat(999))).itm.is_empty());
}

#[test]
fn one_endless_line_of_hex_is_a_stream() {
    for unit in ["0141", "0x01, 0x41, ", "01\n41\n"] {
        assert_eq!(read(unit.repeat(20_000)), clean(&b"\x01A".repeat(20_000)));
    }
}

#[test]
fn offsets_may_be_hex_decimal_or_octal() {
    for second in ["0000010", "0000016", "0000020"] {
        let row = " 70".repeat(16);
        assert_eq!(read(format!("0000000{row}\n{second}{row}\n")), clean(&[0x70; 32]), "{second}");
    }
}

#[test]
fn a_line_of_hex_cut_inside_a_byte_keeps_its_start() {
    for unit in ["01 41 ", "0141"] {
        assert_eq!(read(unit.repeat(9) + "0").itm, b"\x01A".repeat(9));
    }
}

#[test]
fn a_star_repeats_the_row_before_it_within_a_limit() {
    let dump = |end: &str| read(format!("00000000  01 41  |.A|\n*\n{end}  70  |p|\n"));
    assert_eq!(dump("00000006"), clean(b"\x01A\x01A\x01A\x70"));
    assert!(dump("ffffffff00").said.contains("line 3: `*` rows stand for more than 256 MiB"));
}

#[test]
fn a_bad_row_is_a_gap_with_its_line_number() {
    for text in [
        "Time [s],Value,Framing Error\n1,0x70,\n\n2,0x55,Error\n3,0x70,\n",
        "Time [s],Value\n1,0x70\n\n2,\"0x5G\n3,0x70\n",
        "70\r\n\r\n\r\n7z\r\n70\r\n",
        "0000: 70  p\n\n\n0009: 70  p\n",
    ] {
        let outcome = read(text);
        assert_eq!(
            (outcome.itm, outcome.gaps),
            (vec![0x70, 0x70], vec![(1, Gap::BadRow)]),
            "{text}"
        );
        assert!(outcome.said.starts_with("line 4: "), "{}", outcome.said);
    }
}

#[test]
fn what_lost_data_or_is_no_capture_is_refused_with_its_remedy() {
    let cases: [(Vec<u8>, &str); 15] = [
        (
            format!("libsigrok 0.5.2\n{}", "0:11111111 00000000 11110000\n".repeat(99))
                .replace("0:", "D0=")
                .into(),
            "read this as binary",
        ),
        ("Time [s],Value\n0.1,'1'\n0.2,A\n0.3,COMMA\n".into(), "hex"),
        ("name,start_time,data\nA,1,0x01\nB,1,0x02\n".into(), "only the analyser"),
        ("0000000 4101 4201\n0000004\n".into(), "hexdump -C"),
        (utf16(&"\u{17}\u{18}\u{2}\0\u{8}\u{2514}".repeat(50)), "PowerShell"),
        ("000000 4101 4201\n000004\n".into(), "hexdump -C"),
        ("00000000: 42014101 44014301  .A.B.C.D\n".into(), "hexdump -C"),
        (b"\x7fELF\x01\x01\x01\0".into(), "pass it as firmware"),
        (b"PK\x03\x04\x14\0\0\0version".into(), "sigrok-cli"),
        ("hello world\r\n".into(), "read this as binary"),
        ("00001000 Feed watchdog\n001001: ADC ready\n".into(), "read this as binary"),
        ("temp: 25\ntemp: 26\n".repeat(400).into(), "read this as binary"),
        (format!("Time [s],Channel 0\n{}", "0.1,0\n0.2,1\n".repeat(9)).into(), "UART decoder"),
        ("uart-1: 1\nuart-1: 65\n".into(), "format=hex"),
        ("1-9 UART: RX data: 01\n1-9 UART: TX data: 01\n".into(), "only the data of the SWO pin"),
    ];
    for (input, remedy) in cases {
        let (said, text) = (read(&input).said, String::from_utf8_lossy(&input));
        assert!(said.contains(remedy), "{text:.40}: {said}");
    }
}

#[test]
fn raw_captures_are_never_taken_for_text() {
    let junk_like_a_mark = [&[0xff, 0xfe][..], &itm()].concat();
    for raw in [
        &b"A1A2A3A4AbAc"[..],
        b"00",
        b"ppp",
        b"\x010\x011",
        &b"C123\nC456\nC789\n".repeat(9)[3..],
        b"C0000C0001C0002",
        &junk_like_a_mark,
    ] {
        assert_eq!(read(raw), Outcome { is_saved: false, ..clean(raw) }, "{}", raw.escape_ascii());
    }
}

fn itm() -> Vec<u8> {
    (0..3000u32).flat_map(|n| [0x17, (n * 6) as u8, (n / 7) as u8, 0x00, 0x08]).collect()
}

fn frames(source: u8, bytes: &[u8]) -> Vec<u8> {
    bytes.chunks(14).flat_map(|chunk| tpiu::Frame::pack(source, chunk).0.0).collect()
}

#[test]
fn frames_are_found_after_an_idle_pin_and_after_a_source_that_is_not_itm() {
    let etm = frames(1, &[0xbc, 0xf4, 0x84, 0x24].repeat(3000));
    let etm: Vec<u8> = etm.chunks(16).flat_map(|frame| [frame, &tpiu::SYNC].concat()).collect();
    for start in [vec![0; 5003], etm] {
        let outcome = read([start, frames(9, &itm())].concat());
        assert!(outcome.itm == itm() && outcome.said.contains("source ID 9"), "{}", outcome.said);
    }
}

#[test]
fn frames_without_sync_words_are_found_again_after_a_lost_byte() {
    for place in [1500, 2100, 9001, 9002, 9015] {
        let mut stream = frames(1, &itm());
        stream.remove(place);
        let outcome = read(stream);
        let (before, after) = (place / 16 * 14, (place / 16 + 3) * 14);
        assert!(
            outcome.itm.starts_with(&itm()[..before]) && outcome.itm.ends_with(&itm()[after..])
        );
        assert!(matches!(outcome.gaps[..], [(_, Gap::BadFrame)]), "{place}: {:?}", outcome.gaps);
    }
}

#[test]
fn oflow_drops_only_the_bad_frame() {
    let mut stream = oflow::FILE_HEADER.to_vec();
    for payload in itm().chunks(100) {
        oflow::Frame { tag: 1, payload }.encode(|bytes| stream.extend_from_slice(bytes)).unwrap();
    }
    assert!(read(&stream).itm == itm());
    stream.remove(16 + 104 * 3 + 50);
    let outcome = read(&stream);
    assert!(outcome.itm == [&itm()[..300], &itm()[400..]].concat());
    assert_eq!(outcome.gaps, [(300, Gap::BadFrame)]);
}
