import type { Guide } from '../bake/guide.ts';
import type { StoreReader } from '../shared/formats/delta/store.ts';
import type { BaseContext } from '../shared/mcp/call.ts';
import type { Toolset } from '../shared/mcp/tool.ts';
import type { Envoy } from './envoy.ts';

/** Everything that a Mage tool is given. It contains no key, and no way to obtain one. */
export interface MageContext extends BaseContext {
  /** The bake, opened at first use. */
  guide(): Guide;
  /** Opens the public store afresh. */
  store(): StoreReader;
  /** Sends questions to the upstream model through a separate process, which holds the API key. */
  envoy: Envoy;
  now(): number;
  /** The toolsets that are on. */
  toolsets: Toolset<MageContext>[];
  /** The one folder that the owner lets the Mage write to, if any. */
  outDir?: string;
}
