//! What a thread waited for, what masked an interrupt, and who wrote there.

use serde_json::{Value, json};

use crate::support::*;

const ZEPHYR_STATES: &str = "--threads 3 --kernel zephyr --thread-state 0=0x200000e8 \
                             --thread-state 1=0x20000038 --thread-state 2=0x20000198";
const FREERTOS_STATES: &str = "--threads 3 --kernel freertos --ram freertos-states.ram@0x20000000 \
                               --thread-state 1=comms --thread-state 2=logger";
const HUNT: &str = "--elf T/hunts.elf --clock 72M T/hunts.bin";
const NAMES: &str = "--ram testdata/hunts.ram@0x20000000";

fn threads(capture: &str, flags: &str) -> Outcome {
    in_shared("firmware/kernels", &format!("threads --format json {flags} {capture}.swo"))
}

fn with_ram(capture: &str, kernel: &str) -> Value {
    threads(capture, &format!("--kernel {kernel} --ram {capture}.ram@0x20000000")).json()
}

fn truth(capture: &str) -> Value {
    serde_json::from_slice(&shared(&format!("firmware/kernels/{capture}.json"))).unwrap()
}

fn at(report: &Value, address: u64) -> &Value {
    report["rows"].as_array().unwrap().iter().find(|row| row["address"] == address).unwrap()
}

/// The greatest difference between a thread's share and its true one.
fn worst_error(capture: &str, report: &Value) -> f64 {
    let truth = truth(capture);
    let error = |row: &Value| {
        let parts = &truth["threads"][format!("{:#010x}", row["address"].as_u64().unwrap())];
        let cycles = ["running", "sleep", "overhead"].map(|key| parts[key].as_f64().unwrap_or(0.0));
        let share = cycles.iter().sum::<f64>() / truth["cycles"].as_f64().unwrap();
        (row["share"].as_f64().unwrap() - share).abs()
    };
    assert!(report["rows"].as_array().unwrap().len() >= 5);
    report["rows"].as_array().unwrap().iter().map(error).fold(0.0, f64::max)
}

