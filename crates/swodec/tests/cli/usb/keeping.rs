//! A target that undoes or outgrows its set-up during the run.

use super::*;

/// The chip is upset after its second line, and goes on for six seconds.
const LONG_RUN: &str = "--slow-lines --lines 40";
const TO_THE_END: &str = "text --probe auto --trace auto --until 40 --duration 30s";

#[test]
#[ignore = "needs umockdev"]
fn after_a_change_of_the_clock_there_is_a_gap_and_times_are_right_again() {
    for (model, mhz) in [("stlink-v2", 168), ("dap-stream", 16), ("jlink", 48)] {
        let desk = format!("{model} {LONG_RUN} --stamps --later-mhz {mhz}");
        let folder = Folder::new();
        let traced = run_in(&folder, &desk, &format!("{TO_THE_END} --format json --record a.bin"));
        traced.outcome.says(0, &format!("the core runs at {mhz} MHz, not 72 MHz"));
        for report in [traced.outcome.json(), folder.swodec("text --format json a.bin").json()] {
            let lines = report["lines"].as_array().unwrap();
            let time =
                |text: &str| lines.iter().find(|it| it["text"] == text).unwrap()["time"].as_u64();
            // A millisecond, in cycles of the first clock. A file may not show the cycle that is lost.
            let step = time("hello 39").unwrap() - time("hello 38").unwrap();
            assert!(step.abs_diff(72_000) <= 5, "{step}");
            let codes = caveat_codes(&report);
            assert!(codes.contains(&"setup-changed") || codes.contains(&"noise"), "{codes:?}");
            assert_eq!(report["reliable"], false);
        }
    }
}

#[test]
#[ignore = "needs umockdev"]
fn a_wrong_clock_that_was_given_is_corrected_and_proves_nothing() {
    let arguments = format!("{TO_THE_END} --clock 48M --baud 2M --fail-on panic");
    let traced = run(&format!("dap {LONG_RUN}"), &arguments);
    traced.outcome.says(1, "the core runs at 72 MHz, not 48 MHz");
    traced.outcome.says(1, "'fail-on panic' cannot be proven");
    assert!(traced.outcome.stdout.ends_with(b"hello 39\nhello 40\n"));
}

#[test]
#[ignore = "needs umockdev and arm-none-eabi-gcc"]
fn a_sleeping_core_is_taken_at_its_word_only_once_its_stream_is_garbled() {
    let folder = Folder::new();
    folder.compile("unsigned SystemCoreClock = 16000000;", "-g");
    let desk = format!("dap {LONG_RUN} --chip plain --naps --stated-mhz 72");
    let arguments = format!("{TO_THE_END} --elf a.elf --fail-on panic");
    let steady = run_in(&folder, &desk, &arguments);
    assert_eq!((steady.outcome.code, steady.outcome.text().lines().count()), (0, 40));
    let slowed = run_in(&folder, &format!("{desk} --later-mhz 24"), &arguments);
    slowed.outcome.says(1, "the core runs at 24 MHz, not 72 MHz");
    assert!(slowed.outcome.stdout.ends_with(b"hello 39\nhello 40\n"));
}

#[test]
#[ignore = "needs umockdev"]
fn a_reset_that_undoes_the_set_up_is_mended_and_is_a_gap() {
    for desk in ["dap", "stlink-v3 --slow-reset", "jlink"] {
        let desk = format!("{desk} --chip nrf52840 --resets-itself --stamps");
        let folder = Folder::new();
        let traced = run_in(&folder, &desk, &format!("{AUTO} --format json --record a.bin"));
        assert_eq!(codes(&folder.swodec("doctor --format json a.bin").json()), ["reset"]);
        let report = traced.outcome.json();
        assert_eq!((caveat_codes(&report), &report["losses"]), (vec!["reset"], &1.into()));
        assert_eq!(report["lines"][2]["text"], "hello 3");
    }
}

#[test]
#[ignore = "needs umockdev"]
fn a_pin_that_the_firmware_takes_is_taken_back() {
    let traced = run(&format!("stlink-v3 {LONG_RUN} --takes-pin"), TO_THE_END);
    traced.outcome.says(0, "the firmware changed the SWO pin's rate");
    assert_eq!(traced.state["pin_baud"], traced.state["baud"]);
}

#[test]
#[ignore = "needs umockdev"]
fn noise_on_the_wire_does_not_make_a_sleeping_core_seem_slow() {
    for chip in ["plain", "nrf52840"] {
        let desk = format!("dap {LONG_RUN} --chip {chip} --naps --noise");
        let traced = run(&desk, &format!("{TO_THE_END} --clock 72M"));
        assert!(traced.outcome.stdout.ends_with(b"hello 39\nhello 40\n"));
        assert!(!traced.outcome.stderr.contains("runs at"), "{}", traced.outcome.stderr);
    }
}

#[test]
#[ignore = "needs umockdev"]
fn a_board_that_comes_back_at_its_first_clock_has_its_times_right() {
    let desk = format!("dap {LONG_RUN} --stamps --later-mhz 144 --unplug-after 35 --replug");
    let traced = run(&desk, &format!("{TO_THE_END} --reconnect --format json"));
    traced.outcome.says(0, "the core runs at 144 MHz");
    let report = traced.outcome.json();
    let [.., before, last] = &report["lines"].as_array().unwrap()[..] else { panic!() };
    assert_eq!(last["time"].as_u64().unwrap() - before["time"].as_u64().unwrap(), 72_000);
}
