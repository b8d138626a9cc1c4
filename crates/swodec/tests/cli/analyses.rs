//! Each command's output. Figures for the demo follow from the constants of `testdata/generate/demo.rs`.

use serde_json::json;

use crate::perfetto;
use crate::support::*;

#[test]
fn profile_names_functions_lines_and_inlined_frames() {
    let folder = Folder::new();
    let report = folder.swodec("profile --elf demo.elf --clock 72M --format json demo.bin").json();
    assert_eq!(
        (&report["rows"][0]["name"], &report["rows"][1]["name"]),
        (&json!("crc32"), &json!("fir_filter"))
    );
    assert!((report["rate"].as_f64().unwrap() - 72e6 / 8192.0).abs() < 0.1);
    assert_eq!((&report["outside"], &report["suspect"]), (&json!(0), &json!(0)));
    let folded =
        folder.swodec("profile --elf demo.elf --format folded --flamegraph f.svg demo.bin");
    assert!(folded.text().contains("\nADC_IRQHandler;pid_step;clamp "));
    assert!(String::from_utf8(read(folder.path("f.svg"))).unwrap().contains("fir_filter"));
    assert!(
        folder
            .swodec("profile --elf demo.elf --by file demo.bin")
            .text()
            .contains("firmware/swo_tag.h")
    );
}

#[test]
fn profile_by_line_gives_each_sample_its_line() {
    // The lines are those that arm-none-eabi-addr2line gives for demo.elf.
    let stream = samples([0x0800_00e0, 0x0800_00e0, 0x2000_0010]);
    let report = swodec("profile --elf demo.elf --by line --format json", &stream).json();
    assert_eq!(
        columns(&report["rows"], &["name", "samples"]),
        json!([["firmware/main.c:44", 2], ["firmware/main.c:30", 1]])
    );
}

#[test]
fn profile_without_an_elf_or_a_rate_invents_neither() {
    let stream = [samples([0x0800_1234, 0x0800_1234, 0x10]), hex("1500")].concat();
    let report = swodec("profile --format json", &stream).json();
    assert_eq!(
        columns(&report["rows"], &["name", "samples"]),
        json!([["0x08001234", 2], ["0x00000010", 1]])
    );
    assert_eq!(columns(&json!([report]), &["samples", "sleep", "rate"]), json!([[4, 1, null]]));
    let csv = swodec("profile --format csv --clock 8M --interval 1000 --range 0x100:", &stream);
    assert_eq!(
        csv.text(),
        "name,samples,share,seconds,bounds\n0x08001234,2,0.5,0.00025,share\n\
         [sleep],1,0.25,0.000125,share\n[outside],1,0.25,0.000125,share\n"
    );
    swodec("profile --by line", &stream).says(2, "--elf");
    swodec("profile --elf demo.bin", &stream).says(1, "not an ELF");
    swodec("profile", &[stream, hex("70")].concat()).says(0, "unreliable");
}

#[test]
fn gmon_files_are_inspected_and_merged() {
    let folder = Folder::new();
    folder.swodec_on("profile --gmon a --rate 100", &samples([0x100, 0x100])).text();
    folder.swodec_on("profile --gmon b --rate 1k", &samples([0x100, 0x2000_0000])).text();
    folder.swodec("gmon merge a b -o c").says(1, "--rescale");
    folder.swodec("gmon merge a b -o c --rescale").text();
    let report = folder.swodec("gmon inspect c --format json").json();
    assert_eq!(
        columns(&report["rows"], &["name", "samples"]),
        json!([["0x00000100", 21], ["0x20000000", 1]])
    );
    assert_eq!((&report["rate"], codes(&report)), (&json!(1000.0), vec!["no-arcs"]));
    folder.swodec("gmon inspect demo.bin").says(1, "no GNU or BSD gmon header");
}

#[test]
fn exceptions_are_named_from_the_vector_table() {
    let report = Folder::new().swodec("exceptions --elf demo.elf --format json demo.bin").json();
    let names = json!([[15, "SysTick_Handler"], [34, "ADC_IRQHandler"], [53, "USART1_IRQHandler"]]);
    assert_eq!(columns(&report["rows"], &["number", "name"]), names);
    assert_eq!(report["rows"][1]["period"].as_f64().unwrap().round(), 57_600.0);
    // HardFault shares the default handler, whose name would say less.
    let untimed = swodec("exceptions --elf demo.elf --format csv", &hex("0e0310"));
    assert_eq!(untimed.text().lines().nth(1), Some("3,HardFault,1,0,0,,,,,,,,,,"));
    untimed.says(0, "TSENA");
}

