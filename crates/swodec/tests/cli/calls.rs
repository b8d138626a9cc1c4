//! Calls from the hooks of instrumented firmware.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::perfetto;
use crate::support::*;

/// Functions, and where the outermost one and a handler return to.
const A: u32 = 0x200;
const B: u32 = 0x300;
const C: u32 = 0x400;
const FROM_MAIN: u32 = 0x104;
const EXC_RETURN: u32 = 0xffff_fff8;

fn hook(kind: u32, count: u32, returns_to: u32, function: u32) -> Vec<u8> {
    [kind << 28 | count, returns_to, function].map(|value| word(0xf3, value)).concat()
}

fn enter(count: u32, returns_to: u32, function: u32) -> Vec<u8> {
    hook(4, count, returns_to, function)
}

fn exit(count: u32, returns_to: u32, function: u32) -> Vec<u8> {
    hook(5, count, returns_to, function)
}

/// A calls B twice, and the second B calls itself. The handler C interrupts the first B.
fn story() -> Vec<Vec<u8>> {
    vec![
        enter(100, FROM_MAIN, A),
        enter(110, A + 4, B),
        enter(120, EXC_RETURN, C),
        exit(150, EXC_RETURN, C),
        exit(160, A + 4, B),
        enter(200, A + 8, B),
        enter(205, B + 4, B),
        exit(225, B + 4, B),
        exit(240, A + 8, B),
        exit(300, FROM_MAIN, A),
    ]
}

/// The count, self and total of the function at `address`.
fn row(report: &Value, address: u32) -> Value {
    let rows = report["rows"].as_array().unwrap();
    let row = rows.iter().find(|row| row["name"] == format!("{address:#010x}")).unwrap();
    json!([row["count"], row["self"], row["total"]])
}

#[test]
fn a_handler_has_its_own_stack_and_recursion_counts_once() {
    let stream = story().concat();
    let report = swodec("calls --format json", &stream).json();
    assert_eq!(report["unit"], "cycles");
    assert_eq!(
        [A, B, C].map(|f| row(&report, f)),
        [json!([1, 110, 170]), json!([3, 60, 60]), json!([1, 30, 30])]
    );
    let arcs = columns(&report["arcs"], &["caller", "callee", "count"]);
    assert_eq!(arcs[0], json!(["0x00000200", "0x00000300", 2]));
    assert!(arcs.as_array().unwrap().contains(&json!(["0x00000300", "0x00000300", 1])));

    let folded = swodec("calls --format folded", &stream);
    let stacks = [
        "0x00000200 110\n",
        "0x00000200;0x00000300 40\n",
        ";0x00000300;0x00000300 20\n",
        "\n0x00000400 30\n",
    ];
    assert!(stacks.iter().all(|stack| folded.text().contains(stack)), "{}", folded.text());
    assert!(swodec("calls --flamegraph -", &stream).text().contains("0x00000300 (60 cycles"));
    swodec("calls --assert 0x00000300.count==3 --assert 0x00000200.total<170", &stream)
        .says(1, "170");
    swodec("calls --port 29", &stream).says(0, "no call on port 29");
}

#[test]
fn cyccnt_wraps_at_24_bits_or_at_26() {
    for top in [1 << 24, 1 << 26] {
        let stream = [enter(top - 10, FROM_MAIN, A), exit(5, FROM_MAIN, A)].concat();
        assert_eq!(row(&swodec("calls --format json", &stream).json(), A), json!([1, 15, 15]));
    }
}

#[test]
fn each_thread_has_its_own_stack() {
    let switch = |thread| word(0x8f, thread);
    let stream = [
        switch(0x2000_0100),
        enter(10, FROM_MAIN, A),
        switch(0x2000_0200),
        enter(20, FROM_MAIN, C),
        switch(0x2000_0100),
        enter(30, A + 4, B),
        exit(40, A + 4, B),
        exit(50, FROM_MAIN, A),
    ];
    let outcome = swodec("calls --threads 0 --format json", &stream.concat());
    let arcs = columns(&outcome.json()["arcs"], &["caller", "callee"]);
    assert!(arcs.as_array().unwrap().contains(&json!(["0x00000200", "0x00000300"])));
    assert_eq!((arcs.as_array().unwrap().len(), &outcome.json()["lost"]), (3, &json!(0)));
}

#[test]
fn the_stack_is_right_again_after_any_lost_word() {
    let later = [
        enter(400, FROM_MAIN, 0x500),
        enter(410, 0x504, 0x600),
        exit(430, 0x504, 0x600),
        exit(470, FROM_MAIN, 0x500),
    ];
    let whole = story().concat();
    for lost in (0..whole.len()).step_by(5) {
        // An overflow stands where the word was.
        let stream = [&whole[..lost], &[0x70], &whole[lost + 5..], &later.concat()].concat();
        let report = swodec("calls --format json", &stream).json();
        assert_eq!(
            [0x500, 0x600].map(|f| row(&report, f)),
            [json!([1, 50, 70]), json!([1, 20, 20])]
        );
        let counts =
            report["rows"].as_array().unwrap().iter().map(|row| row["count"].as_u64().unwrap());
        assert!((6..=7).contains(&counts.sum::<u64>()), "{lost}: {report}");
    }
}

