//! Which thread runs, in `threads` and in every command that shows it.

use serde_json::{Value, json};

use crate::perfetto;
use crate::support::*;

/// Writes to the pointer on comparator 0: of 0x20000100, and of 0x20000200.
const TO_A: &str = "8f00010020";
const TO_B: &str = "8f00020020";
const NAMES: &str = "0x20000100 A\n0x20000200 B\n";

/// A runs from 100 to 410 and from 700 to 1000, and B in between. Handlers take 30 and 20 cycles.
const STORY: [(u32, &str); 13] = [
    (100, TO_A),
    (200, "0e0f10"),
    (230, "0e0f20"),
    (236, "0e0030"),
    (300, "1700020008"),
    (400, "0e0e10"),
    (410, TO_B),
    (420, "0e0e20"),
    (426, "0e0030"),
    (500, "1704020008"),
    (600, TO_B),
    (700, TO_A),
    (1000, "1500"),
];

fn folder_with_story() -> Folder {
    let folder = Folder::new();
    folder.write("names", NAMES);
    folder.write("in", timed(&STORY));
    folder
}

fn threads(flags: &str, stream: &[u8]) -> Outcome {
    folder_with_story().swodec_on(&format!("threads --thread-names names {flags}"), stream)
}

fn times(report: &Value) -> Value {
    json!([columns(&report["rows"], &["name", "self"]), report["handlers"], report["unknown"]])
}

#[test]
fn threads_handlers_and_the_unknown_add_up_to_the_stream() {
    let report = threads("--format json", &timed(&STORY)).json();
    assert_eq!(
        columns(&report["rows"], &["address", "switches", "self", "share", "max", "max_at"]),
        json!([[0x2000_0100, 2, 570, 0.57, 310, 100], [0x2000_0200, 1, 280, 0.28, 290, 410]])
    );
    assert_eq!(times(&report), json!([[["A", 570], ["B", 280]], 50, 100]));
    let table = threads("", &timed(&STORY));
    assert!(table.text().contains("[handlers]") && table.text().contains("[unknown]"));
    assert_eq!(table.stderr, "");
    assert_eq!(threads("--format csv", &timed(&STORY)).text().lines().count(), 5);
}

#[test]
fn a_window_knows_the_thread_that_ran_when_it_began() {
    let report = threads("--format json --from 350 --to 800", &timed(&STORY)).json();
    assert_eq!(times(&report), json!([[["B", 280], ["A", 150]], 20, 0]));
}

#[test]
fn after_a_gap_no_thread_is_known_until_the_next_write() {
    let stream = timed(&[(10, TO_A), (300, "1500"), (350, "70 1500"), (400, TO_B), (450, "1500")]);
    let report = threads("--format json", &stream).json();
    assert_eq!(times(&report), json!([[["A", 290], ["B", 50]], 0, 110]));
    assert_eq!(report["reliable"], false);
    threads("--assert A.max<1000", &stream).says(1, "--allow-gaps");
}

#[test]
fn what_is_missing_from_the_stream_is_said() {
    let untimed = hex(&[TO_A, TO_B, TO_A].concat());
    threads("", &untimed).says(0, "counted but not timed");
    let rows = &threads("--format json", &untimed).json()["rows"];
    assert_eq!(columns(rows, &["switches", "self"]), json!([[2, null], [1, null]]));
    threads("", &timed(&[(10, TO_A), (20, TO_B)])).says(0, "exceptions are not traced");
    threads("--threads 1", &timed(&STORY)).says(0, "no thread pointer was written");
    let counter: Vec<_> = (1..2000).flat_map(|n| word(0x8f, 0x2000_0000 + 4 * n)).collect();
    threads("", &counter).says(0, "over 1024 values");
}

#[test]
fn a_watched_variable_does_not_pass_for_threads() {
    let writes = |values: &[u32]| values.iter().flat_map(|&value| word(0x8f, value)).collect();
    let states: Vec<u8> = writes(&[0, 1, 2, 1, 0, 1]);
    let floats = read("testdata/demo.bin");
    for stream in [states, floats] {
        threads("", &stream).says(0, "are not threads");
        swodec("events --threads 0", &stream).says(0, "are not threads");
        assert_eq!(threads("--format json", &stream).json()["reliable"], false);
    }
    let float_in_a_kernel = threads("--threads 1", &read("testdata/tasks.bin"));
    float_in_a_kernel.says(0, "are not threads");
    assert!(!float_in_a_kernel.stderr.contains("ThreadX"), "{}", float_in_a_kernel.stderr);
    // Now and then, a changed byte makes such a value of a real pointer.
    let mut values = [0x2000_0100, 0x2000_0200].repeat(10);
    values.extend([0x2000_0101, 0x2000_0100].repeat(3));
    assert_eq!(threads("--format json", &writes(&values)).json()["reliable"], true);
}

