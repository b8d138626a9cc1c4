//! Several ELF files, debug information in other files, and the file of the build before.

use serde_json::json;

use crate::support::*;

fn names(arguments: &str) -> Outcome {
    in_shared("cases/names", arguments)
}

const SPIN: &str = "void NAME(void) { for (volatile int i = 0;; i++) {} }";

/// Builds `NAME.elf`, whose function NAME begins at `address`.
fn image(folder: &Folder, name: &str, address: u32, source: &str) {
    folder.compile(source, &format!("-g -O1 -DNAME={name} -Wl,-Ttext={address:#x}"));
    std::fs::rename(folder.path("a.elf"), folder.path(&format!("{name}.elf"))).unwrap();
}

#[test]
#[ignore = "needs shared material"]
fn a_bootloader_and_its_application_are_both_named() {
    let report = names("profile --elf boot.elf --elf app.elf --format json two-images.bin").json();
    assert_eq!(
        columns(&report["rows"], &["name", "share"]),
        json!([["app_main", 0.8], ["boot_main", 0.2]])
    );
    assert_eq!(report["elf"], json!(["boot.elf", "app.elf"]));
    let twice = names("profile --elf app.elf --elf app.elf --format json two-images.bin").json();
    assert_eq!(columns(&twice["rows"], &["name"]), json!([["app_main"]]));
}

#[test]
#[ignore = "needs the Arm compiler"]
fn a_project_file_lists_images_and_a_disputed_address_has_no_name() {
    let folder = Folder::new();
    for (name, address) in [("boot", 0x100), ("slot_a", 0x1000), ("slot_b", 0x1000)] {
        image(&folder, name, address, SPIN);
    }
    folder.write("swodec.toml", "elf = ['boot.elf', 'slot_a.elf', 'slot_b.elf']");
    let outcome = folder.swodec_on("events --show sample", &samples([0x100, 0x1000]));
    let places: Vec<_> =
        outcome.text().lines().filter_map(|it| it.split(' ').next_back()).collect();
    assert_eq!(places, ["boot", "0x00001000"]);
    outcome.says(0, "slot_b.elf put different code at the same addresses, first at 0x00001000");
}

#[test]
#[ignore = "needs the Arm compiler"]
fn what_two_images_share_is_told_apart_by_their_files() {
    let folder = Folder::new();
    let source = "int state; void step(void) { for (;;) state++; }";
    image(&folder, "boot", 0x100, source);
    image(&folder, "app", 0x1000, &format!("int first; {source} int last;"));
    let both = "--elf boot.elf --elf app.elf";
    let report = folder
        .swodec_on(&format!("profile {both} --format json"), &samples([0x100, 0x100, 0x1000]));
    assert_eq!(
        columns(&report.json()["rows"], &["name"]),
        json!([["step (boot.elf)"], ["step (app.elf)"]])
    );
    let set_up = format!("setup {both} --core m4 --clock 72M --baud 2M --watch");
    let refusal = folder.swodec(&format!("{set_up} state"));
    refusal.says(2, "boot.elf::state at 0x20000000, app.elf::state at 0x20000004");
    assert!(folder.swodec(&format!("{set_up} app.elf::state")).text().contains("0x20000004"));
}

#[test]
#[ignore = "needs shared material"]
fn a_vector_table_is_found_behind_a_header() {
    for elf in ["pad-0", "pad-0x200"] {
        let report = names(&format!(
            "exceptions --format json --elf header-pad/{elf}.elf header-pad/two.bin"
        ));
        assert_eq!(columns(&report.json()["rows"], &["name"]), json!([["tick"], ["uart_isr"]]));
    }
}

#[test]
#[ignore = "needs shared material"]
fn debug_information_is_found_in_the_files_that_an_elf_file_names() {
    let report = names("profile --elf linked.elf --by line --format json two-images.bin").json();
    assert_eq!(report["rows"][0]["name"], "source/image.c:2");
    let value = "data --elf split.elf --comparator 0=pump.level --format json float.bin";
    assert_eq!(names(value).json()["value"], 1.5);
}

