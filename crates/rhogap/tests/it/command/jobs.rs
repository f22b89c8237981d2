//! Each subcommand doing its job.

use super::{Folder, PAPER_TASK, TABLE, number, reason};

const PAPER_PLANT: &str = "--f -sin(x1)+1+1/(1+exp(-x2)) --g 20*(1+sin(x2/4)/2)";

#[test]
fn the_demo_certifies_a_pendulum_that_stays_inside() {
    let folder = Folder::new();
    let demo = folder.json("demo", 0);
    assert!(demo["certified"] == true && demo["inside_tube"] == true);
    assert!((number(&demo, "/fit/chains/0/median_g/0") - 15.0).abs() < 0.3);

    let (bound, forecast) = (number(&demo, "/error/0"), number(&demo, "/forecast/error/0"));
    assert!(forecast < bound && bound <= 0.008 && number(&demo, "/rate_hz") == 200.0);

    let page = folder.read("rhogap-demo/pendulum-report.html");
    let headings = [
        "<h1>Certified",
        "<h2>The tube",
        "<h2>The forecast",
        "<h2>What the",
        "<h2>f and g",
        "<h2>Held-out",
        "<h2>Assum",
    ];
    assert!(headings.map(|heading| page.find(heading).unwrap()).is_sorted());

    let task = "--reference 0.5*sin(pi*t) --duration 4 --gain 40 --lambda 40";
    let again = folder.json(&format!("certify rhogap-demo/pendulum-model.json {task}"), 0);
    assert_eq!(again["error"], demo["error"]);
}

#[test]
fn predictions_and_the_likelihood_match_scipy() {
    let folder = Folder::new();
    let fit =
        folder.json(&format!("fit {TABLE} --hyperparameters hyperparameters.json --out m.json"), 0);
    assert!((number(&fit, "/chains/0/log_marginal_likelihood") + 758.789_508_7).abs() < 5e-8);

    let (ours, scipy) =
        (folder.run("predict m.json posterior.csv").stdout, folder.read("posterior.csv"));
    assert!(ours.starts_with("mean_f,mean_g,sd_f,sd_g,cov_fg\n"));
    assert_eq!(ours.lines().count(), scipy.lines().count());
    for (ours, scipy) in ours.lines().zip(scipy.lines()).skip(1) {
        for (a, b) in ours.split(',').zip(scipy.split(',').skip(2)) {
            assert!((a.parse::<f64>().unwrap() - b.parse::<f64>().unwrap()).abs() < 1e-8);
        }
    }
}

#[test]
fn the_plain_fit_finds_the_likelihoods_maximum_and_its_values_can_be_given_back() {
    let folder = Folder::new();
    let plain = folder.json(&format!("fit {TABLE} --plain"), 0);
    assert!((number(&plain, "/chains/0/log_marginal_likelihood") + 758.78892).abs() < 1e-3);
    folder.write("found.json", &plain["chains"][0]["hyperparameters"].to_string());
    assert_eq!(folder.json(&format!("fit {TABLE} --hyperparameters found.json"), 0), plain);
}

#[test]
fn the_papers_plant_stays_under_its_certificate_and_limits_refuse() {
    let folder = Folder::with_paper_model();
    let task = format!("paper.json {PAPER_TASK} --gain 40 --rate continuous --disturbance 0");
    let certified = folder.json(&format!("certify {task}"), 0);
    assert!(certified["rate_hz"] == "inf" && certified["reason"].is_null());
    let run = folder.json(&format!("simulate {task} {PAPER_PLANT} --step 1e-3 --out run.csv"), 0);
    let (bound, error) =
        (number(&certified, "/filtered_error/0"), number(&run, "/filtered_error/0"));
    assert!(0.001 < error && error < bound && bound < 0.03, "{error}, {bound}");
    assert!(folder.read("run.csv").starts_with("t,x1,x2,e1,e2,u1\n0.0,0.0,2.0,0.0,0.0,"));

    let strict = folder.json(&format!("certify {task} --tolerance 1e-4"), 1);
    assert!(strict["certified"] == false && reason(&strict).contains("tolerance"));
    let weak = folder.json(&format!("certify {task} --input-limit 0.05"), 1);
    assert!(reason(&weak).contains("input limit"));
    let reversed = folder.json(&format!("simulate {task} --f 0 --g -20"), 1);
    assert!(reason(&reversed).contains("diverged") && reversed["error"][0] == "inf");
}

#[test]
fn a_slow_loop_is_refused_with_a_rate_that_certifies() {
    let folder = Folder::with_paper_model();
    let task = format!("certify paper.json {PAPER_TASK} --gain 40 --disturbance 0");
    let slow = folder.json(&format!("{task} --rate 20 --report no.html"), 1);
    assert!(reason(&slow).contains("sampling") && slow["error"][0] == "inf");
    assert!(folder.read("no.html").contains("<h1>Not certified"));
    folder.json(&format!("{task} --rate {}", slow["suggested_rate_hz"]), 0);
}

#[test]
fn a_loop_that_grows_without_overflowing_has_diverged() {
    let task =
        format!("simulate paper.json {PAPER_TASK} --gain 5 --rate 100 --f 40*x1+6*x2 --g 20");
    let run = Folder::with_paper_model().json(&task, 1);
    assert!(reason(&run).contains("diverged") && number(&run, "/error/0") > 1e3);
}

