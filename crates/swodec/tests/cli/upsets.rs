//! Targets that are reset, or that change their trace set-up.

use serde_json::{Value, json};

use crate::perfetto;
use crate::support::*;

const TICK: [&str; 3] = ["0e0f10", "0e0f20", "0e0030"];

/// SysTick's runs, 1,000 cycles apart from `start` on.
fn ticks(start: u32, count: u32) -> Vec<(u32, &'static str)> {
    (0..count)
        .flat_map(|tick| {
            (0..).zip(TICK).map(move |(step, it)| (start + 1000 * tick + 10 * step, it))
        })
        .collect()
}

fn findings(stream: &[u8], flags: &str) -> Value {
    columns(
        &swodec(&format!("doctor --format json {flags}"), stream).json()["findings"],
        &["code", "time"],
    )
}

#[test]
fn a_reset_in_a_handler_is_an_event_and_a_gap() {
    // In MemManage, in IRQ 0, and in SysTick itself.
    for entry in ["0e0410", "0e1010", "0e0f10"] {
        let stream = timed(&[ticks(1000, 3), vec![(3500, entry)], ticks(9000, 3)].concat());
        let report = swodec("exceptions --format json", &stream).json();
        assert_eq!(row(&report, "SysTick")["period_max"], 1000, "{entry}");
        assert!(caveat_codes(&report).contains(&"reset"));
        swodec("exceptions --assert SysTick.period_max<2000", &stream).says(1, "cannot be proven");
        let story =
            Value::from(swodec("events --format json --show enter,reset", &stream).json_lines());
        assert_eq!(
            columns(&story, &["kind", "depth"]).as_array().unwrap()[4..6],
            [json!(["reset", 0]), json!(["enter", 0])]
        );
        assert_eq!(
            perfetto::tracks(&swodec("timeline -o -", &stream).stdout)["Gaps"],
            "3500 at reset; "
        );
        assert!(codes(&swodec("doctor --format json", &stream).json()).contains(&"reset"));
        // A window on either side of it is whole.
        for window in ["--to 3100", "--from 9500"] {
            swodec(&format!("exceptions {window} --assert SysTick.max<20"), &stream)
                .says(0, "passes");
        }
    }
}

#[test]
fn a_handler_that_is_entered_again_and_never_returns_shows_each_reset() {
    let stream = timed(
        &[ticks(100, 1), Vec::from_iter((1..=6).map(|boot| (1000 * boot, "0e1010")))].concat(),
    );
    let report = swodec("exceptions --format json", &stream).json();
    let resets: Vec<_> =
        report["caveats"].as_array().unwrap().iter().filter(|it| it["code"] == "reset").collect();
    assert_eq!(
        Vec::from_iter(resets.iter().map(|it| it["time"].as_u64())),
        [Some(1000), Some(2000), Some(3000), None]
    );
    assert_eq!(resets[3]["message"], "The target was reset 2 more times.");
}

#[test]
fn on_a_lossy_link_a_handler_that_vanishes_is_only_a_gap() {
    let damaged = [timed(&ticks(1000, 20)), hex("ff ff")].concat();
    let stream = [
        damaged.repeat(4),
        timed(&[ticks(1000, 3), vec![(3500, "0e1010")], ticks(9000, 3)].concat()),
    ];
    let outcome = swodec("exceptions --format json", &stream.concat());
    outcome.says(
        0,
        "in 1 more place, packets were lost with no sign of damage, or the target was reset",
    );
    assert!(!caveat_codes(&outcome.json()).contains(&"reset"));
}

#[test]
fn nesting_that_a_chip_can_do_is_no_reset() {
    // The secure SysTick interrupts the non-secure one.
    let banked = ["0e0f10", "0e0f10", "0e0f20", "0e0f30", "0e0f20", "0e0030"];
    let begins_inside = ["0e1020", "0e0f30", "0e0f20", "0e0030"];
    let lost_exit = ["0e1010", "70 0e0f10", "0e0f20", "0e0030"];
    let lost_unseen = ["0e1010", "0e0f10", "0e0f20", "0e1030", "0e0030"];
    for story in [&banked[..], &begins_inside, &lost_exit, &lost_unseen] {
        let stream = timed(&Vec::from_iter((1..).map(|step| 10 * step).zip(story.iter().copied())));
        assert!(
            !codes(&swodec("doctor --format json", &stream).json()).contains(&"reset"),
            "{story:?}"
        );
    }
}

