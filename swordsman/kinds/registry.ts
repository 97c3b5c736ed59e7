// Every kind of record, and the tools that lead to it. The policy's members, the toolsets and `log --kind` come from here.

import type { Tool, Toolset } from '../../shared/mcp/tool.ts';
import type { SwordsmanContext } from '../context.ts';
import { keysKind } from '../gate/key-changes.ts';
import type { Kind } from '../gate/kind.ts';
import { policyKind } from '../gate/policy-changes.ts';
import { commitKind } from './attest/kind.ts';
import { sessionKind } from './call/steps.ts';
import { recordCallTool, recordNoticeTool } from './call/tools.ts';
import { recordUncheckedTool } from './call/unchecked.ts';
import { saveFilesTool } from './changes/tools.ts';
import { undoKind } from './changes/undos.ts';
import { ledgerCheckpoint } from './checkpoint.ts';
import { citationKind, citationSign } from './citation/tools.ts';
import { canonKind, importKind, receiptKind } from './claim/kind.ts';
import { canonCommit, receiptSign } from './claim/tools.ts';
import { consentKind } from './consent/answers.ts';
import { consentTools } from './consent/tools.ts';
import { evidenceKind } from './evidence/rules.ts';
import { issueEvidence } from './evidence/tools.ts';
import { heartbeatKind } from './heartbeat.ts';
import { keyKind } from './key/kind.ts';
import { signHeadAgain } from './key/rotation.ts';
import { keyTools } from './key/tools.ts';
import { attestationKind, proofPredicate } from './meeting/attestation.ts';
import { addressKind, carrierKind, carrierOpen, carrierSeal } from './meeting/carrier.ts';
import { psiFinishKind, psiOfferKind, psiReplyKind } from './meeting/psi/kind.ts';
import { psiBlind, psiUnblind } from './meeting/psi/tools.ts';
import { relationshipKind, vrcIssue } from './meeting/relationship.ts';
import { organisationOverlay } from './organisation.ts';
import { ledgerCompare, ledgerPath } from './witnesses.ts';

const PURPOSES = {
  walk: 'Sign walks and answers, and seal the City Key in a sigil.',
  ledger: 'Prove what the ledger holds.',
  delta: 'Sign scored claims, and make them canon.',
  guard: "Judge a tool call under the owner's policy, and sign the verdict.",
  trust: "Deal with another owner's Swordsman, with your owner's consent.",
};

interface Line<Tools> {
  kinds: Kind[];
  toolset: keyof typeof PURPOSES;
  tools: Tools;
}

/** Keeps each tool's own type, for the library. */
const lines = <Lists extends Tool<SwordsmanContext>[][]>(...all: { [At in keyof Lists]: Line<Lists[At]> }) => all;

const REGISTRY = lines(
  { kinds: [{ ...keyKind, afterRotation: signHeadAgain }], toolset: 'walk', tools: keyTools },
  { kinds: [citationKind], toolset: 'walk', tools: [citationSign] },
  { kinds: [], toolset: 'ledger', tools: [ledgerCheckpoint, ledgerCompare, ledgerPath] },
  { kinds: [receiptKind, canonKind, importKind], toolset: 'delta', tools: [receiptSign, canonCommit] },
  { kinds: [evidenceKind], toolset: 'guard', tools: [issueEvidence] },
  {
    kinds: [sessionKind],
    toolset: 'guard',
    tools: [recordCallTool, recordNoticeTool, recordUncheckedTool, saveFilesTool],
  },
  { kinds: [addressKind, carrierKind], toolset: 'trust', tools: [carrierSeal, carrierOpen] },
  { kinds: [psiOfferKind, psiReplyKind, psiFinishKind], toolset: 'trust', tools: [psiBlind, psiUnblind] },
  { kinds: [attestationKind], toolset: 'trust', tools: [proofPredicate] },
  { kinds: [relationshipKind], toolset: 'trust', tools: [vrcIssue] },
);

export type SwordsmanTool = (typeof REGISTRY)[number]['tools'][number] | ReturnType<typeof consentTools>[number];

export const KINDS: readonly Kind[] = [
  ...REGISTRY.flatMap(({ kinds }) => kinds),
  consentKind,
  keysKind,
  { ...policyKind, overlay: organisationOverlay },
  undoKind,
  commitKind,
  heartbeatKind,
];

/** All the toolsets. The consent tools join `trust`, and can ask about the tools of those that are `on`. */
export function toolsets(on: string[] = Object.keys(PURPOSES)): Toolset<SwordsmanContext>[] {
  const toolsOf = (names: string[]): Tool<SwordsmanContext>[] =>
    REGISTRY.filter(({ toolset }) => names.includes(toolset)).flatMap(({ tools }): Tool<SwordsmanContext>[] => tools);
  return Object.entries(PURPOSES).map(([name, purpose]) => ({
    name,
    purpose,
    tools: [...toolsOf([name]), ...(name === 'trust' ? consentTools(toolsOf([...on, name])) : [])],
  }));
}