#[test]
fn tags_take_their_names_from_a_file() {
    let report =
        swodec("tags --names tags.txt --format json", &hex("c10110 c18050 70 c10220")).json();
    let rows = json!([[0, "main", 0, 1], [1, "control", 1, 5], [2, "telemetry", 1, 0]]);
    assert_eq!(
        (columns(&report["rows"], &["tag", "name", "count", "self"]), &report["unknown"]),
        (rows, &json!(2))
    );
    swodec("tags --names demo.elf", &[]).says(1, "line 1");
}

#[test]
fn data_is_named_and_typed() {
    let stream = hex("47e0000008 8f0000c03f 30 5e3412 95ff");
    let flags = "data --elf demo.elf --comparator 0==speed:f32 --comparator 1=trim:i8 --format";
    let rows = "3,0,true,4,1.5,134217952,,'=speed,crc32,false,1069547520\n,1,false,1,-1,,4660,trim,,false,255\n";
    assert_eq!(swodec(&format!("{flags} csv"), &stream).text().split_once('\n').unwrap().1, rows);
    let records = json!(swodec(&format!("{flags} json"), &stream).json_lines());
    assert_eq!(
        columns(&records, &["time", "value", "address"]),
        json!([[3, 1.5, null], [null, -1, 4660]])
    );
}

#[test]
fn counters_stand_for_cycles() {
    let report = swodec("counters --format json --interval 1024", &hex("0521 0505 1d81")).json();
    assert_eq!(columns(&json!([report]), &["cpi", "exc", "sleep", "cyc"]), json!([[2, 0, 1, 1]]));
    assert_eq!(columns(&json!([report["cycles"]]), &["cpi", "cyc"]), json!([[512, 1024]]));
    assert_eq!(report["pmu"], json!([1, 0, 0, 0, 0, 0, 0, 1]));
}

#[test]
fn text_in_each_layout() {
    let stream = [console(0, "a"), hex("20 0b620a0000"), console(0, "é\nc"), hex("30")].concat();
    assert_eq!(swodec("text", &stream).text(), "aé\nc");
    assert_eq!(swodec("text --port 0,1", &stream).text(), "1: b\n0: aé\n0: c\n");
    assert_eq!(
        swodec("text --timestamps --clock 1k", &stream).text(),
        "[    0.002000] aé\n[    0.005000] c"
    );
    assert_eq!(swodec("text --port 1 --as hex", &stream).text(), "0x00000a62\n");
    let lines = json!([{ "time": 5, "port": 1, "text": "b" }]);
    assert_eq!(swodec("text --port 1 --format json", &stream).json()["lines"], lines);
    swodec("text --port 5", &stream).says(0, "--port 0,1");
    assert_eq!(swodec("text --until é", &stream).text(), "aé\n");
    swodec("text --until b", &stream).says(1, "without the text");
}

#[test]
fn the_timeline_ends_every_slice_that_it_begins() {
    let folder = Folder::new();
    let stream = hex(
        "0e2c1010 c10110 0e4910c00a 0e4920c014 70 0e2c2020 0e0f1010 8d07 9dfe af0000c03f 10 02410a20 1500 10",
    );
    let flags = "--clock 500M --comparator 1=trim:i8 --comparator 2=speed:f32";
    folder.swodec_on(&format!("timeline -o t {flags}"), &stream).says(0, "wrote 14 events");
    let mut tracks: Vec<_> = perfetto::tracks(&read(folder.path("t"))).into_values().collect();
    tracks.sort();
    let exceptions = "2 begin External interrupt 28; 24 begin External interrupt 57; 64 end; 64 end; 70 begin SysTick; 78 end; ";
    assert_eq!(
        tracks,
        [
            exceptions,
            "4 begin tag 1; 64 end; ",
            "64 at overflow; ",
            "72 value -2; ",
            "72 value 1.5; ",
            "72 value 7; ",
            "76 at A; ",
            "78 at sleep; "
        ]
    );

    folder.swodec_on("timeline -o u", &hex("0e0f10")).says(1, "TSENA");
    assert!(!folder.path("u").exists());
}

