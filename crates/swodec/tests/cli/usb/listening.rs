//! Reading the pin of a chip whose firmware has set trace up.

use super::*;

fn listen(model: &str, trouble: &str, flags: &str) -> Run {
    run(&format!("{model} --firmware-traces {trouble}"), &format!("{LISTEN} {flags}"))
}

#[test]
#[ignore = "needs umockdev"]
fn a_freshly_powered_chip_is_switched_to_swd_and_its_memory_is_left_alone() {
    for model in DEBUG_PROBES {
        let listened = listen(model, "", "");
        listened.prints_every_line();
        assert_eq!(listened.state["protocol"], "swd");
        assert_eq!(listened.state["baud"], 2_000_000);
        assert_eq!(listened.state["streaming"] == true, model == "dap-stream");
        assert!(listened.writes().is_empty());
    }
}

#[test]
#[ignore = "needs umockdev"]
fn an_unplugged_probe_ends_the_run_and_is_not_called_busy() {
    for model in all_models() {
        let unplugged = listen(model, "--unplug-after 2", "");
        unplugged.outcome.says(1, "check its cable and firmware, or wait for it with --reconnect");
        assert_eq!(unplugged.lines(), "12");
    }
}

#[test]
#[ignore = "needs umockdev"]
fn reconnect_reads_on_once_the_probe_is_back() {
    for model in all_models() {
        let replugged = listen(model, "--unplug-after 2 --replug", "--reconnect");
        replugged.prints_every_line();
        replugged.outcome.says(0, "1 gap where the source restarted");
    }
}

#[test]
#[ignore = "needs umockdev"]
fn a_framing_error_is_a_gap() {
    let listened = listen("dap", "--framing-error-at 3", "");
    listened.outcome.says(0, "1 gap for framing errors on the pin");
    assert_eq!(listened.lines(), "1245");
}

#[test]
#[ignore = "needs umockdev"]
fn the_manual_says_which_probes_report_overruns() {
    let manual = String::from_utf8(read("docs/capture.md")).unwrap();
    for (model, name) in [
        ("dap", "CMSIS-DAP v1, v2"),
        ("stlink-v2", "ST-Link V2"),
        ("stlink-v3", "ST-Link V3"),
        ("jlink", "J-Link"),
        ("bmp", "Black Magic Probe"),
        ("orbtrace", "ORBTrace"),
    ] {
        let listened = listen(model, "--overrun-at 3", "");
        assert_eq!(listened.lines(), "1245");
        let is_reported = listened.outcome.stderr.contains("1 probe overrun");
        let row = manual.lines().find(|line| line.starts_with(&format!("| {name} |"))).unwrap();
        let promise = row.split(" | ").nth(4).unwrap();
        let otherwise = if model == "bmp" { "Only with firmware v1.10" } else { "No" };
        assert_eq!(promise, if is_reported { "Yes" } else { otherwise });
    }
}

#[test]
#[ignore = "needs umockdev"]
fn a_jlink_gives_half_its_memory_to_the_buffer_with_or_without_set_up() {
    for arguments in [LISTEN, TRACE] {
        let listened = run("jlink --firmware-traces --overrun-at 3", arguments);
        listened.outcome.says(0, "1 probe overrun");
        assert_eq!(listened.state["buffer"], 16384);
        assert_eq!(listened.state["read_size"], 16384);
    }
}

#[test]
#[ignore = "needs umockdev"]
fn black_magic_is_read_a_packet_at_a_time_and_takes_its_rate_from_gdb() {
    for model in ["bmp", "bmp-v1"] {
        let listened = listen(model, "", "");
        listened.prints_every_line();
        listened.outcome.says(0, "set it in GDB with `monitor swo enable 2000000`");
        assert_eq!(listened.state["read_size"], 64);
    }
    let without_rate = run("bmp --firmware-traces", "text --probe auto --until 5");
    without_rate.prints_every_line();
    assert!(!without_rate.outcome.stderr.contains("GDB"));
}

#[test]
#[ignore = "needs umockdev"]
fn orbtrace_is_told_its_mode_and_is_read_as_oflow() {
    let uart = listen("orbtrace", "", "--speed 4M");
    uart.prints_every_line();
    uart.outcome.says(0, "--speed has no effect on the ORBTrace");
    assert_eq!(uart.state["mode"], 0x12);
    assert_eq!(uart.state["baud"], 2_000_000);
    assert_eq!(uart.state["alternate"], 1);

    let formatted = listen("orbtrace", "", "--manchester --framing tpiu");
    formatted.prints_every_line();
    assert_eq!(formatted.state["mode"], 0x11);
    assert!(formatted.state["baud"].is_null());
}

#[test]
#[ignore = "needs umockdev"]
fn a_probe_is_a_real_chip_and_reads_its_prescaler() {
    for (trouble, prescaler, bias) in [("", 1, Some(1)), ("--divides-by-16", 16, None)] {
        for model in DEBUG_PROBES {
            let listened = listen(model, trouble, "--format json");
            let report = listened.outcome.json();
            assert_eq!(
                (report["prescaler"].as_u64(), report["timestamp_bias"].as_u64()),
                (Some(prescaler), bias)
            );
            assert!(listened.writes().is_empty());
        }
    }
}