#[test]
fn the_thread_is_in_the_profile_the_events_and_the_timeline() {
    let folder = folder_with_story();
    let run = |command| folder.swodec(&format!("{command} --threads 0 --thread-names names in"));
    let rows = &run("profile --by thread --format json").json()["rows"];
    assert_eq!(columns(rows, &["name", "samples"]), json!([["A", 1], ["B", 1]]));
    let stacks = "A;0x08000200 1\nB;0x08000204 1\n[sleep] 1\n";
    assert_eq!(run("profile --format folded").text(), stacks);

    let events = json!(run("events --show thread,data --format json").json_lines());
    assert_eq!(
        columns(&events, &["time", "kind", "name"]),
        json!([[100, "thread", "A"], [410, "thread", "B"], [700, "thread", "A"]])
    );

    run("timeline -o t").text();
    let tracks = perfetto::tracks(&read(folder.path("t")));
    assert_eq!(tracks["Thread A"], "100 begin A; 410 end; 700 begin A; 1000 end; ");
    assert_eq!(tracks["Thread B"], "410 begin B; 700 end; ");
}

#[test]
fn budgets_and_diff_take_threads() {
    let folder = folder_with_story();
    let run = |flags| folder.swodec(&format!("threads --thread-names names in {flags}"));
    // A may have run before the first switch too.
    run("--timestamp-bias 0 --assert A.share<68% --assert [handlers].self==50").text();
    run("--assert A.share<60%").says(1, "not known what ran");
    run("--assert B.max<290").says(1, "290");
    folder.write("old", run("--format json").stdout);
    folder.write("new", run("--format json --to 500").stdout);
    let rows = &folder.swodec("diff --field self --format json old new").json()["rows"];
    let rows = columns(rows, &["name", "old", "new"]);
    assert_eq!(
        rows.as_array().unwrap()[..2],
        [json!(["A", 570.0, 270.0]), json!(["B", 280.0, 80.0])]
    );
}

#[test]
fn a_name_from_memory_stays_text() {
    let folder = folder_with_story();
    let mut ram = vec![0; 0x300];
    // FreeRTOS usually has 16 bytes for the name, 52 bytes into the control block.
    ram[0x134..][..10].copy_from_slice(b"=\x1b[2J<a>;\xff");
    ram[0x234..][..20].copy_from_slice(b"sixteen-letters-more");
    folder.write("ram", ram);
    let flags = "--threads 0 --kernel freertos --ram ram@0x20000000 in";
    let run = |command| folder.swodec(&format!("{command} {flags}"));
    run("threads").says(0, "where FreeRTOS usually has them");
    let rows = &run("threads --format json").json()["rows"];
    assert_eq!(columns(rows, &["name"]), json!([["=\x1b[2J<a>;\u{fffd}"], ["sixteen-letters-"]]));
    for command in ["threads", "threads --format csv", "events", "profile --by thread"] {
        let outcome = run(command);
        assert!(outcome.text().contains("[2J<a>") && !outcome.text().contains('\x1b'), "{command}");
    }
    assert!(run("threads --format csv").text().contains("'="));
    assert!(run("profile --flamegraph -").text().contains("[2J&lt;a&gt;,"));
    folder.swodec("threads --ram ram@0x20000000 in").says(2, "--kernel");
    folder.swodec("threads --kernel freertos --ram ram@0x10000000 in").says(0, "no thread lies in");
    folder.write("names", "20000100 A\n");
    folder.swodec("threads --thread-names names in").says(1, "line 1: no address with 0x");
}

/// One event of Orbcode's hooks: its marks on port 3, around its fields on port 2.
fn hook(id: u8, fields: &str) -> String {
    format!("1a{id:02x}be {fields} 1a{id:02x}ef")
}

#[test]
fn orbcodes_hooks_give_names_and_the_wait_from_ready_to_running() {
    let (a, b) = ("1300010020", "1300020020");
    let stream = timed(&[
        (10, &hook(3, &format!("{b} 1105 1372616469 116f"))),
        (100, &hook(1, a)),
        (250, &hook(4, b)),
        (300, &hook(1, b)),
        (340, &hook(1, a)),
        (400, "1500"),
    ]);
    let report = swodec("threads --threads orbcode --format json", &stream).json();
    assert_eq!(
        columns(&report["rows"], &["name", "self", "latency_max", "latency_max_at"]),
        json!([["0x20000100", 260, null, null], ["radio", 40, 50, 250]])
    );
    assert_eq!(swodec("threads --format json", &stream).json()["rows"], report["rows"]);
}

