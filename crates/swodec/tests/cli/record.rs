//! `swodec record`: triggers, cuts, the newest bytes, and what is left after a kill or a full disk.

use std::io::Write;
use std::process::{Child, Stdio};

use workloads::Workload;

use crate::support::*;

/// A thousand periods of SysTick, 1000 cycles each. `odd` is added to the 700th, at cycle 700,500.
fn ticks(odd: &str) -> Vec<u8> {
    let period = |count: u32| {
        let time = 1000 * count;
        let usual = [(time, "0e0f10"), (time + 50, "0e0f20"), (time + 56, "0e0030 8d05 0161")];
        usual.into_iter().chain((count == 700).then_some((time + 500, odd)))
    };
    timed(&(1..=1000).flat_map(period).collect::<Vec<_>>())
}

fn fire(folder: &Folder, flags: &str, input: &[u8]) -> Outcome {
    folder.swodec_on(&format!("record --force -o a.bin --before 5000 --after 5000 {flags}"), input)
}

#[test]
fn each_condition_fires_at_its_moment_and_not_without_it() {
    let folder = Folder::new();
    for (flags, odd, reason) in [
        ("fault", "0e0310", "cycle 700500: the core took a HardFault"),
        ("gap", "70", "cycle 700056: packets are missing (overflow)"),
        ("reset", "0e1010", "the target was reset"),
        ("text:ab", "0162", "cycle 700500: the target printed \"ab\""),
        (
            "SysTick.period<900",
            "0e0f10 0e0f20 0e0030",
            "cycle 700500: SysTick came 500 cycles after",
        ),
        ("speed.value>5 --comparator 0=speed", "8d06", "cycle 700500: speed was 6"),
        ("speed.value!=5 --comparator 0=speed", "8d04", "speed was 4"),
        ("volts.value<0 --port 1=volts:i8", "09ff", "cycle 700500: volts was -1"),
        ("*.total>600", "c101", "tag 1 had been running for"),
    ] {
        let flags = format!("--trigger {flags}");
        fire(&folder, &flags, &ticks("")).says(1, "no trigger fired");
        assert!(!folder.path("a.bin").exists());
        let whole = ticks(odd);
        let fired = fire(&folder, &flags, &whole);
        fired.says(0, reason);
        assert!(fired.stdout.is_empty() && read(folder.path("a.bin")).len() < whole.len() / 8);

        let command =
            fired.stderr.split("to see it: swodec ").nth(1).unwrap().trim().replace('\'', "");
        let command = &command;
        let on_whole = command
            .replace("a.bin", if flags.contains("speed") { "--comparator 0=speed" } else { "" });
        assert!(folder.swodec(command).text().contains("700"));
        assert_eq!(folder.swodec(command).text(), folder.swodec_on(&on_whole, &whole).text());
        std::fs::remove_file(folder.path("a.bin")).unwrap();
    }
}

#[test]
fn a_long_run_and_a_long_absence_fire_with_their_whole_length() {
    let folder = Folder::new();
    let story =
        [(100, "0e1010"), (200, "0e1020"), (300, "0e1010"), (900, "0161"), (2300, "0e1020")];
    fire(&folder, "--trigger 16.total>500", &timed(&story))
        .says(0, "cycle 2300: External interrupt 0 ran for 2000 cycles");
    let [a, b] = ["8f00010020", "8f00020020"];
    let story = [(100, a), (200, b), (300, a), (400, b), (1000, "0161"), (1400, a)];
    fire(&folder, "--trigger 0x20000100.away>500", &timed(&story))
        .says(0, "was away for 1000 cycles");

    // Nothing is timed across a gap, and a delayed timestamp proves nothing.
    let story = [(100, "0e1010"), (200, "70"), (2300, "0e1020")];
    fire(&folder, "--trigger 16.total>500", &timed(&story)).says(1, "1 overflow");
    fire(&folder, "--trigger 16.total>50", &hex("0e1010 10 0e1020 d07f"))
        .says(1, "not exact enough");
}

#[test]
fn a_condition_that_can_never_be_met_is_refused_before_any_trace() {
    let folder = Folder::new();
    for (flags, reason) in [
        ("SysTik.period>100", "did you mean \"SysTick\"?"),
        ("SysTick.period>1ms", "needs --clock"),
        ("SysTick.max>100", "total or period"),
        ("SysTick.total<0", "can never be met"),
        ("mode.value>255 --comparator 0=mode:u8", "mode has no such value"),
        ("crash", "expected fault, gap"),
    ] {
        fire(&folder, &format!("--trigger {flags}"), &[]).says(2, reason);
    }
    folder.swodec("record -o demo.elf --trigger fault demo.bin").says(1, "demo.elf exists");
    folder.swodec("record -o demo.bin --force --trigger fault demo.bin").says(2, "also an input");
}

