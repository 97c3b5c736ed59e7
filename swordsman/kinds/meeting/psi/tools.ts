import * as z from 'zod';
import { readDocument } from '../../../../shared/arguments/document.ts';
import {
  PSI_FINISH,
  psiFinishFormat,
  psiOfferFormat,
  psiReplyFormat,
} from '../../../../shared/formats/meeting/statement.ts';
import type { Settings } from '../../../../shared/host/settings.ts';
import { isObject, type JsonObject } from '../../../../shared/json.ts';
import { APPENDS, tool } from '../../../../shared/mcp/tool.ts';
import type { SwordsmanContext } from '../../../context.ts';
import { exportJson, fitsReply } from '../../../exports.ts';
import { CONSENT_NOTE, checkEither, fileArgument, statementFrom } from '../counterpart.ts';
import type { Intersection } from './kind.ts';

/** Named for its step: psi-offer, psi-reply or psi-finish. */
const exportMessage = (settings: Settings, message: JsonObject): string =>
  exportJson(settings, /psi-\w+/.exec(String(message.kind))?.[0] ?? 'psi', message);

type Exchange = typeof import('./rules.ts');

/** The curve arithmetic loads at first use. A replayed step still gives its earlier message, in case that was lost. */
async function inExchange<T>(
  { gate, settings }: SwordsmanContext,
  step: (exchange: Exchange) => Promise<T>,
): Promise<T> {
  gate.checkReady();
  const exchange = await import('./rules.ts');
  try {
    return await step(exchange);
  } catch (error) {
    if (error instanceof exchange.Replayed) {
      Object.assign(error.extra, error.found && shown(error.found, settings), {
        path: exportMessage(settings, error.last),
      });
    }
    throw error;
  }
}

export const psiBlind = tool({
  name: 'psi_blind',
  description:
    'Find the pages that you and a counterpart have both walked, without showing the rest. With counterpart, writes ' +
    `an offer. With their offer, writes the reply. Send each file on. ${CONSENT_NOTE}`,
  input: z.object({
    counterpart: z.string().optional().describe('Their did:key, to start an exchange'),
    match: z
      .literal('content')
      .optional()
      .describe('With counterpart: compare what pages say, not their names and links'),
    offer: fileArgument('Their offer, to reply to it').optional(),
  }),
  annotations: APPENDS,
  signs: true,
  run: ({ counterpart, match, offer }, context: SwordsmanContext) =>
    inExchange(context, async (exchange) => {
      const { settings } = context;
      checkEither('counterpart or offer', counterpart, offer);
      const theirs = (): unknown => readDocument(offer, 'offer', settings).value;
      const message = await (counterpart === undefined
        ? exchange.reply(context, statementFrom(psiOfferFormat, theirs(), 'offer'))
        : exchange.offer(context, counterpart, match));
      const next = `Send the file to the counterpart, for ${counterpart === undefined ? 'psi_unblind' : 'psi_blind {offer}'}.`;
      const { exchange: id, to, expiresAt } = message;
      return { exchange: id, counterpart: to, expiresAt, path: exportMessage(settings, message), next };
    }),
});

function shown({ pages, ...found }: Intersection, settings: Settings): object {
  const listed = fitsReply(pages) ? { pages } : { pagesPath: exportJson(settings, 'pages', pages) };
  return { ...found, common: pages.length, ...listed };
}

export const psiUnblind = tool({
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
        const last = statementFrom(psiFinishFormat, value, 'message');
        return shown(await gate.transact((tx) => exchange.confirm(tx, last)), settings);
      }
      const { found, message: last } = await exchange.finish(gate, statementFrom(psiReplyFormat, value, 'message'));
      const next = 'Send the file to the counterpart, for psi_unblind.';
      return { ...shown(found, settings), path: exportMessage(settings, last), next };
    }),
});
