//! Log messages in defmt's form.

use serde_json::{Value, json};

use crate::defmt_elf::{elf, entry};
use crate::perfetto;
use crate::support::*;

/// Three messages: index 1 with the number 7, index 2, and index 3 with the text "a".
const RAW: [&str; 3] = ["0100 0700", "0200", "0300 01000000 61"];
/// The same in rzCOBS: the bytes that are no zeros, a mask of those that are, and a zero.
const FRAMED: [&str; 3] = ["0107 7a 00", "02 7e 00", "030161 3a 00"];
const SHOWN: [&str; 3] = ["INFO  speed 7  (src/main.rs:12)\n", "ERROR two\nlines\n", "plain a\n"];

fn folder_with_table(encoding: &str) -> Folder {
    let speed = entry("info", "speed {=u16}");
    let symbols = [
        (1, speed.clone()),
        (2, entry("error", "two\nlines")),
        (3, entry("println", "plain {=str}")),
        (4, entry("warn", "{=[?]}")),
        (5, entry("prim", "{=?}")),
        (6, entry("warn", "{=u64:iso8601s}")),
        (7, entry("prim", "()")),
        (10, entry("warn", "{=[u8]:cbor}")),
        (8, format!("_defmt_encoding_ = {encoding}")),
        (9, "_defmt_version_ = 4".into()),
    ];
    let folder = Folder::new();
    folder.write("a.elf", elf(&symbols, &[(&speed, 12)]));
    folder
}

/// Bytes in hex, as writes of one byte each to port 0.
fn writes(bytes: &str) -> Vec<u8> {
    hex(bytes).into_iter().flat_map(|byte| [0x01, byte]).collect()
}

fn text(encoding: &str, flags: &str, stream: &[u8]) -> Outcome {
    folder_with_table(encoding).swodec_on(&format!("text --defmt --elf a.elf {flags}"), stream)
}

#[test]
fn messages_have_their_level_and_place_and_zeros_count() {
    for (encoding, messages) in [("raw", RAW), ("rzcobs", FRAMED)] {
        let stream = writes(&messages.concat());
        let outcome = text(encoding, "", &stream);
        assert_eq!((outcome.text(), &outcome.stderr[..]), (&SHOWN.concat()[..], ""));
        assert_eq!(
            columns(
                &text(encoding, "--format json", &stream).json()["lines"],
                &["text", "level", "file", "line"]
            ),
            json!([
                ["speed 7", "INFO", "src/main.rs", 12],
                ["two\nlines", "ERROR", null, null],
                ["plain a", null, null, null]
            ])
        );
        let csv = text(encoding, "--format csv", &stream);
        assert!(csv.text().starts_with(
            "time,port,text,level,timestamp,file,line\n,0,speed 7,INFO,,src/main.rs,12\n"
        ));
    }
    assert_eq!(text("raw", "", &hex("0301000700")).text(), SHOWN[0]);
}

#[test]
fn after_a_gap_rzcobs_goes_on_and_raw_says_that_it_cannot() {
    let cut = |[first, _, third]: [&str; 3], gap| {
        [writes(first), writes("0107"), hex(gap), writes(first), writes(third)].concat()
    };
    let framed = text("rzcobs", "", &cut(FRAMED, "70"));
    assert_eq!(framed.text(), [SHOWN[0], SHOWN[2]].concat());
    framed.says(0, "1 defmt message could not be decoded");
    let raw = text("raw", "", &cut(RAW, "70"));
    assert_eq!(raw.text(), SHOWN[0]);
    raw.says(0, "raw encoding cannot go on");
    text("raw", "--fail-on ERROR", &cut(RAW, "70")).says(1, "may have held the text");
    text("rzcobs", "--fail-on ERROR --until plain", &cut(FRAMED, "70")).says(1, "may have held");
    // A capture that begins inside a frame has lost nothing.
    assert_eq!(
        text("rzcobs", "--fail-on ERROR", &writes(&["077a00", FRAMED[2]].concat())).text(),
        SHOWN[2]
    );

    // An overflow between two frames has cost other packets.
    let between = [writes(FRAMED[0]), hex("70"), writes(FRAMED[2])].concat();
    assert_eq!(text("rzcobs", "", &between).text(), [SHOWN[0], SHOWN[2]].concat());
}

#[test]
fn a_frame_that_is_longer_than_its_message_or_has_no_end_is_dropped() {
    let endless = "01".repeat(20_000) + "00";
    for frame in ["0207 7a 00", &endless] {
        let outcome = text("rzcobs", "", &writes(&["00", frame, FRAMED[2]].concat()));
        assert_eq!(outcome.text(), SHOWN[2]);
        outcome.says(0, "1 defmt message");
    }
}

#[test]
fn plain_text_has_no_frames_and_is_not_passed_over_in_silence() {
    let outcome = text("rzcobs", "", &console(0, "Hello\n"));
    assert_eq!(outcome.text(), "");
    outcome.says(0, "leave out --defmt");
    assert!(!text("rzcobs", "", &writes(FRAMED[0])).stderr.contains("--defmt"));
}