#[test]
fn uneven_limits_hold_for_the_certificate_the_run_and_the_advice() {
    let folder = Folder::with_paper_model();
    let task = format!("paper.json {PAPER_TASK} --gain 40 --rate continuous --disturbance 0");
    folder.json(&format!("certify {task} --input-limit -0.4:0.2"), 0);
    assert!(
        reason(&folder.json(&format!("certify {task} --input-limit -0.1:0.5"), 1))
            .contains("-0.1 to 0.5")
    );
    folder.json(&format!("simulate {task} {PAPER_PLANT} --step 0.01 --input-limit -0.1:0.5"), 1);
    let advice = folder.json(&format!("advise {task} --input-limit -0.4:0.2 --rows 16"), 0);
    let inputs = (0..16).map(|row| number(&advice, &format!("/rows/{row}/input/0")));
    assert!(inputs.clone().all(|u| (-0.4..=0.2).contains(&u)) && inputs.clone().any(|u| u == -0.4));
    assert!(
        folder.run(&format!("certify {task} --input-limit 3:1")).stderr.contains("--input-limit")
    );
}

#[test]
fn a_certificate_is_stored_with_its_task_and_its_model() {
    let folder = Folder::with_paper_model();
    let task = format!("paper.json {PAPER_TASK} --rate 5000 --disturbance 0 --input-limit -1:2");
    folder.json(&format!("certify {task} --gain 5 --tolerance 1e-4 --out c.json"), 1);
    assert!(!folder.0.path().join("c.json").exists());
    let tuned = folder.json(&format!("tune {task} --tolerance 0.03 --out c.json"), 0);
    let stored = rhogap::StoredCertificate::load(folder.0.path().join("c.json")).unwrap();
    let mut fit = rhogap::Fit::load(folder.0.path().join("paper.json")).unwrap();
    assert!(stored.is_for(&fit) && stored.certificate.error[0] == number(&tuned, "/error/0"));
    let again = fit.certify(&stored.task, &rhogap::unobserved).unwrap();
    assert_eq!(again.bounds().unwrap().tube, stored.certificate.tube);
    fit.remove(0).unwrap();
    assert!(!stored.is_for(&fit));

    let damaged = folder.read("c.json").replacen(r#""errors":["#, r#""errors":[0.1,"#, 1);
    assert!(rhogap::StoredCertificate::from_json(damaged).is_err());
    assert!(rhogap::StoredCertificate::from_json(folder.read("paper.json")).is_err());
}

#[test]
fn tuned_gains_certify_and_lower_ones_do_not() {
    let folder = Folder::with_paper_model();
    let task = format!("paper.json {PAPER_TASK} --rate 5000 --disturbance 0");
    let gain = number(&folder.json(&format!("tune {task} --tolerance 0.03"), 0), "/gain/0");
    folder.json(&format!("certify {task} --tolerance 0.03 --gain {gain}"), 0);
    folder.json(&format!("certify {task} --tolerance 0.03 --gain {}", 0.9 * gain), 1);
}

#[test]
fn a_reference_file_certifies_like_its_formula() {
    let folder = Folder::with_paper_model();
    let row = |step| {
        format!("{},{}\n", 100.0 + 0.05 * f64::from(step), 2.0 * (0.05 * f64::from(step)).sin())
    };
    folder
        .write("path.csv", &format!("seconds,wanted\n{}", (0..=120).map(row).collect::<String>()));
    let rest = "--gain 40 --rate continuous --disturbance 0";
    let formula = folder.json(&format!("certify paper.json {PAPER_TASK} {rest}"), 0);
    let file = "--reference-file path.csv --lambda 1 --bound union";
    let spline = folder.json(&format!("certify paper.json {file} {rest}"), 0);
    assert!((number(&spline, "/error/0") / number(&formula, "/error/0") - 1.0).abs() < 0.05);
}

#[test]
fn refused_data_gives_json_and_a_report_but_no_model() {
    let folder = Folder::new();
    let table = "samples.csv --state x1,x2 --input x1 --target y";
    assert!(reason(&folder.json(&format!("fit {table} --out m.json"), 1)).contains("identify g"));
    assert!(!folder.0.path().join("m.json").exists());
    let verdict =
        folder.json(&format!("certify {table} {PAPER_TASK} --gain 40 --report r.html"), 1);
    assert!(verdict["certified"] == false && folder.read("r.html").contains("<h1>Refused"));
}

#[test]
fn column_names_stay_text_in_the_report() {
    let folder = Folder::new();
    folder.write("samples.csv", &folder.read("samples.csv").replacen("x1", r#""<b>&""""#, 1));
    let table = TABLE.replace("x1", r#"<b>&""#);
    folder.json(
        &format!("certify {table} {PAPER_TASK} --plain --gain 40 --rate 1e4 --disturbance 0 --report r.html"),
        0,
    );
    let page = folder.read("r.html");
    assert!(!page.contains("<b>") && page.contains("&#60;b&#62;&#38;&#34; within"));
}
