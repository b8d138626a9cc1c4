//! `--reset` and `--flash`.

use std::os::unix::fs::PermissionsExt;

use super::*;

const BOOT: &str = "text --probe auto --trace auto --until PASS --duration 5s";

impl Run {
    #[track_caller]
    fn shows_only_the_boot(&self, resets: u32) {
        assert_eq!(self.outcome.text(), "PASS at boot\n");
        self.leaves_the_core_running();
        assert_eq!(self.state["resets"], resets);
    }

    #[track_caller]
    fn leaves_the_core_running(&self) {
        assert_eq!([&self.state["halted"], &self.state["can_halt"]], [false, false]);
    }
}

#[test]
#[ignore = "needs umockdev"]
fn a_reset_shows_the_boot_and_nothing_older_on_every_probe() {
    let arguments = format!("{BOOT} --reset");
    for model in DEBUG_PROBES.into_iter().chain(["dap-hid"]) {
        // This chip's reset takes the pin away.
        run(&format!("{model} --chip nrf52840 --slow-reset"), &arguments).shows_only_the_boot(1);
    }
    // A halted core must first run, to show its clock.
    run("dap --halted", &arguments).shows_only_the_boot(2);
}

#[test]
#[ignore = "needs umockdev"]
fn firmware_that_sets_the_pins_rate_at_boot_is_read_at_that_rate() {
    run("stlink-v3 --firmware-traces", &format!("{BOOT} --reset")).shows_only_the_boot(1);
    let listened = run("dap --firmware-traces", "text --probe auto --baud 2M --until PASS --reset");
    listened.shows_only_the_boot(1);
    assert!(listened.writes().iter().all(|write| write.starts_with("e000ed")));
}

#[test]
#[ignore = "needs umockdev"]
fn a_reset_that_goes_wrong_proves_nothing_and_leaves_the_core_running() {
    let arguments = format!("{BOOT} --clock 72M --reset --fail-on panic");
    let uncaught = run("dap --no-catch", &arguments);
    uncaught.outcome.says(1, "the start of its boot may be missing");
    uncaught.leaves_the_core_running();
    for scenario in ["dap --no-reset", "dap --no-reset --slow-reset"] {
        let ignored = run(scenario, &arguments);
        ignored.outcome.says(1, "does not carry out a reset");
        ignored.leaves_the_core_running();
    }

    let sound = run("dap", &arguments);
    let halting = sound.writes().iter().position(|it| it.starts_with("e000edf0")).unwrap();
    for write in halting + 1..=sound.writes().len() {
        run(&format!("dap --fail-write {write}"), &arguments).leaves_the_core_running();
    }
}

#[test]
#[ignore = "needs umockdev"]
fn a_probe_that_comes_back_does_not_reset_again() {
    let replugged = run("dap --unplug-after 2 --replug", &format!("{AUTO} --reset --reconnect"));
    assert_eq!((replugged.outcome.code, &replugged.state["resets"]), (0, &1.into()));
}

#[test]
#[ignore = "needs umockdev"]
fn a_flasher_gets_its_words_and_the_elf_file_with_no_shell() {
    let folder = Folder::new();
    let flash = |command| {
        let call = BOOT.split(' ').chain(["--elf", "demo.elf", "--flash", command]);
        run_program(&folder, "dap", [SWODEC].into_iter().chain(call).collect())
    };
    let flashed = flash("printf [%s] 'a b' $HOME;");
    flashed.shows_only_the_boot(1);
    flashed.outcome.says(0, "[a b][$HOME;][demo.elf]");
    for (command, cause) in [("false", "false failed"), ("no-such-flasher", "cannot run")] {
        let failed = flash(command);
        failed.outcome.says(1, cause);
        assert_eq!(failed.writes(), [""; 0]);
    }
}

#[test]
#[ignore = "needs umockdev"]
fn a_run_that_would_be_refused_flashes_nothing() {
    for (model, flags, code) in
        [("dap", "--chip nrf52840", 1), ("dap", "--watch nothing", 2), ("bmp", "", 1)]
    {
        let folder = Folder::new();
        let refused = run_in(&folder, model, &format!("{BOOT} --elf demo.elf --flash rm {flags}"));
        assert_eq!((refused.outcome.code, folder.path("demo.elf").exists()), (code, true));
    }
}

/// The program is one for this computer, and a script stands in for the flasher.
#[test]
#[ignore = "needs umockdev"]
fn the_manuals_runner_serves_cargo_run_and_cargo_test() {
    let folder = Folder::new();
    let recipes = String::from_utf8(read("docs/recipes.md")).unwrap();
    let runner = recipes.lines().find(|line| line.starts_with("runner = ")).unwrap();
    for part in ["src", ".cargo", "bin"] {
        std::fs::create_dir(folder.path(part)).unwrap();
    }
    folder.write(".cargo/config.toml", format!("[target.'cfg(unix)']\n{runner}"));
    folder.write("Cargo.toml", "[package]\nname = 'blinky'\nedition = '2024'\n[workspace]");
    folder.write("src/main.rs", "fn main() {}");
    folder.write("bin/probe-rs", "#!/bin/sh\necho flashed $*");
    std::fs::set_permissions(folder.path("bin/probe-rs"), PermissionsExt::from_mode(0o755))
        .unwrap();
    // Cargo runs its runner as a child, and the pretend probe serves only its own.
    let tool = root().join("crates/swodec/tests/fakeusb");
    let wrapper =
        format!("#!/bin/sh\nexec python3 -B '{}' dap -- '{SWODEC}' \"$@\"", tool.display());
    folder.write("bin/swodec", wrapper);
    std::fs::set_permissions(folder.path("bin/swodec"), PermissionsExt::from_mode(0o755)).unwrap();
    folder.swodec("init").says(0, "wrote swodec.toml");

    let path = format!("{}:{}", folder.path("bin").display(), std::env::var("PATH").unwrap());
    for (action, program) in [("run", "debug/blinky"), ("test", "debug/deps/blinky-")] {
        let mut cargo = folder.command(env!("CARGO"), action);
        cargo.env("PATH", &path).env_remove("CARGO_TARGET_DIR").stdin(std::process::Stdio::piped());
        let outcome = Outcome::from(cargo.output().unwrap());
        assert!(outcome.text().contains("PASS at boot"));
        let flashed = outcome.stderr.lines().find(|line| line.starts_with("flashed download"));
        assert!(flashed.unwrap().contains(program));
    }
}