/// A change of tag with CYCCNT, after so many cycles.
fn tag(wait: u32, cyccnt: u32) -> Vec<u8> {
    timed(&[(wait, &format!("c180 c3{}", hex::encode(cyccnt.to_le_bytes())))])
}

#[test]
fn a_counter_that_starts_again_is_a_reset_but_one_that_wraps_is_none() {
    let run_up = |start: u32| Vec::from_iter((1..=8).flat_map(|step| tag(500, start + 500 * step)));
    assert_eq!(
        findings(&[run_up(5_000_000), tag(700, 100)].concat(), ""),
        json!([["reset", 4000]])
    );
    let start = u32::MAX - 1_003_999;
    assert_eq!(findings(&[run_up(start), tag(1_000_100, 100)].concat(), ""), json!([]));
}

#[test]
fn timestamps_that_stop_put_all_that_follows_in_doubt() {
    let untimed = hex(&TICK.concat().repeat(100));
    let stream = [timed(&ticks(1000, 3)), untimed.clone()].concat();
    assert_eq!(findings(&stream, "--timestamp-bias 0"), json!([["setup-changed", 3020]]));
    swodec("exceptions --assert SysTick.count>2", &stream).says(1, "setup-changed");
    swodec("exceptions --to 3000 --assert SysTick.max<20", &stream).says(0, "passes");
    let resumed = [stream.clone(), timed(&ticks(1000, 3))].concat();
    assert_eq!(findings(&resumed, "--timestamp-bias 0"), json!([["setup-changed", 3020]]));
    // A full link only holds a timestamp back, and a quiet chip still sends sync packets.
    for rest in [[untimed, hex("d064")].concat(), hex(&"000000000080".repeat(200))] {
        assert_eq!(findings(&[timed(&ticks(1000, 3)), rest].concat(), ""), json!([]));
    }
}

/// PendSV's runs, 1,000 cycles apart, each with what it writes.
fn pend_sv<'a>(writes: impl Iterator<Item = &'a str>) -> Vec<u8> {
    let run = |write: &str| {
        timed(&[(980, "0e0e10"), (990, &format!("{write} 0100")), (1000, "0e0e20 0e0030")])
    };
    writes.flat_map(run).collect()
}

#[test]
fn a_watch_that_stops_leaves_the_rest_unknown() {
    let switches = || ["8f00010020", "8f00020020"].into_iter().cycle().take(20);
    let quiet = |runs| std::iter::repeat_n("", runs);
    let stream = pend_sv(switches().chain(quiet(30)));
    let report = swodec("threads --format json --timestamp-bias 0", &stream).json();
    assert_eq!(
        columns(&report["caveats"], &["code", "time"]).as_array().unwrap().last(),
        Some(&json!(["setup-changed", 20_980]))
    );
    assert_eq!(
        [&report["reliable"], &row(&report, "0x20000200")["self"]],
        [&json!(false), &json!(9800)]
    );
    assert_eq!(findings(&stream, "")[0][0], "setup-changed");
    // Some kernels run PendSV for other work too.
    let stream = pend_sv(switches().chain(quiet(10)).chain(switches()).chain(quiet(30)));
    assert_eq!(findings(&stream, ""), json!([]));
}

#[test]
fn pauses_in_sampling_leave_its_rate_alone_but_another_interval_does_not() {
    let burst = |wait, interval| {
        (0..50).flat_map(move |at| timed(&[(if at == 0 { wait } else { interval }, "1700010008")]))
    };
    for pause in [5000, 1_500_000] {
        let stream = Vec::from_iter((0..20).flat_map(|_| burst(pause, 1024)));
        let report = swodec("profile --clock 72M --format json", &stream).json();
        assert_eq!([&report["rate"], &report["reliable"]], [&json!(70_312.5), &json!(true)]);
    }
    let stream = Vec::from_iter(burst(1024, 1024).chain(burst(4096, 4096)));
    assert_eq!(findings(&stream, ""), json!([["setup-changed", 51_200]]));
    assert_eq!(swodec("profile --format json", &stream).json()["reliable"], false);
}

