import type { Guide } from '../bake/guide.ts';
import type { BaseContext } from '../shared/mcp/call.ts';
import type { Gate } from './gate/gate.ts';

/** All that a Swordsman tool is given. The key is behind the gate. */
export interface SwordsmanContext extends BaseContext {
  gate: Pick<Gate, 'checkReady' | 'dataKey' | 'read' | 'transact'>;
  /** The Swordsman's own bake, opened at first use. */
  bake(): Guide;
  /** The hash of a sandbox's profile, if this Swordsman serves that sandbox alone. No caller can set it. */
  confined?: string | undefined;
}
