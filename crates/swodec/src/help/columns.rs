//! What the output of each command means.

const DOCTOR: &str = "\
Columns:
  packets  How many packets of this kind came
  bytes    How many bytes they took
  share    Those bytes, as a share of the stream
  kind     The kind, as --filter of the listing names it

Each finding under the table has a code, says what was seen, and says what to try.";

const EVENTS: &str = "\
Each line has the time, the time since the line before, and what happened. It is indented by the
handlers that are open. An exit also says how long its handler ran.";

const PROFILE: &str = "\
Columns:
  share    The row's share of all samples
  samples  How often the program counter was found there
  seconds  The time that those samples stand for, if their rate is known
  name     The function, line, file, address or thread

Rows of their own:
  [sleep]    The core was asleep
  [outside]  The address is in no function of the ELF file, or beyond --range
  [suspect]  The sample came just before damage, and may be wrong";

const EXCEPTIONS: &str = "\
Columns:
  no.     The exception's number: 15 is SysTick, and 16 is interrupt 0
  count   How often its handler was entered
  cpu     Its self time, as a share of the whole stream
  total   The sum of its runs, each from entry to exit
  self    The same, without the handlers that interrupted it
  min     Its shortest run
  mean    Its average run
  p99     The length that 99 runs in 100 stay within
  max     Its longest run
  period  The mean time from one entry to the next
  jitter  The standard deviation of that time
  name    The handler

With --runs a line is one run: its time of entry, its total and self, and the period before it.";

const THREADS: &str = "\
Columns:
  share     The thread's self time, as a share of the whole stream
  self      How long it ran, without the handlers that interrupted it
  switches  How often it took over from another thread
  max       Its longest stretch from one switch to the next, with handlers
  max wait  Its longest wait from ready to running; only with --threads orbcode
  address   Where its control block lies
  name      The thread

Rows of their own:
  [handlers]        All exception handlers
  [idle in PendSV]  PendSV ran with no thread to run, which is how ThreadX idles
  [no thread]       The kernel's pointer was NULL
  [unknown]         Before the first switch, and from a gap to the next switch";

const CALLS: &str = "\
Columns:
  share  In the table, self as a share of all that was measured; in the tree, total
  calls  How often the function was entered; - if that was not seen
  self   The time in the function itself; with --etm, its instructions
  total  The same with the functions that it called, and recursion counted once
  name   The function
  tree   The function, indented under its caller";

const INSTRUCTIONS: &str = "\
Columns:
  share     The row's share of all instructions
  executed  Instructions that were carried out
  skipped   Instructions whose condition failed, such as a branch that was not taken
  name      The function, line, file or address

With --path a line has an address and what happened there, indented by the calls that are open.";

const TAGS: &str = "\
Columns:
  tag    The number that the firmware sent
  count  How often it was entered
  share  Its self time, as a share of the whole stream
  self   How long it was the current tag
  total  The same with the tags inside it
  name   Its name from --names. [unknown] is the time across gaps";

const DATA: &str = "\
Each line has the time, whether the variable was read or written, its name and its value. Where the
target sends it, the address of the accessing instruction follows, with its function.";

const COUNTERS: &str = "\
Columns:
  wraps    How often the counter overflowed, which it does at 256
  cycles   The cycles that those wraps stand for
  share    Those cycles, as a share of the whole stream
  counter  What it counts";

const DIFF: &str = "\
Columns:
  old     The row's --field in the first report
  new     The same in the second
  change  New less old. A * marks a change that is beyond sampling error
  name    The row";

/// `None` for a command whose output explains itself.
pub(super) fn of(command: &str) -> Option<&'static str> {
    Some(match command {
        "doctor" => DOCTOR,
        "events" => EVENTS,
        "profile" => PROFILE,
        "exceptions" => EXCEPTIONS,
        "threads" => THREADS,
        "calls" => CALLS,
        "instructions" => INSTRUCTIONS,
        "tags" => TAGS,
        "data" => DATA,
        "counters" => COUNTERS,
        "diff" => DIFF,
        _ => return None,
    })
}
