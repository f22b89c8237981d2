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
    let cuts =
        Cuts { episode: Some("run"), terminal: Some("fell"), time: Some("t"), ..Cuts::default() };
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

#[test]
fn a_truncated_row_leads_nowhere_and_a_finished_one_to_itself() {
    let text = "cut,done,x,u\n0,0,1,10\n1,0,2,20\n0,0,3,30\n0,1,4,40\n0,0,5,50\n0,0,6,60\n";
    let cuts = Cuts { truncated: Some("cut"), finished: Some("done"), ..Cuts::default() };
    let rows: Vec<_> = episodes(text, &[], cuts).into_iter().map(|(rows, _)| rows).collect();
    assert_eq!(
        rows,
        [vec![[1.0, 10.0, 2.0]], vec![[3.0, 30.0, 4.0], [4.0, 40.0, 4.0]], vec![[5.0, 50.0, 6.0]]]
    );
}

/// Minari wrote the file, in which step t of episode e has the observation (e, t, e + t, 7) and the action t mod 2.
#[test]
fn a_minari_dataset_is_one_table_whose_matrices_can_be_named_whole() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/minari");
    let names = ["observations", "actions", "next_observations"];
    let table =
        Table::read_runs(&[path], &names, &["terminations", "episode"]).next().unwrap().unwrap();
    let [states, actions, next] = names.map(|name| table.expand(&[name]));
    assert_eq!(
        states,
        ["observations.a.1", "observations.a.2", "observations.a.3", "observations.b"]
    );
    let cuts = Cuts { episode: Some("episode"), terminal: Some("terminations"), ..Cuts::default() };
    let episodes = Episode::from_table(&table, [&states, &actions, &next], cuts).unwrap();
    assert_eq!(episodes.len(), 12);
    for (number, episode) in (0..).zip(episodes) {
        // The first episode has fewer rows than columns.
        let (e, steps) = (f64::from(number), || (0..=number % 3).map(f64::from));
        let seen = |later: f64| {
            steps().flat_map(|t| [e, t + later, e + t + later, 7.0]).collect::<Vec<_>>()
        };
        assert_eq!([episode.states, episode.next], [seen(0.0), seen(1.0)]);
        assert_eq!(episode.actions, steps().map(|t| t % 2.0).collect::<Vec<_>>());
        assert_eq!(episode.failed, number % 2 == 1);
    }
    let one = Table::read_columns(path, &["/episode_2/actions"]).unwrap();
    assert_eq!(one.column("/episode_2/actions").unwrap(), [0.0, 1.0, 0.0]);
}

#[test]
fn chunks_that_claim_gigabytes_are_refused_unread() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/minari/data/main_data.hdf5");
    let (mut bytes, file) = (std::fs::read(path).unwrap(), tempfile::NamedTempFile::new().unwrap());
    // In a node of a tree of chunks, the first chunk's size follows a header of 24 bytes.
    for node in 0..bytes.len() - 28 {
        if bytes[node..].starts_with(b"TREE\x01") {
            bytes[node + 24..node + 28].fill(0xf0);
        }
    }
    std::fs::write(&file, bytes).unwrap();
    let fault = Table::read_columns(&file, &["actions"]).unwrap_err().to_string();
    assert!(fault.contains("far more bytes"), "{fault}");
}
