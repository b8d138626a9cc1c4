//! Instruction trace.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use swo_capture::{Capture, Input, Options, Piece};
use workloads::framed;

use crate::support::*;

const A_SYNC: &str = "000000000080";

/// `bytes` of instruction trace, in frames.
fn etm(bytes: &str) -> Vec<u8> {
    framed(2, &hex(&format!("{A_SYNC} {bytes}")))
}

#[test]
fn the_demo_has_the_instructions_that_its_generator_ran() {
    let folder = Folder::new();
    let outcome = folder.swodec("instructions --elf demo.elf --format json etm.bin");
    let report = outcome.json();
    assert_eq!(
        columns(&json!([report]), &["instructions", "unplaced", "gaps", "mismatches"]),
        json!([[50_000, 0, 0, 0]])
    );
    assert!(outcome.stderr.contains("source ID 2 is ETMv3") && !outcome.stderr.contains("no ITM"));
    let calls = folder.swodec("calls --etm --elf demo.elf --format json etm.bin").json();
    assert_eq!((&calls["unit"], &calls["cost"]), (&json!("instructions"), &json!(50_000)));
    let path = folder
        .swodec("instructions --elf demo.elf --path --by address --format json etm.bin")
        .json_lines();
    assert_eq!(
        path.iter()
            .filter(|entry| entry["kind"] == "executed" || entry["kind"] == "skipped")
            .count(),
        50_000
    );
}

#[test]
fn the_wrong_elf_file_and_the_wrong_capture_are_named() {
    let folder = Folder::new();
    folder.write("tasks.elf", read("testdata/tasks.elf"));
    for command in ["instructions", "calls --etm"] {
        folder
            .swodec(&format!("{command} --elf tasks.elf etm.bin"))
            .says(0, "does not fit this trace");
        folder.swodec(&format!("{command} --elf demo.elf demo.bin")).says(1, "--trace etm");
        folder.swodec(&format!("{command} etm.bin")).says(2, "needs --elf");
        folder.swodec(&format!("{command} --elf demo.elf --from 5 etm.bin")).says(2, "no times");
    }
}

#[test]
fn doctor_names_both_versions() {
    let v4 = framed(
        3,
        &hex(&format!("0000000000000000000000 80 01 0100 04 {}", "9b00010008 f7 f6 db".repeat(60))),
    );
    for (stream, id, protocol) in [(read("testdata/etm.bin"), 2, "ETMv3"), (v4.clone(), 3, "ETMv4")]
    {
        let report = swodec("doctor --format json", &stream).json();
        assert_eq!(
            report["etm"],
            json!({"source_id": id, "protocol": protocol, "decodable": true})
        );
    }
    let itm =
        framed(1, &[hex("0000000000000000000000 80"), console(0, &"Hello\n".repeat(50))].concat());
    assert_eq!(swodec("doctor --format json", &itm).json()["etm"], Value::Null);
    assert!(swodec("doctor", &v4).text().contains("ETMv4, for `swodec instructions`"));
}