#[test]
#[ignore = "needs shared material"]
fn the_captures_of_targets_that_change_have_their_true_figures() {
    let report =
        |arguments: &str| in_shared("cases/verdicts", &format!("{arguments} --format json")).json();
    let reset = in_shared("cases/verdicts", "exceptions --elf F/motor.elf --clock 72M reset.bin");
    reset.says(0, "The target was reset");
    assert!(!reset.text().contains("Latest entry: SysTick"), "{}", reset.text());
    assert!((29_000..31_000).contains(&report("calls calls-reset.bin")["cost"].as_u64().unwrap()));
    for capture in ["reset.bin", "calls-reset.bin", "../tags-reset.bin"] {
        assert_eq!(codes(&report(&format!("doctor {capture}"))), ["reset"], "{capture}");
    }
    assert_eq!(report("calls --etm --elf T/demo.elf etm-lossy.bin")["reliable"], false);
    assert_eq!(report("profile --clock 72M gated.bin")["rate"], 70_312.5);
    for capture in ["zephyr-log", "zephyr-null"] {
        let threads = report(&format!("threads F/kernels/{capture}.swo"));
        assert!(caveat_codes(&threads).contains(&"setup-changed") && threads["reliable"] == false);
    }
    let doctor = report("doctor --clock 72M --baud 2M F/kernels/zephyr-log.swo");
    assert_eq!(columns(&doctor["findings"], &["code", "time"]), json!([["setup-changed", 46_344]]));
    assert!(doctor["link_use"].is_null());
    let tags = report("tags --threads 0 F/kernels/inversion.swo");
    for (name, truth) in [("tag 1", 309_500), ("tag 2", 2_239_300)] {
        assert!(row(&tags, name)["self"].as_u64().unwrap().abs_diff(truth) < truth / 100, "{tags}");
    }
}

#[test]
#[ignore = "needs shared material"]
fn no_switch_is_lost_or_made_up() {
    let mut stream = shared("firmware/freertos.swo");
    stream.remove(2613);
    assert_eq!(row(&swodec("threads --format json", &stream).json(), "0x2000043c")["max"], 2423);
    let story = "events --threads 0 --kernel threadx --show thread threadx-execute.swo";
    let story = in_shared("firmware", story);
    let switches = ["0x20002334", "0x200021cc"].map(|thread| story.text().matches(thread).count());
    assert_eq!(switches, [30, 34]);
}

#[test]
#[ignore = "needs shared material"]
fn instruction_trace_is_known_for_what_it_is() {
    let call = "instructions --format json --source-id 2 --elf etm/one.elf etm4/one-m33.swo";
    assert_eq!(in_shared("firmware", call).json()["instructions"], 69_338);
    let report = in_shared("captures", "doctor --format json lpc1769/swo.bin").json();
    assert_eq!((codes(&report), &report["etm"]["protocol"]), (vec![], &json!("ETMv3")));
    assert_eq!(
        codes(&in_shared("cases/verdicts", "doctor --format json etm-lossy.bin").json()),
        ["damage"]
    );
}

#[test]
#[ignore = "needs shared material"]
fn no_sound_capture_shows_an_upset_or_a_stale_elf_file() {
    let top = std::path::PathBuf::from(std::env::var_os("SWODEC_SHARED").unwrap());
    let mut folders = vec![top.join("captures"), top.join("firmware"), root().join("testdata")];
    let mut tried = 0;
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.file_name().unwrap().to_str().unwrap();
            if path.is_dir() {
                folders.push(path);
            } else if (name.ends_with(".swo") || name.ends_with(".bin"))
                && !["zephyr-log.swo", "zephyr-null.swo"].contains(&name)
            {
                let elf = Some(path.with_extension("elf")).filter(|elf| elf.exists());
                let elf = elf.map_or(String::new(), |elf| format!(" --elf {}", elf.display()));
                for command in ["doctor", "threads", "profile"] {
                    let report =
                        in_shared(".", &format!("{command} --format json {}{elf}", path.display()));
                    for code in ["\"reset\"", "\"setup-changed\"", "\"elf-mismatch\""] {
                        assert!(
                            !report.text().contains(code),
                            "{command} {path:?}: {}",
                            report.stderr
                        );
                    }
                }
                tried += 1;
            }
        }
    }
    assert!(tried > 40, "{tried}");
}
