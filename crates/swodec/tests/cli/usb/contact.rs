//! Asking the chip what it is, and choosing what it sends.

use super::*;

const ITM_TCR: &str = "e0000e80";
const DWT_CTRL: &str = "e0001000";
const DWT_FUNCTION0: &str = "e0001028";

/// A folder whose `a.elf` has `SystemCoreClock` where the pretend chip keeps it.
fn with_cmsis() -> Folder {
    let folder = Folder::new();
    folder.compile("unsigned SystemCoreClock = 16000000;", "-g");
    folder
}

#[test]
#[ignore = "needs umockdev"]
fn each_probe_finds_the_chip_the_clock_and_its_fastest_rate() {
    // 168 MHz over 140, 280, 70, 75, 21 and 28.
    for (model, baud) in [
        ("dap", 1_200_000),
        ("dap-hid", 600_000),
        ("dap-stream", 2_400_000),
        ("stlink-v2", 2_240_000),
        ("stlink-v3", 8_000_000),
        ("jlink", 6_000_000),
        ("dap --offered-baud 1000000", 1_000_000),
    ] {
        let traced = run(&format!("{model} --mhz 168"), AUTO);
        traced.prints_every_line();
        traced.outcome.says(0, "found STM32F4 (Cortex-M4) at 168 MHz (measured), SWO at ");
        assert_eq!([&traced.state["baud"], &traced.state["pin_baud"]], [baud, baud]);
        assert_eq!(traced.state["resets"], 0);
    }
}

#[test]
#[ignore = "needs umockdev"]
fn a_chip_gets_the_registers_of_its_own_vendor_and_no_others() {
    for (chip, found, register) in [
        ("nrf52840", "nRF52840 (Cortex-M4) at 64 MHz", Some("50000a00")),
        ("samd51", "SAM D5x or E5x (Cortex-M4)", Some("40001d3c")),
        ("stm32h5", "STM32H5 (Cortex-M33)", Some("44024004")),
        ("kinetis", "NXP Cortex-M4 of an unknown family", None),
        ("stm32wba", "ST Cortex-M33 of an unknown family", None),
        ("plain", "found Cortex-M4 of an unknown family", None),
    ] {
        let traced = run(&format!("dap --chip {chip}"), AUTO);
        traced.prints_every_line();
        traced.outcome.says(0, found);
        let is_cores = |write: &&str| ["e000", "e0040"].iter().any(|it| write.starts_with(it));
        let vendors: Vec<_> = traced.writes().into_iter().filter(|it| !is_cores(it)).collect();
        match register {
            Some(register) => assert!(vendors.iter().any(|write| write.starts_with(register))),
            None => assert_eq!(vendors, [""; 0]),
        }
    }
}

#[test]
#[ignore = "needs umockdev"]
fn a_chip_that_the_target_contradicts_is_refused_before_any_write() {
    for (chip, named) in [
        ("samd51", "stm32f407"),
        ("stm32f4", "stm32l476"),
        ("stm32f4", "nrf52840"),
        ("nrf52840", "nrf52832"),
        ("stm32h5", "stm32wba52"),
        ("kinetis", "gd32f450"),
        ("plain", "stm32f103"),
    ] {
        for arguments in [AUTO, TRACE] {
            let refused =
                run(&format!("dap --chip {chip}"), &format!("{arguments} --chip {named}"));
            refused.outcome.says(1, "so nothing was written to it");
            assert_eq!(refused.writes(), [""; 0]);
        }
    }
    run("dap --chip plain", &format!("{AUTO} --chip stm32f407")).prints_every_line();
    run("dap --chip nrf52840", &format!("{AUTO} --chip nrf52")).prints_every_line();
}

#[test]
#[ignore = "needs umockdev and arm-none-eabi-gcc"]
fn the_firmwares_clock_is_believed_only_where_the_counter_does_not_contradict_it() {
    let folder = with_cmsis();
    for (desk, clock) in [
        ("--mhz 170 --stated-mhz 170", "170 MHz (measured; SystemCoreClock agrees)"),
        ("--mhz 170 --stated-mhz 16", "170 MHz (measured; SystemCoreClock is stale at 16 MHz)"),
        ("--mhz 8 --stated-mhz 72", "8 MHz (measured; SystemCoreClock is stale at 72 MHz)"),
        ("--mhz 80 --naps --counter-off", "80 MHz (measured)"),
        (
            "--chip plain --naps --stated-mhz 72",
            "72 MHz (from SystemCoreClock, as the core sleeps)",
        ),
    ] {
        let traced = run_in(&folder, &format!("stlink-v3 {desk}"), &format!("{AUTO} --elf a.elf"));
        traced.prints_every_line();
        traced.outcome.says(0, clock);
    }
}

#[test]
#[ignore = "needs umockdev"]
fn all_that_cannot_be_found_is_asked_for_at_once_and_the_target_stays_as_it_was() {
    for (desk, asked) in [
        ("--chip kinetis --naps", &["--clock (", "the core sleeps", "--chip (", "kinetis"][..]),
        ("--chip stm32h7 --halted", &["--clock (", "--trace-clock (", "--reset"]),
        ("--chip stm32h7 --mhz 400 --counter-off", &["at 400 MHz", "needs --trace-clock ("]),
    ] {
        let refused = run(&format!("dap {desk}"), AUTO);
        asked.iter().for_each(|words| refused.outcome.says(2, words));
        assert_eq!(refused.outcome.stderr.lines().count(), 1);
        refused.leaves_all_as_it_was();
    }
    run("dap --chip stm32h7 --mhz 400", &format!("{AUTO} --trace-clock 200M")).prints_every_line();
}

