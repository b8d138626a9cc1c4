//! `--assert`, and `swodec diff`.

use serde_json::json;

use crate::support::*;

#[test]
fn a_check_passes_fails_or_cannot_be_made() {
    for (call, code, said) in [
        ("exceptions --timestamp-bias 0 --assert SysTick.max<=300", 0, "passes: it is 300"),
        // Nothing shows whether its seven timestamps have each lost a cycle.
        ("exceptions --assert SysTick.max<=300", 1, "anything from 300 to 307"),
        ("exceptions --assert 15.count==1", 0, "SysTick is 1"),
        ("exceptions --assert SysTick_Handler.count==0", 1, "SysTick is 1"),
        ("exceptions --assert HardFault.count==0", 0, "it is 0"),
        ("exceptions --assert HardFault.share<1%", 0, "it is 0"),
        ("exceptions --assert *.max<310", 0, "SysTick is 300"),
        ("exceptions --assert Ext*.max<90", 1, "External interrupt 1 is 94"),
        ("exceptions --assert TIM*.max<90", 1, "no row is called"),
        ("exceptions --assert SysTick.share<5", 2, "add %"),
        ("exceptions --clock 1M --assert SysTick.max<0.3ms", 1, "it is 300.00 us (300 cycles)"),
        ("exceptions --assert SysTick.jitter<5", 1, "no value for `jitter`"),
        ("exceptions --assert PendSV.max<5", 1, "no value for `max`"),
        ("exceptions --assert SysTik.max<5", 1, "did you mean \"SysTick\"?"),
        ("exceptions --assert SysTick.cpu<5", 1, "share"),
        ("exceptions --assert SysTick.cpu<5%", 2, "the field is called `share`"),
        ("exceptions --assert SysTick.max<5us", 2, "needs --clock"),
        ("exceptions --assert SysTick.max=5", 2, "NAME.FIELD OP VALUE"),
        ("exceptions --assert SysTick.max<5%", 2, "only a share"),
        ("profile --assert [sleep].samples==1", 0, "it is 1"),
        ("profile --assert [sleep].share>=50%", 1, "sampling error"),
        ("profile --elf demo.elf --assert crc32.samples==0", 0, "it is 0"),
        ("profile --assert crc32.samples==0", 1, "no row"),
        ("tags --names tags.txt --assert x.self>1", 1, "no row"),
    ] {
        let outcome = swodec(call, &nested_story());
        outcome.says(code, said);
        assert_eq!(outcome.stdout.is_empty(), code == 2, "{call}");
    }
}

#[test]
fn a_check_never_passes_on_what_it_could_not_see() {
    let run = [(10, "0e0f10"), (20, "0e0f20"), (26, "0e0030"), (100, "0e0f10")];
    let ending = |time, piece| timed(&[&run[..], &[(time, piece)]].concat());
    let check =
        |flags: &str, input: Vec<u8>| swodec(&format!("exceptions --assert {flags}"), &input);
    check("SysTick.max<50", ending(900, "70")).says(1, "a gap could hide a breach");
    check("SysTick.max<50 --allow-gaps", ending(900, "70")).text();
    check("SysTick.count>=2", ending(900, "70")).text();
    // The exit is missing, with no sign of a gap.
    check("SysTick.max<50", ending(900, "0e0030")).says(1, "a gap could hide a breach");
    check("SysTick.max<50 --allow-gaps", ending(900, "1500")).says(1, "it is 800 so far");
    check("SysTick.max<50", ending(105, "1500")).text();
}

