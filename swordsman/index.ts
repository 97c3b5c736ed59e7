import { guideAt } from '../bake/guide.ts';
import { Refusal } from '../shared/errors.ts';
import { createLog } from '../shared/host/log.ts';
import { type Environment, readSettings } from '../shared/host/settings.ts';
import { createServer, type SuiteServer, type ToolTypes, type TypedServer } from '../shared/mcp/server.ts';
import { chooseToolsets } from '../shared/mcp/tool.ts';
import { openGate } from './gate/gate.ts';
import { logRefusal } from './gate/refusals.ts';
import { checkVacant, type InitRequest, initKeystore } from './keystore/init.ts';
import { updateStoreAtStart } from './kinds/claim/publish.ts';
import { KINDS, type SwordsmanTool, toolsets } from './kinds/registry.ts';

export interface SwordsmanOptions {
  /** Where settings are read from. Default: `process.env`. */
  env?: Environment;
  /** Default: all of them. */
  toolsets?: string[] | undefined;
  /** Mark every recorded call with this hash of a sandbox's profile. Only `sovereign run` has reason to. */
  confined?: string | undefined;
}

/** `{input, body}` by the name of each tool. */
export type SwordsmanTools = ToolTypes<SwordsmanTool>;

export interface Swordsman extends TypedServer<SwordsmanTools> {
  /** Opens an encrypted seed for the life of this process. `passphrase` is called only if one is needed. */
  unlock(passphrase: () => Promise<string>): Promise<void>;
}

const INSTRUCTIONS = `The Swordsman holds the owner's key. It signs only what it has re-derived, checked against the owner's fixed policy and recorded in its ledger.
Find pages with the Mage, then start with key_sign {walk}. sigil_seal {out, brief: true} then makes a picture that anyone can verify.
citation_sign checks an answer's quotes against the pages, and signs them as one file.
receipt_sign scores a claim from its sources and signs the receipt.
To meet another owner's agent, start with psi_blind. On consent_required, call consent_request and tell the owner.
A refusal has a code and says what to do next. Do not try to get round one: only the owner can change the policy.`;

export function createSwordsman(options: SwordsmanOptions = {}): Swordsman {
  const settings = readSettings(options.env);
  const log = createLog('swordsman', settings.logLevel);
  const gate = openGate(settings.keystore, KINDS, log);
  // Tools get these alone, and so cannot act as the owner.
  const { checkReady, dataKey, read, transact } = gate;
  const server = createServer({
    name: 'swordsman',
    instructions: INSTRUCTIONS,
    toolsets: chooseToolsets(toolsets(options.toolsets), options.toolsets),
    context: {
      settings,
      log,
      gate: { checkReady, dataKey, read, transact },
      bake: guideAt(settings.bake),
      confined: options.confined,
    },
    onFailure(tool, error) {
      if (error instanceof Refusal) logRefusal(gate.keystore.files, tool, error, Date.now());
    },
  });
  const connect: SuiteServer['connect'] = async (transport) => {
    await server.connect(transport);
    await updateStoreAtStart(gate, { settings, log });
  };
  return { ...server, connect, unlock: gate.unlock } as Swordsman;
}

export interface KeystoreOptions extends InitRequest, Pick<SwordsmanOptions, 'env'> {}

/** Does what `sovereign key init` does. An identity that is already there is never replaced: that is `identity_exists`. */
export async function createKeystore({
  env,
  ...request
}: KeystoreOptions = {}): Promise<{ did: string; keystore: string }> {
  const settings = readSettings(env);
  const { keystore } = openGate(settings.keystore, KINDS, createLog('swordsman', settings.logLevel));
  checkVacant(keystore.files);
  await initKeystore(keystore.files, KINDS, request);
  return { did: keystore.identity().did, keystore: keystore.files.folder };
}
