// What search knows of English. Words with other letters, or with digits, are left as they are.
import { stem } from 'porter2';

/** Common words that say nothing about a sentence's subject. They still count in a phrase or a title. */
const STOP_WORDS = new Set(
  [
    'a an the this that these those each every either neither some any all both few more most other such same own',
    'i me my myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers herself',
    'it its itself they them their theirs themselves anyone anything someone something',
    'what which who whom whose when where why how whether',
    'am is are was were be been being have has had having do does did doing done',
    'can cannot could may might must shall should will would ought',
    'about above after against among at before below between by down during for from in into of off on onto out over',
    'through to under until up upon with within without',
    'and but or nor if because as while although though than so then thus however',
    'no not only very too also just again further once here there',
    // The pieces of contractions, which are split at the apostrophe.
    's t ll ve isn aren wasn weren hasn haven hadn doesn don didn wouldn shouldn couldn',
  ].flatMap((line) => line.split(' ')),
);

export const isStopWord = (word: string): boolean => STOP_WORDS.has(word);

/** What the forms of a word have in common, by the Porter2 (Snowball English) rules. */
export const stemOf = (word: string): string => (/^[a-z]+$/.test(word) && !isStopWord(word) ? stem(word) : word);
