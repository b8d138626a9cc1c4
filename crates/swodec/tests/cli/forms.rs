//! Inputs whose form or framing is easy to mistake.

use crate::support::*;

fn case(name: &str) -> Vec<u8> {
    shared(&format!("cases/{name}"))
}

#[test]
fn any_reading_but_the_plain_one_is_announced_with_its_flag() {
    swodec("text", b"01 41 01 42\n")
        .says(0, "hex text; if it is not, read it as binary with --input-format bin");
    assert_eq!(swodec("text --input-format hex", b"01 41 01 42\n").stderr, "");
    let frames = workloads::framed(1, &console(0, &"hello\n".repeat(99)));
    swodec("text", &frames)
        .says(0, "TPIU frames; if it has none, read it as raw ITM with --framing raw");
}

#[test]
fn other_text_is_refused_but_can_be_diagnosed_or_forced() {
    let log = "boot: ok\r\nmotor: 4711 rpm\r\n".repeat(20);
    let refused = swodec("", log.as_bytes());
    refused.says(1, "--input-format bin");
    assert!(refused.stdout.is_empty());
    assert_eq!(codes(&swodec("doctor --format json", log.as_bytes()).json()), ["plain-text"]);
    assert!(!swodec("--input-format bin", log.as_bytes()).text().is_empty());
}

