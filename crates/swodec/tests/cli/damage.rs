//! Damaged and overflowing captures whose right results are known.

use serde_json::{Value, json};

use crate::support::*;

fn report(command: &str, file: &str) -> Value {
    swodec(&format!("{command} --format json"), &shared(file)).json()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
#[ignore = "needs the shared cases"]
fn junk_does_not_stretch_time() {
    let kept = report("exceptions", "cases/stamp-kept.bin");
    assert_eq!((&kept["cycles"], &kept["rows"][0]["share"]), (&json!(200_000), &json!(0.29)));
    let demo = report("exceptions", "cases/junk-start-demo.bin");
    assert_eq!(columns(&demo["rows"], &["number"]), json!([[15], [34], [53]]));
    assert_eq!((1000.0 * number(&demo["rows"][1]["share"])).round(), 199.0);
}

#[test]
#[ignore = "needs the shared cases"]
fn a_spoiled_cyccnt_and_a_reset_do_not_either() {
    let length = |file| {
        let tags = report("tags", file);
        assert!(number(&tags["untimed"]) > 0.0, "{tags}");
        number(&tags["known"]) + number(&tags["unknown"])
    };
    assert_eq!(length("cases/tags-cyccnt-min.bin"), 9216.0);
    assert_eq!((length("cases/tags-reset.bin") / 72e6 * 1e4).round(), 14.0);
}

#[test]
#[ignore = "needs the shared cases"]
fn a_lost_byte_is_noticed_in_code_that_runs_from_ram() {
    let outcome = swodec("profile --format json", &shared("cases/ram-1lost.bin"));
    assert_eq!(columns(&outcome.json()["rows"], &["name"]), json!([["0x20000112"]]));
    outcome.says(0, "damaged");
}

#[test]
#[ignore = "needs the shared firmware captures"]
fn an_overflowing_capture_is_unreliable_and_its_flood_is_named() {
    let profile = report("profile --clock 72M", "firmware/freertos-overflow.swo");
    assert_eq!((&profile["rate"], &profile["reliable"]), (&json!(72e6 / 6144.0), &json!(false)));
    assert_eq!(report("exceptions", "firmware/freertos-overflow.swo")["reliable"], false);
    let doctor = report("doctor --baud 12M --clock 72M", "firmware/threadx-spin.swo");
    let message = doctor["findings"][0]["message"].as_str().unwrap();
    assert!(message.contains("the data watch") && !message.contains("sampl"), "{message}");
}

#[test]
#[ignore = "needs the shared firmware captures"]
fn exceptions_equal_the_virtual_boards_truth_and_need_no_bias() {
    for name in ["freertos", "threadx", "calls"] {
        let truth: Value =
            serde_json::from_slice(&shared(&format!("firmware/{name}.json"))).unwrap();
        let found = report("exceptions", &format!("firmware/{name}.swo"));
        assert_eq!((&found["reliable"], &found["short_timestamps"]), (&json!(true), &json!(false)));
        let rows = found["rows"].as_array().unwrap();
        assert_eq!(rows.len(), truth["exceptions"].as_object().unwrap().len());
        for row in rows {
            let true_row = &truth["exceptions"][row["number"].to_string()];
            for field in ["count", "total", "self", "min", "max"] {
                assert_eq!(row[field], true_row[field], "{name}: {field} of {row}");
            }
        }
    }
}

#[test]
fn a_byte_that_frames_lose_near_either_end_is_a_gap() {
    let frames = workloads::framed(1, &read("testdata/demo.bin")[..7000]);
    let losses = |bytes: &[u8]| swodec("doctor --format json", bytes).json()["losses"].as_u64();
    assert_eq!(losses(&frames), Some(0));
    for place in [300, 500, 700, 900, 1010, 7900] {
        assert!(losses(&[&frames[..place], &frames[place + 1..]].concat()) > Some(0), "{place}");
    }
}

#[test]
fn a_start_that_is_too_damaged_to_choose_a_source_by_is_a_gap() {
    let itm = [hex("04142444").repeat(375), read("testdata/demo.bin")].concat();
    let frames = workloads::framed(1, &itm);
    swodec("exceptions --framing tpiu --assert SysTick.count<999", &frames).says(1, "a gap");
}

#[test]
fn only_the_first_oflow_frame_may_be_cut() {
    // Source 1 with the letter A on port 0. Its checksum is right only with 0xbd.
    let frame = |checksum: &str| hex(&format!("05 01 0141 {checksum} 00"));
    let losses = |bad_frames| {
        let stream = [frame("11").repeat(bad_frames), frame("bd").repeat(50)].concat();
        swodec("doctor --format json --framing oflow", &stream).json()["losses"].as_u64()
    };
    assert_eq!([1, 3].map(losses), [Some(0), Some(1)]);
}

#[test]
fn the_doctor_sees_a_late_change_of_the_interval() {
    let every = |cycles| timed(&[(cycles, "1700010008")]).repeat(70_000);
    let report = swodec("doctor --format json", &[every(1024), every(4096)].concat()).json();
    assert_eq!(codes(&report), ["setup-changed"]);
}

#[test]
fn binary_on_port_0_is_not_quoted_as_the_last_words_before_a_fault() {
    let messages = hex("0103 0180 0114 01f2").repeat(20);
    let report = swodec("doctor --format json", &[messages, hex("0e0310 10")].concat()).json();
    assert_eq!(report["fault"]["console"], json!([]));
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn the_doctor_counts_the_overflows_of_instruction_trace() {
    for (name, expected) in [("etm4/one-m33-gaps.swo", true), ("etm4/one-m33.swo", false)] {
        let report = in_shared("firmware", &format!("doctor --format json {name}")).json();
        assert_eq!(report["findings"].to_string().contains("trace 4 times"), expected, "{name}");
    }
}
