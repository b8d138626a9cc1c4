//! Sampling by polling DWT_PCSR.

use super::*;

/// Runs until the chip has given `samples`, and checks the profile. Three in four are at one PC.
#[track_caller]
fn profile(desk: &str, samples: u64, flags: &str) -> Run {
    let polled = run(&format!("{desk} --interrupt-after {samples}"), &format!("{PCSR} {flags}"));
    let report = polled.outcome.json();
    let rows = report["rows"].as_array().unwrap();
    let counts: Vec<_> = rows.iter().map(|row| row["samples"].as_u64().unwrap()).collect();
    let [often, seldom] = counts[..] else { panic!("{report}") };
    assert!(often + seldom >= samples / 2 && often.abs_diff(3 * seldom) <= 6, "{report}");
    // TRCENA in DEMCR.
    assert_eq!(polled.writes(), ["e000edfc=1000001"]);
    polled
}

#[test]
#[ignore = "needs umockdev"]
fn samples_are_read_in_batches_at_a_fast_clock() {
    for (model, samples, least_per_transfer, speed) in [
        ("dap", 10_000, 4.0, 4_000_000),
        ("dap-stream", 10_000, 4.0, 4_000_000),
        ("jlink", 10_000, 16.0, 4_000_000),
        ("stlink-v2", 1000, 0.4, 1_800_000),
        ("stlink-v3", 1000, 0.4, 3_300_000),
    ] {
        let state = profile(&format!("{model} --chip stm32g0"), samples, "").state;
        let count = |name: &str| state[name].as_f64().unwrap();
        assert!(count("samples") / count("transfers") >= least_per_transfer, "{state}");
        assert_eq!(state["swd_hz"], speed);
    }
}

#[test]
#[ignore = "needs umockdev"]
fn the_speed_is_set_or_rounded_down() {
    for (model, speed) in [
        ("dap", 10_000_000),
        ("jlink", 10_000_000),
        ("stlink-v2", 4_600_000),
        ("stlink-v3", 8_000_000),
    ] {
        assert_eq!(profile(model, 200, "--speed 10M").state["swd_hz"], speed);
    }
}

#[test]
#[ignore = "needs umockdev"]
fn the_core_is_found_without_naming_the_chip() {
    for chip in ["rp2040", "rp2350", "stm32h5"] {
        for model in ["dap --no-swo", "jlink"] {
            profile(&format!("{model} --chip {chip}"), 1000, "");
        }
    }
    profile("stlink-v3 --chip stm32h5", 200, "");
    run("stlink-v3 --chip rp2040", PCSR).outcome.says(1, "the target of the ST-Link V3");
}

#[test]
#[ignore = "needs umockdev"]
fn a_core_that_is_halted_or_lacks_the_register_says_so_and_is_put_back() {
    for (desk, cause) in [("dap --halted", "is halted"), ("dap --no-pcsr", "lacks the DWT_PCSR")] {
        let refused = run(desk, PCSR);
        refused.outcome.says(1, cause);
        refused.leaves_all_as_it_was();
    }
}

#[test]
#[ignore = "needs umockdev"]
fn an_unplugged_probe_is_blamed_and_not_its_target() {
    for model in DEBUG_PROBES {
        let unplugged = run(&format!("{model} --unplug-after 600"), PCSR);
        unplugged.outcome.says(1, "check its cable and firmware");
    }
}

#[test]
#[ignore = "needs umockdev"]
fn reconnect_polls_on_once_the_probe_is_back() {
    for model in DEBUG_PROBES {
        let replugged =
            profile(&format!("{model} --unplug-after 600 --replug"), 1500, "--reconnect");
        replugged.outcome.says(0, "1 gap where the source restarted");
    }
}
