//! Exported code as a co-simulation unit of FMI 2.0.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Cursor, Write};
use std::process::Command;

use flc_controller::Code;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::error::Error;
use crate::verdict::answer::Verdict;

/// The standard's folder for this system's binaries, and their ending.
const PLATFORM: (&str, &str) = if cfg!(windows) {
    ("win", "dll")
} else if cfg!(target_os = "macos") {
    ("darwin", "dylib")
} else {
    ("linux", "so")
};

#[derive(Clone, Debug)]
pub(super) struct Fmu {
    pub(super) archive: Vec<u8>,
    /// Why it has no binary, if it hasn't.
    pub(super) warning: Option<String>,
}

impl Fmu {
    /// The `name` must have been checked.
    pub(super) fn new(name: &str, code: &Code, verdict: &Verdict) -> Result<Self, Error> {
        let mut hasher = DefaultHasher::new();
        (&code.header, &code.source).hash(&mut hasher);
        let guid = format!("rhogap-{:016x}", hasher.finish());
        let wrapper = include_str!("wrapper.c")
            .replace("@name@", name)
            .replace("@NAME@", &name.to_ascii_uppercase())
            .replace("@guid@", &guid);
        let sources = [
            (format!("{name}.h"), code.header.as_bytes()),
            (format!("{name}.c"), code.source.as_bytes()),
            (format!("{name}_fmu.c"), wrapper.as_bytes()),
        ];
        let (binary, description) = (compile(&sources), description(name, &guid, verdict));

        let mut files = vec![("modelDescription.xml".to_owned(), description.as_bytes())];
        files.extend(sources.iter().map(|(file, text)| (format!("sources/{file}"), *text)));
        let place = format!("binaries/{}{}/{name}.{}", PLATFORM.0, usize::BITS, PLATFORM.1);
        files.extend(binary.as_ref().ok().map(|bytes| (place, &bytes[..])));
        let archive = zipped(&files).map_err(|cause| Error::setting("fmu", cause))?;
        let warning = binary.err().map(|cause| {
            format!("the FMU has only sources, since the C compiler that CC names, or cc, failed: {cause}")
        });
        Ok(Self { archive, warning })
    }
}

/// A shared library, from a header and then its sources.
fn compile(sources: &[(String, &[u8])]) -> io::Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    sources.iter().try_for_each(|(file, text)| std::fs::write(folder.path().join(file), text))?;
    let named = std::env::var("CC").unwrap_or_default();
    let mut words = named.split_whitespace();
    let output = Command::new(words.next().unwrap_or("cc"))
        .args(words)
        .args(["-std=c99", "-O2", "-shared", "-fPIC", "-fvisibility=hidden", "-o", "unit.bin"])
        .args(sources[1..].iter().map(|(file, _)| file))
        .arg("-lm")
        .current_dir(folder.path())
        .output()?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(io::Error::other(complaint.lines().next().unwrap_or("it gave no reason")));
    }
    std::fs::read(folder.path().join("unit.bin"))
}

/// The first file isn't compressed, so that the archive's head shows what wrote it.
fn zipped(files: &[(String, &[u8])]) -> io::Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (index, (path, bytes)) in files.iter().enumerate() {
        let method =
            if index == 0 { CompressionMethod::Stored } else { CompressionMethod::Deflated };
        archive.start_file(path, SimpleFileOptions::default().compression_method(method))?;
        archive.write_all(bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}

/// The variables are the positions, the inputs and the flags. Each one's reference is its place.
fn description(name: &str, guid: &str, verdict: &Verdict) -> String {
    let (chains, task) = (verdict.names.inputs.len(), verdict.task());
    let positions =
        verdict.positions().map(|name| (name.as_str(), "input", r#"<Real start="0"/>"#));
    let inputs = verdict.names.inputs.iter().map(|name| (name.as_str(), "output", "<Real/>"));
    let (mut taken, mut variables) = (Vec::new(), String::new());
    for (place, (name, causality, kind)) in
        positions.chain(inputs).chain([("flags", "output", "<Integer/>")]).enumerate()
    {
        let mut name = escaped(name.trim());
        while name.is_empty() || taken.contains(&name) {
            name.push('_');
        }
        variables += &format!(
            r#"    <ScalarVariable name="{name}" valueReference="{place}" causality="{causality}" variability="discrete">{kind}</ScalarVariable>
"#
        );
        taken.push(name);
    }
    let unknown = |index| format!("      <Unknown index=\"{index}\" dependencies=\"\"/>\n");
    let outputs: String = (chains + 1..=2 * chains + 1).map(unknown).collect();
    let (summary, version) = (escaped(&verdict.to_string()), env!("CARGO_PKG_VERSION"));
    let (duration, period) = (task.duration, task.sampling.rate_and_delay().0.recip());
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="2.0" generationTool="rhogap {version}" modelName="{name}" guid="{guid}" description="{summary}">
  <CoSimulation modelIdentifier="{name}" canHandleVariableCommunicationStepSize="true" canNotUseMemoryManagementFunctions="true">
    <SourceFiles>
      <File name="{name}.c"/>
      <File name="{name}_fmu.c"/>
    </SourceFiles>
  </CoSimulation>
  <DefaultExperiment startTime="0" stopTime="{duration}" stepSize="{period}"/>
  <ModelVariables>
{variables}  </ModelVariables>
  <ModelStructure>
    <Outputs>
{outputs}    </Outputs>
    <InitialUnknowns>
{outputs}    </InitialUnknowns>
  </ModelStructure>
</fmiModelDescription>
"#
    )
}

/// Any text as the value of an attribute, on one line.
fn escaped(text: &str) -> String {
    let one = |letter: char| match letter {
        '&' | '<' | '>' | '"' => format!("&#{};", u32::from(letter)),
        _ if letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}') => " ".into(),
        _ => letter.into(),
    };
    text.chars().map(one).collect()
}
