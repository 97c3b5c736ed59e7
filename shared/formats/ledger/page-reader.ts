// Finds the report in a verifier page as a browser would, so that a copy hidden in a comment or a template cannot be
// checked in place of the one on show. Nothing in the page is run.
import {
  type DefaultTreeAdapterMap,
  type DefaultTreeAdapterTypes,
  defaultTreeAdapter,
  Parser,
  Tokenizer,
} from 'parse5';
import { CodedError } from '../../errors.ts';
import { MIB, tooLarge } from '../../limits.ts';
import { SLOT } from './report-page.ts';

type Element = DefaultTreeAdapterTypes.Element;

/** HTML parsing slows with the square of the nesting, and of one tag's attributes. Our pages stay far below these. */
const LIMITS = { markup: 2 * MIB, depth: 64, elements: 50_000, attributes: 64 };

const tooIntricate = (what: string): CodedError =>
  new CodedError('too_large', `${what} has more markup than any verifier page. Ask its sender for the original.`);

/** Every element with the report's id, wherever it stands. */
function reportElements(markup: string, what: string): Element[] {
  const found: Element[] = [];
  let [depth, elements] = [0, 0];
  const treeAdapter: typeof defaultTreeAdapter = {
    ...defaultTreeAdapter,
    createElement(tagName, namespace, attributes) {
      if (++elements > LIMITS.elements) throw tooIntricate(what);
      const element = defaultTreeAdapter.createElement(tagName, namespace, attributes);
      if (attributes.some(({ name, value }) => name === 'id' && value === 'report')) found.push(element);
      return element;
    },
    // A repeated <html> or <body> tag adds its attributes to the first.
    adoptAttributes() {
      throw tooIntricate(what);
    },
    onItemPush() {
      if (++depth > LIMITS.depth) throw tooIntricate(what);
    },
    onItemPop: () => void depth--,
  };
  class LimitedTokenizer extends Tokenizer {
    protected override _leaveAttrName(): void {
      super._leaveAttrName();
      const tag = this.currentToken;
      if (tag && 'attrs' in tag && tag.attrs.length > LIMITS.attributes) throw tooIntricate(what);
    }
  }
  const parser = new Parser<DefaultTreeAdapterMap>({ treeAdapter, sourceCodeLocationInfo: true });
  parser.tokenizer = new LimitedTokenizer(parser.options, parser);
  parser.tokenizer.write(markup, true);
  return found;
}

/** Whether the page's script could find this element. One inside a `<template>` is not part of the document. */
function isInDocument({ parentNode }: Element): boolean {
  return (
    parentNode !== null && ('tagName' in parentNode ? isInDocument(parentNode) : parentNode.nodeName === '#document')
  );
}

/**
 * Matches a second report element with content. The page's script contains the opening tag as a string, which does not
 * match.
 */
const FILLED_SLOT = /<script type="application\/json" id="report">\s*\{/;

export interface PageContent {
  /** The report's JSON, which is empty in a blank verifier. */
  report: string;
  /** The page holds another report, or a browser would not take this one. */
  isAmbiguous: boolean;
}

const incomplete = (what: string): CodedError =>
  new CodedError('incomplete_page', `${what} is incomplete: it was cut off. Ask its sender for another copy.`);

/** Undefined for text that is no verifier page. `what` names the file in errors. */
export function readPage(text: string, what: string): PageContent | undefined {
  if (!/^\s*</.test(text)) return undefined;
  const slot = text.indexOf(SLOT);
  if (slot < 0) {
    if (text.includes('· sovereign-suite</title>') && !text.includes('</html>')) throw incomplete(what);
    return undefined;
  }
  const start = slot + SLOT.length;
  const end = text.indexOf('<', start);
  if (end < 0) throw incomplete(what);
  // Text with no `<` cannot change how a script element is parsed, so the parser is spared the report's megabytes.
  const markup = text.slice(0, start) + text.slice(end);
  if (markup.length > LIMITS.markup) throw tooLarge(`The markup of ${what}`, `${LIMITS.markup / MIB} MiB`);
  const [element, another] = reportElements(markup, what);
  const isTheOne =
    element?.sourceCodeLocation?.startOffset === slot &&
    element.namespaceURI.endsWith('/xhtml') &&
    element.childNodes.length === 0 &&
    isInDocument(element);
  return { report: text.slice(start, end), isAmbiguous: !isTheOne || !!another || FILLED_SLOT.test(markup) };
}