#[test]
fn lengths_depths_and_dates_that_the_decoder_cannot_bear_are_refused() {
    let deep = format!("0400 01000000 {}0700", "0500".repeat(8000));
    for message in ["0400 ffffffff 0700", &deep, "0600 ffffffffffffff7f"] {
        text("raw", "", &writes(message)).says(0, "raw encoding cannot go on");
    }
    assert_eq!(text("raw", "", &writes("0a00 02000000 5f5f")).text(), "WARN  [0x5f, 0x5f]\n");
    let fine = writes("0400 02000000 0500 0700 0700  0600 0000000000000000");
    assert_eq!(text("raw", "", &fine).text(), "WARN  [(), ()]\nWARN  1970-01-01T00:00:00Z\n");
}

#[test]
fn messages_reach_events_the_timeline_windows_until_and_fail_on() {
    let folder = folder_with_table("rzcobs");
    // Each write has a timestamp, one tick after the last. So the messages begin at 1, 5 and 8.
    let stream: Vec<_> =
        writes(&FRAMED.concat()).chunks(2).flat_map(|write| [write, &[0x10]].concat()).collect();
    let run = |command| folder.swodec_on(&format!("{command} --defmt --elf a.elf"), &stream);
    assert_eq!(
        columns(&json!(run("events --format json").json_lines()), &["time", "text", "level"]),
        json!([[1, "speed 7", "INFO"], [5, "two\nlines", "ERROR"], [8, "plain a", null]])
    );
    assert!(run("events").text().contains("text  ERROR two\\nlines\n"));
    run("timeline -o t").text();
    let tracks = perfetto::tracks(&read(folder.path("t")));
    assert_eq!(
        tracks["Console (port 0)"],
        "1 at INFO  speed 7; 5 at ERROR two\nlines; 8 at plain a; "
    );
    assert_eq!(run("text --from 2 --to 6").text(), SHOWN[1]);
    assert_eq!(run("text --until two").text(), SHOWN[..2].concat());
    run("text --fail-on ERROR --until plain").says(1, "printed \"ERROR\"");
}

#[test]
fn a_table_is_used_unless_the_port_carries_text_and_a_missing_one_is_named() {
    let folder = folder_with_table("rzcobs");
    for command in ["text", "events"] {
        let run =
            |flag, input: &[u8]| folder.swodec_on(&format!("{command} --elf a.elf {flag}"), input);
        assert_eq!(run("", &writes(FRAMED[0])).text(), run("--defmt", &writes(FRAMED[0])).text());
        assert!(run("", &console(0, "plain\n")).text().ends_with("plain\n"));
        assert!(run("", &console(0, "$ ")).text().contains("$ "));
    }
    folder.swodec("text --defmt demo.bin").says(2, "needs --elf");
    folder.swodec("text --defmt --elf demo.elf demo.bin").says(1, "no defmt table");
    folder_with_table("zip").swodec("text --defmt --elf a.elf demo.bin").says(1, "zip");
}

/// A raw stream of numbered messages, in writes that take no notice of where a message ends. Some
/// are longer than all that a part keeps of a console. Returns it with each line, and the number of
/// the write in which that begins. With timestamps, that is its time.
fn numbered(count: u16, is_timed: bool, rng: &mut fastrand::Rng) -> (Vec<u8>, Vec<(u64, String)>) {
    let (mut bytes, mut lines) = (Vec::new(), Vec::new());
    for number in 0..count {
        let at = bytes.len();
        if rng.u8(..10) == 0 {
            let text = "x".repeat(rng.usize(..2000));
            bytes.extend(
                [&[3, 0], &(text.len() as u32).to_le_bytes()[..], text.as_bytes()].concat(),
            );
            lines.push((at, format!("plain {text}\n")));
        } else {
            bytes.extend([[1, 0], number.to_le_bytes()].concat());
            lines.push((at, format!("INFO  speed {number}  (src/main.rs:12)\n")));
        }
    }
    let (mut stream, mut times, mut rest) = (Vec::new(), Vec::new(), &bytes[..]);
    while !rest.is_empty() {
        let (header, size) =
            [(1, 1), (2, 2), (3, 4)][if rest.len() < 4 { 0 } else { rng.usize(..3) }];
        stream.push(header);
        stream.extend(rest.split_off(..size).unwrap());
        stream.extend(is_timed.then_some(0x10));
        times.extend(vec![times.last().unwrap_or(&0) + 1; size]);
    }
    (stream, lines.into_iter().map(|(at, line)| (times[at], line)).collect())
}

const RAW_FLAGS: &str = "--elf a.elf --timestamp-bias 0";

