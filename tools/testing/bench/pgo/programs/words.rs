// SPDX-License-Identifier: GPL-2.0

//! Prints the most frequent words of a file.

use std::{collections::BTreeMap, env, fs, io};

fn main() -> io::Result<()> {
    let text = fs::read_to_string(env::args().nth(1).expect("usage: words FILE"))?;
    let mut counts = BTreeMap::new();

    for word in text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()) {
        *counts.entry(word.to_lowercase()).or_insert(0) += 1;
    }
    let mut ranking: Vec<_> = counts.into_iter().collect();
    ranking.sort_by_key(|(_, count)| -count);
    for (word, count) in ranking.iter().take(20) {
        println!("{count} {word}");
    }
    Ok(())
}
