//! `swodec events`.

use serde_json::json;

use crate::support::*;

#[test]
fn the_story_is_in_order_of_time_and_indented_by_nesting() {
    let story = swodec("events --clock 1M --comparator 0=speed", &nested_story());
    let expected = "  \
  0.000050 s              tag   tag 1
  0.000050 s          +0  text  ab
  0.000100 s   +50.00 us  enter SysTick
  0.000200 s  +100.00 us    enter External interrupt 0
  0.000220 s   +20.00 us      data  write  speed = 7
  0.000250 s   +30.00 us    exit  External interrupt 0 (50.00 us)
  0.000300 s   +50.00 us    text  cd
  0.000400 s  +100.00 us  exit  SysTick (300.00 us)
  0.000406 s    +6.00 us  enter External interrupt 1, behind SysTick
  0.000500 s   +94.00 us  exit  External interrupt 1 (94.00 us)
  0.000600 s  +100.00 us  tag   tag 0 (resumed)
";
    assert_eq!(story.text(), expected);
}

#[test]
fn kinds_are_chosen_and_have_their_fields() {
    let lines = swodec("events --format json --show sample,return", &nested_story()).json_lines();
    assert_eq!(
        columns(&lines.into(), &["time", "kind", "name", "number", "pc"]),
        json!([
            [150, "sample", "0x08000200", null, 0x0800_0200],
            [256, "return", "SysTick", 15, null],
            [506, "return", "Thread", 0, null],
            [700, "sample", "sleep", null, null],
        ])
    );
    swodec("events --show exits", b"").says(2, "use: enter exit");
}

#[test]
fn a_gap_is_told_and_no_run_is_timed_across_it() {
    let input = timed(&[(10, "0e0f10"), (20, "70"), (30, "0e0f20 011b 0163 010a")]);
    let lines = swodec("events --format json", &input).json_lines();
    assert_eq!(
        columns(&lines.into(), &["kind", "name", "total"]),
        json!([
            ["enter", "SysTick", null],
            ["gap", "overflow", null],
            ["exit", "SysTick", null],
            ["text", "port 0", null]
        ])
    );
    assert!(swodec("events", &input).text().ends_with("text  \\x1bc\n"));
}

#[test]
fn the_listing_points_to_the_story() {
    let listing = swodec("--clock 72M", &hex("1500"));
    listing.says(0, "`swodec events`");
    assert_eq!(listing.text(), "Periodic PC sleep\n");
    swodec("--to 5", b"").says(2, "`swodec events` takes");
}

#[test]
#[ignore = "needs SWODEC_SHARED"]
fn the_story_and_the_runs_of_an_rtos_are_the_boards_truth() {
    let truth: serde_json::Value =
        serde_json::from_slice(&shared("firmware/freertos.json")).unwrap();
    let input = shared("firmware/freertos.swo");
    let story = swodec("events --format json", &input).json_lines();
    let runs = swodec("exceptions --runs --format json", &input).json_lines();
    assert!(story.is_sorted_by_key(|line| line["time"].as_u64()));
    for (number, expected) in truth["exceptions"].as_object().unwrap() {
        for (lines, field) in
            [(&story, "total"), (&story, "self"), (&runs, "total"), (&runs, "self")]
        {
            let own = lines.iter().filter(|line| line["number"].as_u64() == number.parse().ok());
            let sum: u64 = own.filter_map(|line| line[field].as_u64()).sum();
            assert_eq!(sum, expected[field], "{field} of {number}");
        }
    }
    let writes = story.iter().filter(|line| line["kind"] == "data").map(|line| &line["time"]);
    assert!(writes.eq(truth["pointer_writes"].as_array().unwrap().iter().map(|write| &write[0])));
}
