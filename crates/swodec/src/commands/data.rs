//! `swodec data`: one record for each watched access.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;
use swo::Size;
use swo_analysis::data::{Access, Data, Part, Variables};
use swo_analysis::symbols::Symbols;
use swo_analysis::{Settings, Timed, Value, ValueType};

use crate::args::{TableFormat, TraceArgs, VariableArgs};
use crate::output::{json_line, note, print, safe, table, units};
use crate::run::MORE;
use crate::session::{Pace, Session};

const COLUMNS: [&str; 9] =
    ["time", "comparator", "write", "size", "value", "pc", "address", "name", "function"];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    variables: VariableArgs,
    /// Lines of text, one JSON object a line, or CSV
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    trace_args: TraceArgs,
}

#[derive(Serialize)]
struct Record<'a> {
    time: Option<u64>,
    comparator: u8,
    write: Option<bool>,
    size: Option<Size>,
    value: Option<Value>,
    pc: Option<u32>,
    address: Option<u32>,
    name: Option<&'a str>,
    function: Option<&'a str>,
    raw: Option<u32>,
    pc_size: Option<Size>,
    address_size: Option<Size>,
    delayed: Option<bool>,
}

impl<'a> Record<'a> {
    fn new(access: &Access, variables: &'a Variables, symbols: Option<&'a Symbols>) -> Self {
        let (bits, size) = (|part: Part| part.value, |part: Part| part.size);
        let whole_pc = access.pc.filter(|pc| pc.size == Size::Word);
        Self {
            time: access.time.map(|time| time.cycles),
            comparator: access.comparator,
            write: access.write,
            size: access.value.map(size),
            value: variables.value(access),
            pc: access.pc.map(bits),
            address: access.address.map(bits),
            name: variables.0[usize::from(access.comparator)].name.as_deref(),
            function: whole_pc.and_then(|pc| Some(symbols?.function(pc.value.into())?.name())),
            raw: access.value.map(bits),
            pc_size: access.pc.map(size),
            address_size: access.address.map(size),
            delayed: access.time.map(|time| time.delayed),
        }
    }

    fn write_text(
        &self,
        out: &mut dyn Write,
        variables: &Variables,
        settings: &Settings,
    ) -> io::Result<()> {
        let verb = self.write.map_or("access", |write| if write { "write " } else { "read  " });
        let (time, name) = (units::moment(self.time, settings), variables.name(self.comparator));
        write!(out, "{time}  {verb} {}", safe::printable(&name))?;
        if let Some(value) = self.value {
            write!(out, " = {value}")?;
        }
        for (label, bits, size) in
            [("pc", self.pc, self.pc_size), ("address", self.address, self.address_size)]
        {
            if let Some((bits, size)) = bits.zip(size) {
                let low = if size == Size::Word { "" } else { " ends in" };
                write!(out, "  {label}{low} {}", ValueType::Hex.read(bits, size))?;
            }
        }
        match self.function {
            Some(function) => writeln!(out, " in {}", safe::printable(function)),
            None => writeln!(out),
        }
    }
}

pub fn run(args: Args) -> Result<()> {
    let session = Session::new(&args.trace_args)?;
    let (settings, variables) =
        (session.settings, args.variables.variables(&args.trace_args.target));
    let mut run =
        session.start(Timed::new(Data::new(), settings), Pace::Streaming, session.inputs(None))?;
    if args.format == TableFormat::Csv {
        print(|out| table::csv_header(out, &COLUMNS))?;
    }
    run.stream(|timed| {
        let accesses = timed.analysis.drain();
        let mut records =
            accesses.map(|access| Record::new(&access, &variables, session.symbols.as_ref()));
        print(|out| match args.format {
            TableFormat::Text => {
                records.try_for_each(|record| record.write_text(out, &variables, &settings))
            }
            TableFormat::Json => records.try_for_each(|record| json_line(out, &record)),
            TableFormat::Csv => table::csv_rows(out, &COLUMNS, records),
        })?;
        MORE
    })?;

    let tally = run.pipeline.consumer.analysis.tally();
    if tally.accesses + tally.dropped == 0 {
        note("no watched access; set a DWT comparator up, as --watch does");
    } else if tally.untimed + tally.delayed + tally.dropped > 0 {
        note(format_args!(
            "accesses: {} in all, {} with no time, {} on delayed timestamps; {} left out as suspect",
            tally.accesses,
            tally.untimed,
            tally.delayed,
            units::count(tally.dropped, "packet"),
        ));
    }
    run.conclude()
}
