//! Captures from real hardware, against what an independent decoder found in them.

use serde_json::{Value, json};

use crate::support::*;

fn on(capture: &str, arguments: &str) -> Outcome {
    swodec(arguments, &shared(&format!("captures/{capture}.bin")))
}

#[test]
#[ignore = "needs the shared captures"]
fn listings_equal_the_original_decoders() {
    for (folder, file) in [("stm32f105", "itm"), ("stm32f105", "swo"), ("m7-watch", "swo")] {
        let listing = shared(&format!("captures/{folder}/listing.txt"));
        assert!(on(&format!("{folder}/{file}"), "").stdout == listing, "{folder}/{file}");
    }
}

#[test]
#[ignore = "needs the shared captures"]
fn real_frames_are_found_at_any_cut() {
    let listing = shared("captures/stm32f105/listing.txt");
    for cut in 1..32 {
        let found = |name: &str| swodec("", &shared(&format!("captures/{name}.bin"))[cut..]);
        let lines = found("stm32f105/swo").stdout;
        assert!(listing.ends_with(&lines) && lines.len() + 100 > listing.len(), "cut at {cut}");
        found("dual-core-buffer/buffer").says(0, "reading source ID 1; also seen: ID 2 (");
        let etm_only = found("lpc1769/swo");
        assert_eq!(etm_only.text(), "");
        etm_only.says(0, "no ITM; source IDs seen: 2\n");
    }
}

#[test]
#[ignore = "needs the shared captures"]
fn doctor_gives_the_known_framing_counts_and_findings() {
    let stm32 =
        json!({ "pc": 393, "inst": 97, "exc": 16, "of": 14, "dtval": 31, "dtaddr": 26, "dtpc": 9 });
    let cases: [(&str, &str, &str, Value, &[&str]); 8] = [
        ("stm32f105/itm", "", "raw", stm32.clone(), &["overflow", "no-timestamps"]),
        ("stm32f105/swo", "", "tpiu", stm32, &["overflow", "no-timestamps"]),
        ("m7-watch/swo", "", "raw", json!({ "dtval": 876 }), &["damage"]),
        ("m7-reset/swo", "", "raw", json!({ "evcnt": 26_132, "dtval": 60, "sync": 4 }), &[]),
        ("dual-core-buffer/buffer", "", "tpiu", json!({ "pc": 121, "exc": 165, "dtval": 26 }), &[]),
        ("dual-core-buffer/buffer", "--source-id 2", "tpiu", json!({ "pc": 129, "exc": 84 }), &[]),
        ("efm32-freertos/swo", "", "raw", json!({ "sync": 1 }), &[]),
        ("lpc1769/swo", "", "tpiu", json!({ "pc": null }), &[]),
    ];
    for (capture, flags, framing, packets, findings) in cases {
        let report = on(capture, &format!("doctor --format json {flags}")).json();
        assert_eq!(
            (report["framing"].as_str(), &codes(&report)[..]),
            (Some(framing), findings),
            "{capture}"
        );
        for (kind, count) in packets.as_object().unwrap() {
            assert_eq!(&report["packets"][kind], count, "{capture}: {kind}");
        }
    }
}

#[test]
#[ignore = "needs the shared captures"]
fn exception_times_to_the_tick() {
    for (capture, expected) in [
        ("efm32-freertos/swo", json!([14, 202, 303_631, 1493, 1513])),
        ("efm32-freertos/swo", json!([15, 1001, 184_248, 146, 903])),
        ("efm32-freertos/swo", json!([50, 50, 87_250, 1745, 1745])),
        ("dual-core-buffer/buffer", json!([15, 26, 7134, 225, 937])),
        ("dual-core-buffer/buffer", json!([134, 26, 4014, 150, 196])),
        ("stm32f105/swo", json!([44, 8, null, null, null])),
    ] {
        let report = on(capture, "exceptions --timestamp-bias 0 --format json").json();
        let rows = columns(&report["rows"], &["number", "count", "total", "min", "max"]);
        assert!(rows.as_array().unwrap().contains(&expected), "{expected} in {rows}");
    }
}

