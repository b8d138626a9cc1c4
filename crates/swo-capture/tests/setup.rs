//! Rates and register values, against worked examples.

use swo::Size;
use swo_capture::setup::{Chip, Core, Direction, Error, Script, Setup, Step, Watch};

/// The last value written to a register, or the bits set in it.
fn value(setup: &Setup, core: Core, address: u32) -> Option<u32> {
    setup.steps(core).unwrap().into_iter().rev().find_map(|step| match step {
        Step::Write { register, value } | Step::Modify { register, set: value, .. } => {
            (register.address == address).then_some(value)
        }
        _ => None,
    })
}

fn sampling(clock: u32, baud: u32) -> Setup {
    let mut setup = Setup::new(clock, baud);
    setup.pc = true;
    setup
}

#[test]
fn a_baud_rate_within_three_percent_is_rounded_and_another_is_refused() {
    assert_eq!(Setup::new(72_000_000, 1_990_000).actual_baud(), Ok(2_000_000));
    let nearest = |clock, baud| match Setup::new(clock, baud).actual_baud() {
        Err(Error::Baud { nearest, .. }) => nearest,
        other => panic!("{other:?}"),
    };
    assert_eq!(nearest(8_000_000, 3_000_000), [2_666_666, 4_000_000]);
    assert_eq!(nearest(8_000_000, 20_000_000), [8_000_000]);
    assert_eq!(nearest(480_000_000, 9600), [58_593]);
}

#[test]
fn sampling_leaves_the_link_half_free() {
    // 50 x 144 MHz / 1 Mbaud is 7,200 cycles; with 8 bytes a sample, 11,520. Next come 11 and 13 x
    // 1,024.
    let mut setup = sampling(144_000_000, 2_000_000);
    assert_eq!(setup.sampling_interval(), Ok(Some(11_264)));
    setup.timestamps = true;
    assert_eq!(setup.sampling_interval(), Ok(Some(13_312)));
    setup.interval = Some(1500);
    assert_eq!(
        setup.sampling_interval(),
        Err(Error::Interval { interval: 1500, nearest: vec![1024, 2048] })
    );
    assert_eq!(
        sampling(168_000_000, 500_000).sampling_interval(),
        Err(Error::LinkTooSlow { needed: 512_696 })
    );
}

#[test]
fn every_interval_is_its_preset_times_its_tap() {
    for interval in (1..=16).flat_map(|count| [count * 64, count * 1024]) {
        let mut setup = sampling(8_000_000, 2_000_000);
        setup.interval = Some(interval);
        let control = value(&setup, Core::M3, 0xe000_1000).unwrap();
        assert_eq!(
            ((control >> 1 & 15) + 1) * if control & 0x200 == 0 { 64 } else { 1024 },
            interval
        );
    }
}

#[test]
fn chips_and_codings_change_the_divider() {
    let mut setup = Setup::new(64_000_000, 2_000_000);
    setup.chip = Some("nRF52840".parse().unwrap());
    assert_eq!(value(&setup, Core::M4, 0xe004_0010), Some(15));
    setup.chip = Some("STM32H743ZI".parse().unwrap());
    assert!(matches!(setup.steps(Core::M7), Err(Error::NeedsTraceClock(_))));
    setup.trace_clock = Some(64_000_000);
    assert_eq!(
        (value(&setup, Core::M7, 0xe004_0010), value(&setup, Core::M7, 0x5c00_3010)),
        (None, Some(31))
    );
    setup.chip = None;
    setup.manchester = true;
    assert_eq!(
        (value(&setup, Core::M4, 0xe004_0010), value(&setup, Core::M4, 0xe004_00f0)),
        (Some(15), Some(1))
    );
}

