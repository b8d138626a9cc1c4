//! Listing probes, and the reasons why one cannot be opened.

use serde_json::json;

use super::*;

#[test]
#[ignore = "needs umockdev"]
fn each_model_is_listed_once_even_where_serial_ports_have_no_list() {
    for (model, ids, name) in [
        ("dap", "c251:f00a", "CMSIS-DAP"),
        ("dap-stream", "c251:f00a", "CMSIS-DAP"),
        ("stlink-v2", "0483:3748", "ST-Link V2"),
        ("stlink-v3", "0483:374e", "ST-Link V3"),
        ("jlink", "1366:0101", "J-Link"),
        ("bmp", "1d50:6018", "Black Magic Probe"),
        ("bmp-v1", "1d50:6018", "Black Magic Probe"),
        ("orbtrace", "1209:3443", "ORBTrace"),
    ] {
        let listing = run(&format!("{model} --no-tty"), "probes --format json").outcome.json();
        let selector = format!("{ids}:0123456789ABCDEF01234567");
        assert_eq!(columns(&listing["probes"], &["probe", "model"]), json!([[selector, name]]));
        assert_eq!(listing["serial_ports"], json!([]));
    }
}

#[test]
#[ignore = "needs umockdev"]
fn a_busy_probe_is_called_busy_and_is_sent_nothing() {
    for model in all_models() {
        let busy = run(&format!("{model} --busy"), LISTEN);
        busy.outcome.says(1, "close the debugger that holds it");
        assert_eq!(busy.state["transfers"], 0);
    }
}

#[test]
#[ignore = "needs umockdev"]
fn a_forbidden_probe_gets_the_udev_rules() {
    for model in all_models() {
        run(&format!("{model} --forbidden"), LISTEN).outcome.says(1, "swodec probes --udev");
    }
}

#[test]
#[ignore = "needs umockdev"]
fn what_a_probe_cannot_do_is_refused() {
    for (desk, flags, reason) in [
        ("stlink-v2", "--baud 3M", "at most 2250000 baud"),
        ("stlink-v3", "--baud 25M", "at most 24000000 baud"),
        ("jlink", "--baud 7M", "at most 6000000 baud"),
        ("jlink", "--baud 2M --manchester", "cannot capture Manchester"),
        ("dap", "--baud 2M --manchester", "cannot capture SWO in this mode"),
        ("dap --offered-baud 9000000", "--baud 12M", "offers 9000000 baud"),
        ("dap", "--baud 2M --speed 500", "no SWD clock of 500 Hz"),
        ("stlink-v2", "--baud 2M --speed 50k", "choose another with --speed"),
        ("jlink", "--baud 2M --speed 50M", "no SWD clock of 50000000 Hz"),
        ("bmp --no-swo", "", "has no trace interface"),
        ("orbtrace", "--baud 115200", "125000 to 62000000"),
    ] {
        run(desk, &format!("text --probe auto {flags}")).outcome.says(1, reason);
    }
}

#[test]
#[ignore = "needs umockdev"]
fn a_trace_port_neither_sets_up_nor_polls() {
    for model in TRACE_PORTS {
        for arguments in [TRACE, PCSR] {
            run(model, arguments).outcome.says(1, "only listens");
        }
    }
}

#[test]
fn a_speed_without_a_probe_is_named_as_idle() {
    swodec("text --speed 4M", &console(0, "a\n")).says(0, "--speed has no effect without --probe");
}
