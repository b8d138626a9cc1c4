//! CMSIS-DAP, ST-Link and J-Link.

use probe_rs::probe::Probe;
use swo::{Packet, Sample, Size};

use super::simulated::Simulated;
use super::simulated::Step::{StartSwo, StopSwo, Write};
use super::{capture, info};
use crate::error::Error;
use crate::hint::Hint;
use crate::setup::{Direction, Setup, Watch};
use crate::source::connection::Connection;
use crate::source::probe::connect::open_debug_probe;
use crate::source::probe::{Mode, Model};

const M0_PLUS: u32 = 0x410c_c601;
const M4: u32 = 0x410f_c241;
const M33: u32 = 0x410f_d213;

fn open(probe: &Simulated, model: Model, mode: Mode) -> Result<Box<dyn Connection>, Error> {
    open_debug_probe(Probe::new(probe.clone()), info(model), &mode)
}

fn refusal(probe: &Simulated, model: Model, mode: Mode) -> String {
    open(probe, model, mode).err().expect("a refusal").to_string()
}

fn listen(baud: u32) -> Mode {
    Mode::Listen { baud: Some(baud), manchester: false }
}

fn watching(chip: &str) -> Setup {
    let mut setup = Setup::new(72_000_000, 2_000_000);
    setup.text = true;
    setup.pc = true;
    setup.interval = Some(2048);
    setup.chip = Some(chip.parse().unwrap());
    setup.watches.push(Watch { address: 0x2000_0104, size: Size::Word, access: Direction::Write });
    setup
}

#[test]
fn setting_up_writes_these_registers_and_neither_halts_nor_resets() {
    let probe = Simulated::with_core(M4);
    probe.target().swo.extend([(false, vec![0x01]), (false, vec![]), (false, vec![b'A'])]);
    let (itm, ..) =
        capture(open(&probe, Model::StLinkV2, Mode::Trace(watching("STM32F407"))).unwrap());
    assert_eq!(itm, b"\x01A");
    let expected = [
        Write(0xe000_edfc, 0x0100_0001), // DEMCR, its other bit kept
        Write(0xe004_2004, 0x27),        // DBGMCU_CR
        Write(0xe000_0fb0, 0xc5ac_ce55),
        Write(0xe000_1fb0, 0xc5ac_ce55),
        Write(0xe000_1000, 0),
        Write(0xe000_0e80, 0),
        StartSwo(2_000_000),
        Write(0xe004_0004, 1),
        Write(0xe004_0010, 35), // ACPR
        Write(0xe004_00f0, 2),
        Write(0xe004_0304, 0x100),
        Write(0xe000_0e80, 0x0001_000d),
        Write(0xe000_0e40, 0),
        Write(0xe000_0e00, 0xffff_ffff),
        Write(0xe000_1020, 0x2000_0104),
        Write(0xe000_1024, 2),
        Write(0xe000_1028, 0x0f),
        Write(0xe000_1000, 0x0602),
        Write(0xe000_1000, 0x1603),
        StopSwo,
    ];
    assert_eq!(probe.target().log, expected);
}

#[test]
fn cpuid_picks_the_armv8_encoding_and_the_chip_its_access_port() {
    let probe = Simulated::with_core(M33);
    probe.target().access_port = 1;
    drop(open(&probe, Model::CmsisDap, Mode::Trace(watching("stm32h563"))).unwrap());
    let memory = &probe.target().memory;
    assert_eq!((memory[&0xe000_1028], memory.get(&0xe000_1024)), (0x83d, None));
    assert_eq!(memory[&0x4402_4004], 0x30);
}

#[test]
fn listening_writes_nothing_and_an_overrun_is_a_gap() {
    let probe = Simulated::with_core(M4);
    probe.target().swo.extend([(false, vec![0x01, b'A']), (true, vec![0x01, b'B'])]);
    let (itm, summary, ending) = capture(open(&probe, Model::JLink, listen(1_000_000)).unwrap());
    assert_eq!((&itm[..], summary.probe_overruns), (&b"\x01A\x01B"[..], 1));
    assert!(ending.unwrap_err().to_string().contains("J-Link 1234:5678:A1"));
    assert_eq!(probe.target().log, [StartSwo(1_000_000), StopSwo]);
}

#[test]
fn what_cannot_be_done_is_refused_before_the_target_is_touched() {
    let probe = Simulated::with_core(M0_PLUS);
    assert!(refusal(&probe, Model::StLinkV2, listen(3_000_000)).contains("at most 2250000"));
    let manchester = Mode::Listen { baud: Some(1_000_000), manchester: true };
    assert!(refusal(&probe, Model::JLink, manchester).contains("Manchester"));
    let without_swo = open(&probe, Model::CmsisDap, Mode::Trace(watching("stm32f4")));
    assert_eq!(without_swo.err().unwrap().hint(), Some(Hint::Pcsr));
    assert_eq!(probe.target().log, []);
    probe.target().offered_baud = Some(9_000_000);
    assert!(refusal(&probe, Model::CmsisDap, listen(12_000_000)).contains("offers 9000000"));
}

#[test]
fn a_chip_without_the_comparators_says_so() {
    let probe = Simulated::with_core(M4);
    probe.target().memory.insert(0xe000_1000, 0);
    assert!(
        refusal(&probe, Model::CmsisDap, Mode::Trace(watching("stm32f4"))).contains("at most 0")
    );
}

#[test]
fn pcsr_is_polled_without_halting() {
    let probe = Simulated::with_core(M0_PLUS);
    probe.target().pcs.extend([0x0800_0100, 0x0800_0200]);
    let (itm, summary, ending) = capture(open(&probe, Model::CmsisDap, Mode::Pcsr(None)).unwrap());
    let samples: Vec<_> = swo::decode(&itm).map(|item| item.packet).collect();
    let pair = [0x0800_0100, 0x0800_0200].map(|pc| Packet::PcSample(Sample::Pc(pc)));
    assert!(samples.len() >= 2 && samples.chunks_exact(2).all(|both| both == pair));
    assert!(ending.is_ok() && summary.elapsed.is_some());
    assert_eq!(probe.target().log, [Write(0xe000_edfc, 0x0100_0001)]);
}

#[test]
fn pcsr_says_when_the_core_is_halted_or_lacks_it() {
    for (value, cause) in [(0xffff_ffff, "halted"), (0, "lacks")] {
        let probe = Simulated::with_core(M0_PLUS);
        probe.target().pcs.push_back(value);
        assert!(refusal(&probe, Model::CmsisDap, Mode::Pcsr(None)).contains(cause));
    }
}
