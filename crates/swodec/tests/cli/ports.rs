//! Several ports, each as what it is, and the ways in which `text` ends.

use serde_json::json;

use crate::perfetto;
use crate::support::*;

const PORTS: &str = "--port 0 --port 1=Volts:f32 --port 2=count:i16";

/// "up" on port 0, 1.5 on port 1, -2 on port 2, and "x" on port 5, one tick apart.
fn stream() -> Vec<u8> {
    timed(&[(1, "0375700a00"), (2, "0b0000c03f"), (3, "12feff"), (4, "2a780a")])
}

#[test]
fn each_port_is_shown_as_what_it_is() {
    let text = |flags: &str| swodec(&format!("text {flags}"), &stream());
    assert_eq!(text(PORTS).text(), "0: up\nVolts: 1.5\ncount: -2\n");
    assert_eq!(text("--port 0,1=Volts:f32,2=count:i16").text(), text(PORTS).text());
    assert_eq!(
        text(&format!("{PORTS} --format csv")).text(),
        "time,port,text,name,value\n1,0,up,,\n2,1,1.5,Volts,1.5\n3,2,-2,count,-2\n"
    );
    let lines = &text(&format!("{PORTS} --format json")).json()["lines"];
    assert_eq!(
        columns(lines, &["name", "value"]),
        json!([[null, null], ["Volts", 1.5], ["count", -2]])
    );
    assert_eq!(text("--port 1=v:f32 --port 2 --as hex").text(), "v: 1.5\n2: 0xfffe\n");
    assert_eq!(text("--port 2 --as u32 --format csv").text(), "time,port,text\n3,2,65534\n");
}

/// The digits are those that the first release prints.
#[test]
fn floats_are_exported_as_they_always_were() {
    let floats =
        |header| [1e15_f32, 1e-6, 19781.063].map(|float| word(header, float.to_bits())).concat();
    let json = swodec("text --as f32 --format json", &floats(0x03));
    let csv = swodec("data --comparator 0=x:f32 --format csv", &floats(0x8f));
    for digits in ["1000000000000000.0", "1e-6"] {
        assert!(
            json.text().contains(&format!(":{digits}}}"))
                && csv.text().contains(&format!(",{digits},"))
        );
    }
    assert!(json.text().contains("\"value\":19781.063}"));
}

#[test]
fn lists_ranges_and_repeats_add_up() {
    let letters: Vec<_> = (0..6).flat_map(|port| console(port, "a\n")).collect();
    let ports = |flags| swodec(&format!("text {flags}"), &letters).text().replace(": a\n", "");
    assert_eq!(ports("--port 4 --port 1"), "14");
    assert_eq!(ports("--port 1-3,5"), "1235");
    assert_eq!(ports("--port ALL"), "012345");
    assert_eq!(ports("--port ~1-4"), "05");
    for (wrong, cause) in [
        ("3-1", "backwards"),
        ("30-32", "no port 32"),
        ("1:f32", "1=volts:f32"),
        ("1=v:f64", "f32"),
    ] {
        swodec(&format!("text --port {wrong}"), &letters).says(2, cause);
    }
}

#[test]
fn typed_ports_reach_events_and_the_timeline() {
    let folder = Folder::new();
    let events = folder.swodec_on(&format!("events {PORTS} --format json"), &stream()).json_lines();
    assert_eq!(
        columns(&json!(events), &["name", "value"]),
        json!([["port 0", null], ["Volts", 1.5], ["count", -2]])
    );
    folder.swodec_on(&format!("timeline {PORTS} -o t"), &stream()).text();
    let tracks = perfetto::tracks(&read(folder.path("t")));
    assert_eq!((&tracks["Volts"][..], &tracks["count"][..]), ("2 value 1.5; ", "3 value -2; "));
}

#[test]
fn split_writes_a_file_for_each_port_that_speaks() {
    let folder = Folder::new();
    let files = || {
        let entries = std::fs::read_dir(folder.path("out")).unwrap().map(|entry| entry.unwrap());
        let file = |entry: std::fs::DirEntry| {
            format!(
                "{} {}",
                entry.file_name().display(),
                String::from_utf8(read(entry.path())).unwrap()
            )
        };
        let mut files: Vec<_> = entries.map(file).collect();
        files.sort();
        files.concat()
    };
    let flags = "text --split out --port all --port 1=../v:f32,2=n:i16";
    assert_eq!(folder.swodec_on(flags, &stream()).text(), "0: up\n../v: 1.5\nn: -2\n5: x\n");
    let all = "port0.txt up\nport1-___v.txt 1.5\nport2-n.txt -2\nport5.txt x\n";
    assert_eq!(files(), all);
    folder.swodec_on(flags, &[]).says(1, "--force");
    folder.swodec("text --split out --force out/port5.txt").says(2, "also an input");
    assert_eq!(files(), all);
    folder.swodec_on(&format!("{flags} --force"), &console(7, "new")).text();
    assert_eq!(files(), "port7.txt new");
}

#[test]
fn the_first_of_until_and_fail_on_ends_the_run() {
    let text =
        |flags| swodec(&format!("text {flags}"), &console(0, "one\ntwo: FAIL!\nthree PASS\n"));
    let failed = text("--until PASS --fail-on panic --fail-on FAIL");
    failed.says(1, "printed \"FAIL\"");
    assert_eq!(failed.stdout, b"one\ntwo: FAIL!\n");
    assert_eq!(text("--until one --fail-on FAIL").text(), "one\n");
    text("--fail-on panic").text();
    text("--until FAIL --fail-on FAIL").says(1, "printed");
}

#[test]
#[cfg(unix)]
fn live_lines_get_the_time_of_day_and_a_failure_ends_them_at_once() {
    use std::io::Write;
    use std::time::{Duration, SystemTime};

    let folder = Folder::new();
    let before = SystemTime::now() - Duration::from_millis(1);
    let (child, _, mut socket) =
        crate::live::listen(&folder, "text --wall-clock --fail-on bad --duration 60s");
    socket.write_all(&console(0, "good\nbad")).unwrap();
    let outcome = crate::live::end(child);
    outcome.says(1, "printed \"bad\"");
    let printed = String::from_utf8(outcome.stdout).unwrap();
    let (times, lines): (Vec<_>, Vec<_>) =
        printed.lines().filter_map(|line| line.split_once(' ')).unzip();
    assert_eq!(lines, ["good", "bad"]);
    assert!((before..SystemTime::now()).contains(&humantime::parse_rfc3339(times[1]).unwrap()));
    swodec("text --wall-clock", &console(0, "a\n")).says(0, "no effect on a file");
}
