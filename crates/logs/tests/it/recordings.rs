//! Channels put in order and joined by time.

use logs::{Change, Channels, ReadError, Recording, Signals, Span, Times, Timing};
use proptest::prelude::*;

use crate::support::{counts, runs, seeded};

const ROWS: usize = 200;

fn angle(t: f64) -> f64 {
    (t / 9.0).sin() + 0.3 * (t / 4.0).cos()
}

fn torque(row: usize) -> f64 {
    (row / 5 * 7 % 11) as f64
}

fn lines(
    header: &str,
    rows: impl IntoIterator<Item = usize>,
    line: impl Fn(f64, usize) -> String,
) -> String {
    rows.into_iter().fold(format!("{header}\n"), |text, row| text + &line(row as f64, row) + "\n")
}

fn whole(rows: impl IntoIterator<Item = usize>) -> String {
    lines("t,q,u", rows, |t, row| format!("{t},{},{}", angle(t), torque(row)))
}

fn record_with(
    files: &[&str],
    positions: &[&str],
    timing: Option<Timing>,
    span: Span,
) -> Result<Recording, ReadError> {
    let clocks = if let Some(Timing::Column(clocks)) = timing { vec![clocks] } else { Vec::new() };
    let table = runs(files, &[positions, &["u"]].concat(), &clocks)?.remove(0);
    let positions: Vec<String> = positions.iter().map(|&name| name.into()).collect();
    Signals::new(&table, Channels { positions: &positions, inputs: &["u".into()], timing, span })?
        .recording()
}

fn record(files: &[&str]) -> Result<Recording, ReadError> {
    record_with(files, &["q"], None, Span::default())
}

#[track_caller]
fn assert_clean(found: &Recording, changes: &[(Change, usize)]) {
    let times: Vec<f64> = (0..ROWS).map(|row| row as f64).collect();
    assert_eq!(found.positions, [times.iter().copied().map(angle).collect::<Vec<_>>()]);
    assert_eq!(found.inputs, [(0..ROWS).map(torque).collect::<Vec<_>>()]);
    assert_eq!(found.times, Times::Stamps(times));
    assert_eq!(counts(&found.notes), changes);
}

#[test]
fn every_layout_of_two_channels_gives_the_same_recording() {
    use Change::{Held, NoPosition, Repeated, Reversed};
    assert_clean(&record(&[&whole(0..ROWS)]).unwrap(), &[]);
    assert_clean(&record(&[&whole((0..ROWS).rev())]).unwrap(), &[(Reversed, ROWS)]);

    let late_block = whole((0..50).chain(80..120).chain(50..80).chain(120..ROWS));
    assert_clean(&record(&[&late_block]).unwrap(), &[(Change::Sorted, 70)]);

    let on_change = |row| if row % 5 == 0 { torque(row).to_string() } else { String::new() };
    let changes = lines("t,q,u", 0..ROWS, |t, row| format!("{t},{},{}", angle(t), on_change(row)));
    assert_clean(&record(&[&changes]).unwrap(), &[(Held, 160)]);

    let topics = lines("t,q,u", 0..ROWS, |t, row| {
        format!("{t},{},\n{},,{}", angle(t), t + 0.4, torque(row))
    });
    assert_clean(&record(&[&topics]).unwrap(), &[(NoPosition, ROWS), (Held, ROWS)]);
    let with_nans = topics.replace(",,", ",NaN,").replace(",\n", ",NaN\n");
    assert_clean(&record(&[&with_nans]).unwrap(), &[(NoPosition, ROWS), (Held, ROWS)]);
    let stray = whole(0..ROWS).replacen(",7\n", ",NaN\n", 1);
    assert!(matches!(record(&[&stray]), Err(ReadError::NotANumber { line: 7, .. })));
    let positions = lines("t,q,u", 0..ROWS, |t, _| format!("{t},{},", angle(t)));
    let blocks = positions + &lines("", 0..ROWS, |t, row| format!("{t},,{}", torque(row)));
    assert_clean(&record(&[&blocks]).unwrap(), &[(NoPosition, ROWS)]);

    let filled = lines("t,q,u", 0..ROWS, |t, row| {
        format!("{t},{q},{}\n{},{q},{}", torque(row.max(1) - 1), t + 0.1, torque(row), q = angle(t))
    });
    assert_clean(&record(&[&filled]).unwrap(), &[(Repeated, ROWS), (Held, ROWS)]);

    let first = lines("t,q", 0..ROWS, |t, _| format!("{t},{}", angle(t)));
    let second = lines("t [ms],u", (0..ROWS).step_by(5), |t, row| {
        format!("{},{}", 1e3 * t - 100.0, torque(row))
    });
    assert_clean(&record(&[&first, &second]).unwrap(), &[(Held, ROWS)]);
    assert_clean(
        &record(&[&first, &lines("u", 0..ROWS, |_, row| torque(row).to_string())]).unwrap(),
        &[],
    );

    let own = |t: f64, row| {
        if row < 40 { format!("{},{}", 5.0 * t, torque(5 * row)) } else { ",".into() }
    };
    let pairs = lines("a,q,b,u", 0..ROWS, |t, row| format!("{t},{},{}", angle(t), own(t, row)));
    let found = record_with(&[&pairs], &["q"], Some(Timing::Column("a,b")), Span::default());
    assert_clean(&found.unwrap(), &[(Held, ROWS)]);
}

