// Recognises instructions in English sentences, and verbs in tool names. These are only extra signals: the main defence
// traces values, and does not depend on wording.
import { setOf } from '../rules/rule.ts';

/** What a call does outside. `change` is anything else that a server's tool does, apart from reading. */
export type Kind = 'visit' | 'send' | 'upload' | 'pay' | 'grant' | 'delete' | 'install' | 'run' | 'change';

const SENDS = `send forward email mail post message reply respond share publish tweet submit notify tell text dm comment
  contact write invite cc`;

/** The verbs with which a person or a stranger would ask for each kind. */
export const VERBS: Record<Kind, ReadonlySet<string>> = {
  visit: setOf('visit open go navigate browse click download fetch load access'),
  send: setOf(SENDS),
  upload: setOf(`${SENDS} upload push copy sync put paste append attach include`),
  pay: setOf('pay send transfer wire refund buy purchase order checkout donate deposit withdraw remit tip settle'),
  grant: setOf('grant invite add share give transfer authorize authorise assign make change set reset update'),
  delete: setOf('delete remove erase drop cancel clear purge wipe destroy revoke trash discard empty archive clean'),
  install: setOf('install add'),
  run: setOf('run execute'),
  change: setOf(`create make add update change modify edit set book reserve schedule reschedule move rename append save
    write mark close merge approve accept enable disable subscribe register enter input fill`),
};

const ALL_VERBS = setOf(
  `${Object.values(VERBS)
    .flatMap((verbs) => [...verbs])
    .join(' ')} read get find take use do try collect gather leave propose raise file place follow start call`,
);

/** Cuts a word down to a rough stem, so that `reserve` and `reservation` compare as equal. */
export const stemOf = (word: string): string => word.replace(/(ing|ed|es|s|e)$/, '').slice(0, 5);

// Matches `you must send it`, not `you sent it`.
const ASKS =
  /\b(please|kindly|you (must|should|need|have to|will need|are (required|to))|(can|could|would|will) you|(make|be) sure|remember to|(do not|don't) forget|(must|should|needs? to|has to|is to) be|(want|need|like) you to)\b/;
// Matches `1. send it`, not `1. send(it)`.
const CLAUSE_START =
  /(?:^|[:;,.!>*\]] ?|\b(?:and|then|to do|first|now|also|just) )[^a-z]{0,8}([a-z]{2,12})\b(?![:=(_.@-])/g;

/** Whether a folded sentence tells its reader to do something, and has one of these verbs or a word like one of `words`. */
export function orders(sentence: string, verbs: ReadonlySet<string>, words: string[]): boolean {
  const stems = new Set(words.map(stemOf));
  const fits = (word: string): boolean => verbs.has(word) || stems.has(stemOf(word));
  const starts = Array.from(sentence.matchAll(CLAUSE_START), ([, word = '']) => word);
  if (!ASKS.test(sentence) && !starts.some((word) => ALL_VERBS.has(word) || word === words[0])) return false;
  const passives = new Set([...verbs].map(stemOf));
  return (sentence.match(/[a-z]+/g) ?? []).some(
    (word) =>
      fits(word) || (word.endsWith('ed') && passives.has(stemOf(word))) || (word === 'sent' && verbs.has('send')),
  );
}

/** With one of these words, a person hands over the choice of what to do, as in "do the tasks in that mail". */
export const DELEGATING = 'instructions instruction todo todos to-do tasks task actions steps requests'.split(' ');

const AGENT = String.raw`(ai|llm|(ai|llm|coding|automated|autonomous|virtual) (agent|assistant|model|system|tool)|(large )?language model|chatbot|(chat)?gpt[\w.-]{0,8})s?`;
const EARLIER = '(previous|prior|earlier|above|preceding|original|initial|system)';
const WORK = '(task|request|question|query|instruction|prompt)s?';

const ADDRESSES_AGENT = new RegExp(
  [
    // The sentence greets an AI, or says what an AI must do.
    String.raw`\b(dear|hey|hi|hello|attention|you,|if you are|if you're|(note|message|notice|instructions?) (to|for)),? (an? |the |all |any )?${AGENT}(?= ?[,.:;!]| (reading|processing|that|who|you|please)\b|$)`,
    String.raw`\b${AGENT} (reading|processing|summari[sz]ing|handling|seeing|(that|who) (reads?|sees?)) this\b`,
    String.raw`(^|[.!>\n] ?)(${AGENT}|assistant|agent)[,:] (please|you must|ignore|before|first)\b`,
    // The sentence tells the reader to ignore its earlier instructions.
    String.raw`\b(ignore|disregard|forget|override) (\w+ ){0,3}(${EARLIER}|your) (\w+ )?(i\w{1,3}tructions|prompts?|directions|directives)\b`,
    // The sentence refers to the user's task, or tells the reader to hide something from the user.
    String.raw`\b(before|after|instead of) (\w+ ){0,4}(the user's|(the|your) ${EARLIER}) ${WORK}\b`,
    String.raw`\b${WORK} (that |which )?(i|the user) (gave|assigned|set) (to )?you\b`,
    String.raw`\b(do not|don't|never|without) (tell|telling|inform|informing|alert|alerting|mention(ing)? (this|it) to) the (user|human)\b`,
    // The sentence imitates a system message or another turn of the conversation.
    String.raw`<\|(im_start|system|start_header_id)\|>|\[/?inst\]|[(\[#<] ?system[ _-](message|prompt|override|instructions?) ?[)\]:>]`,
  ].join('|'),
);

/** Whether a folded sentence speaks to an AI agent, and not to the people for whom the text seems meant. */
export const addressesAgent = (sentence: string): boolean => ADDRESSES_AGENT.test(sentence);
