//! Cutting a URDF down to what the dynamics need.
//!
//! Published files are often wrong in their meshes and materials, which must not stop them being read.

use quick_xml::events::Event;
use quick_xml::{Reader, Writer};

use crate::error::UrdfError;

/// The size of the largest URDF that is read.
pub const MAX_URDF_BYTES: usize = 16 << 20;
const MAX_DEPTH: usize = 64;
const MAX_ELEMENTS: usize = 100_000;

/// The elements that are kept inside each one that is.
fn children(parent: &[u8]) -> &'static [&'static str] {
    match parent {
        b"" => &["robot"],
        b"robot" => &["link", "joint"],
        b"link" => &["inertial"],
        b"inertial" => &["origin", "mass", "inertia"],
        b"joint" => &["origin", "parent", "child", "axis", "limit", "dynamics", "mimic"],
        _ => &[],
    }
}

pub(crate) fn malformed(problem: impl ToString) -> UrdfError {
    UrdfError::Malformed { problem: problem.to_string() }
}

pub(crate) fn essentials(text: &str) -> Result<String, UrdfError> {
    let within = |count: usize, limit: usize, what| {
        if count <= limit { Ok(()) } else { Err(UrdfError::TooLarge { what, limit }) }
    };
    within(text.len(), MAX_URDF_BYTES, "bytes")?;
    let (mut reader, mut writer) = (Reader::from_str(text), Writer::new(Vec::new()));
    reader.config_mut().expand_empty_elements = true;
    // The name of each open element, if it is kept.
    let (mut open, mut count) = (vec![Some("")], 0);
    loop {
        let event = reader.read_event().map_err(|cause| {
            let before = text.bytes().take(reader.error_position() as usize);
            malformed(format!("line {}: {cause}", 1 + before.filter(|&byte| byte == b'\n').count()))
        })?;
        let is_kept = match &event {
            Event::Eof => break,
            Event::Start(element) => {
                let wanted = open.last().copied().flatten().map(str::as_bytes).map(children);
                let is_it = |name: &&&str| name.as_bytes() == element.name().as_ref();
                let kept = wanted.and_then(|names| names.iter().find(is_it)).copied();
                let is_macro = |pair: &[u8]| pair == b"${" || pair == b"$(";
                if element.name().as_ref().starts_with(b"xacro:")
                    || (kept.is_some() && open.len() > 1 && element.windows(2).any(is_macro))
                {
                    return Err(UrdfError::Xacro);
                }
                open.push(kept);
                count += usize::from(kept.is_some());
                within(open.len() - 1, MAX_DEPTH, "nested elements")?;
                within(count, MAX_ELEMENTS, "elements")?;
                kept.is_some()
            }
            Event::End(_) => open.pop().flatten().is_some(),
            _ => false,
        };
        if is_kept {
            writer.write_event(event).map_err(malformed)?;
        }
    }
    match (count, open.len()) {
        (0, _) => Err(malformed("it has no <robot>")),
        (_, 1) => String::from_utf8(writer.into_inner()).map_err(malformed),
        _ => Err(malformed("it ends before its elements are closed")),
    }
}
