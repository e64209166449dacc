//! Tells a random string from one that a person wrote, by which of the two explains it in fewer bits.

/// For each letter, the bits that each next letter takes in the words of charts and programs, as one hexadecimal digit.
const NEXT_LETTER_BITS: [&[u8; 26]; 26] = [
    b"8544865b5a7353c4b342567869",
    b"366627b736937947c4463acc68",
    b"375737a35c448927c4635aac7b",
    b"4665267829866647c54757996c",
    b"474366697aa45385723486758a",
    b"3666348c2c84883ca5554bcc5c",
    b"4a6828543b856447b346488c78",
    b"2787298c3cc86837b5745ccc68",
    b"5645555cac8452369543a5c7c6",
    b"46a6178a4a585a2a5a3a465aaa",
    b"4766157c3c9566669638386c7c",
    b"3885289a3c838837ca5547ac4c",
    b"25872c8c3c875833795759a97b",
    b"4943353848778647c833678a89",
    b"6655876c68644254c34545588b",
    b"39773a664c839934b354599b7c",
    b"aa77a6aaaaa376a6a8a81aaaaa",
    b"3755286b3c675637c644668a5c",
    b"5a4727943c6677548742487c6b",
    b"396728842cb67846c445698a5c",
    b"5455476a5bc44374b3339cc7cc",
    b"3c681c882c9b6958cc6a8acccc",
    b"2cc637933c87c338c446996ccc",
    b"5b3637b83b976b82bb63b7b54b",
    b"565549b74bb44353b624776bb7",
    b"2aaa1aa83a7aa73aa6aa5aa86a",
];

const FIRST_LETTER_BITS: f32 = 4.7;
const DIGIT_BITS: f32 = 3.3;
/// What it takes to start a new word without a separator, by a capital or a digit.
const NEW_WORD_BITS: f32 = 3.0;
/// What it takes on top of that to leave a word of one or two characters, or to go on in small letters after a digit.
const SHORT_WORD_BITS: f32 = 5.0;
const SMALL_AFTER_DIGIT_BITS: f32 = 2.0;
/// What a second capital in a row takes, where there are small letters too.
const CAPITAL_BITS: f32 = 2.0;

/// By how many bits chance explains the letters and digits of the text better than a person does. It is negative for words.
pub(super) fn excess_bits(text: &str) -> f32 {
    let part: Vec<_> = text.bytes().filter(u8::is_ascii_alphanumeric).collect();
    let has = |class: fn(&u8) -> bool| f32::from(part.iter().any(class));
    let has_small = has(u8::is_ascii_lowercase);
    let by_chance = (26.0 * (has_small + has(u8::is_ascii_uppercase)) + 10.0 * has(u8::is_ascii_digit)).log2();
    let (mut bits, mut word_start) = (0.0, 0);
    for (at, &next) in part.iter().enumerate() {
        let by_itself = if next.is_ascii_digit() {
            DIGIT_BITS
        } else {
            FIRST_LETTER_BITS
        };
        let mut new_word = |start: usize, shortest: usize| {
            let length = start - std::mem::replace(&mut word_start, start);
            NEW_WORD_BITS + if length < shortest { SHORT_WORD_BITS } else { 0.0 }
        };
        bits += match (&part[..at], next) {
            ([], _) | ([.., b'0'..=b'9'], b'0'..=b'9') => by_itself,
            ([.., b'0'..=b'9'], b'a'..=b'z') => by_itself + new_word(at, 0) + SMALL_AFTER_DIGIT_BITS,
            ([.., b'0'..=b'9'], _) => by_itself + new_word(at, 0),
            (_, b'0'..=b'9') | ([.., b'a'..=b'z'], b'A'..=b'Z') => by_itself + new_word(at, 3),
            // As in `HTTPServer`.
            ([.., b'A'..=b'Z', last @ b'A'..=b'Z'], b'a'..=b'z') => pair_bits(*last, next) + new_word(at - 1, 2),
            ([.., last], b'A'..=b'Z') => pair_bits(*last, next) + CAPITAL_BITS * has_small,
            ([.., last], _) => pair_bits(*last, next),
        };
        bits -= by_chance;
    }
    bits
}

fn pair_bits(letter: u8, next: u8) -> f32 {
    let [letter, next] = [letter, next].map(|letter| usize::from(letter.to_ascii_lowercase() - b'a'));
    let digit = NEXT_LETTER_BITS[letter][next];
    f32::from(if digit.is_ascii_digit() {
        digit - b'0'
    } else {
        digit - b'a' + 10
    })
}
