//! Setting the target up through the probe.

use super::*;

const WITH_ALL: &str = "--chip stm32f407 --trace pc --interval 2048 --watch 0x20000104";

#[test]
#[ignore = "needs umockdev"]
fn setting_up_writes_these_registers_and_neither_halts_nor_resets() {
    let expected = [
        "e000edfc=1000001", // DEMCR, its other bit kept
        "e0042004=27",      // DBGMCU_CR
        "e0000fb0=c5acce55",
        "e0001fb0=c5acce55",
        "e0001000=0",
        "e0000e80=0",
        "e0040004=1",
        "e0040010=23", // TPIU_ACPR
        "e00400f0=2",
        "e0040304=100",
        "e0000e80=1000d",
        "e0000e40=0",
        "e0000e00=ffffffff",
        "e0001020=20000104",
        "e0001024=2",
        "e0001028=f",
        "e0001000=602",
        "e0001000=1603",
    ];
    for model in DEBUG_PROBES {
        let traced = run(model, &format!("{TRACE} {WITH_ALL}"));
        traced.prints_every_line();
        assert_eq!(traced.writes(), expected);
    }
}

#[test]
#[ignore = "needs umockdev"]
fn the_core_is_found_behind_any_access_port_and_picks_its_own_encoding() {
    let on_port_1 = DEBUG_PROBES.map(|model| format!("{model} --chip stm32wba"));
    let by_rom_table = ["dap", "jlink"].map(|model| format!("{model} --chip adiv6"));
    for desk in on_port_1.iter().chain(&by_rom_table) {
        let traced = run(desk, &format!("{TRACE} --watch 0x20000104"));
        traced.prints_every_line();
        // DWT_FUNCTION0, as Armv8-M has it.
        assert_eq!(traced.state["changed"]["e0001028"], "83d");
    }
}

#[test]
#[ignore = "needs umockdev"]
fn a_tpiu_is_read_only_once_it_has_its_clock() {
    for model in ["dap", "stlink-v3", "jlink"] {
        let desk = format!("{model} --chip stm32h5");
        run(&desk, &format!("{TRACE} --chip stm32h563")).prints_every_line();
        run(&desk, TRACE).prints_every_line();
        let unnamed = run(&format!("{desk} --anonymous"), TRACE);
        unnamed.outcome.says(1, "name the right chip with --chip");
        unnamed.leaves_all_as_it_was();
    }
}

#[test]
#[ignore = "needs umockdev"]
fn what_cannot_be_done_is_refused_before_the_target_is_touched() {
    for (desk, reason) in [
        ("dap --no-swo", "has no SWO input; use a UART adapter with --uart"),
        ("jlink --no-swo", "has no SWO input"),
        ("dap --offered-baud 1000000", "offers 1000000 baud"),
        ("stlink-v2 --chip stm32g0", "--pcsr"),
        ("dap --no-swo --chip rp2040", "--pcsr"),
        ("dap --no-swo --chip rp2350", "--pcsr"),
        ("jlink --chip rp2350", "an RP2350 has no SWO pin"),
    ] {
        let refused = run(desk, TRACE);
        refused.outcome.says(1, reason);
        refused.leaves_all_as_it_was();
        assert!(refused.writes().is_empty());
    }
}

#[test]
#[ignore = "needs umockdev"]
fn a_fault_at_any_write_puts_every_register_back() {
    // On this chip the order matters too: the TPIU must go back before its clock does.
    let arguments = format!("{TRACE} --chip stm32h563 --watch 0x20000104");
    let count = run("dap --chip stm32h5", &arguments).writes().len();
    assert!(count >= 17);
    let each_write = (1..=count).map(|write| ("dap", write));
    let others = ["stlink-v2", "stlink-v3", "jlink"].map(|model| (model, count));
    let on_h5 = each_write.chain(others);
    let on_h5 = on_h5.map(|(model, write)| format!("{model} --chip stm32h5 --fail-write {write}"));
    for desk in on_h5.chain(["dap --chip adiv6 --fail-write 9".into()]) {
        let failed = run(&desk, &arguments);
        failed.outcome.says(1, "cannot read the target of the");
        failed.leaves_all_as_it_was();
    }
}

#[test]
#[ignore = "needs umockdev"]
fn registers_that_will_not_go_back_are_named() {
    let failed = run("dap --fail-from-write 3", TRACE);
    failed.outcome.says(1, "ITM_LAR, DBGMCU_CR, DEMCR could not be put back");
}

#[test]
#[ignore = "needs umockdev"]
fn a_chip_without_the_comparators_says_so_and_is_put_back() {
    let refused = run("dap --comparators 0", &format!("{TRACE} {WITH_ALL}"));
    refused.outcome.says(1, "at most 0");
    refused.leaves_all_as_it_was();
}

#[test]
#[ignore = "needs umockdev"]
fn reconnect_sets_the_target_up_again() {
    for model in DEBUG_PROBES {
        let desk = format!("{model} --unplug-after 2 --replug");
        let replugged = run(&desk, &format!("{TRACE} --reconnect"));
        replugged.prints_every_line();
        let enables = replugged.writes().into_iter().filter(|&write| write == "e0000e80=1000d");
        assert_eq!(enables.count(), 2);
    }
}

#[test]
#[ignore = "needs umockdev"]
fn the_etm_is_switched_on_only_where_there_is_one() {
    let arguments = TRACE.replace("--trace text", "--trace text,etm");
    let with_etm = run("dap", &arguments);
    with_etm.prints_every_line();
    assert!(with_etm.writes().contains(&"e0041000=880"));
    let without = run("dap --no-etm", &arguments);
    without.outcome.says(1, "built without an ETM");
    without.leaves_all_as_it_was();

    let with_v4 = run("dap --chip stm32h5", &arguments);
    with_v4.prints_every_line();
    let switches: Vec<_> =
        with_v4.writes().into_iter().filter(|it| it.starts_with("e0041004")).collect();
    assert_eq!(switches, ["e0041004=0", "e0041004=1", "e0041004=0"]);
}