#[test]
#[ignore = "needs the shared captures"]
fn real_chips_have_their_true_period() {
    for (capture, period, most_jitter) in
        [("efm32-freertos/swo", 480_000.0, 1.05), ("dual-core-buffer/buffer", 75_000.0, 0.0)]
    {
        let outcome = on(capture, "exceptions --format json");
        let report = outcome.json();
        let tick =
            report["rows"].as_array().unwrap().iter().find(|row| row["number"] == 15).unwrap();
        assert_eq!(tick["period"].as_f64().unwrap().round(), period);
        assert!(tick["jitter"].as_f64().unwrap() <= most_jitter, "{tick}");
        assert_eq!(report["timestamp_bias"], 1);
    }
}

#[test]
#[ignore = "needs the shared captures"]
fn data_text_and_counters() {
    let writes = on("m7-watch/swo", "data --format json").json_lines();
    assert_eq!(
        (writes.len(), &writes[0]["value"], &writes[875]["value"]),
        (876, &json!(1), &json!(3908))
    );
    assert_eq!(writes.iter().filter(|write| write["pc"] == 0x0800_b8aa).count(), 875);
    assert_eq!(writes.iter().filter(|write| write["pc"].is_null()).count(), 1);
    assert_eq!(on("m7-reset/swo", "data").text().lines().count(), 60);
    assert_eq!(on("m7-reset/swo", "counters --format json").json()["cyc"], 26_132);
    assert_eq!(on("stm32f105/swo", "text").text(), "OnOff".repeat(5));
}

#[test]
#[ignore = "needs the shared captures and arm-none-eabi-gcc"]
fn samples_by_function_and_a_vector_table_inside_text() {
    let mut source = String::from(".thumb\n.text\n");
    for line in String::from_utf8(shared("captures/stm32f105/symbols.txt")).unwrap().lines() {
        let [address, size, "T", name] = line.split(' ').collect::<Vec<_>>()[..] else { continue };
        let (kind, body) = match name {
            "myvectors" => ("object", ".word 0x20005000, main\n.fill 42, 4\n.word TIM2_IRQ".into()),
            _ => ("function", format!(".fill 0x{size} / 2, 2, 0xbf00")),
        };
        source += &format!(
            ".org 0x{address} - 0x08000000\n.global {name}\n.type {name}, %{kind}\n{name}:\n{body}\n.size {name}, 0x{size}\n"
        );
    }
    let (folder, capture) = (Folder::new(), shared("captures/stm32f105/swo.bin"));
    folder.write("a.s", source);
    folder
        .tool(
            "arm-none-eabi-gcc",
            "-mcpu=cortex-m3 -nostdlib -Wl,-Ttext=0x08000000,-e,main a.s -o a.elf",
        )
        .text();
    let report = folder.swodec_on("profile --elf a.elf --format json", &capture).json();
    let expected = json!([
        ["delay", 381],
        ["bubble_sort", 7],
        ["TIM2_IRQ", 3],
        ["ITM_Print", 1],
        ["ITM_SendValue", 1]
    ]);
    assert_eq!(columns(&report["rows"], &["name", "samples"]), expected);
    assert_eq!(
        folder.swodec_on("exceptions --elf a.elf --format json", &capture).json()["rows"][0]["name"],
        "TIM2_IRQ"
    );
}

#[test]
#[ignore = "needs the shared saved forms"]
fn every_saved_form_equals_the_clean_file_for_every_command() {
    let forms = [
        "saleae-export.csv",
        "saleae-table.csv",
        "terminal-hex.txt",
        "c-array.txt",
        "xxd.txt",
        "hexdump-C.txt",
        "putty.log",
    ];
    for command in ["", "text", "data", "profile", "exceptions", "tags", "counters", "doctor"] {
        let clean = swodec(command, &shared("saved-forms/clean.bin"));
        assert!(!clean.text().is_empty(), "{command} printed nothing");
        for form in forms {
            let mut outcome = swodec(command, &shared(&format!("saved-forms/{form}")));
            let announcement: String =
                outcome.stderr.drain(..=outcome.stderr.find('\n').unwrap()).collect();
            assert!(announcement.ends_with("--input-format bin\n"), "{announcement}");
            assert!(outcome == clean, "{command} {form}: {}", outcome.stderr);
        }
    }
    let report =
        swodec("gmon inspect - --format json", &shared("saved-forms/nuttx-hexdump.txt")).json();
    assert_eq!((codes(&report), &report["bin_size"]), (vec!["truncated"], &json!(4.0)));
    assert!(report["findings"][0]["message"].as_str().unwrap().contains("496 of 560836"));
}
