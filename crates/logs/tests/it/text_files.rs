//! Text files as people save them.

use logs::ReadError;

use crate::support::read;

fn complaint(text: &str, column: &str) -> String {
    read(text).and_then(|table| table.column(column).map(<[f64]>::to_vec)).unwrap_err().to_string()
}

#[test]
fn ordinary_forms_give_the_clean_result() {
    let forms = [
        "t,q\n0.5,-1.25\n1.5,2000.5\n",
        "t,q\n0.5,-1.25\n1.5,2000.5",
        "t, q\n0.5, -1.25\n1.5, 2.0005e+03\n",
        ",t,q\n0,0.5,-1.25\n1,1.5,2000.5\n",
        "# t, q\n0.5,-1.25\n1.5,2000.5\n",
        "# rig 2\n# t q\n0.5,-1.25\n# paused\n1.5,2000.5\n",
        "% t q\n  0.5   -1.25\n  1.5  2000.5\n",
        "# t\tq\n0.5\t-1.25\n1.5\t2000.5\n",
        "\"t\",\"q\",\n0.5,-1.25,\n1.5,2000.5,\n",
        "\"t\", \"q\"\n\"0.5\", \"-1.25\"\n\"1.5\", \"2000.5\"\n",
        "t,Ts,q\n0.5,1,-1.25\n1.5,,2000.5\n",
        "t,q,Ts\n0.5,-1.25,1\n1.5,2000.5\n",
        "t,q,t\n0.5,-1.25,0.5\n1.5,2000.5,1.5\n",
        "t;q\n0,5;-1,25\n1,5;2.000,5\n",
        "sep=;\nt;q\n0,5;−1,25\n1,5;2 000,5\n",
        "t,q\n\"0,5\",\"-1,25\"\n\"1,5\",\"2000,5\"\n",
        "t,q\n0.5,-1.25\n1.5,\"2,000.5\"\n",
        "t\tq\n0,5\t-1,25\n1,5\t2000,5\n",
        "t|q\n0.5|-1.25\n1.5|2000.5\n",
        "\u{feff}t,q\r\n0.5,-1.25\r\n1.5,2000.5\r\n",
        "t,q\r0.5,-1.25\r1.5,2000.5\r",
        "Pendulum rig,\nRate,40\n,\nt,q\n0.5,-1.25\n,\n\n1.5,2000.5\n\n",
        "T [s],Q (rad)\n0.5,-1.25\n1.5,2000.5\n",
        "t (s)  q (rad)\n0.5 -1.25\n1.5 2000.5\n",
        "t,q\ns,rad\n0.5,-1.25\n1.5,2000.5\n",
        "t,q\n-,-\n0.5,-1.25\n1.5,2000.5\n",
        "t,note,q,gaps\n0.5,\"a, b\nc; 1 2\",-1.25,NaN\n1.5,,2000.5,3\n",
        "t,q\n0.5,-1.25\n1.5,2000.5\nTotal,1999.25\n",
    ];
    for form in forms {
        let rows = read(form).and_then(|table| table.rows(&["t", "q"]));
        assert_eq!(
            rows.unwrap_or_else(|e| panic!("{form:?}: {e}")),
            [0.5, -1.25, 1.5, 2000.5],
            "{form:?}"
        );
    }
    let utf16: Vec<u8> =
        "\u{feff}t\tθ\r\n1\t2\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16).unwrap().column("θ").unwrap(), [2.0]);
    assert_eq!(read(b"t,q [\xb0]\n1,2\n").unwrap().column("q").unwrap(), [2.0]);
}

#[test]
fn columns_go_by_number_without_a_header() {
    for form in ["0.5,7\n1.5,8\n", "# a long comment\n0.5 7\n1.5 8\n", "Run A\n0.5;7\n1.5;8\n"] {
        assert_eq!(
            read(form).unwrap().rows(&["2", "1"]).unwrap(),
            [7.0, 0.5, 8.0, 1.5],
            "{form:?}"
        );
    }
    assert_eq!(read("0,1\n0.5,7.5\n").unwrap().column("0").unwrap(), [0.5]);
    assert_eq!(read("0,1\n1,7.5\n").unwrap().column("1").unwrap(), [0.0, 1.0]);
}

#[test]
fn exact_names_win_and_unclear_ones_are_refused() {
    let table = read("u,U,q [rad],q [deg],x[1],x[2]\n1,2,3,4,5,6\n").unwrap();
    assert_eq!(table.rows(&["u", "U", "q [deg]", "x[2]"]).unwrap(), [1.0, 2.0, 4.0, 6.0]);
    assert!(matches!(table.column("q"), Err(ReadError::AmbiguousColumn { .. })));
    assert!(complaint("a,a\n1,2\n", "a").contains("`a (column 1)`, `a (column 2)`"));
    assert!(complaint("time,theta\n1,2\n", "thetta").contains("it has `time`, `theta`"));
}