fn spawn(folder: &Folder, arguments: &str) -> Child {
    folder.command(SWODEC, arguments).stdin(Stdio::piped()).spawn().unwrap()
}

#[test]
fn a_stream_that_lacks_the_trace_is_reported_while_it_goes_on() {
    let folder = Folder::new();
    let mut child = spawn(&folder, "record -o a.bin --trigger fault --trigger SysTick.period>100");
    let mut input = child.stdin.take().unwrap();
    input.write_all(&samples(vec![0x100; 80_000])).unwrap();
    let lines = std::io::BufRead::lines(std::io::BufReader::new(child.stderr.take().unwrap()));
    let said: Vec<_> = lines.take(2).map(Result::unwrap).collect();
    assert!(
        said[0].contains("has no exceptions") && said[1].contains("has no timestamps"),
        "{said:?}"
    );
    child.kill().and_then(|()| child.wait()).unwrap();

    let mut child = spawn(&folder, "record -o a.bin --trigger SysTick.period>100");
    let mut input = child.stdin.take().unwrap();
    _ = input.write_all(&samples(vec![0x100; 80_000]));
    Outcome::from(child.wait_with_output().unwrap()).says(1, "has no timestamps");
}

#[test]
fn a_fault_that_silences_a_live_target_ends_the_run() {
    let folder = Folder::new();
    let mut child = spawn(&folder, "record -o a.bin --trigger fault --after 100");
    let mut input = child.stdin.take().unwrap();
    input.write_all(&timed(&[(100, "0161"), (200, "0e0310")])).unwrap();
    Outcome::from(child.wait_with_output().unwrap()).says(0, "cycle 200");
    assert_eq!(folder.swodec("doctor --format json a.bin").json()["fault"]["time"], 200);
}

#[test]
fn a_part_says_what_it_does_not_know() {
    let folder = Folder::new();
    folder.write("all.bin", ticks(""));
    folder.swodec("record -o a.bin --from 500000 --to 510000 all.bin").text();
    let count = |flags: &str| {
        folder.swodec(&format!("exceptions a.bin --assert SysTick.count<99999 {flags}"))
    };
    count("").text();
    count("--from 1000 --to 505000").says(1, "later than the window");
    count("--timestamp-bias 1").says(1, "made with other settings");
    folder.swodec("record -o b.bin --from 1000 a.bin").says(1, "begins only at");
    folder.swodec("record -o b.bin --from 2000000 all.bin").says(1, "the window is empty");
    folder.swodec_on("record -o b.bin --from 100", &samples([0x100; 9])).says(1, "needs time");
    assert!(!folder.path("b.bin").exists());

    let info = String::from_utf8(read(folder.path("a.bin.info"))).unwrap();
    let state = info.find("\"state\"").unwrap();
    folder.write("a.bin.info", [&info[..state + 40], "AAAA", &info[state + 44..]].concat());
    count("").says(1, "a.bin.info: ");
}

#[test]
fn a_cut_of_a_hex_dump_and_a_copy_of_a_cut_keep_their_times() {
    let folder = Folder::new();
    folder.write("all.txt", hex::encode(ticks("")));
    folder.swodec("record -o a.bin --from 500000 --to 510000 all.txt").text();
    folder.swodec("record -o b.bin a.bin").text();
    let events =
        |name: &str| folder.swodec(&format!("events --from 501000 --to 509000 {name}")).stdout;
    assert!(!events("all.txt").is_empty());
    assert_eq!([events("a.bin"), events("b.bin")], [events("all.txt"), events("all.txt")]);
}

/// Checks that `a.bin`, if there is one, has bytes of `all.bin` with their true times.
fn assert_opens(folder: &Folder, whole: &[u8]) -> bool {
    let bytes = std::fs::read(folder.path("a.bin")).unwrap_or_default();
    if bytes.len() < 1000 {
        return false;
    }
    assert!(whole.windows(bytes.len()).any(|part| part == bytes));
    let runs = folder.swodec("exceptions --runs --format json a.bin").json_lines();
    let [from, to] = [0, 5].map(|index| runs[index]["time"].as_u64().unwrap());
    let events =
        |name: &str| folder.swodec(&format!("events --from {from} --to {to} {name}")).stdout;
    assert_eq!(events("a.bin"), events("all.bin"));
    true
}

