use serde_json::{Value, json};

use crate::support::*;

/// Bytes, their line, and their JSON less `offset` and `length`.
#[rustfmt::skip]
const PACKETS: &[(&str, &str, &str)] = &[
    ("000000000080", "Synchronization (size = 6 bytes)", r#"{"kind":"sync"}"#),
    ("70", "Overflow", r#"{"kind":"of"}"#),
    ("e08101", "Local timestamp (relation = data delayed, value = 81)", r#"{"kind":"lts","delta":129,"relation":"data delayed"}"#),
    ("9405", "Global timestamp (GTS1) (wrap = 0, clkch = 0, value = 5)", r#"{"kind":"gts1","value":5,"bits":7,"wrap":false,"clock_change":false}"#),
    ("b481808001", "Global timestamp (GTS2) (value = 200001)", r#"{"kind":"gts2","value":2097153}"#),
    ("1c", "Extension (source = HW, value = 1)", r#"{"kind":"ext","source":"HW","value":1}"#),
    ("f941", "Instrumentation (address = 31, value = 41, size = 1 bytes)", r#"{"kind":"inst","port":31,"size":1,"value":65}"#),
    ("0521", "Event counter (CPI = 1, exc = 0, sleep = 0, LSU = 0, fold = 0, cyc = 1)", r#"{"kind":"evcnt","counters":33}"#),
    ("0e0710", "Exception trace (function = enter, exception = SecureFault)", r#"{"kind":"exc","number":7,"action":"enter"}"#),
    ("0eff31", "Exception trace (function = return, exception = External interrupt 495)", r#"{"kind":"exc","number":511,"action":"return"}"#),
    ("1734120008", "Periodic PC sample (value = 8001234)", r#"{"kind":"pc","pc":134222388,"state":"running"}"#),
    ("1500", "Periodic PC sleep", r#"{"kind":"pc","pc":null,"state":"sleep"}"#),
    ("15ff", "Periodic PC prohibited", r#"{"kind":"pc","pc":null,"state":"prohibited"}"#),
    ("1d81", "PMU overflow (counters = 129)", r#"{"kind":"pmu","counters":129}"#),
    ("5501", "Data trace match (comparator = 1)", r#"{"kind":"dtmatch","comparator":1}"#),
    ("4700000000", "Data trace PC value (comparator = 0, value = 0)", r#"{"kind":"dtpc","comparator":0,"size":4,"value":0}"#),
    ("463412", "Data trace PC value (comparator = 0, value = 1234, size = 2 bytes)", r#"{"kind":"dtpc","comparator":0,"size":2,"value":4660}"#),
    ("4e3412", "Data trace address offset (comparator = 0, value = 1234)", r#"{"kind":"dtaddr","comparator":0,"size":2,"value":4660}"#),
    ("4f00000020", "Data trace address offset (comparator = 0, value = 20000000, size = 4 bytes)", r#"{"kind":"dtaddr","comparator":0,"size":4,"value":536870912}"#),
    ("bfffffffff", "Data trace data value (comparator = 3, WnR = 1, value = ffffffff, size = 4 bytes)", r#"{"kind":"dtval","comparator":3,"write":true,"size":4,"value":4294967295}"#),
    ("163412", "Hardware source (address = 2, value = 1234, size = 2 bytes)", r#"{"kind":"hw","source":2,"size":2,"value":4660}"#),
    ("0000", "Unknown data (size = 2 bytes)", r#"{"kind":"unknown","reason":"stray-zeros"}"#),
    ("80", "Unknown data (size = 1 bytes)", r#"{"kind":"unknown","reason":"reserved-header"}"#),
    ("b48101", "Unknown data (size = 3 bytes)", r#"{"kind":"unknown","reason":"bad-length"}"#),
    ("173412", "Unknown data (size = 3 bytes)", r#"{"kind":"unknown","reason":"truncated"}"#),
];

fn stream() -> Vec<u8> {
    PACKETS.iter().flat_map(|(bytes, ..)| hex(bytes)).collect()
}

#[test]
fn every_kind_has_its_line_and_its_json() {
    let lines: Vec<_> = PACKETS.iter().map(|(_, line, _)| *line).collect();
    assert_eq!(swodec("", &stream()).text().lines().collect::<Vec<_>>(), lines);
    let mut offset = 0;
    let objects = PACKETS.iter().map(|(bytes, _, fields)| {
        let mut object: Value = serde_json::from_str(fields).unwrap();
        (object["offset"], object["length"]) = (json!(offset), json!(bytes.len() / 2));
        offset += bytes.len() / 2;
        object
    });
    assert_eq!(swodec("--format json", &stream()).json_lines(), objects.collect::<Vec<_>>());
}

#[test]
fn filters() {
    let kinds = |flags: &str| {
        let objects = swodec(&format!("--format json {flags}"), &stream()).json_lines();
        let mut kinds: Vec<_> = objects.iter().map(|o| o["kind"].as_str().unwrap()).collect();
        kinds.dedup();
        kinds.join(" ")
    };
    assert_eq!(kinds("-f of --filter ,PC,\tExc,"), "exc pc");
    assert_eq!(kinds("-f gts,hw"), "gts1 gts2 hw");
    assert_eq!(kinds("-f ~dwt,unknown,gts --filter-inst ~31"), "sync of lts ext hw");
    swodec("--filter pcs", &[]).says(2, "dtmatch dtpc");
    swodec("--filter-inst 32", &[]).says(2, "--port-pages");
}

#[test]
fn dump_inst_writes_payloads_and_nothing_else() {
    let stream = hex("0341000042 70 0943 18 0944");
    assert_eq!(swodec("--dump-inst --filter pc", &stream).stdout, b"A\0\0BCD");
    assert_eq!(swodec("--dump-inst --filter-inst 1", &stream).stdout, b"CD");
    assert_eq!(swodec("--dump-inst --port-pages --filter-inst 33", &stream).stdout, b"D");
}

#[test]
fn every_way_of_naming_the_input_agrees() {
    let (folder, demo) = (Folder::new(), read("testdata/demo.bin"));
    let expected = folder.swodec("demo.bin");
    assert_eq!((expected.text().lines().next(), &expected.stderr[..]), (Some(PACKETS[0].1), ""));
    for arguments in ["", "-", "-i demo.bin", "--input-file demo.bin"] {
        assert!(folder.swodec_on(arguments, &demo) == expected, "{arguments}");
    }
    let framed = folder.swodec_on("", &workloads::framed(13, &demo));
    assert!(framed.stdout == expected.stdout);
    framed.says(0, "source ID 13");
    folder.swodec("--clock 1M profile").says(2, "command first");
    folder.swodec("missing.bin").says(1, "missing.bin");
}

#[test]
fn damage_gets_one_line_however_much_there_is() {
    let outcome = swodec("", &[samples([0x0800_0100; 99]), hex("04 70")].concat().repeat(50));
    assert_eq!(outcome.stderr.lines().count(), 1);
    outcome.says(0, "50 overflows, 50 damaged bytes");
    swodec("exceptions", &hex("fe06").repeat(999)).says(0, "not ITM");
}

#[test]
fn a_reader_that_goes_away_is_no_failure() {
    let folder = Folder::new();
    let mut child = folder.command(SWODEC, "demo.bin").spawn().unwrap();
    drop(child.stdout.take());
    let outcome = Outcome::from(child.wait_with_output().unwrap());
    assert_eq!((outcome.code, &outcome.stderr[..]), (0, ""));
}
