//! What real probes and chips are known to do, and what must be left behind on them.

use super::*;

const ETMCR: &str = "e0041000";

#[test]
#[ignore = "needs umockdev"]
fn a_line_that_comes_as_a_transfer_times_out_is_not_lost() {
    for model in ["dap-stream", "bmp", "orbtrace"] {
        run(&format!("{model} --firmware-traces --slow-lines"), LISTEN).prints_every_line();
    }
}

#[test]
#[ignore = "needs umockdev"]
fn a_streaming_probe_keeps_up_with_two_megabaud() {
    let desk = "dap-stream --firmware-traces --full-rate --lines 20000";
    let listened = run(desk, "text --probe auto --baud 2M --until 20000");
    assert!(listened.lines() == (1..=20_000).map(|line| line.to_string()).collect::<String>());
    assert!(!listened.outcome.stderr.contains("overrun"), "{}", listened.outcome.stderr);
}

#[test]
#[ignore = "needs umockdev"]
fn a_streaming_probe_that_cannot_keep_up_says_so() {
    let desk = "dap-stream --firmware-traces --full-rate --lines 20000";
    run(desk, "text --probe auto --baud 60M --duration 3s").outcome.says(0, "probe overrun");
    run("dap-stream --firmware-traces --overrun-at 3", LISTEN).outcome.says(0, "1 probe overrun");
}

#[test]
#[ignore = "needs umockdev"]
fn firmware_that_sends_all_that_is_asked_is_asked_for_what_fits() {
    run("dap --firmware-traces --overfills", LISTEN).prints_every_line();
}

#[test]
#[ignore = "needs umockdev"]
fn a_stalled_endpoint_is_an_overrun_and_not_the_end() {
    let listened = run("bmp-v1 --firmware-traces --overrun-at 3", LISTEN);
    listened.outcome.says(0, "1 probe overrun");
    assert_eq!(listened.lines(), "1245");
}

#[test]
#[ignore = "needs umockdev"]
fn an_stlink_that_was_left_running_is_stopped_first() {
    let listened = run("stlink-v2 --firmware-traces --left-running", LISTEN);
    listened.prints_every_line();
    assert_eq!(listened.state["baud"], 2_000_000);
}

#[test]
#[ignore = "needs umockdev"]
fn a_kinetis_gets_its_pins_clock_before_the_pin_is_touched() {
    run("dap --chip kinetis", &format!("{TRACE} --chip mk64fn1m0")).prints_every_line();
}

#[test]
#[ignore = "needs umockdev"]
fn the_firmwares_console_outlives_a_set_up_for_something_else() {
    for flags in ["--trace pc", "--watch 0x20000104"] {
        let arguments = format!("text --probe auto --clock 72M --baud 2M --until 5 {flags}");
        run("dap --firmware-traces", &arguments).prints_every_line();
    }
}

#[test]
#[ignore = "needs umockdev"]
fn an_etm_is_stopped_before_the_capture_and_after_it() {
    let arguments = "text --probe auto --clock 72M --baud 2M --trace text,etm --framing raw";
    for (ending, flags) in [("", "--until 5"), ("--interrupt-after 3", ""), ("", "--fail-on 2")] {
        for model in DEBUG_PROBES {
            let desk = format!("{model} --etm-left-on {ending}");
            let traced = run(&desk, &format!("{arguments} {flags}"));
            assert_eq!(traced.state["captured_old_etm"], false);
            // The trace ID can only be written once the ETM has come to rest.
            assert_eq!(traced.state["changed"]["e0041200"], "2");
            // Powered down, and stalling nothing.
            assert_eq!(traced.state["changed"][ETMCR], "401");
        }
    }
}

#[test]
#[ignore = "needs umockdev"]
fn a_probe_that_takes_hid_reports_listens_sets_up_and_samples() {
    run("dap-hid --firmware-traces --overfills", LISTEN).prints_every_line();
    let traced = run("dap-hid", TRACE);
    traced.prints_every_line();
    assert_eq!(traced.writes(), run("dap", TRACE).writes());
    let sampled = run("dap-hid --interrupt-after 100", PCSR).outcome.json();
    assert_eq!(sampled["rows"][0]["name"], "0x08000100");
}
