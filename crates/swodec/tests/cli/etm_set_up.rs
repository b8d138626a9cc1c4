//! `--trace etm`.

use crate::support::*;

fn setup(flags: &str) -> Outcome {
    swodec(&format!("setup --emit openocd --clock 72M --baud 2M --elf demo.elf {flags}"), &[])
}

/// The last value that the script writes to each of `addresses`.
fn written<const N: usize>(script: &Outcome, addresses: [u32; N]) -> [u32; N] {
    addresses.map(|address| {
        let start = format!("mww {address:#010x} 0x");
        let value = script.text().lines().rev().find_map(|line| line.strip_prefix(&start));
        u32::from_str_radix(&value.expect(&start)[..8], 16).unwrap()
    })
}

#[test]
fn it_switches_the_formatter_and_the_etm_on_and_says_what_that_costs() {
    let script = setup("--core m3 --trace etm,text");
    // TPIU_FFCR, ETMCR, ETMTRACEIDR, ETMTEEVR, ETMTECR1 and ETMFFLR.
    let registers = [0xe004_0304, 0xe004_1000, 0xe004_1200, 0xe004_1020, 0xe004_1024, 0xe004_102c];
    assert_eq!(written(&script, registers), [0x102, 0x880, 2, 0x6f, 0x0100_0000, 24]);
    script.says(0, "about 1.0 million instructions a second");
    script.says(0, "timing is no longer real");
    assert!(setup("--core m3 --trace etm --serve 3443").text().contains("-formatter on"));
}

#[test]
fn a_routine_takes_the_comparators_after_the_watches() {
    let script = setup(
        "--core m4 --trace etm --watch speed --etm-from send_telemetry --etm-to send_telemetry",
    );
    // `objdump` shows that it begins at 0x080002e4, and returns at 0x0800031e.
    let comparators = [0xe000_1030, 0xe000_1038, 0xe000_1040, 0xe000_1048];
    assert_eq!(written(&script, comparators), [0x0800_02e4, 8, 0x0800_031e, 8]);
    assert_eq!(written(&script, [0xe004_11f0, 0xe004_1024]), [1 << 1 | 1 << 18, 0x0300_0000]);
    let script = setup("--core m3 --trace etm --etm-from 0x08000101 --etm-to main");
    assert_eq!(written(&script, [0xe000_1020, 0xe000_1030]), [0x0800_0100, 0x0800_0388]);
}

#[test]
fn what_cannot_work_is_refused() {
    let watches = "--core m4 --watch speed --watch speed --watch speed";
    for (flags, cause) in [
        ("--trace etm --chip stm32h743 --trace-clock 72M", "carries only the ITM"),
        ("--trace text --etm-from main", "add etm to --trace"),
        ("--trace etm --etm-from nothing", "no such function"),
        ("--trace etm --etm-from pid_step --etm-to pid_step", "0x080001a6 and 0x080001b2"),
        ("--core m3 --trace etm --etm-from 0x100 --etm-to 0x100", "never start"),
        (&format!("--trace etm {watches} --etm-from crc32 --etm-to main"), "drop one --watch"),
    ] {
        setup(flags).says(2, cause);
    }
    swodec("setup --clock 72M --baud 2M --trace etm", b"").says(2, "give --core or --chip");
}

#[test]
fn newer_cores_get_etmv4() {
    // TRCPDCR, TRCPRGCTLR, TRCCONFIGR, TRCSTALLCTLR, TRCTRACEIDR, TRCVICTLR and TPIU_FFCR.
    let registers =
        [0x1310, 0x1004, 0x1010, 0x102c, 0x1040, 0x1080, 0x0304].map(|it| 0xe004_0000 + it);
    for (core, function) in [("m7", 8), ("m33", 0x402)] {
        let script = setup(&format!("--core {core} --trace etm"));
        assert_eq!(written(&script, registers), [8, 1, 1, 0x10c, 2, 0x201, 0x102]);
        let script = setup(&format!("--core {core} --trace etm --etm-from crc32 --etm-to main"));
        assert_eq!(
            written(&script, [0xe004_1080, 0xe004_108c, 0xe000_1028]),
            [1, 1 | 1 << 17, function]
        );
    }
}
