//! `swodec report`: its findings, its checks, its baseline, and what it writes. `page/` has the tests in a browser.

use serde_json::{Value, json};

use crate::support::*;

const DEMO: &str = "--elf demo.elf --clock 72M demo.bin";

fn text_of(folder: &Folder, name: &str) -> String {
    String::from_utf8(read(folder.path(name))).unwrap()
}

fn titles(report: &Value) -> Vec<&str> {
    report["findings"].as_array().unwrap().iter().map(|it| it["title"].as_str().unwrap()).collect()
}

/// SysTick comes `count` times, each 1,000 cycles, and takes as long as `length` says.
fn ticks(count: u32, length: impl Fn(u32) -> u32) -> Vec<u8> {
    let run =
        |tick| [(0, "0e0f10"), (length(tick), "0e0f20")].map(|(at, it)| (1000 * tick + at, it));
    timed(&(1..=count).flat_map(run).collect::<Vec<_>>())
}

#[test]
fn each_report_is_what_its_own_command_prints() {
    let folder = Folder::new();
    ["tasks.bin", "tasks.elf"]
        .map(|name| folder.write(name, read(format!("testdata/{name}"))))
        .to_vec();
    let tasks = "--elf tasks.elf --clock 72M --threads 0 tasks.bin";
    for flags in [DEMO, tasks, &format!("{tasks} --from 20ms --to 90ms")] {
        let all = folder.swodec(&format!("report --format json {flags}")).json();
        let calls = [
            "profile",
            "exceptions",
            "tags",
            "calls",
            "counters",
            "data --by variable",
            "doctor",
            "text",
        ];
        let named = calls.map(|call| (call.split(' ').next().unwrap(), call));
        let threads = (flags != DEMO).then_some(("threads", "threads"));
        for (name, call) in
            named.into_iter().chain(threads).chain([("writers", "data --by writer")])
        {
            let own = folder.swodec(&format!("{call} --format json {flags}")).json();
            for (key, value) in own.as_object().unwrap() {
                assert_eq!(&all[name][key], value, "{name}.{key} with {flags}");
            }
        }
    }
    let all = folder.swodec("report --format json --elf demo.elf etm.bin").json();
    let own = folder.swodec("instructions --format json --elf demo.elf etm.bin").json();
    assert_eq!(all["instructions"]["rows"], own["rows"]);
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn it_leads_with_the_bugs_of_the_boards_captures() {
    let motor =
        in_shared("firmware", "report --format json --elf motor.elf --clock 72M motor.swo").json();
    assert_eq!(titles(&motor)[..2], ["An interrupt came late", "A write may be stray"]);
    let message = |place: usize| motor["findings"][place]["message"].as_str().unwrap();
    assert!(message(0).contains("eeprom_commit") && message(1).contains("copy_bytes (motor.c:32)"));
    assert_eq!(motor["findings"][1]["window"]["from"], 5_504_073);
    let flags = "--kernel freertos --ram inversion.ram@0x20000000 inversion.swo";
    let inversion = in_shared("firmware/kernels", &format!("report --format json {flags}")).json();
    assert_eq!(titles(&inversion)[0], "A likely priority inversion");

    let folder = Folder::new();
    folder.write("old.json", motor.to_string());
    let flags = format!("--baseline {} --elf motor-rebuilt.elf", folder.path("old.json").display());
    let rebuilt = in_shared("firmware", &format!("report --format json {flags} motor-rebuilt.swo"));
    assert_eq!(rebuilt.json()["changes"], json!([]));
}

#[test]
fn a_fault_a_gap_and_noise_are_said_first() {
    let first =
        |stream: &[u8]| titles(&swodec("report --format json", stream).json())[0].to_owned();
    let sound = ticks(50, |_| 100);
    assert_eq!(first(&[&sound[..], &hex("0e0310 10")].concat()), "The core took a fault");
    assert_eq!(
        first(&[&sound[..], &hex("70"), &sound].concat()),
        "Parts of the capture are missing"
    );
    assert_eq!(first(&hex("000000000080 10 10")), "Nothing was analysed");
    let mut rng = fastrand::Rng::with_seed(1);
    let noise: Vec<u8> = (0..50_000).map(|_| rng.u8(..)).collect();
    for useless in [&noise[..], &[]] {
        assert_eq!(first(useless), "The capture cannot be trusted");
    }
}

#[test]
fn a_check_finds_its_table_and_never_passes_in_another() {
    let check = |check: &str| Folder::new().swodec(&format!("report {DEMO} --assert {check}"));
    check("exceptions:SysTick_Handler.count==248").says(0, "passes");
    check("HardFault.count==0").says(0, "passes");
    check("crc32.share<10%").says(1, "fails");
    check("profile:ADC_IRQHandler.share<10%").says(0, "passes");
    // With the functions that it calls, the handler takes a fifth of the time.
    check("ADC_IRQHandler.share<10%").says(1, "in the table `exceptions`");
    check("1.share<1%").says(1, "a tag has that number");
    check("nothing.max<1").says(1, "no table has a row");
    check("threads:main.away_max<1").says(1, "cannot be proven");
    check("exceptions:SysTick.maximum<1").says(1, "it has number");
    check("SysTick.count<5ms").says(2, "no time");
    // Its handler has no samples, but exceptions are not traced.
    swodec("report --elf demo.elf --assert SysTick_Handler.count==0", &samples([0x0800_0200; 50]))
        .says(1, "proven");
}

#[test]
fn it_runs_the_checks_of_every_table_and_a_failure_leaves_the_page() {
    let folder = Folder::new();
    let project = "elf = 'demo.elf'\nclock = '72M'\nassert = 'HardFault.count == 0'\n\
                   [exceptions]\nassert = ['SysTick_Handler.period_max < 1.05ms']\n\
                   [profile]\nassert = 'crc32.share < 50%'\n[text]\nfail-on = 'PANIC'\n\
                   [tags]\nnames = 'tags.txt'\nassert = '*.count >= 0'\n[report]\nassert = '15.count > 1'\n";
    folder.write("swodec.toml", project);
    let outcome =
        folder.swodec("report -o a.html --junit a.xml --format json --assert 53.count>1 demo.bin");
    outcome.says(1, "'exceptions:SysTick_Handler.period_max < 1.05ms' fails");
    let report: Value = serde_json::from_slice(&outcome.stdout).unwrap();
    assert_eq!(report["checks"].as_array().unwrap().len(), 7);
    assert_eq!(report["findings"][0]["title"], "A check fails");
    assert_ne!(report["tags"]["rows"][1]["name"], "tag 1");
    assert!(text_of(&folder, "a.xml").contains(r#"tests="7" failures="1""#));
    assert!(text_of(&folder, "a.html").contains("A check fails"));

    folder.write("swodec.toml", "[exceptions]\nto = 5000\nassert = '15.count < 2'\n");
    folder.swodec("report demo.bin").says(2, "line 2");
    folder.write("gap.bin", [ticks(20, |_| 100), hex("70"), ticks(20, |_| 100)].concat());
    folder
        .write("swodec.toml", "[exceptions]\nassert = '15.max < 200'\n[tags]\nallow-gaps = true\n");
    folder.swodec("report gap.bin").says(1, "cannot be proven");
    folder.write("swodec.toml", "[exceptions]\nassert = '15.max < 200'\nallow-gaps = true\n");
    folder.swodec("report gap.bin").says(0, "passes");
}

#[test]
fn no_key_lets_a_check_pass_that_its_own_command_does_not_pass() {
    let folder = Folder::new();
    folder.write("gap.bin", [ticks(20, |_| 100), hex("70"), ticks(20, |_| 100)].concat());
    let check = "[exceptions]\nassert = '15.max < 200'";
    for (project, call, code, phrase) in [
        (
            format!("{check}\nallow-gaps = true\nprescaler = 4"),
            "exceptions gap.bin",
            2,
            "`prescaler`",
        ),
        (format!("[report]\nto = 5000\n{check}"), "exceptions gap.bin", 2, "`to`"),
        (
            format!("allow-gaps = true\n{check}\nallow-gaps = false"),
            "exceptions gap.bin",
            1,
            "proven",
        ),
        (format!("[report]\nallow-gaps = true\n{check}"), "exceptions gap.bin", 1, "proven"),
        ("[report]\nuntil = 'boot'\n[text]\nuntil = 'zzz'".into(), "text demo.bin", 2, "`until`"),
        (
            "[data]\nby = 'writer'\nassert = 'comparator 0.count > 0'".into(),
            "data demo.bin",
            1,
            "proven",
        ),
    ] {
        folder.write("swodec.toml", project);
        assert_eq!(folder.swodec(call).code, 1, "{call}");
        folder.swodec(&format!("report {}", call.split(' ').nth(1).unwrap())).says(code, phrase);
    }
}

#[test]
fn a_baseline_shows_only_what_has_changed_beyond_noise() {
    let folder = Folder::new();
    folder.swodec_on("report -o old.json", &ticks(400, |tick| 100 + tick % 3)).text();
    let changes = |stream: &[u8]| {
        let report = folder.swodec_on("report --baseline old.json --format json", stream).json();
        columns(&report["changes"], &["table", "name", "field", "old", "new"])
    };
    assert_eq!(changes(&ticks(900, |tick| 101 + tick % 3)), json!([]));
    let one_is_slow = changes(&ticks(400, |tick| if tick == 77 { 700 } else { 100 + tick % 3 }));
    assert_eq!(one_is_slow, json!([["exceptions", "SysTick", "max", 102.0, 700.0]]));
    // Half of the ticks are lost in a gap, so their count is only a lower bound.
    let lossy =
        [ticks(200, |tick| 100 + tick % 3), hex("70"), timed(&[(200_000, "1500")])].concat();
    let lossy = changes(&lossy);
    assert!(lossy.as_array().unwrap().iter().all(|change| change[0] != "exceptions"), "{lossy}");
    let other = changes(&timed(&[(10, "0e1010"), (20, "0e1020")]));
    let came = json!(["exceptions", "External interrupt 0", "count", null, 1.0]);
    assert_eq!(other, json!([came, ["exceptions", "SysTick", "count", 400.0, null]]));
    folder.write("profile.json", folder.swodec("profile --format json demo.bin").stdout);
    folder.swodec("report --baseline profile.json demo.bin").says(1, "swodec report --format json");
}

#[test]
fn a_change_from_the_baseline_can_be_checked() {
    let folder = Folder::new();
    folder.swodec_on("report -o old.json", &ticks(400, |_| 100)).text();
    folder.write("slow.bin", ticks(400, |tick| if tick == 77 { 150 } else { 100 }));
    folder.write("lossy.bin", [ticks(400, |_| 100), hex("70")].concat());
    let check = |check: &str, rest: &str| {
        folder.swodec(&format!("report --baseline old.json --assert {check} {rest}"))
    };
    check("SysTick.max.change<10", "slow.bin").says(1, "it is 50");
    check("exceptions:*.max.relative<60%", "slow.bin").says(0, "SysTick is 50.000%");
    check("15.min.change<10", "slow.bin").says(0, "SysTick is 0");
    check("SysTick.mox.change<10", "slow.bin").says(1, "`mox`");
    check("SysTick.max.change<10", "lossy.bin").says(1, "--allow-gaps");
    check("SysTick.max.change<10", "--allow-gaps-in exceptions lossy.bin").says(1, "--allow-gaps");
    check("SysTick.max.change<10", "--allow-gaps lossy.bin").says(0, "it is 0");
    folder.swodec("report --assert SysTick.max.change<10 slow.bin").says(1, "no baseline");

    let table = "[diff]\nfield = 'max'\nassert = '*.relative < 5%'\n";
    folder.write("swodec.toml", table);
    folder.swodec("report --baseline old.json slow.bin").says(1, "SysTick is 50.000%");
    folder.swodec("report slow.bin").says(0, "[diff] are not run");
    folder
        .write("swodec.toml", format!("{table}[report]\nbaseline = 'old.json'\nallow-gaps = true"));
    folder.swodec("report lossy.bin").says(1, "--allow-gaps");
    folder.write("swodec.toml", format!("{table}allow-gaps = true"));
    folder.swodec("report --baseline old.json lossy.bin").says(0, "SysTick is 0.000%");
}

#[test]
fn what_is_sent_to_others_has_text_as_text_and_no_folder() {
    let folder = Folder::new();
    let hostile = "</script><img src=x onerror=alert(1)>|[a](http://b)@c";
    folder.write("names", format!("1 {hostile}"));
    let tag = timed(&[
        (10, "c101"),
        (50, "c180"),
        (60, &hex::encode(console(0, &format!("{hostile}\n")))),
    ]);
    folder.write("a.bin", tag);
    let [elf, names, input] =
        ["demo.elf", "names", "a.bin"].map(|it| folder.path(it).display().to_string());
    let outcome = folder
        .swodec(&format!("report -o a.html --format markdown --elf {elf} --names {names} {input}"));
    let page = text_of(&folder, "a.html");
    assert_eq!(page.matches("</script>").count(), 2);
    assert!(page.contains("--elf demo.elf") && page.contains("onerror=alert(1)"));
    for text in [&page[..], outcome.text()] {
        assert!(!text.contains("<img") && !text.contains(folder.path("").to_str().unwrap()));
    }
    assert!(
        outcome.text().contains(r"&gt;\|\[a\](http:&#8203;//b)\@&#8203;c"),
        "{}",
        outcome.text()
    );
    folder.swodec("report -o a.html demo.bin").text();
    folder.swodec("report -o tags.txt demo.bin").says(1, "--force");
}

#[test]
fn a_long_capture_keeps_the_detail_round_its_worst_moment() {
    const SLOW_TICK: u64 = 123_456;
    let folder = Folder::new();
    let stream = ticks(400_000, |tick| if u64::from(tick) == SLOW_TICK { 700 } else { 100 });
    folder.swodec_on("report -o a.html", &stream).text();
    let page = text_of(&folder, "a.html");
    assert!(page.contains("full detail only round the worst moments") && page.len() < 8_000_000);
    let data = page.split("data-timeline=\"").nth(1).unwrap().split('"').next().unwrap();
    let timeline: Value = serde_json::from_str(&data.replace("&#34;", "\"")).unwrap();
    let track = &timeline["tracks"][0];
    let times = track["times"].as_array().unwrap();
    let place = times.iter().position(|time| *time == 1000 * SLOW_TICK).unwrap();
    assert_eq!(track["sizes"][place], 700.0);
    let neighbours = [&times[place - 100], &times[place + 100]];
    assert_eq!(neighbours, [1000 * (SLOW_TICK - 100), 1000 * (SLOW_TICK + 100)]);
    assert!(times.len() < 200_000);
    // The handler runs for a tenth of the time.
    assert!((track["outline"][100][0].as_f64().unwrap() - 0.1).abs() < 0.015);
}

#[test]
fn its_checks_see_all_that_was_asked_for() {
    let folder = Folder::new();
    folder.write("in", [console(0, "boot\n"), console(24, "PANIC\n")].concat());
    folder.swodec("report --port all --fail-on PANIC in").says(1, "fails");

    let late_fault = [console(0, "DONE\n"), ticks(50_000, |_| 100), hex("0e0310 10")];
    folder.write("in", late_fault.concat());
    let piped = format!("cat in | {SWODEC} report --until DONE --assert HardFault.count==0");
    let output = folder.command("sh", "-c").arg(piped).output().unwrap();
    Outcome::from(output).says(1, "fails: it is 1");
}

#[test]
fn it_spares_its_baseline_and_names_no_outer_folder() {
    let folder = Folder::new();
    folder.swodec(&format!("report -o old.json {DEMO}")).text();
    folder.swodec(&format!("report --baseline old.json -o old.json {DEMO}")).says(2, "an input");

    let own = folder.path("").file_name().unwrap().to_str().unwrap().to_owned();
    folder.swodec(&format!("report -o r.html --elf ../{own}/demo.elf ../{own}/demo.bin")).text();
    assert!(!text_of(&folder, "r.html").contains(&own));
}

#[test]
fn an_elf_file_that_late_samples_refute_proves_no_check() {
    let folder = Folder::new();
    let elsewhere = samples((0..150_000).map(|count| 0x0804_0000 + 2 * (count % 3000)));
    folder.write("in", [read("testdata/demo.bin").repeat(9), elsewhere].concat());
    let call = "report --elf demo.elf --allow-gaps --assert exceptions:ADC_IRQHandler.count>100 in";
    folder.swodec(call).says(1, "elf-mismatch");
}

#[test]
fn lost_hooks_are_a_loss_and_are_not_blamed_on_the_link() {
    let hook = |kind: u32, time, from, to| [kind << 28 | time, from, to].map(|it| word(0xf3, it));
    let round = |round: u32| {
        let time = 1000 * round;
        let inner_exit = (round % 2 == 1).then(|| hook(5, time + 200, 0x210, 0x300));
        let entries = [hook(4, time, 0x104, 0x200), hook(4, time + 100, 0x210, 0x300)];
        entries.into_iter().chain(inner_exit).chain([hook(5, time + 300, 0x104, 0x200)])
    };
    let stream: Vec<u8> = (0..200).flat_map(round).flatten().flatten().collect();
    let report = swodec("report --format json", &stream).json();
    assert!(titles(&report).contains(&"Parts of the capture are missing"), "{report}");
    assert_eq!(report["calls"]["reliable"], false);
    assert!(!report["calls"]["caveats"].to_string().contains("baud"));
}
