// Records of the owner's own acts. They have no signature but that of the ledger entry that holds them.
import { listIn } from '../../json.ts';
import { counted } from '../../text.ts';
import { type Format, fault, hasKind } from '../format.ts';

export const CONSENT_RECORD = 'sovereign-suite.consent/1';
export const POLICY_RECORD = 'sovereign-suite.policy-change/1';
export const REPAIR_RECORD = 'sovereign-suite.repair/1';
export const UNDO_RECORD = 'sovereign-suite.undo/1';

const ALONE = fault(
  'unsigned',
  'It is signed only as part of a ledger entry. Ask for a proof of that entry, or a report.',
);

/** The format of a record that only its entry signs. `id` is the value of its `kind` member. */
export function entryRecordFormat<const Kind extends string>({
  id,
  ...declared
}: { id: string } & Pick<Format<object, object, Kind>, 'kind' | 'discloses' | 'summary'>): Format<
  object,
  object,
  Kind
> {
  return {
    ...declared,
    fits: ({ value }) => hasKind(value, id),
    check: () => ({ fault: ALONE, facts: {} }),
    shows: 'Nothing, without its entry.',
    doesNotShow: 'It does not show who made it.',
  };
}

export const consentFormat = entryRecordFormat({
  kind: 'consent',
  id: CONSENT_RECORD,
  discloses: 'that you approved or denied a request, and a hash of what it asked',
  summary: ({ request, operation, scope }) =>
    `request ${request}, ${scope ? `${scope === 'always' ? scope : 'for its session'}, ` : ''}${String(operation).slice(0, 23)}…`,
});

export const policyChangeFormat = entryRecordFormat({
  kind: 'policy-change',
  id: POLICY_RECORD,
  discloses: 'that your policy changed, and the names of the members that did, without their values',
  summary({ how, changed }) {
    const by = how === 'organisation' ? 'the organisation' : how === 'edit' ? 'an edit of the file' : 'command';
    return `${listIn(changed).join(', ')}, by ${by}`;
  },
});

export const repairFormat = entryRecordFormat({
  kind: 'repair',
  id: REPAIR_RECORD,
  discloses: 'that the ledger was damaged, and how many entries were lost',
  summary: ({ fault, kept, reentered }) => `${fault} Kept ${kept}, entered ${reentered} again.`,
});

export const undoFormat = entryRecordFormat({
  kind: 'undo',
  id: UNDO_RECORD,
  discloses: "that you undid or redid an agent's changes, and to how many files, without their names",
  summary: ({ action, files, finished }) =>
    finished
      ? `the ${action} in entry ${finished} has finished`
      : `${action} of changes to ${counted(Number(files), 'file')}`,
});
