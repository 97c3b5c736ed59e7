// Tools for dealing with another owner's Swordsman. Messages are long, so they travel as files in exports/.
import * as z from 'zod';
import { readDocument } from '../../../shared/arguments/document.ts';
import { CodedError } from '../../../shared/errors.ts';
import { commitmentOf } from '../../../shared/formats/meeting/relationship.ts';
import {
  audienceSchema,
  nonceSchema,
  type Predicate,
  PSI_FINISH,
  PSI_OFFER,
  PSI_REPLY,
} from '../../../shared/formats/meeting/statement.ts';
import type { Settings } from '../../../shared/host/settings.ts';
import { isObject, type JsonObject } from '../../../shared/json.ts';
import { APPENDS, type Tool, type Toolset, tool, verbatim } from '../../../shared/mcp/tool.ts';
import { isoToMs, msToIso } from '../../../shared/time.ts';
import type { SwordsmanContext } from '../../context.ts';
import { exportFile, exportJson, fitsReply } from '../../exports.ts';
import { consentTools } from '../consent/tools.ts';
import { attest } from './attestation.ts';
import type { Met } from './met.ts';
import { completeRelationship, offerRelationship } from './relationship.ts';
import { statementFrom } from './terms.ts';

const fileArgument = (what: string): z.ZodType<unknown> =>
  verbatim(['string', 'object'], `${what}: a file path or its content`);

const CONSENT_NOTE = "Needs the owner's consent unless policy trusts the counterpart.";

function checkEither(names: string, first: unknown, second: unknown): void {
  if ((first === undefined) === (second === undefined)) throw new CodedError('bad_input', `Give either ${names}.`);
}

const carrierSeal = tool({
  name: 'carrier_seal',
  description: `Encrypt the sealed sigil to one recipient, who can then read every walk in it. ${CONSENT_NOTE}`,
  input: z.object({ to: fileArgument("The recipient's signed address, from their carrier_open") }),
  annotations: APPENDS,
  signs: true,
  async run({ to }, { gate, settings }: SwordsmanContext) {
    gate.checkReady();
    const { sealCarrier } = await import('./carrier.ts');
    const { note, armored } = await sealCarrier(gate, readDocument(to, 'to', settings).value);
    const path = exportFile(settings, 'carrier', '.age', armored);
    return {
      counterpart: note.to,
      kappa: note.kappa,
      path,
      next: 'Send the file to the counterpart, for carrier_open.',
    };
  },
});

const carrierOpen = tool({
  name: 'carrier_open',
  description:
    "Open a carrier that was sealed to you, check its sender's record, and save the sigil. With no carrier, gives " +
    `your signed address, which a sender needs. ${CONSENT_NOTE}`,
  input: z.object({ carrier: verbatim('string', 'The carrier: a file path or its text').optional() }),
  annotations: APPENDS,
  signs: true,
  async run({ carrier }, { gate, settings }: SwordsmanContext) {
    gate.checkReady();
    const { openCarrier, ownAddress } = await import('./carrier.ts');
    if (carrier === undefined) {
      const address = await ownAddress(gate);
      return {
        address,
        path: exportJson(settings, 'address', address),
        next: 'Send the file to whoever will seal to you.',
      };
    }
    const { note, record, png } = await openCarrier(gate, readDocument(carrier, 'carrier', settings).value);
    return {
      counterpart: note.signer,
      kappa: note.kappa,
      walks: record.walks,
      path: exportFile(settings, 'sigil', '.png', png),
    };
  },
});

/** Named for its step: psi-offer, psi-reply or psi-finish. */
const exportMessage = (settings: Settings, message: JsonObject): string =>
  exportJson(settings, /psi-\w+/.exec(String(message.kind))?.[0] ?? 'psi', message);

type Exchange = typeof import('./exchange.ts');

/** The curve arithmetic loads at first use. A replayed step still gives its earlier message, in case that was lost. */
async function inExchange<T>(
  { gate, settings }: SwordsmanContext,
  step: (exchange: Exchange) => Promise<T>,
): Promise<T> {
  gate.checkReady();
  const exchange = await import('./exchange.ts');
  try {
    return await step(exchange);
  } catch (error) {
    if (error instanceof exchange.Replayed) {
      Object.assign(error.extra, error.met && shown(error.met, settings), {
        path: exportMessage(settings, error.last),
      });
    }
    throw error;
  }
}

const psiBlind = tool({
  name: 'psi_blind',
  description:
    'Find the pages that you and a counterpart have both walked, without showing the rest. With counterpart, writes ' +
    `an offer. With their offer, writes the reply. Send each file on. ${CONSENT_NOTE}`,
  input: z.object({
    counterpart: z.string().optional().describe('Their did:key, to start an exchange'),
    offer: fileArgument('Their offer, to reply to it').optional(),
  }),
  annotations: APPENDS,
  signs: true,
  run: ({ counterpart, offer }, context: SwordsmanContext) =>
    inExchange(context, async (exchange) => {
      const { gate, settings } = context;
      checkEither('counterpart or offer', counterpart, offer);
      const theirs = (): unknown => readDocument(offer, 'offer', settings).value;
      const message = await (counterpart === undefined
        ? exchange.reply(gate, statementFrom(PSI_OFFER, theirs(), 'offer'))
        : exchange.offer(gate, counterpart));
      const next = `Send the file to the counterpart, for ${counterpart === undefined ? 'psi_unblind' : 'psi_blind {offer}'}.`;
      const { exchange: id, to, expiresAt } = message;
      return { exchange: id, counterpart: to, expiresAt, path: exportMessage(settings, message), next };
    }),
});

