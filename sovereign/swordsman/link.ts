// A connection to a Swordsman that is opened at the first request, and again after the Swordsman has gone.
import { CodedError } from '../../shared/errors.ts';
import type { JsonObject } from '../../shared/json.ts';
import { within } from '../requests.ts';
import { type Connection, connect, SEE_DOCTOR, type SwordsmanPlace } from './connect.ts';

/** This is well under the timeout that setup gives the hook in the client's settings. */
export const PATIENCE_MS = 10_000;

export interface Link {
  place: SwordsmanPlace;
  /** Calls one of the Swordsman's tools. An error or a refusal is thrown. */
  call(tool: string, input: JsonObject): Promise<JsonObject>;
  close(): void;
}

export const outdated = (): CodedError =>
  new CodedError(
    'old_swordsman',
    'The Swordsman on the socket is of an older release. The owner must stop it, and run "swordsman serve" again.',
  );

/** An older release lacks the tool, or takes the project as a text. */
const isFromOlderRelease = ({ code, error }: JsonObject): boolean =>
  code === 'unknown_tool' || (code === 'bad_input' && /^"project": .*expected string/.test(String(error)));

/** `name` is the client's name, which fixes the channel. */
export function linkTo(place: SwordsmanPlace, name: string): Link {
  let open: Promise<Connection> | undefined;

  function close(): void {
    open?.then((connection) => connection.close()).catch(() => {});
    open = undefined;
  }

  async function connected(): Promise<Connection> {
    const earlier = open;
    if (earlier && !(await earlier).isOpen() && open === earlier) close();
    open ??= connect(place, name);
    return open;
  }

  async function send(tool: string, input: JsonObject): Promise<JsonObject> {
    const { client, passedOver } = await connected();
    const { body } = await client.call(tool, input);
    if (isFromOlderRelease(body)) throw outdated();
    if (body.code !== 'locked') return body;
    // Throwing closes the connection, so the next call can reach a Swordsman that the owner has unlocked meanwhile.
    throw passedOver ?? new CodedError('locked', String(body.refused));
  }

  async function call(tool: string, input: JsonObject): Promise<JsonObject> {
    const body = await within(PATIENCE_MS, send(tool, input), 'The Swordsman', SEE_DOCTOR).catch((error) => {
      close();
      throw error;
    });
    if (typeof body.code === 'string') throw new CodedError(body.code, String(body.refused ?? body.error));
    return body;
  }

  return { place, call, close };
}
