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
