//! The `rhogap` command, as a function that any program can call.

mod advise;
mod certify;
mod check;
mod demo;
mod export;
mod fit;
mod gaps;
mod ldm;
mod output;
mod predict;
mod progress;
mod question;
mod select;
mod simulate;
mod source;
mod task;
mod tune;
mod values;

use std::ffi::OsString;
use std::io::Write;

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::Error;
use output::{Answer, Output};

/// From a measured log to a certified tracking bound.
#[derive(Parser)]
#[command(name = "rhogap", bin_name = "rhogap", version)]
#[command(
    after_help = "Exit status: 0 for success, 1 when the answer is no, 2 for bad usage or input."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object in place of the summary
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Arguments),
    Fit(fit::Arguments),
    Predict(predict::Arguments),
    Certify(certify::Arguments),
    Simulate(simulate::Arguments),
    Tune(tune::Arguments),
    Export(export::Arguments),
    Check(check::Arguments),
    Ldm(ldm::Arguments),
    Gaps(gaps::Arguments),
    Advise(advise::Arguments),
    Select(select::Arguments),
}

/// Runs the command, and returns its exit status. The first argument is the program's name.
///
/// The status is 0 for success, 1 when the answer is no, and 2 for bad usage or input.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    let Arguments { command, json } = match parse(arguments) {
        Ok(arguments) => arguments,
        Err(message) => {
            // There is nowhere left to report a failure to print.
            let _ = message.print();
            return if message.use_stderr() { 2 } else { 0 };
        }
    };
    let output = Output { json };
    let result = match command {
        Command::Demo(arguments) => arguments.run(output),
        Command::Fit(arguments) => arguments.run(output),
        Command::Predict(arguments) => arguments.run(output),
        Command::Certify(arguments) => arguments.run(output),
        Command::Simulate(arguments) => arguments.run(output),
        Command::Tune(arguments) => arguments.run(output),
        Command::Export(arguments) => arguments.run(output),
        Command::Check(arguments) => arguments.run(output),
        Command::Ldm(arguments) => arguments.run(output),
        Command::Gaps(arguments) => arguments.run(output),
        Command::Advise(arguments) => arguments.run(output),
        Command::Select(arguments) => arguments.run(output),
    };
    let result = result.or_else(|error| match error {
        Error::Refused(refusal) => output.refuse(&refusal.summary(), &refusal),
        error => Err(error),
    });
    match result {
        Ok(Answer::Yes) => 0,
        Ok(Answer::No) => 1,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {}", with_flag(&error));
            2
        }
    }
}

fn parse(
    arguments: impl IntoIterator<Item = impl Into<OsString>>,
) -> Result<Arguments, clap::Error> {
    let words: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
    let mut command = with_negative_values(Arguments::command());
    // Values may start with a minus, so a forgotten one would swallow the next flag.
    let is_flag = |word: &OsString| word.as_encoded_bytes().starts_with(b"--");
    if let Some(pair) =
        words.windows(2).find(|pair| is_flag(&pair[1]) && takes_value(&command, &pair[0]))
    {
        let problem =
            format!("{} needs a value, but {} follows it", pair[0].display(), pair[1].display());
        return Err(command.error(ErrorKind::InvalidValue, problem));
    }
    Arguments::from_arg_matches(&command.try_get_matches_from(words)?)
}

fn takes_value(command: &clap::Command, word: &OsString) -> bool {
    let name = word.to_str().and_then(|word| word.strip_prefix("--"));
    let is_it = |flag: &clap::Arg| flag.get_long() == name && flag.get_action().takes_values();
    name.is_some()
        && (command.get_arguments().any(is_it)
            || command.get_subcommands().any(|inner| takes_value(inner, word)))
}

/// Lets the value of every flag start with a minus, as in `--f -sin(x1)`.
fn with_negative_values(command: clap::Command) -> clap::Command {
    command.mut_subcommands(with_negative_values).mut_args(|flag| {
        let takes_value = !flag.is_positional() && flag.get_action().takes_values();
        if takes_value { flag.allow_hyphen_values(true) } else { flag }
    })
}

fn with_flag(error: &Error) -> String {
    match error {
        Error::Setting { name, problem } => format!("--{}: {problem}", name.replace('_', "-")),
        other => other.to_string(),
    }
}