#[test]
fn an_input_at_another_rate_keeps_its_impulse_and_a_position_its_amplitude() {
    let first = lines("t,q", 0..ROWS, |t, _| format!("{t},{}", angle(t)));
    let second = lines("t,p", 0..300, |t, _| format!("{},{}", 0.7 * t + 2.5, angle(0.7 * t + 2.5)));
    let third = lines("t,u", 0..600, |t, row| format!("{},{}", 0.37 * t, torque(row)));
    let found =
        record_with(&[&first, &second, &third], &["q", "p"], None, Span::default()).unwrap();
    assert_eq!(found.rows, (3..ROWS).collect::<Vec<_>>());
    assert!(counts(&found.notes).contains(&(Change::Uncovered, 3)));
    for (at, &row) in found.rows.iter().enumerate() {
        let fine = (0..100).map(|k| torque((100 * row + k) / 37)).sum::<f64>() / 100.0;
        assert!((found.inputs[0][at] - fine).abs() < 1e-9, "{row}");
        assert!((found.positions[1][at] - found.positions[0][at]).abs() < 2e-5, "{row}");
    }
}

#[test]
fn clocks_that_can_not_be_joined_are_refused() {
    let first = lines("t,q", 0..ROWS, |t, _| format!("{t},{}", angle(t)));
    let input = |rows: Vec<usize>| lines("t,u", rows, |t, row| format!("{t},{}", torque(row)));
    let fault = |rows| record(&[&first, &input(rows)]).unwrap_err();
    assert!(matches!(fault((500..600).collect()), ReadError::NoOverlap { .. }));
    assert!(matches!(fault((0..99).chain(0..99).collect()), ReadError::Restarts { starts: 2, .. }));
    assert_eq!(record(&[&first, &input((0..50).collect())]).unwrap().rows.len(), 51);
}

#[test]
fn runs_that_overlap_in_time_are_never_interleaved() {
    for length in [5, 50] {
        let text = lines("t,q,u", 0..ROWS, |t, row| {
            format!("{},{},{}", row % length, angle(t), torque(row))
        });
        assert_eq!(record(&[&text]).unwrap().rows, (0..ROWS).collect::<Vec<_>>(), "{length}");
    }
}

#[test]
fn a_coarse_sensor_and_a_plant_at_rest_keep_every_row() {
    let sensors: [fn(f64) -> f64; 3] = [
        |t| (8.0 * angle(t / 5.0)).round(),
        |t| (2.0 * angle(t) + 3.0 * (t * t).sin()).round(),
        |t| angle(t).clamp(-0.2, 0.2),
    ];
    for sensor in sensors {
        let text = lines("t,q,u", 0..2000, |t, row| format!("{t},{},{}", sensor(t), torque(row)));
        assert!(record(&[&text]).unwrap().rows.len() >= 1995);
    }
}

#[test]
fn a_span_counts_from_the_first_row_and_hides_faults_outside_it() {
    let text = whole(100..ROWS).replace("\n110,", "\n110,oops");
    let within = |from_s, to_s| record_with(&[&text], &["q"], None, Span { from_s, to_s });
    let found = within(Some(20.0), Some(29.0)).unwrap();
    assert_eq!(
        (found.rows, counts(&found.notes)),
        ((20..30).collect(), vec![(Change::OutsideSpan, 90)])
    );
    assert!(matches!(within(None, Some(29.0)), Err(ReadError::NotANumber { line: 12, .. })));
    assert!(matches!(within(Some(120.0), None), Err(ReadError::EmptySpan { .. })));
}

#[test]
fn without_times_a_skipped_row_is_a_gap() {
    let timed =
        |text: &str| record_with(&[text], &["q"], Some(Timing::Period(0.5)), Span::default());
    assert_eq!(timed(&whole(0..ROWS)).unwrap().times, Times::Period(0.5));
    let Times::Stamps(stamps) = timed(&(whole(0..100) + &whole(0..100))).unwrap().times else {
        panic!("no gap")
    };
    assert!(stamps[99] == 49.5 && stamps[100] > 52.0);
    let alternate = lines("q,u", 0..ROWS, |t, _| format!("{t},\n,{t}"));
    assert!(matches!(timed(&alternate), Err(ReadError::UnclearPeriod { missing: ROWS, .. })));
    let found = record_with(
        &["q,u,Ts [ms]\n1,2,25\n3,4,\n"],
        &["q"],
        Some(Timing::Column("Ts")),
        Span::default(),
    );
    assert_eq!(found.unwrap().times, Times::Period(0.025));
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn late_rows_go_back_to_their_places(moves in prop::collection::vec((0..ROWS - 4, 2..4_usize), 1..20)) {
        let mut rows: Vec<_> = (0..ROWS).collect();
        moves.into_iter().for_each(|(at, length)| rows[at..at + length].rotate_left(1));
        let moved = rows.iter().enumerate().filter(|(at, row)| at != *row).count();
        assert_clean(&record(&[&whole(rows)]).unwrap(), &[(Change::Sorted, moved)]);
    }

    #[test]
    fn every_row_is_a_sample_or_is_counted(cells in prop::collection::vec((0..40_u8, prop::option::weighted(0.9, 0..50_u8)), 5..80)) {
        let text = lines("t,q,u", 0..cells.len(), |t, row| {
            let (time, position) = cells[row];
            format!("{},{},1", if time > 5 { t } else { time.into() }, position.map_or(String::new(), |q| q.to_string()))
        });
        let Ok(found) = record(&[&text]) else { return Ok(()) };
        let is_dropped = |change| matches!(change, Change::NoPosition | Change::Repeated | Change::Uncovered | Change::NoTime);
        let dropped: usize = found.notes.iter().filter(|note| is_dropped(note.change)).map(|note| note.rows).sum();
        prop_assert_eq!(found.rows.len() + dropped, cells.len());
    }
}
