// The common form into which each client's transcripts are read.
import type { ToolCall } from '../../call.ts';
import type { JsonObject } from '../../json.ts';

export type Turn = { session: string | undefined } & (
  | { type: 'prompt'; text: string }
  | { type: 'call'; id: string; call: ToolCall; at: string | undefined }
  | { type: 'result'; id: string; failed: boolean; result: unknown }
);

export interface TranscriptFormat {
  /** The name of the client that writes it. */
  client: string;
  /** Makes a reader for one file, which is given each line in order. It returns undefined for a line that it does not know. */
  reader(): (line: JsonObject) => Turn[] | undefined;
}
