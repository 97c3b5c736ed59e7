import { createServer, type SuiteServer } from '../shared/mcp/server.ts';
import { type MageOptions, mageService } from './service.ts';

export type { Source } from '../shared/formats/delta/sources.ts';
export type { StoreFiles } from '../shared/formats/delta/store.ts';
export type { Connector } from './connectors.ts';
export type { MageOptions, SuiteServer };

export function createMage(options: MageOptions = {}): SuiteServer {
  return createServer(mageService(options));
}