#[test]
fn a_cut_of_raw_messages_has_those_that_begin_in_its_window() {
    let (folder, mut rng) = (folder_with_table("raw"), fastrand::Rng::with_seed(1));
    let (stream, lines) = numbered(400, true, &mut rng);
    folder.write("all.bin", &stream);
    for _ in 0..8 {
        let from = rng.u64(1..lines[350].0);
        let window = format!("--from {from} --to {}", from + 1500);
        let inside = lines.iter().filter(|(time, _)| (from..from + 1500).contains(time));
        let expected: String = inside.map(|(_, line)| &line[..]).collect();
        let wider = format!("--from {} --to {}", from.saturating_sub(700), from + 1500);
        folder.swodec(&format!("record --force -o a.bin {RAW_FLAGS} {wider} all.bin")).text();
        folder.swodec(&format!("record --force -o b.bin {window} a.bin")).text();
        for source in [&format!("{RAW_FLAGS} all.bin"), "a.bin", "b.bin"] {
            let shown = folder.swodec(&format!("text {window} {source}"));
            assert!(shown.text() == expected, "{window} {source}: {}", shown.stderr);
        }
    }
    folder
        .swodec(&format!("record --force -o a.bin {RAW_FLAGS} --trigger text:390 all.bin"))
        .text();
}

#[test]
fn a_part_of_raw_messages_shows_none_that_it_cannot_be_sure_of() {
    let (folder, mut rng) = (folder_with_table("raw"), fastrand::Rng::with_seed(2));
    for (is_timed, part) in [(true, "--from 9000"), (false, "--max-size 8k")] {
        let (stream, _) = numbered(400, is_timed, &mut rng);
        let after_gap = [&writes(RAW[0])[..], &[0x70], &stream].concat();
        for (flags, stream) in [("", &stream), (RAW_FLAGS, &after_gap)] {
            folder.swodec_on(&format!("record --force -o a.bin {part} {flags}"), stream).text();
            let shown = folder.swodec("text --defmt --elf a.elf a.bin");
            assert_eq!(shown.text(), "");
            shown.says(0, "raw encoding cannot go on");
        }
    }
}

#[test]
fn the_newest_raw_messages_are_read_with_and_without_timestamps() {
    let (folder, mut rng) = (folder_with_table("raw"), fastrand::Rng::with_seed(3));
    for is_timed in [false, true, false, false] {
        let (stream, lines) = numbered(2000, is_timed, &mut rng);
        let all: String = lines.into_iter().map(|(_, line)| line).collect();
        let record = format!("record --force -o a.bin --max-size 40k {RAW_FLAGS}");
        folder.swodec_on(&record, &stream).text();
        folder.swodec("record --force -o b.bin --max-size 16k a.bin").text();
        for part in ["a.bin", "b.bin"] {
            let shown = folder.swodec(&format!("text {part}"));
            let before = all.strip_suffix(shown.text()).unwrap();
            assert!(before.ends_with('\n') && shown.text().len() > 2000, "{}", shown.stderr);
        }
    }
}

/// A folder with the table of a capture from the board, and the messages that defmt-print finds.
fn on_the_board(capture: &str) -> (Folder, Vec<Value>) {
    let text = |ending| String::from_utf8(shared(&format!("firmware/{capture}.{ending}"))).unwrap();
    let symbol = |line: &str| (u64::from_str_radix(&line[..8], 16).unwrap(), line[11..].to_owned());
    let folder = Folder::new();
    folder.write("a.elf", elf(&text("symbols.txt").lines().map(symbol).collect::<Vec<_>>(), &[]));
    (
        folder,
        text("jsonl").lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect(),
    )
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn real_firmware_gives_what_defmt_print_gives() {
    for capture in ["defmt-rzcobs", "defmt-raw"] {
        let (folder, theirs) = on_the_board(capture);
        let stream = shared(&format!("firmware/{capture}.swo"));
        let ours = folder.swodec_on("text --defmt --elf a.elf --format json", &stream).json();
        assert_eq!(
            columns(&ours["lines"], &["text", "level", "timestamp"]),
            columns(&json!(theirs), &["data", "level", "target_timestamp"])
        );
        // defmt-print rewrites the last message, a failed assertion, as a diff.
        let printed = String::from_utf8(shared(&format!("firmware/{capture}.txt"))).unwrap();
        let shown = folder.swodec_on("text --defmt --elf a.elf", &stream);
        assert!(shown.text().starts_with(printed.split("diff < left").next().unwrap()));
    }
}

#[test]
fn a_newer_wire_format_asks_for_a_newer_swodec() {
    let folder = Folder::new();
    let symbols = [(8, "_defmt_encoding_ = raw".into()), (9, "_defmt_version_ = 99".into())];
    folder.write("a.elf", elf(&symbols, &[]));
    folder.swodec("text --defmt --elf a.elf demo.bin").says(1, "update swodec");
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn cuts_of_real_raw_messages_add_up_to_what_defmt_print_gives() {
    let (folder, theirs) = on_the_board("defmt-raw");
    folder.write("all.bin", shared("firmware/defmt-raw.swo"));
    let mut ours = Vec::new();
    for from in (0..3_000_000).step_by(300_000) {
        let window = format!("--from {from} --to {}", from + 300_000);
        folder.swodec(&format!("record --force -o cut.bin --elf a.elf {window} all.bin")).text();
        let cut = folder.swodec(&format!("text --format json {window} cut.bin")).json();
        ours.extend(cut["lines"].as_array().unwrap().clone());
    }
    assert_eq!(columns(&json!(ours), &["text"]), columns(&json!(theirs), &["data"]));
}
