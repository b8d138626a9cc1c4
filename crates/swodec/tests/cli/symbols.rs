//! ELF files as other toolchains write them, and ELF files of another program.

use serde_json::{Value, json};

use crate::support::*;

/// Addresses in `demo.elf`, as `nm` lists them.
const VECTORS: u32 = 0x0800_0000;
const CRC32: u32 = 0x0800_00d8;
const SYSTICK_HANDLER: u32 = 0x0800_0114;
const HISTORY: u32 = 0x2000_0080;

const SYSTICK: u8 = 15;
/// The vector table of `demo.elf` ends before it.
const UNHANDLED: u8 = 100;

/// An exception's entry and exit, and the return to thread mode.
fn exception(number: u8) -> Vec<u8> {
    vec![0x0e, number, 0x10, 0x0e, number, 0x20, 0x0e, 0, 0x30]
}

fn folder_with_cases(names: &[&str]) -> Folder {
    let folder = Folder::new();
    for name in names {
        folder.write(name, shared(&format!("cases/{name}")));
    }
    folder
}

/// A folder with `a.elf`, linked from `source` with its code at 0x100.
fn assemble(source: &str) -> Folder {
    let folder = Folder::new();
    folder.write("a.s", format!(".syntax unified\n.thumb\n{source}\n"));
    let flags = "-mcpu=cortex-m4 -nostdlib -Wl,-Ttext=0x100,-e,0x100 a.s -o a.elf";
    folder.tool("arm-none-eabi-gcc", flags).text();
    folder
}

