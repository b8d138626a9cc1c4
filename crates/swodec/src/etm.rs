//! What the commands that read instruction trace share.

use anyhow::{Result, bail};
use swo_analysis::Integrity;
use swo_analysis::instructions::{Observer, Totals, Tracer};
use swo_analysis::symbols::Symbols;
use swo_capture::{Error, Summary};
use swo_etm::Version;

use crate::exit::usage;
use crate::output::note;
use crate::output::trouble::trouble;
use crate::output::units::{count, counts};
use crate::run::Run;
use crate::session::Session;

/// The program to follow the trace through.
pub fn symbols<'a>(session: &'a Session<'_>) -> Result<&'a Symbols> {
    if session.settings.window.is_some() {
        return Err(usage("instruction trace has no times, so --from and --to cannot be used"));
    }
    let missing =
        || usage("instruction trace needs --elf: it says only which way each branch went");
    session.symbols.as_ref().ok_or_else(missing)
}

/// How a run ended.
pub struct End {
    pub totals: Totals,
    summary: Summary,
    failure: Option<Error>,
}

/// Takes the observer out of a run that is over. It fails if there was nothing to observe.
pub fn end<O: Observer>(run: Run<Tracer<'_, O>>) -> Result<(O, End)> {
    let summary = run.summary();
    let totals = run.engine.analysis.totals();
    match (summary.etm, run.failure) {
        (Some((_, Version::V3)), failure) => {
            Ok((run.engine.analysis.observer, End { totals, summary, failure }))
        }
        (Some((_, version)), _) => {
            bail!("{version} is not decoded; only the ETMv3 of Cortex-M3 and M4 is")
        }
        (None, Some(failure)) => Err(failure.into()),
        (None, None) => bail!(
            "no instruction trace was found; it needs the ETM and TPIU frames, which --trace etm \
             switches on, and about 2 KiB; if it is there, add --framing tpiu --source-id 2"
        ),
    }
}

impl End {
    /// Says what is missing, and passes on the source's failure.
    pub fn conclude(self) -> Result<()> {
        let Totals { instructions, unplaced, gaps, mismatches, .. } = self.totals;
        if self.totals.is_elf_mismatch() {
            note(format_args!(
                "the ELF file does not fit this trace, with {} and {unplaced} of {} not placed; give \
                 the very build that was traced",
                count(mismatches, "mismatched place"),
                count(instructions + unplaced, "instruction"),
            ));
        } else if self.totals.has_gaps() {
            let parts = [
                (gaps, "gap"),
                (unplaced, "unplaced instruction"),
                (mismatches, "mismatched place"),
            ];
            note(format_args!(
                "the trace has {}, so a count of zero does not prove that code never ran",
                counts(parts).unwrap_or_default()
            ));
            if mismatches > 0 {
                note(
                    "where trace and code do not match, bytes were lost, or --elf is another build",
                );
            }
        } else if instructions == 0 {
            note("no instruction was traced; check --source-id, and capture for longer");
        }
        if let Some(line) = trouble(&Integrity::default(), &self.summary) {
            note(line);
        }
        self.failure.map_or(Ok(()), |error| Err(error.into()))
    }
}
