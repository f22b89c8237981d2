//! Formulas, choices, units and files side by side.

use logs::{ReadError, label};

use crate::support::{read, run, runs};

#[test]
fn a_column_may_be_a_formula_of_columns() {
    let text =
        "sec,nanosec,counts,\"Torque, request\",q_ref,q,ref,a/b\n3,250000000,1024,2,7,8,5,9\n";
    for (request, expected) in [
        ("{1} + 1e-9*{2}", 3.25),
        ("sec+nanosec/1e9", 3.25),
        ("angle=counts*2*pi/4096", std::f64::consts::FRAC_PI_2),
        ("-q", -8.0),
        ("-30*{Torque, request}", -60.0),
        ("max(q, ref)", 8.0),
        ("(q - ref)+0", 3.0),
        ("a/b", 9.0),
        ("theta|2*q|ref", 16.0),
    ] {
        let pieces: Vec<_> = request.split(',').collect();
        let table = run(text, &pieces).unwrap_or_else(|error| panic!("{request}: {error}"));
        assert_eq!(table.rows(&table.regroup(&pieces)).unwrap(), [expected], "{request}");
    }
    let fault = |request| read(text).unwrap().rows(&[request]).unwrap_err();
    assert!(matches!(fault("q - ref"), ReadError::AmbiguousColumn { .. }));
    assert!(matches!(fault("q*"), ReadError::Formula { .. }));
    assert!(matches!(fault("q*gear"), ReadError::NoSuchColumn { .. }));
    assert!(matches!(fault("1/(q-8)"), ReadError::NotFinite { row: 1, .. }));
    assert_eq!(["angle=2*q", "angle|theta", "-u"].map(label), ["angle", "angle", "-u"]);
}

#[test]
fn a_time_takes_its_unit_from_its_name() {
    for (name, seconds) in [
        (&b"timeMs"[..], 0.5),
        (b"TimeUS", 5e-4),
        (b"timems", 0.5),
        (b"elapsedMilliSeconds", 0.5),
        (b"time [\xb5s]", 5e-4),
        (b"t (Milliseconds)", 0.5),
        (b"items", 500.0),
    ] {
        let table = read([name, b",q\n500,1\n"].concat()).unwrap();
        assert_eq!(table.seconds("1").unwrap(), [seconds]);
    }
    let table = read(b"t [\x95b],q\n500,1\n").unwrap();
    assert!(matches!(table.seconds("t"), Err(ReadError::UndecodedUnit { .. })));
    assert_eq!(table.seconds("1 [ms]").unwrap(), [0.5]);
    let table = read("t,q\n59:59.5,1\n60:00,2\n").unwrap();
    assert_eq!(table.seconds("t").unwrap(), [3599.5, 3600.0]);
}

#[test]
fn a_name_that_did_not_decode_is_found_only_if_no_other_fits() {
    let text = b"Stellgr\xf6\xdfe [Nm],H\xf6he,H\xe4he,\xe8\n1,2,3,4\n";
    assert_eq!(run(text, &["Stellgröße"]).unwrap().column("Stellgröße").unwrap(), [1.0]);
    assert!(matches!(read(text).unwrap().column("Höhe"), Err(ReadError::AmbiguousColumn { .. })));
    assert!(matches!(read(text).unwrap().column("φ"), Err(ReadError::NoSuchColumn { .. })));
}

#[test]
fn files_are_gathered_until_a_run_has_every_column() {
    let files = ["x\n1\n2\n", "u\n3\n4\n", "u,theta\n6,5\n"];
    let asked = ["x|theta", "u"];
    let rows: Vec<_> =
        runs(&files, &asked, &[]).unwrap().iter().map(|run| run.rows(&asked).unwrap()).collect();
    assert_eq!(rows, [vec![1.0, 3.0, 2.0, 4.0], vec![5.0, 6.0]]);

    let asked = ["b:data", "a.csv:1"];
    assert_eq!(
        runs(&["data\n1\n", "data\n2\n"], &asked, &[]).unwrap()[0].rows(&asked).unwrap(),
        [2.0, 1.0]
    );

    let fault = |files: &[&str]| {
        runs(files, &["x", "u"], &[]).and_then(|runs| runs[0].rows(&["x", "u"])).unwrap_err()
    };
    assert!(matches!(fault(&["x\n1\n", "x,u\n1,2\n"]), ReadError::NoSuchColumn { .. }));
    assert!(matches!(fault(&["x\n1\n", "u\n1\n2\n"]), ReadError::UnequalLengths { .. }));
    assert!(matches!(
        fault(&["x\n1\nlost\n2\n3\n", "u\n1\n2\nlost\n3\n"]),
        ReadError::Misaligned { .. }
    ));
}