fn on_the_board(capture: &str, flags: &str) -> Outcome {
    let folder = Folder::new();
    folder.write("ram", shared(&format!("firmware/{capture}.ram")));
    let stream = shared(&format!("firmware/{capture}.swo"));
    folder.swodec_on(&format!("threads --format json {flags}"), &stream)
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn real_kernels_match_the_boards_truth_to_the_cycle() {
    for (capture, flags) in
        [("freertos", ""), ("threadx", ""), ("threadx-execute", "--kernel threadx")]
    {
        let truth = shared(&format!("firmware/{capture}.json"));
        let truth: Value = serde_json::from_slice(&truth).unwrap();
        let report = on_the_board(capture, flags).json();
        let rows = report["rows"].as_array().unwrap();
        let mut shortfalls = Vec::new();
        for (address, parts) in truth["threads"].as_object().unwrap() {
            let address = u64::from_str_radix(&address[2..], 16).unwrap();
            let Some(row) = rows.iter().find(|row| row["address"] == address && address != 0)
            else {
                assert_eq!(address, 0, "{capture}");
                continue;
            };
            let parts =
                ["running", "sleep", "overhead"].map(|key| parts[key].as_i64().unwrap_or(0));
            shortfalls.push(parts.iter().sum::<i64>() - row["self"].as_i64().unwrap());
        }
        // The thread that ran last may lack the time after the last timestamp.
        let unstamped = truth["cycles"].as_i64().unwrap() - report["cycles"].as_i64().unwrap();
        shortfalls.retain(|&cycles| cycles != 0);
        assert!(shortfalls.is_empty() || shortfalls == [unstamped], "{capture}: {shortfalls:?}");
        assert_eq!(report["reliable"], true);
    }
    for capture in ["freertos-overflow", "threadx-spin"] {
        assert_eq!(on_the_board(capture, "").json()["reliable"], false);
    }
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn a_real_dump_of_ram_names_the_threads() {
    let report = on_the_board("freertos", "--kernel freertos --ram ram@0x20000000").json();
    let names = ["IDLE", "logger", "statistics-and-", "control", "sensor", "job-b"];
    assert_eq!(columns(&report["rows"], &["name"]), json!(names.map(|name| [name])));
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn a_real_capture_with_orbcodes_hooks_has_three_tasks() {
    let stream = shared("captures/efm32-freertos/swo.bin");
    let rows = &swodec("threads --timestamp-bias 0 --format json", &stream).json()["rows"];
    assert_eq!(
        columns(rows, &["name", "address", "switches"]),
        json!([
            ["IDLE", 0x2000_0a2c, 51],
            ["WaitForNotify", 0x2000_049c, 51],
            ["PeriodicNotifie", 0x2000_08f8, 101]
        ])
    );
    assert_eq!((&rows[1]["total"], &rows[2]["total"]), (&json!(152_128), &json!(280_077)));
}

/// From `start` on, these threads run in turn for 500 cycles each.
fn turns(start: u32, order: &[u8]) -> Vec<u8> {
    let switches: Vec<_> = order.iter().map(|thread| format!("8f00{thread:02x}0020")).collect();
    timed(&Vec::from_iter((start..).step_by(500).zip(switches.iter().map(String::as_str))))
}

#[test]
fn time_before_the_first_switch_may_be_a_run_or_an_absence() {
    let stream = turns(100_000, &[1, 2].repeat(50));
    for check in ["*.max<1000", "*.away_max<1000"] {
        swodec(&format!("threads --threads 0 --assert {check}"), &stream).says(1, "not known what");
    }
    swodec("threads --threads 0 --assert *.away_max<1000", &turns(10, &[1, 2].repeat(50))).text();
}

#[test]
fn a_thread_that_starves_is_named() {
    let stream = turns(10, &[[1, 2].repeat(5), [3, 2].repeat(50)].concat());
    let outcome = swodec("threads --threads 0 --assert 0x20000100.away_max<1000", &stream);
    outcome.says(1, "anything from 500 up");
    outcome.says(1, "0x20000100 has ended or starves: at the end it had been away for 50000");
    let findings = &swodec("report --threads 0 --format json", &stream).json()["findings"];
    assert!(findings.to_string().contains("ended or starves"), "{findings}");
}