#[test]
fn faults_name_their_line_and_column() {
    let cases = [
        ("t,q\r\n\r\n1,2\r\n\r\n2,oops\r\n", "line 5, column `q`: `oops`"),
        ("t,q\n1,2\n2,NaN\n3,4\n", "line 3, column `q`: `NaN`"),
        ("t,q\n1,1e999\n2,3\n", "line 2, column `q`: `1e999`"),
        ("t,q\n1,\n2,3\n3,4\n", "line 2, column `q`: the value is missing"),
        ("t,q\n1,2\n2,3\n3", "line 4, column `q`: the value is missing"),
        ("q,t\n1,2\n#N/A,3\n3,4\n", "line 3, column `q`: `#N/A`"),
        ("t,q\n0,5,1,25\n", "line 2: 4 values for 2 columns"),
        ("t,q,note\n1,2,x\n2,3,\"open\n3,4,x\n", "line 3: a quotation mark"),
        ("t;q\n1;1,234\n", "ambiguous whether `1,234`"),
        ("t;q\n0,5;1.234\n", "ambiguous whether `1.234`"),
        ("t,q\n1,(2)\n2,3\n", "line 2, column `q`: `(2)`"),
        ("t,q\n(1),(2)\n2,3\n", "line 2, column `q`: `(2)`"),
        ("t,q\nNaN,NaN\n2,3\n", "line 2, column `q`: `NaN`"),
        ("t,q\ns,rad\nn/a,#DIV/0!\n2,3\n", "line 3, column `q`: `#DIV/0!`"),
        ("t,q\n", "holds no numbers"),
        ("", "holds no numbers"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n", "Git LFS pointer"),
    ];
    for (text, expected) in cases {
        let message = complaint(text, "q");
        assert!(message.contains(expected), "{text:?}: {message}");
    }
}

#[test]
fn times_come_out_in_seconds() {
    let stamps =
        "t,q\n2024-02-29T23:59:59.75Z,1\n2024-03-01T01:00:00.25+01:00,2\n2024-03-01 00:00:01,3\n";
    let expected = [-0.25, 0.25, 1.0].map(|t| 1_709_251_200.0 + t);
    assert_eq!(read(stamps).unwrap().seconds("t").unwrap(), expected);
    assert_eq!(read("t,q\n10:00:00.5,1\n").unwrap().seconds("t").unwrap(), [36_000.5]);
    for (text, name) in
        [("t [ms],q\n500,1\n", "t"), ("t_us,q\n500000,1\n", "t_us"), ("t,q\nms,V\n500,1\n", "t")]
    {
        assert_eq!(read(text).unwrap().seconds(name).unwrap(), [0.5], "{text:?}");
    }
    let table = read("q,Ts\n1,0.01\n2,\n3,\n").unwrap();
    assert_eq!(table.scalar("Ts").unwrap(), 0.01);
    assert!(matches!(table.scalar("q"), Err(ReadError::NotScalar { .. })));
}

#[test]
fn every_spelling_of_a_clock_gives_the_same_step() {
    for form in [
        "02/01/2027 13:00:0{}",
        "1/2/27 1:00:0{} PM",
        "02.01.2027 13:00:0{}",
        "2027/01/02 13:00:0{} UTC",
        "02-Jan-2027 13:00:0{}",
        "\"Jan 2, 2027 1:00:0{}pm\"",
        "0 days 13:00:0{}",
        "4680{} sec",
    ] {
        let [a, b] = ["0.25", "1.5"].map(|seconds| form.replace("{}", seconds));
        let table = read(format!("t,q\n{a},1\n{b},2\n")).unwrap();
        assert_eq!(table.seconds("t").unwrap(), [46_800.25, 46_801.5], "{form}");
    }
    let days = read("t,q\n0 days 23:59:59,1\n1 days 00:00:00,2\n").unwrap();
    assert_eq!(days.seconds("t").unwrap(), [86_399.0, 86_400.0]);
    let minutes = read("t,q\n1970-01-01 00:05,1\n1970-01-01 00:10,2\n").unwrap();
    assert_eq!(minutes.seconds("t").unwrap(), [300.0, 600.0]);
    for unclear in ["12:30", "stopped at 10:00:00", "13:00:00 PM", "-1 days +23:59:59"] {
        assert!(complaint(&format!("t,q\n1,1\n{unclear},2\n3,3\n"), "t").contains("line 3"));
    }
}

#[test]
fn bare_times_that_can_hardly_be_seconds_need_a_unit() {
    for (first, second, unit, step) in [
        ("1798884000000", "1798884000500", "ms", 0.5),
        ("1798884000000000", "1798884000500000", "us", 0.5),
        ("1798884000000000000", "1798884000500000000", "ns", 0.5),
        ("46389.25", "46389.5", "days", 21_600.0),
    ] {
        let table = read(format!("%time,q\n{first},1\n{second},2\n")).unwrap();
        let asked = format!("time [{unit}]");
        assert!(table.seconds("time").unwrap_err().to_string().contains(&asked));
        let times = table.seconds(&asked).unwrap();
        assert!((times[1] - times[0] - step).abs() < 1e-5, "{unit}");
    }
    for seconds in ["1798884000,1\n1798884000.5,2\n", "46389.25,1\n46395,2\n"] {
        assert!(read(format!("t,q\n{seconds}")).unwrap().seconds("t").is_ok());
    }
    let named = read("t [ms],q\n1,2\n").unwrap();
    assert!(matches!(named.seconds("t [us]"), Err(ReadError::NoSuchColumn { .. })));
}

#[test]
fn true_and_false_are_numbers() {
    let table = read("q,done\n0.5,False\n1.5,TRUE\n").unwrap();
    assert_eq!(table.column("done").unwrap(), [0.0, 1.0]);
}

#[test]
fn oversized_rows_are_refused() {
    assert!(matches!(read("1,".repeat(20_000)), Err(ReadError::TooLarge { unit: "columns", .. })));
    let endless = format!("t,q\n1,2\n2,3\n3,4\n4,{}", "x".repeat(5 << 20));
    assert!(matches!(read(endless), Err(ReadError::TooLarge { unit: "bytes in a row", .. })));
}