#[test]
fn what_was_written_opens_after_a_kill_at_any_moment() {
    let (whole, mut rng) = (Workload::Rtos.generate(600_000), fastrand::Rng::with_seed(1));
    let mut opened = 0;
    for flags in ["--max-size 8k", "--max-size 30k", "--from 100000", ""].repeat(3) {
        let folder = Folder::new();
        folder.write("all.bin", &whole);
        let mut child = spawn(&folder, &format!("record -o a.bin {flags}"));
        let mut input = child.stdin.take().unwrap();
        input.write_all(&whole[..rng.usize(400_000..whole.len())]).unwrap();
        while !folder.path("a.bin.info").exists() {
            std::thread::yield_now();
        }
        std::thread::sleep(std::time::Duration::from_micros(rng.u64(..20_000)));
        child.kill().and_then(|()| child.wait()).unwrap();
        opened += usize::from(assert_opens(&folder, &whole));
        folder.swodec("record --force -o a.bin --max-size 200k all.bin").text();
        assert!(assert_opens(&folder, &whole));
        let names = std::fs::read_dir(folder.path(".")).unwrap().map(|it| it.unwrap().file_name());
        assert!(names.into_iter().all(|name| !name.to_string_lossy().contains("swodec-next")));
    }
    assert!(opened >= 6, "{opened}");
}

#[test]
fn a_takeover_that_was_stopped_half_way_opens_as_the_new_part() {
    let (folder, whole) = (Folder::new(), Workload::Rtos.generate(1 << 17));
    folder.write("all.bin", &whole);
    folder.swodec("record -o a.bin --to 100000 all.bin").text();
    folder.swodec("record -o b.bin --max-size 8k all.bin").text();
    for (from, to) in [("b.bin", "a.bin"), ("b.bin.info", "a.bin.swodec-next-1.info")] {
        std::fs::rename(folder.path(from), folder.path(to)).unwrap();
    }
    assert!(assert_opens(&folder, &whole));
}

#[cfg(unix)]
#[test]
fn what_was_written_opens_after_the_disk_has_filled() {
    let (whole, mut rng) = (Workload::Rtos.generate(1 << 20), fastrand::Rng::with_seed(1));
    let mut opened = 0;
    for flags in
        ["--max-size 600k", "--from 100000", "--trigger SysTick.total>1 --after 999000000", ""]
            .repeat(3)
    {
        let folder = Folder::new();
        folder.write("all.bin", &whole);
        let blocks = 1 << rng.u8(1..10);
        folder.write(
            "run.sh",
            format!("trap '' XFSZ; ulimit -f {blocks}; {SWODEC} record -o a.bin $* all.bin"),
        );
        folder.tool("sh", &format!("run.sh {flags}")).says(1, "free space");
        opened += usize::from(assert_opens(&folder, &whole));
    }
    assert!(opened >= 4, "{opened}");
}

#[test]
#[ignore = "needs the shared captures"]
fn the_late_interrupt_and_the_stray_write_of_the_motor_are_caught() {
    let folder = Folder::new();
    folder.write("motor.elf", shared("firmware/motor.elf"));
    let flags = "--elf motor.elf --clock 72M --comparator 0=motor.limit --trigger";
    let catch =
        |condition| fire(&folder, &format!("{flags} {condition}"), &shared("firmware/motor.swo"));
    catch("TIM2_IRQHandler.period>150us").says(0, "TIM2_IRQHandler came 176.07 us after");
    // The write is at cycle 5,504,073.
    catch("motor.limit.value>10000")
        .says(0, "at 0.076445 s: a part of motor.limit was written in copy_bytes");
    assert!(folder.swodec("data a.bin").text().contains("0.076445  write  motor.limit (partial"));
}

#[test]
#[ignore = "needs the shared captures"]
fn every_command_gives_the_same_answer_from_a_cut_of_real_firmware() {
    let folder = Folder::new();
    let commands = [
        "exceptions",
        "exceptions --runs",
        "threads",
        "tags",
        "calls",
        "profile",
        "counters",
        "events",
        "text",
        "data",
    ];
    for name in [
        "motor",
        "calls",
        "freertos",
        "freertos-overflow",
        "threadx-execute",
        "kernels/inversion",
        "kernels/zephyr-null",
    ] {
        folder.write("all.bin", shared(&format!("firmware/{name}.swo")));
        let cycles =
            folder.swodec("exceptions --format json all.bin").json()["cycles"].as_u64().unwrap();
        let window = format!("--from {} --to {}", cycles / 2, cycles * 11 / 20);
        folder.swodec(&format!("record --force -o a.bin {window} all.bin")).text();
        let both = |command: &str| {
            ["a.bin", "all.bin"].map(|it| folder.swodec(&format!("{command} {window} {it}")))
        };
        // The motor's comparator 0 holds no threads, so a cut need not wait for its next write.
        for command in commands.into_iter().filter(|&it| (name, it) != ("motor", "threads")) {
            let [cut, whole] = both(&format!("{command} --format json"));
            assert_eq!(cut.text(), whole.text(), "{command} on {name}");
        }
        let [cut, whole] = both("timeline -o -");
        assert_eq!(cut.stdout, whole.stdout, "{name}");
        let [cut, whole] = both("doctor --format json").map(|it| it.json());
        assert_eq!(
            [&cut["packets"], &cut["findings"]],
            [&whole["packets"], &whole["findings"]],
            "{name}"
        );
    }
}