/// At 0x100 a thread calls `work`, which jumps to `leaf`. A kernel's handler is at 0x140.
fn small_program() -> Folder {
    let function = |name, code| {
        format!(".balign 16\n.type {name}, %function\n{name}: {code}\n.size {name}, .-{name}\n")
    };
    let functions = [
        ("one", "bl work; b one"),
        ("two", "bl work; b two"),
        ("work", "nop; b leaf"),
        ("leaf", "nop; bx lr"),
        ("kernel", "bx lr"),
        ("game", "bl ping"),
        ("ping", "b pong"),
        ("pong", "b ping"),
    ];
    let folder = Folder::new();
    folder.write(
        "a.s",
        format!(
            ".syntax unified\n.thumb\n{}",
            functions.map(|(name, code)| function(name, code)).concat()
        ),
    );
    folder
        .tool(
            "arm-none-eabi-gcc",
            "-mcpu=cortex-m4 -nostdlib -Wl,-Ttext=0x100,-e,0x100 a.s -o a.elf",
        )
        .text();
    folder
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn the_path_shows_calls_jumps_returns_exceptions_and_gaps() {
    // Five instructions, a return to 0x104, PendSV, an overflow, and one more at 0x130.
    let stream = etm("08 21 01010000  94 05  c1421c 84 76 05  08 41 31010000 84");
    let outcome = small_program()
        .swodec_on("instructions --elf a.elf --path --by function --framing tpiu", &stream);
    assert_eq!(
        outcome.text(),
        "0x00000100  start in one
0x00000120    call work
0x00000130      jump to leaf
0x00000104    return to one
0x00000140    enter PendSV
0x00000104    exit to one
            gap: overflow
0x00000130  start in leaf
0x00000130    the trace ends in leaf
"
    );
    outcome.says(0, "1 gap, so a count of zero does not prove");
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn a_thread_that_is_switched_out_gets_its_stack_back() {
    // `one` is interrupted in `leaf`, and `two` in `work`. Then each goes on for one instruction.
    let switch_to = |branch| format!("c1421c 84 76 {branch}");
    let stream = etm(&format!(
        "08 21 01010000 8c {} 84 {} 84 {} 84",
        switch_to("11"),
        switch_to("31"),
        switch_to("21")
    ));
    let folded = small_program()
        .swodec_on("calls --etm --elf a.elf --format folded --framing tpiu", &stream);
    let mut stacks: Vec<_> = folded.text().lines().collect();
    stacks.sort_unstable();
    assert_eq!(
        stacks,
        ["kernel 3", "one 1", "one;work 2", "one;work;leaf 1", "two 1", "two;work 1"]
    );
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn endless_tail_calls_keep_their_caller() {
    let stream = etm(&format!("08 21 51010000 {}", "bc".repeat(200)));
    let report = small_program()
        .swodec_on("calls --etm --elf a.elf --format json --framing tpiu", &stream)
        .json();
    assert_eq!(
        columns(&report["arcs"], &["caller", "count"]),
        json!([["ping", 1500], ["pong", 1499], ["game", 1]])
    );
    assert_eq!((&report["rows"][2]["total"], &report["too_deep"]), (&json!(3000), &json!(0)));
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn real_captures_give_opencsds_packets() {
    for name in ["stm32f105", "lpc1769"] {
        let mut options = Options::default();
        options.etm = true;
        let stream = std::io::Cursor::new(shared(&format!("captures/{name}/swo.bin")));
        let mut capture = Capture::new(Input::Reader(Box::new(stream)), options).unwrap();
        let mut bytes = Vec::new();
        let mut keep = |piece: Piece<'_>| {
            if let Piece::Etm(more) = piece {
                bytes.extend_from_slice(more);
            }
        };
        while capture.read(&mut keep).unwrap() {}
        let packets = swo_etm::decode(&bytes).map(|item| item.packet.to_string());
        let ours: Vec<_> = packets
            .skip_while(|packet| packet != "async")
            .filter(|packet| !packet.contains("Truncated"))
            .collect();
        let theirs =
            String::from_utf8(shared(&format!("captures/{name}/etm-packets.txt"))).unwrap();
        assert!(ours.iter().eq(theirs.lines()), "{name}");
    }
}

/// A folder with a capture from the emulator as `in`, and what the emulator traced.
fn on_the_board(capture: &str) -> (Folder, Value) {
    let folder = Folder::new();
    folder.write("in", shared(&format!("firmware/etm/{capture}.swo")));
    folder.write("a.elf", shared("firmware/etm/one.elf"));
    let truth: Value =
        serde_json::from_slice(&shared(&format!("firmware/etm/{capture}.json"))).unwrap();
    (folder, truth["traced"].clone())
}

fn table(rows: &Value, entry: impl Fn(&Value) -> (String, Value)) -> Value {
    rows.as_array().unwrap().iter().map(entry).collect::<serde_json::Map<_, _>>().into()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().into()
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn counts_exceptions_and_calls_equal_the_emulators() {
    for (capture, gaps) in [("etm", 0), ("etm-broadcast", 0), ("etm-gaps", 4)] {
        let (folder, truth) = on_the_board(capture);
        let report = folder.swodec("instructions --elf a.elf --by address --format json in").json();
        let counts = table(&report["rows"], |row| {
            (text(&row["name"]), json!([row["executed"], row["skipped"]]))
        });
        assert_eq!(counts, truth["addresses"], "{capture}");
        let exceptions =
            table(&report["exceptions"], |row| (row["number"].to_string(), row["count"].clone()));
        assert_eq!(exceptions, truth["exceptions"], "{capture}");
        assert_eq!(
            columns(&json!([report]), &["gaps", "mismatches", "unplaced"]),
            json!([[gaps, 0, 0]])
        );

        let mut arcs = BTreeMap::<_, u64>::new();
        for (arc, count) in
            ["calls", "tail_calls"].iter().flat_map(|key| truth[key].as_object().unwrap())
        {
            *arcs.entry(arc).or_default() += count.as_u64().unwrap();
        }
        let calls = folder.swodec("calls --etm --elf a.elf --format json in").json();
        let ours = table(&calls["arcs"], |arc| {
            (text(&arc["caller"]) + ";" + &text(&arc["callee"]), arc["count"].clone())
        });
        assert_eq!(ours, json!(arcs), "{capture}");
        for row in calls["rows"].as_array().unwrap() {
            let counts = truth["functions"][text(&row["name"])].as_array().unwrap();
            assert_eq!(row["self"], counts.iter().filter_map(Value::as_u64).sum::<u64>(), "{row}");
        }
    }
}

#[test]
#[ignore = "needs SWODEC_SHARED, genhtml and arm-none-eabi-gprof"]
fn genhtml_renders_the_coverage_and_gprof_the_calls() {
    let (folder, _) = on_the_board("etm");
    folder.swodec("instructions --elf a.elf --lcov a.info in").says(0, "lines with code ran");
    let tracefile = String::from_utf8(read(folder.path("a.info"))).unwrap();
    let source = String::from_utf8(shared("firmware/etm/one.c")).unwrap();
    let record =
        tracefile.split("end_of_record").find(|record| record.contains("one.c\n")).unwrap();
    let line = |code| 1 + source.lines().position(|line| line.contains(code)).unwrap();
    let never = line("__builtin_expect(broken");
    for expected in [
        "FNDA:0,never_called".into(),
        "FNDA:800,execute".into(),
        format!("DA:{},0", line("broken = code")),
        format!("BRDA:{never},0,0,0"),
        format!("BRDA:{never},0,1,800"),
    ] {
        assert!(record.lines().any(|line| line == expected), "{expected}");
    }
    for name in ["one.c", "start.c", "chip.h"] {
        folder.write(name, shared(&format!("firmware/etm/{name}")));
    }
    assert!(folder.tool("genhtml", "--branch-coverage -o html a.info").text().contains("branches"));
    assert!(String::from_utf8(read(folder.path("html/index.html"))).unwrap().contains("Branches"));

    folder.swodec("calls --etm --elf a.elf --gmon g in").text();
    assert!(folder.tool("arm-none-eabi-gprof", "-b -q a.elf g").text().contains("800/800"));
}

#[test]
fn a_trace_that_has_lost_most_of_its_bytes_is_unreliable() {
    let mut frames = read("testdata/etm.bin");
    let is_reliable = |frames: &[u8]| {
        swodec("instructions --format json --elf demo.elf", frames).json()["reliable"].as_bool()
    };
    assert_eq!(is_reliable(&frames), Some(true));
    let mut rng = fastrand::Rng::with_seed(1);
    frames[2565..].iter_mut().step_by(64).for_each(|byte| *byte = rng.u8(..));
    assert_eq!(is_reliable(&frames), Some(false));
}
