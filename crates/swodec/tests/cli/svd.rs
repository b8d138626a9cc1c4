//! Interrupt names from SVD files, with the quirks of vendors' files.

use serde_json::{Value, json};

use crate::support::*;

fn device(interrupts: &[(&str, &str)]) -> String {
    let peripheral = |(name, value): &(&str, &str)| {
        format!(
            "<peripheral derivedFrom=\"X\"><name>P</name>\r\n<interrupt>\r\n<name>{name}</name>\
             <description>Two\r\nlines</description><value>{value}</value></interrupt>\
             <registers><name>R</name><value>1</value></registers></peripheral>"
        )
    };
    let peripherals: String = interrupts.iter().map(peripheral).collect();
    format!("<?xml version=\"1.0\"?>\r\n<!-- a licence -->\r\n<device>{peripherals}</device>\r\n")
}

fn exceptions(svd: &[u8], flags: &str, numbers: &[u8]) -> Outcome {
    let folder = Folder::new();
    folder.write("chip.svd", svd);
    let stream: Vec<_> = numbers.iter().flat_map(|&n| [0x0e, n, 0x10, 0x0e, n, 0x20]).collect();
    folder.swodec_on(&format!("exceptions --svd chip.svd --format json {flags}"), &stream)
}

fn names(outcome: &Outcome) -> Value {
    let mut rows = outcome.json()["rows"].as_array().unwrap().clone();
    rows.sort_by_key(|row| row["number"].as_u64());
    rows.iter().map(|row| row["name"].clone()).collect()
}

#[test]
fn values_are_decimal_or_hex_and_the_first_name_wins() {
    let svd =
        device(&[("A", "027"), ("B", " 0x4 "), ("LATER", "4"), ("C&amp;D", "0"), ("A", "28")]);
    let expected = json!(["SysTick", "C&D", "External interrupt 1", "B", "A (#1)", "A (#2)"]);
    let utf16: Vec<_> =
        "\u{feff}".encode_utf16().chain(svd.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let latin1 = svd.bytes().map(|byte| if byte == b'T' { 0xb5 } else { byte }).collect();
    for saved in [svd.clone().into_bytes(), format!("\u{feff}{svd}").into_bytes(), utf16, latin1] {
        assert_eq!(names(&exceptions(&saved, "", &[15, 16, 17, 20, 43, 44])), expected);
    }
}

#[test]
fn one_element_may_hold_several_interrupts() {
    let svd = device(&[("RX</name><value>0</value><name>TX", "1")]);
    assert_eq!(names(&exceptions(svd.as_bytes(), "", &[16, 17])), json!(["RX", "TX"]));
}

#[test]
fn a_file_that_gives_exception_numbers_is_noticed() {
    let svd = device(&[("SysTick", "15"), ("UART", "16")]);
    assert_eq!(
        names(&exceptions(svd.as_bytes(), "", &[16, 31])),
        json!(["UART", "External interrupt 15"])
    );
}

#[test]
fn a_handler_in_the_elf_file_comes_first() {
    let svd = device(&[("ADC", "18"), ("UNUSED", "1")]);
    let outcome = exceptions(svd.as_bytes(), "--elf demo.elf", &[17, 34]);
    assert_eq!(names(&outcome), json!(["UNUSED", "ADC_IRQHandler"]));
}

#[test]
fn a_file_that_cannot_be_used_says_why() {
    let svd = device(&[("A", "1")]);
    exceptions(&svd.as_bytes()[..svd.len() - 12], "", &[]).says(1, "line 6: the XML is damaged");
    exceptions(b"<html></html>", "", &[]).says(1, "no SVD file");
    exceptions(&read("testdata/demo.elf"), "", &[]).says(1, "no SVD file");
    exceptions(device(&[]).as_bytes(), "", &[]).says(0, "names no interrupts");
}
