//! Transitions from tables.

use logs::{Cuts, Episode, Table};

fn episodes(text: &str, next: &[&str], cuts: Cuts) -> Vec<(Vec<[f64; 3]>, bool)> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let next: Vec<String> = next.iter().map(|&name| name.into()).collect();
    let read = Episode::from_table(
        &Table::read(&file).unwrap(),
        [&["x".into()], &["u".into()], &next],
        cuts,
    );
    let rows = |e: Episode| {
        ((0..e.states.len()).map(|i| [e.states[i], e.actions[i], e.next[i]]).collect(), e.failed)
    };
    read.unwrap().into_iter().map(rows).collect()
}

#[test]
fn rows_are_never_paired_across_episodes_failures_or_gaps() {
    let text = "t,run,fell,x,u\n0,1,0,1,10\n1,1,0,2,20\n2,2,0,3,30\n3,2,1,4,40\n4,2,0,5,50\n5,2,0,6,60\n9,2,0,7,70\n10,2,0,8,80\n";
    let cuts = Cuts { episode: Some("run"), terminal: Some("fell"), time: Some("t") };
    let expected = [
        (vec![[1.0, 10.0, 2.0]], false),
        (vec![[3.0, 30.0, 4.0], [4.0, 40.0, 4.0]], true),
        (vec![[5.0, 50.0, 6.0]], false),
        (vec![[7.0, 70.0, 8.0]], false),
    ];
    assert_eq!(episodes(text, &[], cuts), expected);
    assert_eq!(episodes(text, &[], Cuts::default())[0].0.len(), 7);
}

#[test]
fn columns_of_next_states_keep_every_row() {
    let expected = [(vec![[1.0, 10.0, 5.0], [2.0, 20.0, 7.0]], false)];
    assert_eq!(episodes("x,u,y\n1,10,5\n2,20,7\n", &["y"], Cuts::default()), expected);
}