function shown({ pages, ...met }: Met, settings: Settings): object {
  const listed = fitsReply(pages) ? { pages } : { pagesPath: exportJson(settings, 'pages', pages) };
  return { ...met, common: pages.length, ...listed };
}

const psiUnblind = tool({
  name: 'psi_unblind',
  description:
    "Finish an exchange, and list the pages in common. Given the counterpart's reply, it also writes the last " +
    `message, which they give to their own psi_unblind. ${CONSENT_NOTE}`,
  input: z.object({ message: fileArgument("The counterpart's reply or last message") }),
  annotations: APPENDS,
  signs: true,
  run: ({ message }, context: SwordsmanContext) =>
    inExchange(context, async (exchange) => {
      const { gate, settings } = context;
      const { value } = readDocument(message, 'message', settings);
      if (isObject(value) && value.kind === PSI_FINISH) {
        const last = statementFrom(PSI_FINISH, value, 'message');
        return shown(await gate.enter((desk) => exchange.confirm(desk, last)), settings);
      }
      const { met, message: last } = await exchange.finish(gate, statementFrom(PSI_REPLY, value, 'message'));
      const next = 'Send the file to the counterpart, for psi_unblind.';
      return { ...shown(met, settings), path: exportMessage(settings, last), next };
    }),
});

const vrcIssue = tool({
  name: 'vrc_issue',
  description:
    'Sign a relationship over a finished intersection. With counterpart, writes an offer. With record, countersigns ' +
    `their offer, or keeps your own once they have countersigned it. ${CONSENT_NOTE}`,
  input: z.object({
    counterpart: z.string().optional().describe('Their did:key, to make an offer'),
    proverb: z.string().default('').describe('One line that you will both sign'),
    exchange: z.string().optional().describe('Default: the latest with them'),
    record: fileArgument('An offer or a countersigned record').optional(),
  }),
  annotations: APPENDS,
  signs: true,
  async run({ counterpart, proverb, exchange, record: given }, { gate, settings }: SwordsmanContext) {
    gate.checkReady();
    checkEither('counterpart or record', counterpart, given);
    const theirs = given === undefined ? undefined : readDocument(given, 'record', settings).value;
    const record = await gate.enter((desk) =>
      counterpart === undefined
        ? completeRelationship(desk, theirs)
        : offerRelationship(desk, counterpart, proverb, exchange),
    );
    const complete = record.sigB !== undefined;
    const next =
      isObject(theirs) && theirs.sigB ? undefined : 'Send the file to the counterpart, for vrc_issue {record}.';
    return {
      record,
      complete,
      commitment: complete ? commitmentOf(record) : null,
      path: exportJson(settings, 'vrc', record),
      next,
    };
  },
});

const predicateInput = z.object({
  predicate: z.enum(['evolved_since', 'min_walks', 'page_walked']),
  since: z.string().optional().describe('For evolved_since: an ISO time'),
  walks: z.int().min(1).optional().describe('For min_walks'),
  slug: z.string().min(1).max(256).optional().describe('For page_walked'),
  site: z.string().max(256).optional(),
  audience: audienceSchema.describe('Who asked: their did or origin'),
  nonce: nonceSchema.describe('Their challenge'),
  ttlSeconds: z.int().min(1).max(86_400).default(300),
});

function predicateFrom({ predicate: name, since, walks, slug, site }: z.output<typeof predicateInput>): Predicate {
  const from = isoToMs(since);
  if (name === 'evolved_since' && from !== undefined) return { name, since: msToIso(from) };
  if (name === 'min_walks' && walks !== undefined) return { name, walks };
  if (name === 'page_walked' && slug !== undefined) return { name, ...(site && { site }), slug };
  throw new CodedError(
    'bad_input',
    'evolved_since needs since (an ISO time), min_walks needs walks, and page_walked needs slug.',
  );
}

const proofPredicate = tool({
  name: 'proof_predicate',
  description: `Attest one fact about the head key to one audience. It is the Swordsman's word, not a zero-knowledge proof. ${CONSENT_NOTE}`,
  input: predicateInput,
  annotations: APPENDS,
  signs: true,
  async run(input, { gate, settings }: SwordsmanContext) {
    const attestation = await gate.enter((desk) => attest(desk, { ...input, predicate: predicateFrom(input) }));
    return { attestation, path: exportJson(settings, 'attestation', attestation) };
  },
});

/** `others` are the tools of the other toolsets that are on, for which a policy may require consent too. */
export function trustToolset(others: Tool<SwordsmanContext>[]): Toolset<SwordsmanContext> {
  const tools = [carrierSeal, carrierOpen, psiBlind, psiUnblind, proofPredicate, vrcIssue];
  return {
    name: 'trust',
    purpose: "Deal with another owner's Swordsman, with your owner's consent.",
    tools: [...tools, ...consentTools([...others, ...tools])],
  };
}
