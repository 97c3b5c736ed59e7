import { createServer, type SuiteServer, type ToolTypes, type TypedServer } from '../shared/mcp/server.ts';
import { type MageOptions, type MageTool, mageService } from './service.ts';

export type { Source } from '../shared/formats/delta/sources.ts';
export type { StoreFiles } from '../shared/formats/delta/store.ts';
export type { Connector } from './connectors.ts';
export type { MageOptions, SuiteServer };

/** `{input, body}` by the name of each tool. */
export type MageTools = ToolTypes<MageTool>;
export type Mage = TypedServer<MageTools>;

export function createMage(options: MageOptions = {}): Mage {
  return createServer(mageService(options)) as Mage;
}
