//! Measuring and wrapping text.

/// Unicode keeps these two for a program's own use, so no user's text is taken for markup.
pub(crate) const SUBSCRIPT_MARKS: [char; 2] = ['\u{fdd0}', '\u{fdd1}'];

pub(crate) const TICK_SIZE: f64 = 11.0;
pub(crate) const LABEL_SIZE: f64 = 12.0;
pub(crate) const TITLE_SIZE: f64 = 13.0;
/// The distance between baselines, as a share of the font size.
pub(crate) const LEADING: f64 = 1.35;
/// From the middle of a digit down to its baseline, as a share of the font size.
pub(crate) const MIDDLE: f64 = 0.36;

/// Marks `text` as a subscript in a title or a label: `format!("ρ{}", subscript("f"))`.
pub fn subscript(text: &str) -> String {
    format!("{}{text}{}", SUBSCRIPT_MARKS[0], SUBSCRIPT_MARKS[1])
}

/// An estimate for DejaVu Sans, which is wider than the fonts that a browser falls back on.
pub(crate) fn width(text: &str, size: f64) -> f64 {
    let advance = |c| match c {
        _ if SUBSCRIPT_MARKS.contains(&c) => 0.0,
        ' ' | '.' | ',' | ':' | ';' | '|' | 'i' | 'j' | 'l' | 'I' => 0.32,
        '(' | ')' | '[' | ']' | '/' | '-' | 'f' | 'r' | 't' | '¹' | '²' | '³' | '⁰'..='⁹' => {
            0.41
        }
        'm' | 'w' | 'M' | 'W' | '%' | '@' | '\u{2e80}'.. => 1.0,
        '+' | '=' | '<' | '>' | '×' | '∀'..='⋿' => 0.84,
        'A'..='Z' => 0.72,
        _ => 0.64,
    };
    size * text.chars().map(advance).sum::<f64>()
}

/// Lines no wider than `room`, broken at spaces where there are any. Empty text has no lines.
pub(crate) fn wrap(text: &str, size: f64, room: f64) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    for c in text.chars() {
        if c != ' ' && !line.is_empty() && width(&format!("{line}{c}"), size) > room {
            let rest = line.split_off(line.rfind(' ').map_or(line.len(), |space| space + 1));
            lines.push(std::mem::replace(&mut line, rest));
        }
        // XML forbids most control characters, even when escaped.
        line.push(if c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}') { ' ' } else { c });
    }
    lines.extend((!line.is_empty()).then_some(line));
    lines
}

/// The height of wrapped lines.
pub(crate) fn height(lines: &[String], size: f64) -> f64 {
    lines.len() as f64 * size * LEADING
}
