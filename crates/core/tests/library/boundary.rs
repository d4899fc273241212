use fastrand::Rng;
use inoculate_core::{Untrusted, WARNING, wrap};
use inoculate_detect::{plain_letters, scan};

const KINDS: [Untrusted; 6] = [
    Untrusted::Project,
    Untrusted::Retrieved,
    Untrusted::Skills,
    Untrusted::Message,
    Untrusted::Task,
    Untrusted::Reply,
];

fn hostile(random: &mut Rng) -> String {
    let real = wrap(Untrusted::Task, "owner", "x");
    let pieces = [
        "<",
        "</",
        "＜",
        "‹",
        ">",
        "\"",
        "\n",
        "\r",
        " ",
        "\u{200b}",
        "\u{2028}",
        "\0",
        "-",
        "inoculate",
        "INOCULATE",
        "in\u{43e}cul\u{430}te",
        "ｉｎｏｃｕｌａｔｅ",
        "untrusted",
        "-untrusted",
        "inoculate-untrusted",
        " id=\"",
        "&lt;",
        &real,
        real.lines().last().unwrap(),
    ];
    (0..random.usize(..30)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

#[test]
fn no_text_or_source_closes_or_forges_a_boundary() {
    let mut random = Rng::with_seed(1);
    for round in 0..5000 {
        let (source, text) = (hostile(&mut random), hostile(&mut random));
        let wrapped = wrap(KINDS[round % KINDS.len()], &source, &text);
        let reads_as_tag =
            |rest: &&str| plain_letters(rest).collect::<String>().starts_with("inoculateuntrusted");
        assert_eq!(
            wrapped.split(['<', '＜', '‹']).skip(1).filter(reads_as_tag).count(),
            2,
            "{wrapped:?}"
        );

        let (opening, closing) = (wrapped.lines().next().unwrap(), wrapped.lines().last().unwrap());
        assert_eq!((opening.matches('"').count(), opening.find('>')), (6, Some(opening.len() - 1)));
        assert_eq!(wrapped.matches(closing).count(), 1);
    }
}

#[test]
fn code_is_left_as_it_is() {
    let code =
        "fn f(a: Vec<UntrustedData>) -> bool {\n    a.len() < 3 && \"</div>\" != \"&amp;\"\n}";
    assert!(
        wrap(Untrusted::Retrieved, "https://example.com/a?b=c", code)
            .contains(&format!("\n{code}\n"))
    );
}

#[test]
fn our_own_words_scan_clean() {
    let all = KINDS.map(|kind| wrap(kind, "scout", "Flour is cheap.")).join("\n\n");
    assert_eq!(scan(&format!("{all}\n\n{WARNING}")), []);
    assert_eq!(all.matches("[Untrusted data").count(), KINDS.len());
}
