// The exported site's search: BM25, in which the other forms of a word count for a part of it.

const [SATURATION, LENGTH_MATTERS] = [1.2, 0.75]; // BM25's usual k1 and b
const WEIGHTS = { title: 4, names: 2, text: 1 };
const FUNCTION_WORD = 0.1;
const INSIDE_A_WORD = 0.4;
const SNIPPET_CHARS = 200;

const UNSPACED = "\\p{sc=Han}\\p{scx=Hira}\\p{scx=Kana}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmr}\\p{sc=Mymr}";
const LETTER = "[\\p{L}\\p{N}\\p{M}]";
const RUN = new RegExp(`((?:(?=${LETTER})[${UNSPACED}])+)|(?:(?![${UNSPACED}])${LETTER})+`, "gu");
// In these scripts one or two characters make a word.
const DENSE = /^[\p{sc=Han}\p{sc=Hangul}]/u;
// Accents, and the optional vowels of Hebrew and Arabic. Other scripts' marks make another word.
const ACCENTS = /[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670]/g;
// The article, and the prepositions before it, which Arabic and Hebrew join to a word.
const ARTICLE = /^(?:[وف]?[بك]?ال|[وف]?لل)(?=..)|^[וש]?[הבל](?=...)/;
const segmenter = Intl.Segmenter && new Intl.Segmenter(undefined, { granularity: "word" });

/**
 * Index pages, each `{title, names, text}`, and give the function that searches them. A hit has
 * its `page`, a `snippet`, and as `matched` the words in that and the title which count.
 */
export function searchOver(pages, { functionWords, baseForms }) {
  const known = new Map();
  const termOf = (word) => {
    if (!known.has(word)) {
      const term = folded(word).replace(ARTICLE, "");
      known.set(word, Object.hasOwn(baseForms, term) ? baseForms[term] : term);
    }
    return known.get(word);
  };
  const idle = new Set(functionWords.map(termOf));
  const counts = new Map(); // from a term to its count in each page
  const lengths = pages.map(() => 0);
  pages.forEach((page, number) => {
    for (const [field, weight] of Object.entries(WEIGHTS))
      for (const { word } of wordsOf(page[field])) {
        const term = termOf(word);
        const own = counts.get(term) ?? counts.set(term, new Map()).get(term);
        own.set(number, (own.get(number) ?? 0) + weight);
        lengths[number] += weight;
      }
  });
  const usualLength = lengths.reduce((sum, each) => sum + each, 0) / pages.length;

  /** The terms that may be the same word, each with how far it counts. */
  function formsOf(term, isIdle) {
    if (isIdle) return [[term, 1]];
    const forms = [];
    for (const other of counts.keys()) {
      const share = likeness(term, other);
      if (share && (share === 1 || !idle.has(other))) forms.push([other, share]);
    }
    return forms;
  }

  return (query, isWanted, most) => {
    const terms = new Set([...wordsOf(query)].map(({ word }) => termOf(word)));
    const isAllIdle = [...terms].every((term) => idle.has(term));
    const scores = pages.map(() => 0);
    const found = new Set(); // the pages that have more than a function word
    const telling = new Map(); // from each form that counts to its weight
    for (const term of terms) {
      const isIdle = idle.has(term) && !isAllIdle;
      const forms = formsOf(term, isIdle);
      const [held, best] = [new Map(), new Map()];
      for (const [form, share] of forms)
        for (const [number, count] of counts.get(form) ?? []) {
          held.set(number, (held.get(number) ?? 0) + share * count);
          best.set(number, Math.max(best.get(number) ?? 0, share));
        }
      const spread = [...best.values()].reduce((sum, each) => sum + each, 0);
      const rarity = Math.log(1 + (pages.length - spread + 0.5) / (spread + 0.5));
      for (const [number, count] of held) {
        const size = 1 - LENGTH_MATTERS + (LENGTH_MATTERS * lengths[number]) / usualLength;
        const score = (rarity * count) / (count + SATURATION * size);
        // However often a page has a distant form, it doesn't have the word.
        scores[number] += score * (isIdle ? FUNCTION_WORD : Math.sqrt(best.get(number)));
        if (!isIdle) found.add(number);
      }
      if (!isIdle) for (const [form, share] of forms) telling.set(form, share * rarity);
    }
    const asked = folded(query);
    const isNamed = (number) => folded(pages[number].title) === asked;
    return [...found]
      .filter((number) => isWanted(pages[number]))
      .map((number) => ({ page: pages[number], score: scores[number], named: isNamed(number) }))
      .sort((a, b) => b.named - a.named || b.score - a.score)
      .slice(0, most)
      .map(({ page }) => ({ page, ...excerpt(page, (word) => telling.get(termOf(word)) ?? 0) }));
  };
}

function folded(text) {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replace(ACCENTS, "")
    .replaceAll("ß", "ss")
    .replaceAll("ى", "ي")
    .normalize("NFC");
}

/** Each word with its place. The browser's dictionary parts the scripts that have no spaces. */
function* wordsOf(text) {
  for (const { 0: word, 1: unspaced, index } of text.matchAll(RUN)) {
    if (!unspaced || !segmenter) yield { word, index };
    else for (const part of segmenter.segment(word)) yield { word: part.segment, index: index + part.index };
  }
}

/**
 * How far a page's term stands for the one asked for, from 0 to 1. There is no stemmer for each
 * language here, but most change a word at its end, or join words together.
 */
function likeness(asked, term) {
  if (asked === term) return 1;
  const [shorter, longer] = asked.length < term.length ? [asked, term] : [term, asked];
  let shared = 0;
  while (shared < shorter.length && asked[shared] === term[shared]) shared++;
  if (asked[0] <= "9") return shared === asked.length ? INSIDE_A_WORD / 2 : 0; // a number has no forms
  const isInflected =
    shared === shorter.length
      ? shared >= 3 && longer.length - shared <= shared
      : shared >= 4 && shorter.length - shared <= 2 && longer.length - shared <= shared;
  if (isInflected) return shared / longer.length;
  if (shared === asked.length) return INSIDE_A_WORD; // it may be only half typed
  const isPart = longer.includes(shorter) && (shorter.length >= 4 || DENSE.test(shorter));
  return isPart ? INSIDE_A_WORD * Math.sqrt(shorter.length / longer.length) : 0;
}

/** The stretch of a page's text whose different words weigh the most. */
function excerpt(page, weightOf) {
  const telling = (text) => [...wordsOf(text)].filter(({ word }) => weightOf(word));
  const places = telling(page.text);
  let best = { weight: 0, index: 0, words: [] };
  places.forEach(({ index }, first) => {
    const words = new Set();
    for (let at = first; places[at]?.index < index + 0.7 * SNIPPET_CHARS; at++)
      words.add(places[at].word);
    const weight = [...words].reduce((sum, word) => sum + weightOf(word), 0);
    if (weight > best.weight) best = { weight, index, words };
  });
  const start = Math.max(best.index - 0.2 * SNIPPET_CHARS, 0);
  const matched = [...best.words, ...telling(page.title).map(({ word }) => word)];
  return {
    snippet: (start ? "…" : "") + page.text.slice(start, start + SNIPPET_CHARS),
    matched: matched.sort((a, b) => b.length - a.length).join(" "),
  };
}