#[test]
fn doctor_finds_the_demo_sound_and_another_program_foreign() {
    let report = Folder::new()
        .swodec("doctor --elf demo.elf --clock 72M --baud 2M --format json demo.bin")
        .json();
    assert_eq!(
        (codes(&report), &report["framing"], &report["damaged_bytes"]),
        (vec![], &json!("raw"), &json!(0))
    );
    let capacity = 0.248 * 200_000.0;
    assert!(
        (report["link_use"].as_f64().unwrap() - read("testdata/demo.bin").len() as f64 / capacity)
            .abs()
            < 0.01
    );
    let foreign = swodec("doctor --elf demo.elf --format json", &samples([0x0010_0000; 50])).json();
    assert_eq!(codes(&foreign), ["elf-mismatch"]);
}

#[test]
fn doctor_and_profile_agree_on_whether_the_elf_fits() {
    for (outside, is_foreign) in [(30, false), (31, true)] {
        let stream = samples((0..100).map(|n| if n < outside { 0x1fff_0100 } else { 0x0800_00e0 }));
        let doctor = swodec("doctor --elf demo.elf --format json", &stream).json();
        let profile = swodec("profile --elf demo.elf --format json", &stream);
        assert_eq!(codes(&doctor) == ["elf-mismatch"], is_foreign);
        assert_eq!(profile.json()["elf_mismatch"].is_object(), is_foreign);
        assert_eq!(profile.stderr.contains("the build that is on the chip"), is_foreign);
    }
}

#[test]
fn every_report_says_when_overflows_make_it_unreliable() {
    let round = "0e0f1010 0e0f2010 c10110 c18010 1500 0501 8d07 10";
    for command in ["profile", "exceptions", "tags", "counters", "data", "timeline -o t"] {
        for (overflow, is_reliable) in [("", true), ("70", false)] {
            let stream = hex(&format!("{round}{overflow}")).repeat(20);
            let outcome = swodec(&format!("{command} --format json"), &stream);
            assert_eq!(outcome.stderr.contains("unreliable"), !is_reliable, "{command}");
            if command != "data" {
                assert_eq!(outcome.json()["reliable"], is_reliable, "{command}");
            }
        }
    }
}

#[test]
fn frames_that_turn_to_noise_are_not_decoded_further() {
    let mut rng = fastrand::Rng::with_seed(1);
    let noise = (0..30_000).map(|_| rng.u8(..)).collect();
    let stream = [workloads::framed(1, &samples([0x0800_0100; 1400])), noise].concat();
    let report = swodec("doctor --format json", &stream).json();
    assert_eq!((codes(&report)[0], &report["sources"]), ("not-itm", &json!({ "1": 7000 })));
    assert!(report["findings"][0]["message"].as_str().unwrap().contains("offset 7000"));
    swodec("profile", &stream).says(0, "not ITM");
}

#[test]
fn setup_watches_by_name_and_refuses_what_cannot_work() {
    let setup = |flags: &str| Folder::new().swodec(&format!("setup --clock 72M {flags}"));
    let script =
        setup("--baud 2M --core m33 --elf demo.elf --watch integral:rw --watch 0x20000002");
    assert!(
        script.text().contains("mww 0xe0001028 0x0000083c")
            && script.text().contains("mww 0xe0001038 0x0000043d")
    );
    setup("--baud 2M --watch 0x20000000").says(2, "--core");
    setup("--baud 2M --core m0+").says(2, "--pcsr");
    setup("--baud 30M").says(2, "24000000 or 36000000");
    swodec("text --trace text", &[]).says(2, "swodec setup");
}

#[test]
fn a_link_that_is_more_than_full_puts_the_rates_in_doubt() {
    // Eight bytes in each millisecond need 80,000 baud.
    let stream = hex("1700010008 c0e807").repeat(200);
    let doctor = |flags: &str, stream: &[u8]| swodec(&format!("doctor --clock 1M {flags}"), stream);
    assert!(codes(&doctor("--baud 80k --format json", &stream).json()).is_empty());
    assert_eq!(codes(&doctor("--baud 20k --format json", &stream).json()), ["wrong-rate"]);
    assert!(doctor("--baud 20k", &stream).text().contains("4.0 times"));
    assert!(codes(&doctor("--baud 20k --prescaler 4 --format json", &stream).json()).is_empty());
    let with_gap = [&stream[..], &hex("70"), &stream].concat();
    assert_eq!(codes(&doctor("--baud 20k --format json", &with_gap).json()), ["overflow"]);
}