#[test]
#[ignore = "needs the Arm compiler"]
fn a_linked_file_gives_the_symbols_too_unless_it_is_of_another_build() {
    let folder = Folder::new();
    image(&folder, "spin", 0x100, SPIN);
    let objcopy = |arguments| folder.tool("arm-none-eabi-objcopy", arguments).text().to_owned();
    objcopy("--only-keep-debug spin.elf a.debug");
    objcopy("--strip-all --add-gnu-debuglink=a.debug spin.elf bare.elf");
    objcopy("--strip-debug --add-gnu-debuglink=a.debug spin.elf named.elf");
    let profile = |flags| folder.swodec_on(&format!("profile {flags}"), &samples([0x100]));
    assert!(profile("--elf bare.elf").text().contains("spin"));
    assert!(profile("--elf bare.elf --by line").text().contains("a.c:1"));
    image(&folder, "other", 0x100, SPIN);
    objcopy("--only-keep-debug other.elf a.debug");
    profile("--elf named.elf --by line").says(1, "a.debug, which is of another build");
}

#[test]
#[ignore = "needs the Arm compiler"]
fn split_units_of_either_version_have_their_types_and_inlined_functions() {
    let source = "volatile float level; static inline void fill(void) { level = 2; }
                  void run(void) { fill(); }";
    for version in [4, 5] {
        let folder = Folder::new();
        folder.compile(source, &format!("-O1 -gdwarf-{version} -gsplit-dwarf"));
        let value =
            folder.swodec_on("data --elf a.elf --comparator 0=level", &word(0x8f, 0x3fc0_0000));
        assert!(value.text().ends_with("level = 1.5\n"), "{value:?}");
        let stacks = folder.swodec_on("profile --elf a.elf --format folded", &samples([0x100]));
        assert_eq!(stacks.text(), "run;fill 1\n");
    }
}

#[test]
#[ignore = "needs shared material"]
fn the_build_before_names_nothing_in_any_command() {
    let run = |command: &str, elf: &str| {
        in_shared("firmware", &format!("{command} --elf {elf} motor-rebuilt.swo"))
    };
    let report = run("profile --format json", "motor.elf").json();
    assert_eq!(report["elf_mismatch"]["between_instructions"], 328);
    assert_eq!(codes(&run("doctor --format json", "motor.elf").json()), ["elf-mismatch"]);
    for (command, name) in [
        ("profile", "main"),
        ("exceptions", "TIM2_IRQHandler"),
        ("exceptions --runs", "TIM2_IRQHandler"),
        ("events", "TIM2_IRQHandler"),
        ("data", "copy_bytes"),
        ("timeline -o -", "TIM2_IRQHandler"),
    ] {
        let [stale, right] = ["motor.elf", "motor-rebuilt.elf"].map(|elf| run(command, elf));
        stale.says(0, "where no instruction of the ELF file begins");
        let has_name = |outcome: &Outcome| String::from_utf8_lossy(&outcome.stdout).contains(name);
        assert_eq!([has_name(&stale), has_name(&right)], [false, true], "{command}");
    }
}

#[test]
#[ignore = "needs shared material"]
fn a_gmon_file_of_another_build_gets_no_names() {
    let folder = Folder::new();
    folder.write("old.elf", shared("firmware/motor.elf"));
    folder.write("new.elf", shared("firmware/motor-rebuilt.elf"));
    folder
        .swodec_on("profile --elf new.elf --gmon g", &shared("firmware/motor-rebuilt.swo"))
        .text();
    let inspect = |flags| folder.swodec(&format!("gmon inspect g --format json {flags}")).json();
    assert_eq!(caveat_codes(&inspect("--elf old.elf")), ["elf-mismatch"]);
    assert!(inspect("--elf old.elf")["rows"][0]["name"].as_str().unwrap().starts_with("0x"));
    assert_eq!(inspect("--elf new.elf")["reliable"], true);
}

#[test]
fn a_simulator_that_picks_any_halfword_of_a_function_fits_however_long_it_runs() {
    let folder = Folder::new();
    for name in ["demo", "tasks"] {
        folder.write("a.elf", read(format!("testdata/{name}.elf")));
        let once = read(format!("testdata/{name}.bin"));
        for length in [once.len() / 20, once.len() * 3 / 2, once.len() * 5 / 2, once.len() * 40] {
            let stream = Vec::from_iter(once.iter().copied().cycle().take(length));
            for command in ["profile", "exceptions"] {
                let report =
                    folder.swodec_on(&format!("{command} --elf a.elf --format json"), &stream);
                assert!(!caveat_codes(&report.json()).contains(&"elf-mismatch"), "{name} {length}");
            }
        }
    }
}
