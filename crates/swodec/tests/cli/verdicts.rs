//! No check passes without proof, and true checks on sound captures do pass.

use std::io::Write;
use std::net::TcpListener;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::*;

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn the_cases_that_must_not_pass() {
    let window = "--clock 72M --from 32.69ms --to 32.70ms";
    for (call, code, said) in [
        ("exceptions hang.bin --assert SysTick.share<2%", 1, "fails: it is 90."),
        ("exceptions hang.bin --assert SysTick.total<20000", 1, "fails: it is 505000 so far"),
        ("exceptions hang.bin --assert SysTick.self<900000", 1, "had not ended"),
        ("calls calls-hang.bin --assert 0x08000200.total<4000", 1, "it is 1003000 so far"),
        ("exceptions systick-stops.bin --assert SysTick.period_max<2000", 1, "fails: it is 551"),
        ("exceptions delayed.bin --assert SysTick.max<200", 1, "cannot be proven"),
        ("exceptions ../../captures/efm32-freertos/swo.bin --assert SVCall.max<=35", 1, "it is 36"),
        (
            "profile --elf F/motor.elf F/motor.swo --assert crc_block.share<39%",
            1,
            "cannot be proven",
        ),
        (&format!("profile F/motor.swo {window} --assert [sleep].share>99%"), 1, "sampling error"),
        ("calls --clock 72M ../defaults/wrap.bin --assert 0x08000200.total<1s", 1, "wrapped"),
        ("threads thr-first.bin --assert 0x20000200.share<10%", 1, "not known what ran"),
        ("threads thr-window-gap.bin --to 4200 --assert 0x20000100.max<1000", 1, "a gap"),
        ("threads thr-window-nogap.bin --to 4200 --assert 0x20000100.max<1000", 1, "it is 50160"),
        ("profile --elf T/tasks.elf T/demo.bin --assert crc16.share<5%", 1, "(elf-mismatch)"),
        (
            "profile --by thread --threads 0 not-threads.bin --assert *.share<99%",
            1,
            "(not-threads)",
        ),
        ("exceptions slow.bin --assert SysTick.share<5", 2, "add %"),
        ("exceptions rec-bom.bin --assert SysTick.max<200", 1, "1 gap where the source restarted"),
        ("text --until PASS --fail-on FAIL failon-overflow.bin", 1, "--allow-gaps accepts"),
        ("text --until PASS --fail-on FAIL failon-overflow.bin --allow-gaps", 0, "passes"),
        ("exceptions F/motor.swo --assert HardFault.count==0", 0, "it is 0"),
        ("exceptions ../hard-fault.bin --assert HardFault.count==0", 1, "it is 1"),
        (
            "calls --elf T/tasks.elf --to 1000000 calls-late-loss.bin --assert low_pass.count<99",
            0,
            "passes",
        ),
        #[cfg(feature = "defmt")]
        (
            "text --defmt --elf defmt-cut.elf --fail-on ERROR defmt-cut.bin",
            1,
            "middle of a message",
        ),
    ] {
        in_shared("cases/verdicts", call).says(code, said);
    }
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn a_diff_is_as_strict_as_the_direct_check() {
    let folder = Folder::new();
    for name in ["base", "hang", "untimed", "slow"] {
        folder.write(
            name,
            in_shared("cases/verdicts", &format!("exceptions --format json {name}.bin")).stdout,
        );
    }
    folder.swodec("diff base base --field max --assert SysTick.new<200").text();
    folder.swodec("diff base hang --field max --assert SysTick.new<200").says(1, "fails");
    folder.swodec("diff base untimed --field max --assert SysTick.new<200").says(1, "a gap");
    folder.swodec("diff base slow --clock 72M --assert SysTick.change<1us").says(2, "no time");
    folder.swodec("diff base slow --field max --assert SysTick.change<5%").says(2, "`relative`");
}

#[test]
fn a_diff_shows_instructions_as_a_count_and_a_change_as_a_part_of_the_old_value() {
    let folder = Folder::new();
    folder.write("etm", folder.swodec("calls --etm --elf demo.elf --format json etm.bin").stdout);
    assert!(!folder.swodec("diff etm etm --field self --clock 72M").text().contains(" us"));
    for (name, cycles) in [("old", 438), ("new", 439)] {
        let run = timed(&[(10, "0e0f10"), (10 + cycles, "0e0f20")]);
        folder.write(
            name,
            folder.swodec_on("exceptions --timestamp-bias 0 --format json", &run).stdout,
        );
    }
    folder.swodec("diff old new --field max --assert *.relative<5%").says(0, "SysTick is 0.228%");
}

/// Each figure that a budget is usually set on, with checks 10 % above and below it.
fn true_checks(report: &Value) -> Vec<String> {
    let mut checks = Vec::new();
    for row in report["rows"].as_array().unwrap() {
        let runs = ["count", "switches"].iter().find_map(|key| row[key].as_u64());
        let is_well_measured = runs >= Some(20) && row["share"].as_f64() >= Some(0.0003)
            || row["samples"].as_u64() >= Some(500);
        for field in ["count", "switches", "total", "self", "share", "max", "mean", "period"] {
            let Some(value) = row[field].as_f64().filter(|_| is_well_measured) else { continue };
            let name = row["name"].as_str().unwrap().replace(' ', "*");
            let above = if field == "share" { (1.1 * value).min(1.0) } else { 1.1 * value };
            checks.extend([
                format!("{name}.{field}<={above}"),
                format!("{name}.{field}>={}", 0.9 * value),
            ]);
        }
    }
    checks
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn true_checks_with_a_margin_pass_on_undamaged_captures() {
    let mut refused = Vec::new();
    let mut all = 0;
    for call in [
        "exceptions captures/efm32-freertos/swo.bin",
        "threads captures/efm32-freertos/swo.bin",
        "exceptions captures/dual-core-buffer/buffer.bin",
        "exceptions F/motor.swo",
        "exceptions F/freertos.swo",
        "threads F/freertos.swo",
        "profile --by thread F/freertos.swo",
        "exceptions F/threadx.swo",
        "threads F/threadx.swo",
        "threads F/threadx-execute.swo",
        "exceptions F/kernels/inversion.swo",
        "threads F/kernels/inversion.swo",
        "calls --elf F/calls.elf F/calls.swo",
        "calls --elf F/calls-plain.elf F/calls-plain.swo",
        "tags T/demo.bin",
        "calls --elf T/tasks.elf T/tasks.bin",
    ] {
        let checks = true_checks(&in_shared(".", &format!("{call} --format json")).json());
        assert!(!checks.is_empty(), "{call}");
        all += checks.len();
        let outcome = in_shared(".", &format!("{call} --assert {}", checks.join(" --assert ")));
        let others = outcome
            .stderr
            .lines()
            .filter(|line| line.contains("swodec: '") && !line.contains("' passes"));
        refused.extend(others.map(|line| format!("{call}: {line}")));
    }
    // These are sampled in step with a handler. The board has 39.52 % and 53.12 %.
    let checks =
        "crc_block.share<43.47% --assert [sleep].share<58.43% --assert [sleep].share>47.81%";
    in_shared(".", &format!("profile --elf F/motor.elf F/motor.swo --assert {checks}")).text();
    println!("{all} checks");
    assert!(refused.is_empty() && all > 500, "{} of {all}:\n{}", refused.len(), refused.join("\n"));
}

#[test]
fn no_text_is_matched_across_a_hole_and_none_is_ruled_out_there() {
    let holed =
        |hole: &str| [console(0, "failures: "), hex(hole), console(0, "0\nPASS\n")].concat();
    for flags in ["", "--timestamps"] {
        let run = |checks: &str, input: &[u8]| swodec(&format!("text {flags} {checks}"), input);
        for hole in ["70", "04"] {
            let cut = [console(0, "failures="), hex(hole), console(0, "0\n")].concat();
            run("--until failures=0", &cut).says(1, "without the text");
            run("--until PASS", &holed(hole)).text();
            run("--until PASS --fail-on FAIL", &holed(hole)).says(1, "may have held");
            run("--fail-on FAIL --allow-gaps", &holed(hole)).text();
        }
        run("--until PASS --fail-on FAIL", &[holed(""), hex("70")].concat()).text();
        run("--fail-on FAIL", &[holed(""), hex("70")].concat()).says(1, "may have held");
        run("--fail-on FAIL", &console(0, "test 1: FA")).says(1, "middle of a message");
        run("--fail-on FAIL --allow-gaps", b"").says(1, "no text came");
    }
}

#[test]
fn a_list_of_gaps_counts_however_it_was_saved_or_spoiled() {
    let folder = Folder::new();
    let stream = timed(&[(10, "0e0f10"), (20, "0e0f20"), (26, "0e0030"), (99, "0161")]);
    folder.write("r", &stream);
    let list = format!(
        "swodec gaps 1\r\n{} overrun {}\r\n",
        stream.len(),
        ::hex::encode(&stream[stream.len() - 16..])
    );
    let utf16: Vec<u8> =
        format!("\u{feff}{list}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let check = || folder.swodec("exceptions r --assert SysTick.max<50");
    check().text();
    for (saved, said) in [
        (format!("\u{feff}{list}").into_bytes(), "1 probe overrun"),
        (utf16, "1 probe overrun"),
        (list["swodec gaps 1\r\n".len()..].into(), "is damaged"),
        (b"swodec gaps 1\n\xff\xfe".into(), "is damaged"),
        (b"swodec gaps 1\n999 overrun 00\n".into(), "is damaged"),
        (Vec::new(), "is damaged"),
    ] {
        folder.write("r.gaps", saved);
        check().says(1, said);
    }
    folder.swodec("calls --gmon r.gaps r").says(2, "also an input");
}

#[test]
fn a_run_that_outlasts_the_wait_after_its_window_is_a_bound() {
    let stream = [
        timed(&[(5, "0e0f10"), (9, "0e0f20"), (10, "0e0030"), (20, "0e0f10")]),
        hex("0161 60").repeat(2 << 20),
    ]
    .concat();
    let outcome = swodec("exceptions --to 50 --assert SysTick.max<99999999", &stream);
    outcome.says(1, "reading stopped 4 MiB after the window");
    outcome.says(1, "cannot be proven");
}

#[test]
fn checks_are_judged_and_files_written_when_the_reader_leaves() {
    let folder = Folder::new();
    folder.write("long", [console(0, "ok\n").repeat(200_000), console(0, "FAIL\n")].concat());
    for (call, code) in [
        ("text --fail-on FAIL long", 1),
        ("text --fail-on WORSE long", 0),
        ("exceptions --runs --assert SysTick.count<5 demo.bin", 1),
        ("data --plot plot.svg demo.bin", 0),
        ("instructions --elf demo.elf --path --lcov lines etm.bin", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = folder.command(SWODEC, call).stdout(writer).stderr(Stdio::null()).status();
        assert_eq!(status.unwrap().code(), Some(code), "{call}");
    }
    assert!(folder.path("plot.svg").exists() && folder.path("lines").exists());
}

#[test]
fn a_run_that_is_cut_short_proves_only_what_more_time_could_not_undo() {
    for (call, code) in [
        ("exceptions --assert SysTick.max<999", 1),
        ("exceptions --assert HardFault.count==0 --allow-gaps", 1),
        ("text --fail-on FAIL", 1),
        ("exceptions --assert SysTick.count>=1", 0),
    ] {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let call = format!("{call} --duration 60s --tcp {}", server.local_addr().unwrap());
        let folder = Folder::new();
        let child = folder.command(SWODEC, &call).spawn().unwrap();
        server.accept().unwrap().0.write_all(&nested_story()).unwrap();
        Outcome::from(child.wait_with_output().unwrap()).says(code, "cut short");
    }
}

#[test]
fn typed_checks_add_to_those_of_the_project_file() {
    let folder = Folder::new();
    folder.write("swodec.toml", "allow-gaps = true\n[exceptions]\nassert = ['SysTick.count < 5']");
    let outcome = folder.swodec("exceptions demo.bin --format json --assert SysTick.count>5");
    outcome.says(1, "'SysTick.count < 5' fails");
    let report: Value = serde_json::from_slice(&outcome.stdout).unwrap();
    let checks = columns(&report["checks"], &["verdict", "value"]);
    assert_eq!(checks, json!([["fail", 248.0], ["pass", 248.0]]));
    folder.swodec("profile demo.bin").text();
}

#[test]
fn junit_has_a_case_for_each_check_even_if_the_run_fails() {
    let folder = Folder::new();
    let cases = |call: &str, input: &[u8]| {
        assert_eq!(folder.swodec_on(&format!("{call} --junit j.xml"), input).code, 1);
        let xml = String::from_utf8(read(folder.path("j.xml"))).unwrap();
        let mut reader = quick_xml::Reader::from_str(&xml);
        let mut found = Vec::new();
        loop {
            match reader.read_event().unwrap() {
                quick_xml::events::Event::Start(tag) => {
                    let key = match tag.name().0 {
                        b"testcase" => "name",
                        b"failure" => "type",
                        _ => continue,
                    };
                    let value = tag.try_get_attribute(key).unwrap().unwrap().value;
                    found.push(
                        quick_xml::escape::unescape(str::from_utf8(&value).unwrap())
                            .unwrap()
                            .into_owned(),
                    );
                }
                quick_xml::events::Event::Eof => return found.join(" | "),
                _ => {}
            }
        }
    };
    assert_eq!(
        cases(
            "exceptions --assert 15.count<2 --assert 15.max<9 --assert \"&.max<9",
            &nested_story()
        ),
        "15.count<2 | 15.max<9 | fail | \"&.max<9 | unproven"
    );
    assert_eq!(
        cases("text --until ]]> --fail-on b", &nested_story()),
        "fail-on b | fail | until ]]> | fail"
    );
    assert_eq!(cases("tags --assert a.self<9 absent.bin", b""), "a.self<9 | unproven");
}

#[test]
fn a_strict_doctor_fails_on_a_finding() {
    swodec("doctor --strict demo.bin", b"").text();
    swodec("doctor --strict", &hex("0e0f10 0e0f20 0e0030").repeat(9)).says(1, "1 finding");
}

#[test]
fn a_variables_change_is_in_doubt_for_its_own_reason() {
    let folder = Folder::new();
    let row = r#"{"name":"limit","max":7,"bounds":{"max":[7,null]}}"#;
    folder.write("a.json", format!(r#"{{"accesses":2,"partial":1,"overflows":0,"rows":[{row}]}}"#));
    let outcome = folder.swodec("diff a.json a.json --field max --assert limit.change<1");
    outcome.says(1, "a write has left the value unknown");
}
