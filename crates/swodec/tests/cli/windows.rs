//! `--from` and `--to`, on every analysis.

use serde_json::{Value, json};

use crate::support::*;

fn report(command: &str, window: &str) -> Value {
    swodec(&format!("{command} --format json {window}"), &nested_story()).json()
}

#[test]
fn a_run_belongs_whole_to_the_window_that_it_begins_in() {
    let rows = |window| {
        columns(&report("exceptions", window)["rows"], &["number", "total", "self", "share"])
    };
    assert_eq!(rows("--from 100 --to 200"), json!([[15, 300, 250, 2.5]]));
    assert_eq!(rows("--from 101 --to 301"), json!([[16, 50, 50, 0.25]]));
    let runs = swodec("exceptions --runs --format json --from 406", &nested_story()).json_lines();
    assert_eq!(columns(&runs.into(), &["time", "behind"]), json!([[406, "SysTick"]]));
}

#[test]
fn so_does_a_line_and_an_access() {
    let text = |window: &str| swodec(&format!("text {window}"), &nested_story()).text().to_owned();
    assert_eq!(
        [text("--to 51"), text("--from 51 --to 301"), text("--from 301")],
        ["ab\n", "cd\n", ""]
    );
    let accesses =
        |window: &str| swodec(&format!("data {window}"), &nested_story()).text().lines().count();
    assert_eq!(["--to 220", "--from 220 --to 221", "--from 221"].map(accesses), [0, 1, 0]);
}

#[test]
fn what_was_open_when_the_window_began_is_known() {
    let folded = swodec("profile --format folded --from 120 --to 160", &nested_story());
    assert_eq!(folded.text(), "SysTick;0x08000200 1\n");
    let tags = report("tags", "--from 500 --to 625");
    assert_eq!(
        columns(&tags["rows"], &["tag", "count", "self", "share"]),
        json!([[0, 0, 25, 0.2], [1, 0, 100, 0.8]])
    );
    let story = swodec("events --format json --clock 1M --from 210us --to 0.3ms", &nested_story());
    assert_eq!(
        columns(&story.json_lines().into(), &["time", "kind", "depth", "total"]),
        json!([
            [50, "tag", 0, null],
            [100, "enter", 0, null],
            [200, "enter", 1, null],
            [220, "data", 2, null],
            [250, "exit", 1, 50]
        ])
    );
    // Two handlers and a tag each begin and end at the edges, around one value.
    assert_eq!(report("timeline -o t", "--from 210 --to 230")["events"], 7);
}

#[test]
fn counts_and_gaps_are_those_of_the_window() {
    assert_eq!(["--to 700", "--from 700"].map(|w| report("counters", w)["exc"].clone()), [0, 1]);
    assert_eq!(report("doctor", "--from 200 --to 257")["packets"], json!({"exc": 3, "dtval": 1}));
    let input = timed(&[(10, "1500"), (20, "70"), (30, "1500"), (40, "1500")]);
    let late = swodec("profile --format json --from 30", &input);
    assert_eq!(columns(&json!([late.json()]), &["samples", "overflows"]), json!([[2, 0]]));
    assert_eq!(late.stderr, "");
    swodec("profile --from 15", &input).says(0, "1 overflow in the window");
    swodec("profile --to 30", &input).says(0, "1 overflow in the window");
}

#[test]
fn windows_that_touch_add_up_to_the_whole() {
    let folder = Folder::new();
    for (command, field) in
        [("profile", "samples"), ("exceptions", "self"), ("exceptions", "count"), ("tags", "count")]
    {
        let sum = |window: &str| -> u64 {
            let report =
                folder.swodec(&format!("{command} --format json demo.bin {window}")).json();
            report["rows"].as_array().unwrap().iter().filter_map(|row| row[field].as_u64()).sum()
        };
        let parts = ["--to 1234567", "--from 1234567 --to 9000001", "--from 9000001"];
        assert_eq!(parts.map(sum).iter().sum::<u64>(), sum(""), "{command} {field}");
    }
}

#[test]
fn reading_stops_soon_after_the_window() {
    let folder = Folder::new();
    folder.write("long", read("testdata/demo.bin").repeat(100));
    folder.swodec("exceptions long --to 100000 --record read").text();
    assert!(folder.path("read").metadata().unwrap().len() <= 256 << 10);
}

#[test]
fn a_window_that_cannot_work_is_refused() {
    let untimed = swodec("text --to 5", &console(0, "hello\n"));
    untimed.says(1, "need time");
    assert!(untimed.stdout.is_empty());
    swodec("profile --from 1ms", b"").says(2, "needs --clock");
    swodec("profile --from 1.5", b"").says(2, "whole number of cycles");
    swodec("profile --from 9 --to 9", b"").says(2, "later than");
    swodec("events --from 9999", &nested_story()).says(0, "ends at cycle 700, before --from");
}

#[test]
fn a_whole_number_with_a_point_is_ambiguous() {
    let count = |flags: &str| {
        let call = format!("exceptions --format json --clock 100 {flags}");
        swodec(&call, &nested_story()).json()["rows"].as_array().unwrap().len()
    };
    assert_eq!(["--to 3.0s", "--to 3", "--to 3e2", "--to 1.5e2"].map(count), [2, 0, 2, 1]);
    swodec("exceptions --clock 100 --to 3.0", &nested_story()).says(2, "seconds or cycles");
}
