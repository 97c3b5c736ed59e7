// Tracks the tools that the server offers now, and whether each still matches its pin.
import { CodedError } from '../../shared/errors.ts';
import { note } from '../../shared/host/terminal.ts';
import { isObject, type JsonObject } from '../../shared/json.ts';
import { checkDepth, tooLarge } from '../../shared/limits.ts';
import { quoted } from '../../shared/text.ts';
import { type Requests, within } from '../requests.ts';
import { compareWithPin, isTool, type Tool } from './pins.ts';

const MAX_TOOLS = 2000;
const MAX_PAGES = 200;
const LIST_PATIENCE_MS = 30_000;

export interface ToolStatus {
  schema: JsonObject;
  annotations?: JsonObject;
  pin?: 'changed' | 'unlisted';
}

export interface Catalogue {
  /**
   * Records a page of tools, and returns the page for the client, with each changed tool replaced by its pinned
   * version.
   */
  review(page: unknown[]): unknown[];
  /** Clears the list. Call it when the server announces that its tools have changed. */
  forget(): void;
  /**
   * Asks the server for its tools if necessary. `meta` comes from an MCP 2026-07-28 call, and is sent with those
   * requests.
   */
  statusOf(name: string, meta: JsonObject | undefined): Promise<ToolStatus>;
}

export function createCatalogue(folder: string, server: Requests, onAccepted: () => void): Catalogue {
  const offers = new Map<string, { tool: Tool; changed: boolean }>();

  /** The last full list as JSON, for as long as `offers` still reflects it. */
  let reviewed: string | undefined;

  /**
   * `met` holds the names found to be changed in this listing, so that an unchanged duplicate cannot hide a changed
   * tool.
   */
  function review(page: unknown[], met = new Set<string>()): unknown[] {
    reviewed = undefined;
    if (page.length > MAX_TOOLS || offers.size > MAX_TOOLS) throw tooLarge("The server's list", `${MAX_TOOLS} tools`);
    checkDepth(page, "the server's tools");
    return page.filter(isTool).flatMap((tool) => {
      const { changed, pinned } = compareWithPin(folder, tool);
      if (!met.has(tool.name)) offers.set(tool.name, { tool, changed });
      if (!changed) return [tool];
      met.add(tool.name);
      note(`sovereign proxy: The tool ${quoted(tool.name)} has changed. Review it with "sovereign proxy --accept".`);
      return pinned ? [pinned] : [];
    });
  }

  async function list(_meta: JsonObject | undefined): Promise<void> {
    const pages: unknown[][] = [];
    const asked = new Set<unknown>();
    let cursor: unknown;
    do {
      if (pages.length === MAX_PAGES) throw tooLarge("The server's list", `${MAX_PAGES} pages`);
      const { result } = await server.ask('tools/list', { cursor, _meta });
      if (!isObject(result) || !Array.isArray(result.tools)) {
        throw new CodedError('no_tools', 'The server did not list its tools, so none can be checked. See its log.');
      }
      pages.push(result.tools);
      asked.add(cursor);
      cursor = result.nextCursor;
      // An empty string is a valid cursor. A server that uses it to mean "no more" will repeat it, which ends the loop.
    } while (typeof cursor === 'string' && !asked.has(cursor));
    const tools = pages.flat();
    checkDepth(tools, "the server's tools");
    const listing = JSON.stringify(tools);
    if (listing === reviewed) return;
    offers.clear();
    review(tools);
    reviewed = listing;
  }

  async function statusOf(name: string, meta: JsonObject | undefined): Promise<ToolStatus> {
    // Under MCP 2026-07-28 a server announces changes only to subscribers, so list its tools again for each call.
    if (meta || !offers.has(name))
      await within(LIST_PATIENCE_MS, list(meta), "Listing the server's tools", 'See its log.');
    const offer = offers.get(name);
    if (!offer) return { schema: {}, pin: 'unlisted' };
    if (offer.changed && !compareWithPin(folder, offer.tool).changed) {
      offer.changed = false;
      onAccepted();
    }
    if (offer.changed) return { schema: {}, pin: 'changed' };
    const { inputSchema, annotations } = offer.tool;
    return { schema: isObject(inputSchema) ? inputSchema : {}, ...(isObject(annotations) && { annotations }) };
  }

  function forget(): void {
    offers.clear();
    reviewed = undefined;
  }

  return { review, forget, statusOf };
}