#[test]
fn calls_are_nested_slices_in_the_timeline() {
    let folder = Folder::new();
    let hooks =
        [enter(0, FROM_MAIN, A), enter(0, A + 4, B), exit(0, A + 4, B), exit(0, FROM_MAIN, A)];
    // Each word of a hook has its timestamp, and the first is the hook's time.
    let stamped = |hook: &Vec<u8>| {
        [&hook[..5], &[0x60], &hook[5..10], &[0x10], &hook[10..], &[0x10]].concat()
    };
    folder.swodec_on("timeline -o t", &hooks.iter().flat_map(stamped).collect::<Vec<_>>()).text();
    let tracks = perfetto::tracks(&read(folder.path("t")));
    let slices = "6 begin 0x00000200; 14 begin 0x00000300; 22 end; 30 end; ";
    assert!(tracks.values().any(|track| track.contains(slices)), "{tracks:?}");
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn a_return_address_at_a_functions_start_names_the_one_before_only_after_a_call() {
    let folder = Folder::new();
    let source = "__attribute__((noreturn)) void task(void) { for (;;); }
                  __attribute__((naked)) void launch(void) { __asm(\"bl task\"); }
                  __attribute__((naked)) void other(void) { __asm(\"nop; bx lr\"); }
                  void task_has_returned(void) {}";
    folder.compile(source, "-O1 -fno-toplevel-reorder -fno-inline");
    for (returns_to, caller) in [("other", "launch"), ("task_has_returned", "task_has_returned")] {
        let stream = enter(0, folder.address(returns_to), folder.address("task"));
        let report = folder.swodec_on("calls --elf a.elf --format json", &stream).json();
        assert_eq!(columns(&report["arcs"], &["caller", "callee"]), json!([[caller, "task"]]));
    }
}

/// A folder with a capture of the board as `in`, and how often its truth says each call was made.
fn on_the_board(capture: &str) -> (Folder, BTreeMap<String, u64>) {
    let folder = Folder::new();
    folder.write("in", shared(&format!("firmware/{capture}.swo")));
    folder.write("a.elf", shared(&format!("firmware/{capture}.elf")));
    let truth: Value =
        serde_json::from_slice(&shared(&format!("firmware/{capture}.json"))).unwrap();
    (folder, serde_json::from_value(truth["calls"].clone()).unwrap())
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn counts_equal_the_boards_truth_and_a_slow_link_is_named() {
    for (capture, calls, is_slow) in
        [("calls", 2226, false), ("calls-plain", 483, true), ("calls-overflow", 548, true)]
    {
        let (folder, truth) = on_the_board(capture);
        let outcome = folder.swodec("calls --elf a.elf --format json in");
        let report = outcome.json();
        let rows = report["rows"].as_array().unwrap();
        assert_eq!(rows.iter().map(|row| row["count"].as_u64().unwrap()).sum::<u64>(), calls);
        let mut compared = 0;
        // The board counts branches, so it does not see the function that is inlined.
        for arc in report["arcs"].as_array().unwrap().iter().filter(|arc| arc["callee"] != "clamp")
        {
            let key =
                format!("{};{}", arc["caller"].as_str().unwrap(), arc["callee"].as_str().unwrap());
            assert_eq!(arc["count"], truth[&key], "{capture}: {key}");
            compared += 1;
        }
        assert_eq!(
            compared,
            truth
                .keys()
                .filter(|key| !key.contains("__cyg")
                    && !key.contains("Reset")
                    && !key.contains("swo"))
                .count()
        );
        assert_eq!(outcome.stderr.contains("mostly measure the link"), is_slow, "{capture}");
    }
}

#[test]
#[ignore = "needs SWODEC_SHARED and arm-none-eabi-gprof"]
fn gprof_prints_the_call_graph() {
    let (folder, truth) = on_the_board("calls");
    let report = folder.swodec("calls --elf a.elf --clock 72M --gmon g --format json in").json();
    let graph = folder.tool("arm-none-eabi-gprof", "-b -q a.elf g");
    let calls = ["filter", "parse", "encode"].map(|caller| truth[&format!("{caller};crc32")]);
    let all: u64 = calls.iter().sum();
    for (caller, count) in ["filter", "parse", "encode"].into_iter().zip(calls) {
        let is_arc =
            |line: &str| line.contains(&format!(" {count}/{all} ")) && line.contains(caller);
        assert!(graph.text().lines().any(is_arc), "{caller}:\n{}", graph.text());
    }
    let flat = folder.tool("arm-none-eabi-gprof", "-b -p a.elf g");
    let hottest = flat
        .text()
        .lines()
        .find(|line| line.trim().starts_with(|c: char| c.is_ascii_digit()))
        .unwrap();
    assert!(hottest.ends_with(report["rows"][0]["name"].as_str().unwrap()), "{}", flat.text());
}
