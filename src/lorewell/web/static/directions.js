// Which way each block of a page runs. A browser goes by the first letter alone, but Arabic and
// Hebrew often open with a Latin name.

const LEFTWARD = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;
const WORD = /\p{L}[\p{L}\p{M}]*/gu;
const BLOCKS =
  "p, h1, h2, h3, h4, h5, h6, ul, ol, li, dd, blockquote, .table, th, td, " +
  ".callout, .callout-title, .embed, .footnote-definition";
const PARTS = "li, li > p, th, td, .callout-title";
const FEWEST_TO_TURN = 4;

/** The way a text runs, where what is around it runs `around`. */
export function directionOf(text, around = "ltr") {
  return directionOfWords(wordsIn(text), around);
}

/** Give a direction to a page, and to each block whose author gave none. */
export function setDirections(body) {
  body.dir = "ltr";
  if (!LEFTWARD.test(body.textContent)) return;
  body.dir = isMostlyLeftward(wordsOf(body)) ? "rtl" : "ltr";
  for (const block of body.querySelectorAll(BLOCKS)) {
    if (block.dir) continue;
    const [words, around] = [wordsOf(block), block.parentElement.closest("[dir]").dir];
    // A name or two in the other script doesn't turn an item against its list.
    const follows = block.matches(PARTS) && words.length < FEWEST_TO_TURN;
    block.dir = follows ? around : directionOfWords(words, around);
  }
}

function directionOfWords(words, around) {
  if (!words.length) return around;
  if (!words.some(isLeftward)) return "ltr";
  return around === "rtl" || isLeftward(words[0]) || isMostlyLeftward(words) ? "rtl" : "ltr";
}

function isLeftward(word) {
  return LEFTWARD.test(word[0]);
}

function isMostlyLeftward(words) {
  return words.length > 0 && 2 * words.filter(isLeftward).length >= words.length;
}

function wordsIn(text) {
  return text.replace(/https?:\/\/\S+/g, "").match(WORD) ?? [];
}

/** Code, formulas and our own captions say nothing of a text's language. */
function wordsOf(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_ALL, (node) =>
    node.matches?.("code, math, .not-run, .default-title")
      ? NodeFilter.FILTER_REJECT
      : NodeFilter.FILTER_ACCEPT,
  );
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode.data ?? "");
  return wordsIn(texts.join(" "));
}
