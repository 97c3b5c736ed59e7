// Drafts for services outside this product. None is signed, sent or authorised.
import * as z from 'zod';
import { digestOf } from '../../crypto.ts';
import { CodedError } from '../../errors.ts';
import type { JsonObject } from '../../json.ts';
import { isShortLine } from '../../text.ts';
import { isoToMs, msToIso } from '../../time.ts';

const MAX_EXPIRY_MS = 5 * 60_000;
const MAX_SUMMARY = 500;

const digestSchema = z.string().regex(/^sha256:[0-9a-f]{64}$/, 'must be sha256: and 64 lower-case hex digits');

export const browserActionSchema = z.object({
  operationId: z.string().regex(/^[\w-]{16,100}$/, 'must be 16 to 100 letters, digits, _ or -'),
  subject: z.string().regex(/^did:\S{1,508}$/, 'must be a did: of at most 512 characters, with no space'),
  audience: z.string().max(2048).describe('An exact HTTPS origin'),
  page: z.string().max(2048).describe('A URL on it, with no query or fragment'),
  action: z.enum(['spell.cast', 'sticker.place']),
  target: z.string().regex(/^[A-Za-z0-9][\w.:-]{0,127}$/, 'must be a letter or digit, then up to 127 of those or ._:-'),
  contentDigest: digestSchema,
  expiresAt: z.string().describe('ISO time, within five minutes'),
});

const badInput = (message: string): CodedError => new CodedError('bad_input', message);
const urlFrom = (text: string): URL | undefined => (URL.canParse(text) ? new URL(text) : undefined);

export function prepareBrowserAction(input: z.output<typeof browserActionSchema>, now: number): JsonObject {
  const [audience, page, expiry] = [urlFrom(input.audience), urlFrom(input.page), isoToMs(input.expiresAt)];
  if (audience?.protocol !== 'https:' || audience.origin !== input.audience) {
    throw badInput('audience must be an exact HTTPS origin, such as https://example.org, with no path or last slash.');
  }
  if (!page || page.href !== audience.origin + page.pathname) {
    throw badInput('page must be a URL on audience, with no credentials, query or fragment.');
  }
  if (expiry === undefined || expiry <= now || expiry > now + MAX_EXPIRY_MS) {
    throw badInput(`expiresAt must be an ISO time within the next five minutes. It is now ${msToIso(now)}.`);
  }
  const intent = { kind: 'agentprivacy.browser-action/1', ...input, page: page.href, expiresAt: msToIso(expiry) };
  const requirements = [
    'The subject approves this exact intentDigest, outside this conversation.',
    'A browser extension on the audience checks that approval and acts before expiresAt. This product has none.',
  ];
  return {
    intent,
    intentDigest: digestOf(intent),
    status: 'proposed',
    authorized: false,
    dispatched: false,
    requirements,
  };
}

export const invitationSchema = z.object({
  summary: z.string().describe('One line of up to 500 characters'),
  action: z.enum(['mark', 'invitation', 'offer', 'request']).default('invitation'),
  target: digestSchema.optional(),
});

export function draftInvitation({ summary, action, target }: z.output<typeof invitationSchema>): JsonObject {
  if (!summary.trim() || !isShortLine(summary, MAX_SUMMARY)) {
    throw badInput(`summary must be one line of 1 to ${MAX_SUMMARY} characters.`);
  }
  const eventDraft = { kind: 'mages.visitor-promise/1', publish: false, action, summary, ...(target && { target }) };
  return {
    kind: 'agentprivacy.city-invitation-draft/1',
    eventDraft,
    draftDigest: digestOf(eventDraft),
    status: 'private-draft',
    sent: false,
    credentialIssued: false,
    next: 'Show the draft to its owner. Only they can take it to the City, through a service outside this product.',
  };
}