fn names(report: &Value) -> Vec<&str> {
    report["rows"].as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap()).collect()
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn labels_discarded_code_and_short_range_lists_do_not_mislead() {
    let cases = [
        ("iar-labels", "function", "work"),
        ("lld-dead-unit-at-0", "line", "live.c:3"),
        ("armlink-zero-range", "line", "live.c:8"),
    ];
    for (case, by, expected) in cases {
        let folder = folder_with_cases(&[&format!("{case}.elf"), &format!("{case}.bin")]);
        let arguments = format!("profile --format json --by {by} --elf {case}.elf {case}.bin");
        let report = folder.swodec(&arguments).json();
        let names = names(&report);
        assert!(names.iter().any(|name| name.ends_with(expected)), "{case}: {names:?}");
        assert!(names.iter().all(|name| !name.contains("??") && !name.contains("dead.c")));
    }
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn a_vector_without_a_symbol_does_not_end_the_table() {
    let folder = folder_with_cases(&["iar-no-reset-symbol.elf", "irq0.bin"]);
    let report = folder.swodec("exceptions --elf iar-no-reset-symbol.elf irq0.bin");
    assert!(report.text().contains("uart_isr"));
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn a_handler_outgrows_the_size_of_its_weak_default() {
    let folder = assemble(
        ".global PendSV_Handler, switch, next
         .thumb_func
         PendSV_Handler:
         .thumb_func
         switch: .fill 8, 2, 0xbf00
         .size PendSV_Handler, 4
         .thumb_func
         \"$Sub$$next\": nop",
    );
    let stream = samples([0x100, 0x10e, 0x110]);
    let folded = folder.swodec_on("profile --elf a.elf --format folded", &stream);
    assert_eq!(folded.text(), "PendSV_Handler 2\n$Sub$$next 1\n");
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn zephyrs_handlers_are_found_behind_its_wrapper() {
    let functions = ["reset", "_isr_wrapper", "uart_isr", "spurious", "nrfx_isr", "clock_isr"];
    let functions = functions.map(|name| format!(".thumb_func\n{name}: nop\n")).concat();
    let folder = assemble(&format!(
        ".word 0x20001000, reset
         .fill 14, 4, 0
         .word _isr_wrapper, _isr_wrapper, _isr_wrapper, _isr_wrapper
         {functions}
         .data
         .type _sw_isr_table, %object
         _sw_isr_table: .word 0, uart_isr, 0, spurious, 0, spurious, clock_isr, nrfx_isr
         .size _sw_isr_table, 32"
    ));
    let stream = [16, 17, 19].map(exception).concat();
    let report = folder.swodec_on("exceptions --elf a.elf", &stream);
    for name in ["uart_isr", "External interrupt 1", "clock_isr"] {
        assert!(report.text().contains(name), "{}", report.text());
    }
    assert!(!report.text().contains("spurious"));
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn inlined_frames_are_those_of_linked_code_at_address_0() {
    let source = "volatile int v;
        static inline void dead_step(void) { v++; v++; v++; v++; v++; v++; v++; v++; v++; }
        void dead(void) { dead_step(); }
        static inline void step(void) { v--; v--; v--; }
        void live(void) { step(); }";
    let folder = Folder::new();
    folder.write("a.c", source);
    // At 0 the function shares its start with the discarded one, and at 16 it lies inside it.
    for (start, dwarf) in [(0, 4), (0, 5), (16, 4), (16, 5)] {
        let flags = format!(
            "-mcpu=cortex-m4 -O2 -gdwarf-{dwarf} -ffunction-sections -nostdlib \
             -Wl,--gc-sections,-Ttext={start:x},-e,live a.c -o a.elf"
        );
        folder.tool("arm-none-eabi-gcc", &flags).text();
        let stream = samples([start + 8]);
        let folded = folder.swodec_on("profile --elf a.elf --format folded", &stream);
        assert_eq!(folded.text(), "live;step 1\n");
        let lines = folder.swodec_on("profile --elf a.elf --by line --format json", &stream).json();
        assert!(names(&lines)[0].ends_with("a.c:4"), "{lines}");
    }
}

#[test]
#[ignore = "needs SWODEC_SHARED and arm-none-eabi-gprof"]
fn the_command_in_the_note_makes_gprof_work() {
    let folder = folder_with_cases(&["no-dot-text.elf", "iar-labels.bin"]);
    let rename = "arm-none-eabi-objcopy --rename-section \"ER_IROM1=P1 r'o\" no-dot-text.elf b.elf";
    assert!(folder.command("sh", "-c").arg(rename).status().unwrap().success());
    for elf in ["no-dot-text.elf", "b.elf"] {
        let ours = folder.swodec(&format!("profile --elf {elf} --gmon g iar-labels.bin"));
        assert_ne!(folder.tool("arm-none-eabi-gprof", &format!("-b -p {elf} g")).code, 0);
        let command = ours.stderr.lines().find_map(|line| line.split_once("makes: ")).unwrap().1;
        assert!(folder.command("sh", "-c").arg(command).status().unwrap().success());
        let theirs = folder.tool("arm-none-eabi-gprof", &format!("-b -p {elf}.gprof g"));
        let is_all_in_work = |row: &str| row.starts_with("100.00") && row.ends_with(" work");
        assert!(theirs.text().lines().any(is_all_in_work), "{}", theirs.text());
    }
    assert!(!folder.swodec("profile --elf demo.elf --gmon g demo.bin").stderr.contains("objcopy"));
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn bins_that_cover_many_functions_are_a_finding() {
    let folder = folder_with_cases(&["wide-bins.gmon"]);
    folder.swodec("profile --elf demo.elf --gmon narrow.gmon demo.bin").text();
    for (file, is_wide) in [("wide-bins.gmon", true), ("narrow.gmon", false)] {
        let report = folder.swodec(&format!("gmon inspect --elf demo.elf --format json {file}"));
        assert_eq!(codes(&report.json()).contains(&"wide-bins"), is_wide);
    }
}

#[test]
fn one_strong_sign_or_two_weak_ones_reject_an_elf_file() {
    let in_constants = samples([VECTORS + 8; 10]);
    let in_variables = samples([HISTORY; 10]);
    let handler_in_thread = samples([SYSTICK_HANDLER; 10]);
    let (handled, unhandled) = (exception(SYSTICK), exception(UNHANDLED));
    let cases: [(&[&[u8]], Option<&str>); 9] = [
        (&[&in_constants], Some("constants or vector table")),
        (&[&samples([VECTORS + 8; 2])], None),
        (&[&in_variables], None),
        (&[&unhandled], None),
        (&[&handled, &handler_in_thread], None),
        // Without exception trace, nothing says that the handler ran in thread mode.
        (&[&in_variables, &handler_in_thread], None),
        (&[&unhandled, &in_variables], Some("no handler for 1 of")),
        (&[&unhandled, &handler_in_thread], Some("whose exception was not running")),
        (&[&handled, &handler_in_thread, &in_variables], Some("variables")),
    ];
    for (index, (parts, reason)) in cases.into_iter().enumerate() {
        let stream = [samples([CRC32; 100]), parts.concat()].concat();
        let doctor = swodec("doctor --elf demo.elf --format json", &stream).json();
        let profile = swodec("profile --elf demo.elf --format json", &stream);
        assert_eq!(codes(&doctor).contains(&"elf-mismatch"), reason.is_some(), "case {index}");
        assert_eq!(profile.json()["elf_mismatch"].is_object(), reason.is_some(), "case {index}");
        profile.says(0, reason.unwrap_or_default());
    }
}

#[test]
fn an_elf_file_for_another_processor_is_noticed() {
    const MACHINE_FIELD: usize = 18;
    const XTENSA: u8 = 94;
    const RISC_V: u8 = 243;
    let folder = Folder::new();
    assert_eq!(folder.swodec("exceptions --elf demo.elf demo.bin").stderr, "");
    for machine in [XTENSA, RISC_V] {
        let mut elf = read(folder.path("demo.elf"));
        elf[MACHINE_FIELD] = machine;
        folder.write("a.elf", elf);
        for command in
            ["exceptions demo.bin", "setup --core m4 --clock 72M --baud 2M --watch speed"]
        {
            folder.swodec(&format!("{command} --elf a.elf")).says(0, "not built for a Cortex-M");
        }
    }
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn captures_fit_their_own_elf_file_and_not_another() {
    let folder = Folder::new();
    let mismatch = |arguments: &str| {
        folder.swodec(&format!("profile --format json {arguments}")).json()["elf_mismatch"].clone()
    };
    assert_eq!(mismatch("--elf demo.elf demo.bin"), json!(null));
    for name in ["calls", "calls-plain", "calls-overflow"] {
        folder.write("a.elf", shared(&format!("firmware/{name}.elf")));
        folder.write("a.swo", shared(&format!("firmware/{name}.swo")));
        assert_eq!(mismatch("--elf a.elf a.swo"), json!(null), "{name}");
        assert!(mismatch("--elf a.elf demo.bin").is_object(), "{name}");
    }
}