/// Whether timestamps, PC samples, exception trace and the thread pointer are on.
fn switched_on(run: &Run) -> [bool; 4] {
    let control = run.changed(DWT_CTRL);
    let stamps = run.changed(ITM_TCR) & 2;
    [stamps, control & 1 << 12, control & 1 << 16, run.changed(DWT_FUNCTION0)].map(|it| it != 0)
}

#[test]
#[ignore = "needs umockdev and arm-none-eabi-gcc"]
fn auto_switches_on_what_the_command_needs_and_the_link_can_carry() {
    let folder = Folder::new();
    folder.compile(
        "struct { int before[13]; char pcTaskName[16]; } *pxCurrentTCB = (void *)4;",
        "-g",
    );
    for (desk, call, expected) in [
        ("dap", "text", [false, false, false, false]),
        ("dap", "text --timestamps", [true, false, false, false]),
        ("dap", "profile --elf a.elf", [false, true, false, false]),
        ("dap", "exceptions", [true, false, true, false]),
        ("dap", "doctor", [true, true, true, false]),
        ("dap --kernel", "doctor --elf a.elf", [true, true, true, true]),
        ("dap --comparators 0", "doctor --elf a.elf", [true, true, true, false]),
        // The slowest sampling takes 220 kbaud at this clock, and a 1 kHz tick 90. With timestamps they
        // take 352 and 180.
        ("dap", "doctor --baud 400k", [false, true, true, false]),
        ("dap", "doctor --baud 200k", [true, false, true, false]),
    ] {
        let arguments = format!("{call} --probe auto --trace auto --clock 72M --duration 200ms");
        assert_eq!(switched_on(&run_in(&folder, desk, &arguments)), expected);
    }
}

#[test]
#[ignore = "needs umockdev"]
fn the_measured_clock_serves_the_report_and_the_window() {
    let arguments = "text --probe auto --trace auto --from 2ms --to 4.5ms --format json";
    let lines = run("dap --mhz 48 --stamps", arguments).outcome.json()["lines"].take();
    assert_eq!((&lines[0]["text"], &lines[0]["time"]), (&"hello 2".into(), &96_000.into()));
}

#[test]
#[ignore = "needs umockdev"]
fn auto_polls_a_chip_without_swo_where_that_answers_the_question() {
    for desk in ["dap --chip rp2040", "jlink --no-swo"] {
        let polled =
            run(&format!("{desk} --interrupt-after 100"), &PCSR.replace("--pcsr", "--trace auto"));
        assert_eq!(polled.outcome.json()["rows"][0]["name"], "0x08000100");
    }
    run("dap --chip rp2040", AUTO).outcome.says(1, "has no SWO");
}

#[test]
#[ignore = "needs umockdev"]
fn the_doctor_advises_a_set_up_first_if_a_silent_probe_only_listens() {
    let advice = |model| {
        let report = run(model, "doctor --probe auto --baud 2M --duration 200ms --format json");
        assert_eq!(report.writes(), [""; 0]);
        report.outcome.json()["findings"][0]["message"].as_str().unwrap().to_owned()
    };
    assert!(advice("dap").contains("--trace auto") && !advice("bmp").contains("--trace"));
}

#[test]
#[ignore = "needs umockdev and arm-none-eabi-gcc"]
fn after_init_a_command_needs_no_flag_and_init_has_left_the_target_alone() {
    let folder = with_cmsis();
    std::fs::remove_file(folder.path("demo.elf")).unwrap();
    let desk = "stlink-v2 --mhz 84 --stated-mhz 84 --counter-off";
    let first = run_in(&folder, desk, "init");
    first.outcome.says(0, "through the ST-Link V2, found STM32F4 (Cortex-M4) at 84 MHz");
    first.leaves_all_as_it_was();
    let text = std::fs::read_to_string(folder.path("swodec.toml")).unwrap();
    let keys: Vec<_> = text.lines().filter(|it| !it.is_empty() && !it.starts_with('#')).collect();
    assert_eq!(keys, [r#"elf = "a.elf""#, r#"probe = "auto""#, r#"trace = "auto""#]);
    // Another board, at another clock, needs no other file.
    run_in(&folder, "jlink --chip nrf52840", "text --until 5").prints_every_line();

    run_in(&folder, "dap --chip stm32h7", "init --force").outcome.says(0, "fill in");
    assert!(
        std::fs::read_to_string(folder.path("swodec.toml")).unwrap().contains("# trace-clock =")
    );
    run_in(&folder, "bmp", "init --force").outcome.says(0, "only listens");
    run_in(&folder, "bmp --firmware-traces", "text --until 5").prints_every_line();
}

#[test]
#[ignore = "needs umockdev"]
fn what_the_chip_shows_beats_a_given_clock_and_reaches_the_doctor() {
    let fixed = run("dap --chip nrf52840", &format!("{AUTO} --clock 128M --format json"));
    assert_eq!(fixed.outcome.json()["clock"], 64_000_000);
    let halted =
        run("dap --halted", "doctor --probe auto --trace auto --clock 72M --duration 200ms");
    halted.outcome.says(0, "STM32F4 (Cortex-M4), halted");
    assert!(halted.outcome.text().contains("though the probe has set the target up"));
}