#[test]
fn watches_are_encoded_for_the_architecture() {
    let mut setup = Setup::new(8_000_000, 2_000_000);
    for access in [Direction::ReadWrite, Direction::Read, Direction::Write] {
        setup.watches.push(Watch::new(0x2000_0002, Size::Half, access));
    }
    let functions =
        |core| [0xe000_1028, 0xe000_1038, 0xe000_1048].map(|at| value(&setup, core, at).unwrap());
    assert_eq!(functions("Cortex-M4F".parse().unwrap()), [0x03, 0x0e, 0x0f]);
    assert_eq!(functions(Core::M55), [0x43c, 0x43e, 0x43d]);
    setup.watches[0].size = Size::Word;
    assert_eq!(setup.steps(Core::M4), Err(Error::Misaligned(0x2000_0002)));
}

#[test]
fn each_family_gets_its_vendors_writes_before_the_port_and_its_own_trace_clock() {
    // Part, a vendor register and its bits, and the divider for 1 Mbaud on a core of 48 MHz.
    for (part, address, bits, divider) in [
        ("STM32WBA55CG", 0xe004_4004, 0x6, 48),
        ("STM32U575", 0xe004_4004, 0x36, 48),
        ("STM32H563", 0x4402_4004, 0x36, 48),
        ("STM32H7A3", 0x5c00_1004, 0x0070_0007, 48),
        ("nRF52832", 0x5000_0748, 0x301, 32),
        ("nRF5340", 0xe008_0508, 11, 64),
        ("nRF54L15", 0x5005_3518, 1, 24),
        ("EFM32WG990F256", 0x400c_8044, 1 << 13, 14),
        ("EFR32MG12P432", 0x4000_a440, 1 << 4, 19),
        ("EFR32BG22C224", 0x4003_c004, 0x4000, 48),
        ("efr32xg24", 0x4003_c034, 0x4000, 48),
        ("LPC55S69", 0x4000_0220, 0x2000, 48),
        ("i.MX RT1062", 0x401f_80e4, 9, 132),
        ("MK64FN1M0", 0x4004_9008, 7 << 8, 48),
        ("ATSAMD51J19A", 0x4000_1d3c, 0x40, 48),
        ("SAM E70", 0x400e_0600, 0x800, 48),
        ("GD32F450", 0xe004_2004, 0x20, 48),
        ("GD32E507", 0xe004_4004, 0x20, 48),
    ] {
        let chip: Chip = part.parse().unwrap();
        let mut setup = Setup::new(48_000_000, 1_000_000);
        setup.chip = Some(chip);
        setup.trace_clock = ["STM32H7A3", "SAM E70"].contains(&part).then_some(48_000_000);
        let written = |address| value(&setup, chip.core(), address);
        assert_eq!(written(address), Some(bits), "{part}");
        assert_eq!(written(0xe004_0010).or(written(0x5c00_3010)), Some(divider - 1), "{part}");
        let script = Script::C.write(&setup, &setup.steps(chip.core()).unwrap());
        assert!(script.find(&format!("{address:#010x}")) < script.find("ITM_LAR"), "{part}");
    }
}

#[test]
fn a_doubtful_a_pinless_and_an_unknown_chip_say_so() {
    let chip = |name: &str| name.parse::<Chip>();
    assert!(chip("mimxrt1062").unwrap().caveat().unwrap().contains("one source"));
    let mut setup = Setup::new(150_000_000, 1_000_000);
    setup.chip = chip("RP2350").ok();
    assert_eq!(setup.steps(Core::M33), Err(Error::NoSwoPin(chip("RP2350").unwrap())));
    assert_eq!(chip("STM32WL33").unwrap().core(), Core::M0Plus);
    // Each of these begins like a known chip, and has other registers.
    for name in ["stm32h7s3", "lpc1769", "lpc54608", "efm32gg11b", "nRF54LV10A"] {
        let advice = chip(name).expect_err(name).to_string();
        assert!(!["stm32h7a", "lpc55"].iter().any(|other| advice.contains(other)), "{advice}");
    }
}

#[test]
fn ports_that_were_not_asked_about_stay_as_they_are() {
    const ITM_TER: u32 = 0xe000_0e00;
    let mut setup = sampling(72_000_000, 2_000_000);
    setup.text = false;
    assert_eq!(value(&setup, Core::M4, ITM_TER), None);
    setup.text = true;
    assert_eq!(value(&setup, Core::M4, ITM_TER), Some(u32::MAX));
}
