//! What serial monitors add to a line: a time stamp before it, and a label before each value.

/// Splits `10:15:00.020 -> rest`, `10:15:00.020 > rest` or `[10:15:00.020] rest`.
pub(super) fn split_stamp(line: &[u8]) -> Option<(&[u8], &[u8])> {
    const ENDINGS: [&[u8]; 3] = [b"->", b">", b"]"];
    let line = line.strip_prefix(b"[").unwrap_or(line);
    let in_stamp = |at: usize| {
        line[at].is_ascii_digit()
            || b":. ".contains(&line[at])
            || (line[at] == b'-' && !line[at..].starts_with(b"->"))
    };
    let (stamp, rest) = line.split_at((0..line.len()).find(|&at| !in_stamp(at))?);
    let rest = ENDINGS.iter().find_map(|ending| rest.strip_prefix(*ending))?;
    stamp.contains(&b':').then_some((stamp.trim_ascii(), rest.trim_ascii()))
}

/// The pairs of `angle:0.1, torque = 2 Nm`, or of a flat JSON object. `None` for any other line.
pub(super) fn labelled_values(line: &[u8]) -> Option<Vec<(&str, &str)>> {
    const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];
    let has_digit = |text: &str| text.contains(|c: char| c.is_ascii_digit());
    let (mut rest, mut pairs) = (str::from_utf8(line).ok()?, Vec::new());
    while let Some((before, after)) = rest.split_once([':', '=']) {
        let (unit, label) = before.rsplit_once(SEPARATORS).unwrap_or(("", before));
        let label = label.trim_matches([' ', '>', '{', '"']);
        if has_digit(unit) || !label.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            return None;
        }
        let after = after.trim_start();
        // A comma before a digit is inside the value.
        let ends_value = |&(at, mark): &(usize, char)| match mark {
            ',' => !after[at + 1..].starts_with(|c: char| c.is_ascii_digit()),
            _ => SEPARATORS.contains(&mark) || mark == ' ' || mark == '}',
        };
        let end = after.char_indices().find(ends_value).map_or(after.len(), |(at, _)| at);
        pairs.push((label, &after[..end]));
        rest = &after[end..];
    }
    (!pairs.is_empty() && !has_digit(rest)).then_some(pairs)
}
