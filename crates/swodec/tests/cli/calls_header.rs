//! `swo_calls.h`, against real compilers.

use serde_json::{Value, json};

use crate::support::*;

const STRICT: &str = "-Wall -Wextra -Werror -finstrument-functions";

fn folder_with_header() -> Folder {
    let folder = Folder::new();
    folder.write("swo_calls.h", read("examples/firmware/swo_calls.h"));
    folder
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn the_hooks_link_from_c_and_cpp_and_do_not_report_themselves() {
    let folder = folder_with_header();
    folder.write("hooks.c", "#include \"swo_calls.h\"\n");
    folder.write("user.c", "void work(void) {}\n");
    for core in ["m3", "m4", "m33"] {
        for build in ["-xc -O0", "-xc -O2", "-xc++ -O2 -fno-exceptions"] {
            let flags = format!("-mcpu=cortex-{core} -mthumb -ffreestanding {STRICT} {build}");
            let compiled = folder.tool("arm-none-eabi-gcc", &format!("{flags} -S hooks.c -o -"));
            let assembly = compiled.text();
            assert!(assembly.contains("msr primask") && !assembly.contains("cpsie"), "{flags}");
            assert!(!assembly.contains("\tbl\t__cyg_profile"), "{flags}");
            // The header may be in more than one file.
            let link = format!("{flags} -nostdlib -Wl,-e,0 user.c hooks.c hooks.c -o a.elf");
            folder.tool("arm-none-eabi-gcc", &link).text();
        }
    }
}

#[test]
#[ignore = "needs gcc and g++"]
fn the_hooks_real_writes_give_exact_counts_and_cycles() {
    let folder = folder_with_header();
    folder.write("host.c", include_str!("calls_host.c"));
    for (compiler, port, choice) in [("gcc", 30, ""), ("g++", 7, "-DSWO_CALLS_PORT=7")] {
        // As on a Cortex-M, functions must lie at even addresses below 0x40000000.
        let layout = "-no-pie -falign-functions=2";
        let build = format!("{STRICT} {layout} -DEXPECTED_PORT={port} {choice} host.c -o host");
        folder.tool(compiler, &build).text();
        let host = folder.tool("sh", "-c ./host");
        assert_eq!(host.code, 0, "{}", host.stderr);

        let command = format!("calls --elf host --trust-elf --port {port} --format json");
        let calls = folder.swodec_on(&command, &host.stdout);
        // C++ names end in their parameters.
        let report: Value = serde_json::from_str(&calls.text().replace("()", "")).unwrap();
        assert_eq!(
            columns(&report["rows"], &["name", "count", "self", "total"]),
            json!([
                ["trunk", 1, 1000, 1380],
                ["branch", 3, 300, 360],
                ["leaf", 8, 80, 80],
                ["main", 0, 0, 1380]
            ])
        );
        assert_eq!(
            columns(&report["arcs"], &["caller", "callee", "count"]),
            json!([
                ["branch", "leaf", 6],
                ["trunk", "branch", 3],
                ["trunk", "leaf", 2],
                ["main", "trunk", 1]
            ])
        );
        assert_eq!(report["lost"], 0);
    }
}
