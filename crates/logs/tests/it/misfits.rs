//! Text in which not every line is a row of data.

use logs::{Change, ReadError};

use crate::support::{counts, run};

const ROWS: usize = 60;

fn rows(range: std::ops::Range<usize>, line: impl Fn(f64, f64) -> String) -> String {
    range.map(|row| line(row as f64 / 4.0, 7.5 - row as f64) + "\n").collect()
}

fn plain(range: std::ops::Range<usize>) -> String {
    rows(range, |t, q| format!("{t},{q},1.5"))
}

/// The columns must be the times and positions of [`rows`], and exactly these rows must be skipped.
#[track_caller]
fn check(text: &str, columns: [&str; 2], skipped: &[(Change, usize)]) {
    let table = run(text, &columns).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let expected: Vec<_> = (0..ROWS).flat_map(|row| [row as f64 / 4.0, 7.5 - row as f64]).collect();
    assert_eq!(
        table.rows(&columns).unwrap_or_else(|error| panic!("{error}\n{text}")),
        expected,
        "{text}"
    );
    assert_eq!(counts(table.notes()), skipped, "{text}");
}

#[test]
fn the_names_say_which_row_is_the_header() {
    let settings = "gain,1,2\n".repeat(500);
    for (above, skipped) in [
        ("t,q,u\nSecond,Radian,Ampere\n", 1),
        ("t,q,u\nfloat,double,int\nunit,none,none\n", 2),
        ("Bench,run two,left\nt,q,u\nCalibrating, please wait\n", 2),
        ("Channels,t,q,u\n1,2,3\n4,5,6\n7,8,9\n1,2,3\n4,5,6\nt,q,u\n", 6),
        ("Time,10:00:00,10:00:00\nSamples,60,60\nt,q,u,Comment\n", 2),
        ("t,q,u\nOffset,0,0\nScale,1,1\n", 2),
        (&format!("{settings}t,q,u\n"), 500),
    ] {
        let text = above.to_owned() + &plain(0..ROWS);
        // Two rows have the names, and only one has their places.
        if !above.starts_with("Channels") {
            check(&text, ["1", "2"], &[(Change::Preamble, skipped)]);
        }
        check(&text, ["t", "q"], &[(Change::Preamble, skipped)]);
    }
}

#[test]
fn rs_row_names_have_no_header() {
    let quoted = rows(0..ROWS, |t, q| format!("\"{}\" {t} {q}", 100.0 - 8.0 * t));
    check(&format!("\"t\" \"q\"\n{quoted}"), ["t", "q"], &[]);
    let worded = rows(0..ROWS, |t, q| format!("\"r{t}\" {t} {q} \"on\""));
    check(&format!("\"t\" \"q\" \"mode\"\n{worded}"), ["t", "q"], &[]);
    let counted = rows(0..ROWS, |t, q| format!("{}\t{t}\t{q}", 4.0 * t + 1.0));
    check(&format!("t\tq\n{counted}"), ["t", "q"], &[]);
    let unnamed_last = format!("t,q\n{}", plain(0..ROWS));
    assert!(matches!(run(unnamed_last, &["t", "q"]), Err(ReadError::RowWidth { line: 2, .. })));
}

#[test]
fn rows_that_do_not_fit_are_skipped_and_counted() {
    use Change::{Comment, CutShort, Empty, Text, TooLong};
    for (middle, end, skipped) in [
        ("", "15,-5", &[(CutShort, 1)][..]),
        ("", "15\n", &[(CutShort, 1)]),
        ("", "Done\n", &[(Text, 1)]),
        ("", "Max,1,2\nMin,0,0\n", &[(Text, 2)]),
        ("t,q,u\n", "", &[(Text, 1)]),
        ("7.5,-2\nBooting, v1.2\nt,q,u\n", "", &[(CutShort, 1), (Text, 2)]),
        ("7.5,-2\n", "", &[(CutShort, 1)]),
        ("7.5,-22.5,1.57.75,-23.5,1.5\n", "", &[(TooLong, 1)]),
        ("# paused\n,,\n\n", "", &[(Comment, 1), (Empty, 1)]),
    ] {
        let text = format!("t,q,u\n{}{middle}{}{end}", plain(0..30), plain(30..ROWS));
        check(&text, ["t", "q"], skipped);
    }
}

#[test]
fn a_bad_value_in_a_row_that_fits_is_still_an_error() {
    let sparse = rows(1..ROWS, |t, q| format!("{t},{q},"));
    let table = run(format!("t,q,u\nabout 0,1,2\n{sparse}"), &["t", "q"]).unwrap();
    assert!(matches!(table.column("t"), Err(ReadError::NotANumber { line: 2, .. })));
    let first = run(format!("t,q,u\nabout 0,1,2\n{}", plain(1..ROWS)), &["t", "q"]).unwrap();
    assert!(matches!(first.column("t"), Err(ReadError::NotANumber { line: 2, .. })));
    for bad in ["7.5,oops,1", "oops,2,1", "NaN,NaN,NaN"] {
        let table = run(format!("t,q,u\n{}{bad}\n{}", plain(0..30), plain(30..ROWS)), &["t", "q"]);
        let error = table.unwrap().rows(&["t", "q"]).unwrap_err();
        assert!(matches!(error, ReadError::NotANumber { line: 32, .. }), "{bad}: {error}");
    }
}

#[test]
fn what_nobody_asks_for_does_not_matter() {
    let remarks = rows(0..ROWS, |t, q| {
        format!("{t},{q},{}", if q > 0.0 { "slow, then 2, fast" } else { "ok" })
    });
    check(&format!("t,q,remark\n{remarks}"), ["t", "q"], &[]);
    let ends_early = rows(5..ROWS, |t, q| format!("{t},{q}"));
    check(&format!("t,q,u\n{}{ends_early}", plain(0..5)), ["t", "q"], &[]);
}

#[test]
fn a_serial_monitors_stamps_and_labels_are_read() {
    type Line = fn(f64, f64) -> String;
    let forms: [(&str, Line); 9] = [
        ("10:15:00.000 -> t,q\n", |t, q| format!("10:15:00.020 -> {t},{q}")),
        ("10:15:00.000 -> t q\n", |t, q| format!("10:15:00.020 -> {t} {q}")),
        ("10:15:00.000 > t,q\n", |t, q| format!("10:15:00.020 > {t},{q}")),
        ("[10:15:00] t q\n", |t, q| format!("[10:15:00.020] {t} {q}")),
        ("", |t, q| format!("t:{t},q:{q}")),
        ("", |t, q| format!("t = {t} s, q = {q} rad")),
        ("", |t, q| format!("10:15:00.020 -> t: {t} q: {q}")),
        ("", |t, q| format!("q:{q};\tt:{t}").replace('.', ",")),
        ("", |t, q| format!("{{\"t\": {t}, \"mode\": \"run\", \"q\": {q}}}")),
    ];
    for (header, line) in forms {
        check(&(header.to_owned() + &rows(0..ROWS, line)), ["t", "q"], &[]);
    }
    let stamped = rows(0..ROWS, |t, q| format!("00:00:{t:06.3} -> {q}"));
    check(&stamped, ["time", "1"], &[]);
}
