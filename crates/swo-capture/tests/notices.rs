//! What a capture tells besides its bytes: framing, notices, seconds and errors.

use std::error::Error as _;
use std::io::{self, Cursor, ErrorKind, Read, Write};
use std::time::Duration;

use swo::framing::Framing;
use swo::tpiu;
use swo_capture::{Capture, Error, Gap, Hint, Input, Notice, Options, Piece, read_saved};

/// A piece that owns its data. A run of `Bytes` pieces is one.
#[derive(Debug, PartialEq)]
enum Told {
    Bytes,
    Gap(Gap),
    Framing(Framing),
    Notice(Notice),
    Second,
}

fn keep(told: &mut Vec<Told>, piece: Piece<'_>) {
    told.push(match piece {
        Piece::Bytes(_) if told.last() != Some(&Told::Bytes) => Told::Bytes,
        Piece::Gap(gap) => Told::Gap(gap),
        Piece::Framing(framing) => Told::Framing(framing),
        // What is announced has tests of its own, with the saved forms and the command.
        Piece::Notice(Notice::FramingRecognised { .. }) => return,
        Piece::Notice(notice) => Told::Notice(notice.clone()),
        Piece::Second => Told::Second,
        _ => return,
    });
}

fn run(input: Input, options: Options) -> Result<Vec<Told>, Error> {
    let mut capture = Capture::new(input, options)?;
    let mut told = Vec::new();
    while capture.read(&mut |piece| keep(&mut told, piece))? {}
    Ok(told)
}

fn input(bytes: impl Into<Vec<u8>>) -> Input {
    Input::Reader(Box::new(Cursor::new(bytes.into())))
}

/// PC samples from 0x08000000 up.
fn itm() -> Vec<u8> {
    (0..3000u32).flat_map(|n| [0x17, (n * 6) as u8, (n / 7) as u8, 0x00, 0x08]).collect()
}

fn frames(source: u8) -> Vec<u8> {
    itm().chunks(14).flat_map(|chunk| tpiu::Frame::pack(source, chunk).0.0).collect()
}

fn chosen(source_id: u8) -> Told {
    Told::Notice(Notice::SourceChosen { framing: Framing::Tpiu, source_id, others: vec![] })
}

#[test]
fn the_framing_comes_before_the_bytes_whether_recognised_or_given() {
    for is_given in [false, true] {
        let read = |bytes, framing| {
            let mut options = Options::default();
            options.framing = is_given.then_some(framing);
            run(input(bytes), options).unwrap()
        };
        assert_eq!(read(itm(), Framing::Raw), [Told::Framing(Framing::Raw), Told::Bytes]);
        assert_eq!(
            read(frames(3), Framing::Tpiu),
            [Told::Framing(Framing::Tpiu), chosen(3), Told::Bytes]
        );
    }
}

#[test]
fn a_verdict_that_is_taken_back_is_told_again() {
    let (reader, mut writer) = io::pipe().unwrap();
    let mut options = Options::default();
    options.streaming = true;
    let mut capture = Capture::new(Input::Reader(Box::new(reader)), options).unwrap();
    let mut told = Vec::new();
    writer.write_all(b"\x01A").unwrap();
    while !told.contains(&Told::Bytes) {
        capture.read(&mut |piece| keep(&mut told, piece)).unwrap();
    }
    let rest = std::thread::spawn(move || writer.write_all(&frames(3)));
    while capture.read(&mut |piece| keep(&mut told, piece)).unwrap() {}
    rest.join().unwrap().unwrap();
    told.retain(|told| *told != Told::Second);
    told.dedup();
    let expected = [
        Told::Framing(Framing::Raw),
        Told::Bytes,
        Told::Notice(Notice::FramingChanged { framing: Framing::Tpiu }),
        Told::Gap(Gap::BadFrame),
        Told::Framing(Framing::Tpiu),
        chosen(3),
        Told::Bytes,
    ];
    assert_eq!(told, expected);
}

#[test]
fn notices_about_source_ids_carry_the_ids() {
    let last = |bytes, source_id| {
        let mut options = Options::default();
        options.source_id = source_id;
        match run(input(bytes), options).unwrap().into_iter().rfind(|told| *told != Told::Bytes) {
            Some(Told::Notice(notice)) => notice,
            other => panic!("{other:?}"),
        }
    };
    let framing = Framing::Tpiu;
    assert_eq!(last(itm(), Some(2)), Notice::SourceIdIgnored { source_id: 2 });
    assert_eq!(
        last(frames(3), Some(2)),
        Notice::SourceEmpty { framing, source_id: 2, seen: vec![3] }
    );
    let more = last([frames(3), frames(4)].concat(), None);
    assert_eq!(more, Notice::MoreSources { framing, others: vec![4] });
    assert_eq!(more.to_string(), "TPIU frames: other source IDs seen by the end: 4");
    assert_eq!(more.hint(), Some(Hint::SourceId));
}

#[test]
fn only_a_streaming_read_is_told_of_seconds() {
    let has_seconds = |streaming| {
        let (reader, _silent_writer) = io::pipe().unwrap();
        let mut options = Options::default();
        options.streaming = streaming;
        options.duration = Some(Duration::from_millis(1500));
        run(Input::Reader(Box::new(reader)), options).unwrap().contains(&Told::Second)
    };
    let runs = [true, false].map(|streaming| std::thread::spawn(move || has_seconds(streaming)));
    assert_eq!(runs.map(|run| run.join().unwrap()), [true, false]);
}

struct Broken;

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::new(ErrorKind::ConnectionReset, "cut"))
    }
}

fn kind_of_source(error: &Error) -> ErrorKind {
    error.source().unwrap().downcast_ref::<io::Error>().unwrap().kind()
}

#[test]
fn an_error_keeps_what_the_system_said() {
    let missing = run(Input::File("no/such/file".into()), Options::default());
    assert_eq!(kind_of_source(&missing.unwrap_err()), ErrorKind::NotFound);

    let cut = run(Input::Reader(Box::new(Broken)), Options::default()).unwrap_err();
    assert_eq!(kind_of_source(&cut), ErrorKind::ConnectionReset);
    assert_eq!(cut.to_string(), "cannot read the input: cut; check the path and its permissions");

    let mut options = Options::default();
    options.record = Some("no/such/folder/file".into());
    let unrecorded = run(input(itm()), options);
    assert_eq!(kind_of_source(&unrecorded.unwrap_err()), ErrorKind::NotFound);
}

#[test]
fn a_refusal_has_its_remedy_in_words_and_as_a_hint() {
    let elf = run(input(b"\x7fELF\x01\x01\x01\0"), Options::default()).unwrap_err();
    assert_eq!(elf.to_string(), "this is an ELF file, not a capture; pass it as firmware");
    assert_eq!(elf.hint(), Some(Hint::Firmware));

    let mut options = Options::default();
    options.record = Some(".".into());
    let exists = run(input(itm()), options).unwrap_err();
    assert_eq!(exists.to_string(), ". exists; choose another name, or replace it");
    assert_eq!(exists.hint(), Some(Hint::Overwrite));
}

#[test]
fn a_small_file_with_a_hole_is_refused() {
    let holed = read_saved("70 70\n7z\n70 70\n".into(), 100);
    assert!(matches!(holed, Err(Error::BadInput { cause, .. }) if cause.starts_with("line 2: ")));
}
