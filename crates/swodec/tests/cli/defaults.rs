//! Figures that must be right, or marked as bounds, with no flag.

use serde_json::{Value, json};

use crate::support::*;

fn report(call: &str) -> Value {
    in_shared("cases/defaults", &format!("{call} --format json")).json()
}

#[track_caller]
fn assert_within(bounds: &Value, truth: f64) {
    let high = bounds[1].as_f64().unwrap_or(f64::INFINITY);
    assert!((bounds[0].as_f64().unwrap()..=high).contains(&truth), "{truth} is not in {bounds}");
}

fn caveats(report: &Value) -> Value {
    columns(&report["caveats"], &["code"])
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn the_stream_shows_the_lost_cycle_and_the_prescaler() {
    let short = report("exceptions demo-short.bin");
    assert_eq!(row(&short, "External interrupt 18")["period"], 57_600.0);
    let runs =
        in_shared("cases/defaults", "exceptions --runs --format json demo-short.bin").json_lines();
    let mut periods =
        runs.iter().filter(|run| run["number"] == 34).filter_map(|run| run["period"].as_u64());
    assert!(periods.clone().count() > 300 && periods.all(|period| period == 57_600));

    let divided = report("exceptions --interval 8192 demo-p4.bin");
    assert_eq!(
        (&divided["prescaler"], &row(&divided, "External interrupt 18")["period"]),
        (&json!(4), &json!(57_600.0))
    );
    for (command, field) in [("calls", "cost"), ("threads", "cycles")] {
        let milliseconds =
            report(&format!("{command} tasks-p4.bin"))[field].as_f64().unwrap() / 72e3;
        assert!((249.7..250.1).contains(&milliseconds), "{command}: {milliseconds}");
    }
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn figures_after_overflows_are_bounds_that_hold_the_truth() {
    let exceptions = report("exceptions F/freertos-overflow.swo");
    for (field, truth) in [("count", 1399.0), ("total", 69_902.0), ("max", 178.0)] {
        assert_within(&row(&exceptions, "PendSV")["bounds"][field], truth);
    }
    let csv = in_shared(".", "exceptions --format csv F/freertos-overflow.swo");
    assert!(csv.text().lines().nth(1).unwrap().contains(",count timed delayed total self"));
    assert!(in_shared(".", "exceptions F/freertos-overflow.swo").text().contains("≥734"));

    let profile = report("profile F/freertos-overflow.swo");
    assert!((620..=640).contains(&profile["lost"].as_u64().unwrap()), "{}", profile["lost"]);
    let sleep = |check| {
        in_shared(".", &format!("profile F/freertos-overflow.swo --assert [sleep].share{check}"))
            .code
    };
    assert_eq!([">61.7%", "<61.7%", ">50%"].map(sleep), [1, 1, 0]);

    let threads = in_shared(".", "threads F/kernels/zephyr-burst.swo");
    assert!(threads.text().contains("≥0") && !threads.text().contains(" 0 "));
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn samples_in_step_and_full_bins_are_bounds() {
    let motor = report("profile --elf F/motor.elf F/motor.swo");
    assert_within(&row(&motor, "foc_step")["bounds"]["share"], 0.0504);
    assert_within(&row(&motor, "crc_block")["bounds"]["share"], 0.3952);
    assert!(
        motor["caveats"][0]["message"].as_str().unwrap().contains("15 points"),
        "{}",
        motor["caveats"]
    );

    let gmon = report("gmon inspect --elf T/demo.elf saturated.gmon");
    assert_eq!(row(&gmon, "crc32")["bounds"]["samples"], json!([65_535, null]));
    assert!(
        codes(&gmon).contains(&"saturated")
            && row(&gmon, "fir_filter")["bounds"]["samples"].is_null()
    );
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn the_stream_shows_a_pointer_to_the_next_thread_and_one_cycle_is_not_late() {
    let rows = |flags| report(&format!("threads F/threadx-execute.swo{flags}"))["rows"].clone();
    assert_eq!(rows(""), rows(" --kernel threadx"));
    assert!(in_shared(".", "threads F/threadx-execute.swo").text().contains("Switches: 129 "));
    assert!(!in_shared(".", "exceptions F/kernels/inversion.swo").text().contains("late"));
}

#[test]
fn calls_follow_the_threads_that_the_stream_shows() {
    let folder = Folder::new();
    for name in ["tasks.elf", "tasks.bin"] {
        folder.write(name, read(format!("testdata/{name}")));
    }
    let table = folder.swodec("calls --elf tasks.elf --clock 72M tasks.bin");
    assert!(table.text().contains("119.73 ms  idle_loop"));
    table.says(0, "comparator 0");
}

#[test]
fn a_counter_that_never_wrapped_is_unknown() {
    let report = swodec("counters --format json demo.bin", b"").json();
    assert!(report["cycles"]["sleep"].is_null() && report["shares"]["sleep"].is_null());
    assert_eq!(report["bounds"]["exc"], json!([58 * 256 + 1, 60 * 256 - 1]));
}

#[test]
fn another_programs_elf_file_names_nothing() {
    let folder = Folder::new();
    folder.write("other.elf", read("testdata/tasks.elf"));
    let trusted =
        folder.swodec("profile --elf other.elf --trust-elf --format json demo.bin").json();
    let names = columns(&trusted["rows"], &["name"]);
    let mut names: Vec<&str> =
        names.as_array().unwrap().iter().map(|it| it[0].as_str().unwrap()).collect();
    assert!(names.contains(&"PendSV_Handler"));
    names.push("SysTick_Handler");

    for call in [
        "profile --flamegraph - demo.bin",
        "profile --format folded demo.bin",
        "profile demo.bin",
        "exceptions demo.bin",
        "exceptions --runs demo.bin",
        "data demo.bin",
        "events --show ~ demo.bin",
        "timeline -o - demo.bin",
        "instructions etm.bin",
        "instructions --path etm.bin",
        "calls --etm etm.bin",
    ] {
        let outcome = folder.swodec(&format!("{call} --elf other.elf"));
        outcome.says(0, "--trust-elf");
        let shown = String::from_utf8_lossy(&outcome.stdout);
        assert_eq!(names.iter().find(|&name| shown.contains(name)), None, "{call}");
    }
    folder.swodec("instructions --elf other.elf --lcov lines etm.bin").says(1, "no coverage");
    assert!(!folder.path("lines").exists());
    let report = folder.swodec("profile --elf other.elf --format json demo.bin").json();
    assert_eq!((&report["reliable"], caveats(&report)), (&json!(false), json!([["elf-mismatch"]])));
}

#[test]
fn junk_at_the_start_is_no_access_and_a_cut_packet_is_no_overflow() {
    let junk = hex("43efbeadde c168 f3ba0943ef adde c16b 43ee9abeadde c065 43efbeadde c063");
    assert_eq!(swodec("data", &junk).text(), "");

    let jump = [console(0, "boot: jump"), hex("01"), console(0, "app: hello\n")].concat();
    let doctor = swodec("doctor --format json", &jump).json();
    assert_eq!(codes(&doctor), ["damage"]);
    assert!(doctor["findings"][0]["message"].as_str().unwrap().contains("A packet was cut"));
}
