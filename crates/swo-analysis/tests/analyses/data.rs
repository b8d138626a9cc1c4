use swo::Size;
use swo_analysis::data::Data;
use swo_analysis::{Analysis, Engine, News, Settings, Value, ValueType};

use crate::{hex, run};

/// Comparator, PC, address and value.
type Record = (u8, Option<u32>, Option<u32>, Option<u32>);

fn records(text: &str) -> Vec<Record> {
    let mut data = run(Data::new(), &hex(text)).analysis;
    let bits = |part: Option<swo_analysis::data::Part>| part.map(|part| part.value);
    data.drain().map(|a| (a.comparator, bits(a.pc), bits(a.address), bits(a.value))).collect()
}

const PAIR: &str = "4710000000 8d07 ";
const PAIRED: Record = (0, Some(0x10), None, Some(7));

#[test]
fn halves_pair_by_comparator_whatever_comes_between() {
    assert_eq!(
        records("4710000000 5e3412 0141 9d05 8d07"),
        [(1, None, Some(0x1234), Some(5)), PAIRED]
    );
}

#[test]
fn a_pc_may_stand_alone_and_keeps_its_place() {
    let lone = |comparator| (comparator, Some(0x20), None, None);
    assert_eq!(records(&format!("5720000000 4720000000 {PAIR}")), [lone(1), lone(0), PAIRED]);
}

#[test]
fn nothing_pairs_across_an_overflow() {
    let stream = format!("{} 4720000000 70 8e0900", PAIR.repeat(30));
    assert_eq!(records(&stream)[30..], [(0, Some(0x20), None, None), (0, None, None, Some(9))]);
}

#[test]
fn a_half_directly_before_damage_is_dropped() {
    assert_eq!(
        records(&format!("{PAIR} 47aa47aab8 00 08 8d09")),
        [PAIRED, (0, None, None, Some(9))]
    );
    assert_eq!(records(&format!("{PAIR} {PAIR} 04")), [PAIRED]);
}

#[test]
fn a_comparator_that_sends_pairs_is_not_believed_at_once_when_it_sends_a_bare_match() {
    let pairs = PAIR.repeat(5);
    assert_eq!(records(&format!("{pairs} 4501 {PAIR}")), [PAIRED; 6]);
    assert_eq!(records(&format!("{pairs} 4501 4501 4501"))[5..], [(0, None, None, None); 2]);
}

#[test]
fn types_read_payloads() {
    let read = |name: &str, value, size| name.parse::<ValueType>().unwrap().read(value, size);
    assert_eq!(read("i32", 0xff, Size::Byte), Value::Integer(-1));
    assert_eq!(read("i16", 0x0001_8000, Size::Word), Value::Integer(-32768));
    assert_eq!(read("u32", u32::MAX, Size::Word), Value::Integer(4_294_967_295));
    assert_eq!(read("f32", 0x3fc0_0000, Size::Word), Value::Float(1.5));
    assert_eq!(read("f32", 0x3f, Size::Half).to_string(), "0x003f");
}

#[test]
fn a_pause_does_not_split_an_access_but_a_lone_pc_is_given_up_within_two_seconds() {
    let mut engine = Engine::new(Data::new(), Settings::default());
    let mut after_a_pause = |text: &str| {
        engine.feed(&hex(text));
        (0..3).for_each(|_| engine.tick());
        engine.pause();
        engine.analysis.news(News::Second);
        engine.analysis.drain().map(|a| (a.pc.is_some(), a.value.is_some())).collect::<Vec<_>>()
    };
    assert_eq!(after_a_pause("4710000000"), []);
    assert_eq!(after_a_pause("8d07"), [(true, true)]);
    assert_eq!(after_a_pause("4710000000"), []);
    assert_eq!(after_a_pause(""), [(true, false)]);
}