#[test]
fn nothing_is_wrong_only_with_sound_trace() {
    let findings = |input: &[u8]| codes(&swodec("doctor --format json", input).json()).join(" ");
    for junk in ["000080 000080 000080", "1700", "04 0141"] {
        assert_eq!(findings(&hex(junk)), "not-itm", "{junk}");
    }
    assert_eq!(findings(&hex("0141")), "");
    assert_eq!(findings(&[vec![0; 4400], console(0, "hello, world\n")].concat()), "");
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn other_programs_text_forms_give_what_their_bytes_give() {
    let logs = ["form-ts-bracket.txt", "form-datehead.txt"];
    let exports = ["sigrok-A.txt", "pulseview.txt", "dsview.csv", "tcl_trace.txt"];
    for (reference, forms) in [("form-ref.bin", &logs[..]), ("text-forms-ref.bin", &exports)] {
        let expected = swodec("", &case(reference));
        for form in forms {
            let outcome = swodec("", &case(form));
            assert_eq!(outcome.text(), expected.text(), "{form}");
            assert_eq!(outcome.stderr.split_once('\n').unwrap().1, expected.stderr, "{form}");
        }
    }
    let german = String::from_utf8(case("dsview.csv")).unwrap().replace(',', ";").replace('.', ",");
    assert_eq!(
        swodec("", german.as_bytes()).text(),
        swodec("", &case("text-forms-ref.bin")).text()
    );
    swodec("doctor", &case("pin-samples.csv")).says(1, "run the analyser's UART decoder first");
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn raw_streams_that_look_like_something_else_are_raw() {
    let names =
        ["oflow-false", "oflow-false-adc", "short-f32", "short-text2", "short-tspc", "port8-dec"];
    for name in names {
        let input = case(&format!("{name}.bin"));
        assert_eq!(
            swodec("", &input),
            swodec("--framing raw --input-format bin", &input),
            "{name}"
        );
    }
    let report = swodec("doctor --format json", &case("glitch-idle-tpiu.bin")).json();
    assert_eq!(report["framing"], "tpiu");
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn every_layout_of_a_hex_log_gives_its_bytes() {
    let expected = swodec("", &case("forms/ref.bin"));
    for layout in ["yy-date", "ms", "ascii", "teraterm"] {
        let log = case(&format!("forms/hex-{layout}.txt"));
        assert_eq!(swodec("", &log).text(), expected.text(), "{layout}");
        assert_eq!(swodec("profile --format json", &log).json()["samples"], 105);
    }
    let folder = Folder::new();
    folder.write("german.csv", case("forms/saleae-falsch.csv"));
    let (listed, whole) = (folder.swodec("german.csv"), expected.text());
    let sound: Vec<_> = listed.text().lines().filter(|line| !line.contains("Unknown")).collect();
    assert!(sound.len() > 5 && whole.starts_with(&sound.join("\n")));
}

#[test]
fn a_column_that_only_looks_like_bytes_is_refused_with_its_cause() {
    let capture = read("testdata/demo.bin");
    let row = |(count, bytes): (usize, &[u8])| {
        let words = bytes.iter().map(|byte| format!(" {byte:02x}"));
        format!("{:02x}{}\n", count % 256, words.collect::<String>())
    };
    let log: String = capture.chunks(16).enumerate().map(row).collect();
    swodec("profile", log.as_bytes()).says(1, "only without the first byte of each row");
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn names_files_and_svd_files_are_read_as_they_were_saved() {
    let run = |arguments| in_shared("cases/forms", arguments);
    let refused = run("tags --names names-cp1252.txt T/demo.bin");
    assert!(refused.code != 0 && refused.stderr.contains("not UTF-8"), "{refused:?}");
    assert!(refused.stderr.contains("line "));
    row(&run("tags --format json --names names-tab-comment.txt T/demo.bin").json(), "main");
    let report =
        run("exceptions --format json --svd ../names/svd-odd.svd ../names/svd-odd.bin").json();
    let names = columns(&report["rows"], &["name"]).to_string();
    assert!(
        names.contains(r#""CD""#) && names.contains(r#""CM""#) && !names.contains('%'),
        "{names}"
    );
}

fn hex_rows(bytes: &[u8]) -> Vec<String> {
    let row = |row: &[u8]| row.iter().map(|byte| format!("{byte:02x} ")).collect();
    bytes.chunks(16).map(row).collect()
}

#[test]
fn a_nuttx_dump_counts_from_each_heading() {
    let demo = read("testdata/demo.bin");
    let block = |(start, bytes): (usize, &[u8])| {
        let rows = (0..).step_by(16).zip(hex_rows(bytes));
        let rows: String = rows.map(|(offset, row)| format!("{offset:04x}: {row}\n")).collect();
        format!("/data/swo at {start:08x}:\n{rows}")
    };
    let mut blocks: Vec<_> = (0..).step_by(512).zip(demo.chunks(512)).map(block).collect();
    assert_eq!(swodec("", blocks.concat().as_bytes()).text(), swodec("", &demo).text());
    blocks.remove(3);
    swodec("", blocks.concat().as_bytes()).says(0, "0x800 where 0x600 was due");
}

#[test]
fn a_stray_comment_mark_in_a_hex_log_costs_one_row_and_is_a_gap() {
    let rows = hex_rows(&console(0, &"1234567\n".repeat(600)));
    for stray in ["/* board reset", "{\"event\":1}", "{ z", "01 4# 01 42", "01 #1 01 42"] {
        let log = [&rows[..300], &[stray.into()], &rows[300..]].concat().join("\n");
        let outcome = swodec("text", log.as_bytes());
        assert_eq!(outcome.text().matches("1234567").count(), 600, "{stray}");
        outcome.says(0, "line 301");
    }
    let noted = [&rows[..300], &["# reset /* 01 41".into()], &rows[300..]].concat().join("\n");
    assert!(!swodec("text", noted.as_bytes()).stderr.contains("line 301"));
}

#[test]
fn a_recording_keeps_why_rows_are_missing_and_a_ring_may_be_hex() {
    let (folder, stream) = (Folder::new(), console(0, &"1234567\n".repeat(600)));
    let rows = hex_rows(&stream);
    folder.write("bad.hex", [&rows[..300], &["zz".into()], &rows[300..]].concat().join("\n"));
    folder.swodec("record -o r --max-size 1M bad.hex").text();
    let report = folder.swodec("doctor --format json r").json();
    assert!(report["gaps"] == 1 && !codes(&report).contains(&"probe-overrun"), "{report}");

    folder.write("ring.hex", hex_rows(&[&stream[9594..], &stream[..9594]].concat()).join("\n"));
    assert_eq!(folder.swodec("text --ring 6 ring.hex").text(), "1234567\n".repeat(600));
}
