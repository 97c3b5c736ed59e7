import type { Guide } from '../bake/guide.ts';
import type { StoreReader } from '../shared/formats/delta/store.ts';
import type { BaseContext } from '../shared/mcp/call.ts';
import type { Toolset } from '../shared/mcp/tool.ts';
import type { Envoy } from './envoy.ts';

/** All that a Mage tool is given. There is no key here, and nothing that gives one out. */
export interface MageContext extends BaseContext {
  /** The bake, opened at first use. */
  guide(): Guide;
  /** A new look at the public store. */
  store(): StoreReader;
  /** Asks upstream, from another process. */
  envoy: Envoy;
  now(): number;
  /** The toolsets that are on. */
  toolsets: Toolset<MageContext>[];
  /** The one folder that the owner lets the Mage write to, if any. */
  outDir?: string;
}
