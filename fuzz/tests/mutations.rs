//! A quick, seeded stand-in for `scripts/fuzz`. The seeds include the inputs on which that found faults.

use std::panic::catch_unwind;

use fastrand::Rng;

fn mutated(random: &mut Rng, seeds: &[&str]) -> Vec<u8> {
    let mut bytes = seeds[random.usize(..seeds.len())].as_bytes().to_vec();
    for _ in 0..random.u32(1..4) {
        let other = seeds[random.usize(..seeds.len())].as_bytes();
        let [at, from] = [bytes.len(), other.len()].map(|length| random.usize(..=length));
        let piece = match random.u32(..4) {
            0 => random.char(..).to_string().into_bytes(),
            _ => other[from..].iter().take(random.usize(..12)).copied().collect(),
        };
        bytes.splice(at..bytes.len().min(at + random.usize(..4)), piece);
    }
    bytes
}

#[test]
fn no_parser_breaks_a_promise() {
    let mut random = Rng::with_seed(1);
    for (name, feed) in inoculate_fuzz::PARSERS {
        let file = std::fs::read_to_string(format!("seeds/{name}.txt")).unwrap();
        let seeds: Vec<&str> = file.split("\n%%\n").collect();
        let plain = seeds.iter().map(|seed| seed.as_bytes().to_vec());
        for input in plain.chain((0..400).map(|_| mutated(&mut random, &seeds))) {
            assert!(
                catch_unwind(|| feed(&input)).is_ok(),
                "{name}: {:?}",
                String::from_utf8_lossy(&input)
            );
        }
    }
}
