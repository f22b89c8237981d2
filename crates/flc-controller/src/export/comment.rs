//! Any text as the inside of a C comment.

const WIDTH: usize = 96;
/// A longer word is cut short.
const LONGEST_WORD: usize = 200;

/// Lines that start with ` * `. The first goes on with `lead`, and the others with as many spaces.
pub(super) fn paragraph(lead: &str, text: &str) -> String {
    let mut lines = vec![format!(" * {lead}")];
    let indent = format!(" * {}", " ".repeat(lead.len()));
    for word in text.split_whitespace().map(harmless) {
        match lines.last_mut() {
            Some(line) if line.len() == indent.len() => *line += &word,
            Some(line) if line.len() + word.len() < WIDTH => *line += &format!(" {word}"),
            _ => lines.push(format!("{indent}{word}")),
        }
    }
    lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
}

/// The word with nothing that could open or close a comment, join lines, make a trigraph or hide text.
fn harmless(word: &str) -> String {
    let mut safe = String::new();
    for letter in word.chars().take(LONGEST_WORD) {
        if matches!(
            (safe.chars().next_back(), letter),
            (Some('*'), '/') | (Some('/'), '*') | (Some('?'), '?')
        ) {
            safe.push(' ');
        }
        match letter {
            '≤' => safe += "<=",
            '\\' => safe.push('_'),
            _ if letter.is_ascii_graphic() || letter.is_alphanumeric() => safe.push(letter),
            _ => safe.push('_'),
        }
    }
    if word.chars().count() > LONGEST_WORD { safe + "..." } else { safe }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn no_text_leaves_the_comment(text in "[*/?\\\\\n\r\0\u{202e} a#]{0,300}") {
            let comment = paragraph("- ", &text);
            prop_assert!(comment.lines().all(|line| line.starts_with(" * -") || line.starts_with(" *   ")));
            for breach in ["*/", "/*", "??", "\\", "\r", "\0", "\u{202e}"] {
                prop_assert!(!comment.contains(breach));
            }
        }
    }
}