#[test]
fn a_diff_matches_names_sorts_by_change_and_knows_sampling_error() {
    let folder = Folder::new();
    // As the first release wrote it, and as PowerShell saves it.
    let old = r#"{"rate":null,"samples":1000,"sleep":0,"outside":0,"suspect":0,"rows":[
        {"name":"a","samples":500},{"name":"b","samples":375},{"name":"gone","samples":125}]}"#;
    let marked = "\u{feff}".encode_utf16().chain(old.encode_utf16());
    folder.write("old", marked.flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let new = json!({"samples": 2048, "sleep": 0, "rows": [
        {"name": "a", "samples": 512}, {"name": "b", "samples": 800}, {"name": "fresh", "samples": 736}]});
    folder.write("new", new.to_string());
    let report = folder.swodec("diff old new --format json").json();
    assert_eq!(
        columns(&report["rows"], &["name", "change", "significant", "presence"]),
        json!([
            ["fresh", 0.359375, true, "new"],
            ["a", -0.25, true, "both"],
            ["gone", -0.125, true, "vanished"],
            ["b", 0.015625, false, "both"],
        ])
    );
    folder.swodec("diff old new --assert a.change<-20%").text();
    folder
        .swodec("diff old new --assert b.change<=0")
        .says(0, "it is 0.015625, which is within sampling error");
    folder.swodec("diff old new --assert *.relative<1%").text();
    folder.swodec("diff new old --assert *.relative<50%").says(1, "fails: a is 100.000%");
    folder.swodec("diff old new --assert fresh.relative<50%").says(1, "no value");
    folder.swodec("diff old new --field max").says(1, "no number called");

    folder.write("table", folder.swodec_on("exceptions --format json", &nested_story()).stdout);
    folder.swodec("diff old table").says(1, "from profile and the other from exceptions");
    folder.swodec("diff old demo.bin").says(1, "cannot read demo.bin: this is not one JSON");
    let same = folder.swodec("diff table table --field max --format json").json();
    assert_eq!(
        columns(&same["rows"], &["old", "change", "significant"])[2],
        json!([300.0, 0.0, null])
    );
}

#[test]
fn two_runs_of_one_firmware_show_no_significant_change() {
    let folder = Folder::new();
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..10 {
        for name in ["old", "new"] {
            let pcs = (0..5000).map(|_| 0x0800_0000 + 2 * (rng.u32(..400) >> rng.u8(..6)));
            folder.write(name, folder.swodec_on("profile --format json", &samples(pcs)).stdout);
        }
        assert!(
            folder.swodec("diff old new").text().ends_with("No change is beyond sampling error.\n")
        );
    }
}

/// Saves the JSON of each call on its stream as `old.json` and `new.json`.
fn saved(reports: [(&str, &[u8]); 2]) -> Folder {
    let folder = Folder::new();
    for (name, (call, stream)) in ["old.json", "new.json"].into_iter().zip(reports) {
        folder.write(name, folder.swodec_on(&format!("{call} --format json"), stream).text());
    }
    folder
}

#[test]
fn a_missing_row_is_no_zero_where_it_could_not_have_been() {
    let (demo, text) = (read("testdata/demo.bin"), timed(&[(10, "0141"), (20, "0142")]));
    let folder = saved([("exceptions", &demo), ("exceptions", &text)]);
    folder.swodec("diff old.json new.json --assert SysTick.new<1%").says(1, "no value");
    for other in ["profile", "profile --elf demo.elf --by file"] {
        let folder = saved([("profile --elf demo.elf", &demo), (other, &demo)]);
        folder.swodec("diff old.json new.json --assert crc32.relative<-50%").says(1, "no value");
    }

    let row = json!({"name": "f", "executed": 5, "skipped": 0, "share": 1.0});
    let report =
        json!({"instructions": 5, "unplaced": 0, "gaps": 1, "overflows": 0, "rows": [row]});
    folder.write("etm.json", report.to_string());
    folder.swodec("diff etm.json etm.json --field executed --assert f.new==5").says(1, "a gap");
}

#[test]
fn a_change_has_its_own_sign_and_may_be_negative_if_the_run_was_cut_short() {
    let [old, new] = [-10i32, 50].map(|value| word(0x8f, value as u32));
    let call = "data --by variable --comparator 0=t:i32";
    let folder = saved([(call, &old), (call, &new)]);
    folder.swodec("diff old.json new.json --field max --assert t.relative<5%").says(1, "600.000%");
    folder.swodec("diff old.json new.json --field max --assert t.relative>0").says(0, "passes");

    let mut cut = folder.swodec("exceptions --format json demo.bin").json();
    cut["caveats"] = json!([{"code": "cut-short", "message": "the run was cut short"}]);
    folder.write("cut.json", cut.to_string());
    for check in ["*.change>=0", "*.relative>-5%"] {
        let call = format!("diff cut.json cut.json --field count --assert {check}");
        folder.swodec(&call).says(1, "as the run was cut short");
    }
}

#[test]
fn three_wraps_of_a_counter_are_513_to_1023_cycles() {
    let wraps = timed(&[(5000, "0501"), (10_000, "0501"), (15_000, "0501")]);
    let folder = saved([("counters", &wraps); 2]);
    let call = "diff old.json new.json --field cycles --assert";
    folder.swodec(&format!("{call} cpi.new<800")).says(1, "from 513 to 1023");
    folder.swodec(&format!("{call} cpi.new<1024")).says(0, "passes");
}
