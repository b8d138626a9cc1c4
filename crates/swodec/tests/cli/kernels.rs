//! Finding each kernel's pointer, and its threads' names, in an ELF file.
//!
//! The programs only have the kernels' names for things. No offset is a usual one, so each must
//! come from the debug information.

use serde_json::json;

use crate::support::*;

const SETUP: &str = "setup --emit gdb --clock 72M --baud 2M --core m4 --elf a.elf --trace threads";
const ARRAY: &str = "[12]";

/// A kernel: the member with a thread's name, the variable, and the pointer's offset in that.
const KERNELS: [(&str, &str, &str, u32); 13] = [
    ("char pcTaskName[12]", "thread_t *volatile pxCurrentTCB", "pxCurrentTCB", 0),
    ("char pcTaskName[12]", "thread_t *volatile pxCurrentTCBs[2]", "pxCurrentTCBs", 0),
    (
        "char *tx_thread_name",
        "thread_t *_tx_thread_current_ptr, *_tx_thread_execute_ptr",
        "_tx_thread_execute_ptr",
        0,
    ),
    (
        "const char *name",
        "struct { int a[3]; struct { struct { thread_t *curr; } run; } thread; } osRtxInfo",
        "osRtxInfo",
        12,
    ),
    (
        "char name[12]",
        "struct { struct { int a[4]; thread_t *current; } cpus[1]; } _kernel",
        "_kernel",
        16,
    ),
    ("char name[12]", "thread_t *g_running_tasks[1]", "g_running_tasks", 0),
    ("const char *name", "struct { struct { int a; thread_t *current; } rlist; } ch0", "ch0", 4),
    ("char *NamePtr", "thread_t *OSTCBCurPtr", "OSTCBCurPtr", 0),
    ("char *OSTCBTaskName", "thread_t *OSTCBCur", "OSTCBCur", 0),
    (
        "const char *sName",
        "struct { int a[5]; thread_t *pCurrentTask; } OS_Global",
        "OS_Global",
        20,
    ),
    ("char name[12]", "thread_t *rt_current_thread", "rt_current_thread", 0),
    ("const char *name", "thread_t *volatile sched_active_thread", "sched_active_thread", 0),
    ("const char *t_name", "thread_t *g_current_task", "g_current_task", 0),
];

/// A folder with a program whose threads are `workers[0]` and `workers[1]`, and its RAM as `ram`.
fn program(name_member: &str, variable: &str, flags: &str) -> Folder {
    let folder = Folder::new();
    let source = format!(
        "typedef struct thread {{ int before[7]; {name_member}; }} thread_t;
         {variable};
         thread_t workers[2] = {{ {{ {{1}}, \"sensor\" }}, {{ {{1}}, \"radio\" }} }};"
    );
    folder.compile(&source, flags);
    folder.tool("arm-none-eabi-objcopy", "-O binary -j .data a.elf ram").text();
    folder
}

/// The writes that watch the word at `address` on comparator 0, with no PC (ARMv7-M, C1.8.17).
fn watches(script: &str, address: u32) -> bool {
    let script = script.to_lowercase();
    let writes = |register: &str, value: u32| {
        script
            .lines()
            .any(|line| line.contains(register) && line.contains(&format!("{value:#010x}")))
    };
    writes("0xe0001020", address) && writes("0xe0001028", 0x0d)
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn each_kernels_pointer_is_watched_and_its_threads_are_named() {
    for (name_member, variable, symbol, offset) in KERNELS {
        let folder = program(name_member, variable, "-g");
        let script = folder.swodec(SETUP);
        assert!(
            watches(script.text(), folder.address(symbol) + offset),
            "{symbol}: {}",
            script.text()
        );

        let size = if name_member.ends_with(ARRAY) { 40 } else { 32 };
        let first = folder.address("workers");
        let stream = [first, first + size, first].map(|thread| word(0x8f, thread)).concat();
        let names = |flags| {
            let outcome =
                folder.swodec_on(&format!("threads --elf a.elf --format json {flags}"), &stream);
            columns(&outcome.json()["rows"], &["name"])
        };
        assert_eq!(names("--ram ram@0x20000000"), json!([["sensor"], ["radio"]]), "{symbol}");
        assert_eq!(names(""), json!([["workers[0]"], ["workers[1]"]]), "{symbol}");
    }
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn without_debug_information_the_usual_offset_is_used() {
    let (name_member, variable, symbol, _) = KERNELS[4];
    let folder = program(name_member, variable, "-g0");
    assert!(watches(folder.swodec(SETUP).text(), folder.address(symbol) + 8));
    folder.swodec_on("threads --elf a.elf --ram ram@0x20000000", &[]).says(0, "build with -g");
}

#[test]
fn a_program_with_no_known_kernel_is_refused() {
    let setup = "setup --emit gdb --clock 72M --baud 2M --trace threads";
    swodec(setup, &[]).says(2, "needs --elf");
    swodec(&format!("{setup} --elf demo.elf"), &[]).says(2, "--watch");
    swodec(&format!("{setup} --elf demo.elf --kernel zephyr"), &[])
        .says(2, "_kernel.cpus[0].current");
}
