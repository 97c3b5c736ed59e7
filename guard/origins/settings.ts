// The `guard.origins` member of the owner's policy.
import * as z from 'zod';
import { fitsHost } from '../address.ts';
import type { Source } from './acts.ts';

const source = z
  .string()
  .regex(
    /^(mcp:[\w.-]{1,100}|(\*\.)?[a-z\d][a-z\d.-]{0,200})$/i,
    'Give a host, such as wiki.example.org, or mcp:NAME for an MCP server.',
  );

export const originSettings = z.strictObject({
  /** Sources where only the owner's own people write. */
  trusted: z.array(source).optional(),
  strict: z.boolean().optional(),
});

export type OriginSettings = z.output<typeof originSettings>;

/** Some clients join a server's name to its tool's with `_` or `-`, and `server` is then the two together. */
function fitsServer(name: string, { server = '', name: shown }: Source): boolean {
  const [wanted, given] = [name.toLowerCase(), server.toLowerCase()];
  if (!shown.startsWith('the tool ')) return given === wanted;
  return ['', 'mcp_'].some((start) => ['_', '-'].some((joint) => given.startsWith(`${start}${wanted}${joint}`)));
}

export const isTrustedHost = (host: string, { trusted = [] }: OriginSettings): boolean =>
  trusted.some((pattern) => !/^mcp:/i.test(pattern) && fitsHost(pattern, host));

export function isTrusted(given: Source, settings: OriginSettings): boolean {
  if (given.host) return isTrustedHost(given.host, settings);
  return (settings.trusted ?? []).some((pattern) => /^mcp:/i.test(pattern) && fitsServer(pattern.slice(4), given));
}