fn on_the_hunt(arguments: &str) -> Outcome {
    let folder = Folder::new();
    std::os::unix::fs::symlink(root().join("testdata"), folder.path("testdata")).unwrap();
    folder.swodec(&format!("{arguments} {HUNT}").replace("T/", "testdata/"))
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn more_kernels_match_the_boards_truth_and_show_no_inversion() {
    for kernel in ["zephyr", "nuttx", "rt-thread"] {
        let report = with_ram(kernel, kernel);
        assert!(worst_error(kernel, &report) < 0.002, "{kernel}");
        assert_eq!((&report["reliable"], &report["inversions"]), (&json!(true), &json!([])));
    }
    assert_eq!(with_ram("freertos-states", "freertos --threads 3")["inversions"], json!([]));
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn the_last_thread_is_held_across_the_overflow_of_a_switch() {
    let report = threads("zephyr-burst", "--threads 0").json();
    assert!(worst_error("zephyr-burst", &report) < 0.02);
    assert_eq!(threads("zephyr-starved", "--threads 0").json()["reliable"], false);
    // `logger` really has 14.8 %, and must not pass for less.
    for capture in ["zephyr-burst", "zephyr-starved"] {
        threads(capture, "--threads 0 --assert 0x20000170.share<14.7%").says(1, "proven");
    }
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn the_inversion_is_found_with_who_ran_meanwhile() {
    let report = with_ram("inversion", "freertos");
    let likely = json!([{"name": "control", "holder": "logger", "blocker": "comms"}]);
    assert_eq!(report["inversions"], likely);
    let hundredths_of_a_ms = |cycles: &Value| (cycles.as_f64().unwrap() / 720.0).round() as u64;
    let control = row(&report, "control");
    let behind = &control["away_max_behind"];
    assert_eq!(columns(behind, &["name"]), json!([["comms"], ["logger"]]));
    let times =
        [&control["away_max"], &control["away_max_at"], &behind[0]["cycles"], &behind[1]["cycles"]];
    assert_eq!(times.map(hundredths_of_a_ms), [885, 6004, 834, 51]);
    assert_eq!(["control", "comms", "logger"].map(|it| &row(&report, it)["priority"]), [4, 3, 2]);
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn waits_equal_those_that_the_kernels_own_hooks_saw() {
    let zephyr = [("control", 0x2000_00e8), ("comms", 0x2000_0038), ("logger", 0x2000_0198)];
    let freertos = [("comms", 0x2000_1568), ("logger", 0x2000_1110)];
    for (capture, flags, watched) in [
        ("zephyr-states", ZEPHYR_STATES, &zephyr[..]),
        ("freertos-states", FREERTOS_STATES, &freertos),
    ] {
        let (report, truth) = (threads(capture, flags).json(), truth(capture));
        for &(name, address) in watched {
            let all = truth["away"].as_array().unwrap().iter().filter(|away| away[0] == name);
            let until_it_ran =
                |away: &Value, from: usize| Some(away[4].as_u64()? - away[from].as_u64()?);
            let blocked = all.clone().filter(|away| away[2] == "blocked");
            let row = at(&report, address);
            assert_eq!(
                row["away_max"].as_u64(),
                all.clone().filter_map(|it| until_it_ran(it, 1)).max()
            );
            assert_eq!(row["preempted"], all.count() - blocked.clone().count());
            // The truth leaves out an absence that lasts until the end.
            assert!(row["blocked"].as_u64().unwrap() - blocked.clone().count() as u64 <= 1);
            // The hook comes 24 cycles before the write of the state.
            let latency = blocked.filter_map(|away| until_it_ran(away, 3)).max().unwrap();
            assert!(latency - row["latency_max"].as_u64().unwrap() <= 24, "{name}");
        }
    }
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn no_wait_is_timed_across_a_gap() {
    let report = threads("zephyr-states-lossy", ZEPHYR_STATES).json();
    assert!(at(&report, 0x2000_00e8)["latency_max"].as_u64().unwrap() <= 163);
    // The longest absence of `job` is of 1,408,952 cycles, and has a gap in it.
    threads("zephyr-states-lossy", "--threads 3 --assert 0x20000248.away_max<1000000")
        .says(1, "cannot be proven");
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn the_used_stack_is_near_the_deepest_stack_pointer() {
    let (report, truth) = (with_ram("rt-thread", "rt-thread"), truth("rt-thread"));
    for name in ["main", "control", "comms", "logger"] {
        let [size, free] =
            ["stack_size", "stack_free"].map(|key| row(&report, name)[key].as_u64().unwrap());
        assert!(
            (size - free).abs_diff(truth["stack_depths"][name].as_u64().unwrap()) <= 32,
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn the_motors_two_bugs_are_named() {
    let run = |command| {
        in_shared("firmware", &format!("{command} --format json --elf motor.elf motor.swo"))
    };
    let handlers = run("exceptions").json();
    assert_eq!(row(&handlers, "TIM2_IRQHandler")["period_max_after"], "eeprom_commit");
    let writers = run("data --by writer").json();
    let fields = ["count", "first_at", "file", "line"].map(|key| &row(&writers, "copy_bytes")[key]);
    assert_eq!(json!(fields), json!([2, 5_504_073, "motor.c", 32]));
}

#[test]
fn words_on_a_port_say_which_task_runs() {
    let stream = timed(&[
        (100, "eb00010020"),
        (400, "eb00000000"),
        (450, "eb00020020"),
        (1100, "eb00010020"),
        (1200, "eb00000000"),
    ]);
    let report = swodec("threads --threads port:29 --format json", &stream).json();
    let first = at(&report, 0x2000_0100);
    assert_eq!(
        json!([first["self"], first["away_max"], first["away_max_at"]]),
        json!([400, 700, 400])
    );
    assert_eq!(
        columns(&first["away_max_behind"], &["address", "cycles"]),
        json!([[0x2000_0200, 650], [0, 50]])
    );
    let runs = swodec("threads --threads port:29 --runs --format json", &stream).json_lines();
    let of_first = runs.into_iter().filter(|run| run["address"] == 0x2000_0100).collect();
    assert_eq!(columns(&of_first, &["time", "total"]), json!([[100, 300], [1100, 100]]));
}

#[test]
fn a_tags_run_lasts_from_entering_to_leaving_but_not_across_a_gap() {
    let tags =
        [(100, "c101"), (150, "c102"), (250, "c181"), (400, "c180"), (500, "c101"), (600, "c180")];
    let report = swodec("tags --format json", &timed(&tags)).json();
    let fields = ["min", "max", "max_at"].map(|key| &row(&report, "tag 1")[key]);
    assert_eq!(fields, [100, 300, 100]);
    let with_gap = timed(&[&tags[..], &[(700, "c101"), (800, "70"), (9000, "c180")]].concat());
    assert_eq!(row(&swodec("tags --format json", &with_gap).json(), "tag 1")["max"], 300);
    swodec("tags --assert *1.max<400", &with_gap).says(1, "a gap could hide");
}

#[test]
fn a_window_of_events_begins_with_what_was_open() {
    let lines = swodec("events --format json --from 210 --to 230", &nested_story()).json_lines();
    let open = lines.into_iter().filter(|line| line["open"] == true).collect();
    let expected = json!([["tag", 50], ["enter", 100], ["enter", 200]]);
    assert_eq!(columns(&open, &["kind", "time"]), expected);
}

#[test]
fn the_new_figures_serve_checks_triggers_and_diff() {
    on_the_hunt(&format!("threads {NAMES} --assert control.away_max<3ms")).says(1, "fails");
    on_the_hunt(&format!("threads {NAMES} --assert control.away_max<7ms")).says(0, "passes");
    let trigger = format!("record -o a.bin {NAMES} --trigger control.away>3ms");
    on_the_hunt(&trigger).says(0, "was away for 5.76 ms");
    let data = "data --threads 1 --comparator 0=settings.limit --by";
    on_the_hunt(&format!("{data} writer --assert set_label.count==0")).says(1, "it is 2");
    on_the_hunt(&format!("{data} writer --assert take_lock.count==0")).says(0, "passes");
    on_the_hunt(&format!("{data} variable --assert settings.limit.max<2000")).says(1, "proven");
    on_the_hunt(&format!("{data} variable --to 70ms --assert settings.limit.max<2000"))
        .says(0, "1100");

    let folder = Folder::new();
    for (name, window) in [("old", "--to 80ms"), ("new", "")] {
        folder.write(name, on_the_hunt(&format!("threads {NAMES} --format json {window}")).stdout);
    }
    folder.swodec("diff old new --field away_max --assert control.relative<10%").says(1, "fails");
}

#[test]
fn a_watch_covers_an_object_or_a_range() {
    let setup = |flags: &str| swodec(&format!("setup --clock 72M --baud 2M {flags}"), &[]);
    let writes = |flags: &str, expected: &[&str]| {
        let script = setup(flags);
        assert!(expected.iter().all(|write| script.text().contains(write)), "{}", script.text());
    };
    // Armv7-M has a mask (C1.8.16), and Armv8-M a second comparator for the last address.
    let range = "--watch 0x20000040..0x20000080";
    writes(&format!("--core m4 {range}"), &["0xe0001020 0x20000040", "0xe0001024 0x00000006"]);
    writes(&format!("--core m33 {range}"), &["0xe0001020 0x20000040", "0xe0001030 0x2000007f"]);
    writes("--core m4 --watch 0x20000040:w:value", &["0xe0001028 0x0000000d"]);
    setup("--core m4 --elf demo.elf --watch history").text();
    setup("--core m4 --watch 0x2000003c..0x20000044").says(0, "0x20000080");
    setup("--core m4 --watch 0x20000000..0x20020000").says(2, "32 KiB");
    setup(&format!("--core m33 --watch 0x20000000 {range}")).says(2, "comparators 0 and 1");
}
