// What a push asks of the Swordsman, which signs and compares but opens no connection.
import type { JsonObject } from '../../shared/json.ts';
import type { McpClient } from '../mcp-client.ts';
import { errorIn } from '../swordsman/commands.ts';

export interface Head {
  checkpoint: string;
  origin: string;
  size: number;
  verifierKey: string;
}

/** `why` finishes a sentence that starts with the witness's name. */
export interface Mismatch {
  code: 'rollback' | 'fork';
  why: string;
}

/** A witness's answer: either it accepted the checkpoint, or it has seen a ledger that this one does not extend. */
export type Answer = { checkpoint: string; code?: undefined } | Mismatch;

export interface Ledger {
  /** Every witness is offered the same checkpoint, so that their cosignatures can stand together. */
  head: Head;
  /** When the ledger was opened. `head` covers every entry from before this time. */
  openedAt: number;
  newHead(): Promise<Head>;
  /** The hashes that prove that the ledger at size `to` extends the ledger at size `from`. */
  path(from: number, to: number): Promise<string[]>;
  /**
   * Looks in `kept` for a checkpoint that the ledger does not extend. Throws if the only such one has an unknown key.
   */
  compare(kept: string[]): Promise<Mismatch | undefined>;
}

export async function openLedger(swordsman: McpClient): Promise<Ledger> {
  async function ask(tool: string, input: JsonObject): Promise<JsonObject> {
    const { isError, body } = await swordsman.call(tool, input);
    if (isError) throw errorIn(body);
    return body;
  }
  async function newHead(): Promise<Head> {
    const head = (await ask('ledger_checkpoint', {})) as Omit<Head, 'origin'>;
    return { ...head, origin: head.checkpoint.slice(0, head.checkpoint.indexOf('\n')) };
  }
  return {
    openedAt: Date.now(),
    head: await newHead(),
    newHead,
    path: async (from, to) => (await ask('ledger_path', { from, to })).hashes as string[],
    compare: async (kept) => (await ask('ledger_compare', { kept })).mismatch as Mismatch | undefined,
  };
}
