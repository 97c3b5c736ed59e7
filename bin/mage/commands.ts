import { createMage } from '../../mage/index.ts';
import { CodedError } from '../../shared/errors.ts';
import { type DocumentOptions, type DocumentVerdict, verifyDocument } from '../../shared/formats/verify.ts';
import { createProgram, JSON_FLAG, type JsonFlag, report, runProgram } from '../../shared/host/command.ts';
import { readInput, readInputDocument } from '../../shared/host/input.ts';
import { readSettings } from '../../shared/host/settings.ts';
import { note, sayFields, sayJson, sayOutcome } from '../../shared/host/terminal.ts';
import { isObject, parseJson } from '../../shared/json.ts';
import { type ServeFlags, serveOrList, TOOLSETS_FLAG, withServeFlags } from '../../shared/mcp/serve-command.ts';
import { bytesToText } from '../../shared/text.ts';

type MageFlags = ServeFlags & { outDir?: string };

const OUT_DIR_FLAG = ['--out-dir <DIR>', 'let sigil_render write new files into this folder'] as const;

async function call(name: string, json: string, flags: MageFlags): Promise<void> {
  const input = parseJson(json === '-' ? bytesToText(await readInput('-')) : json, 'The argument');
  if (!isObject(input))
    throw new CodedError('bad_usage', "The argument must be a JSON object of the tool's arguments.");
  const { body, png, isError } = await createMage(flags).call(name, input);
  sayJson(body);
  if (png && input.out === undefined) note('To keep the image, add --out-dir DIR and "out": "NAME.png".');
  if (isError || ('ok' in body && body.ok === false)) process.exitCode = 1;
  if ('code' in body && body.code === 'unknown_tool') process.exitCode = 2;
}

function sayVerdict({ ok, why, kind, signer, pinned, proves, ...facts }: DocumentVerdict): void {
  sayOutcome(ok, ok ? `The ${kind.replaceAll('-', ' ')} verifies.` : `It does not verify. ${why}`);
  const source = pinned ? 'pinned by you' : 'read from the record; pin it with --signer';
  if (ok) sayFields({ signer: signer && `${signer} (${source})`, ...facts, did: null, proves });
  else sayFields({ 'claimed signer': signer });
}

async function verify(
  file: string,
  flags: JsonFlag & Omit<DocumentOptions, 'proof'> & { proof?: string },
): Promise<void> {
  const { privateFolders } = readSettings();
  const document = await readInputDocument(file, privateFolders);
  const proof = flags.proof === undefined ? undefined : await readInputDocument(flags.proof, privateFolders);
  report(flags, verifyDocument(document, { ...flags, proof: proof && (proof.value ?? null) }), sayVerdict);
}

const program = createProgram('mage', 'Searches, scores and verifies. With no command, it serves MCP on stdio.');

withServeFlags(program)
  .option(...OUT_DIR_FLAG)
  .action((flags: MageFlags) => serveOrList(createMage(flags), flags));

program
  .command('call')
  .description('call one tool and print its result')
  .argument('<TOOL>')
  .argument('[JSON]', 'its arguments, or - to read them from standard input', '{}')
  .option(...TOOLSETS_FLAG)
  .option(...OUT_DIR_FLAG)
  .option('--json', 'print JSON, as it always does')
  .action(call);

program
  .command('verify')
  .description('check a sealed sigil, record, receipt, card, checkpoint or proof')
  .argument('<FILE>', 'or - for standard input')
  .option('--signer <KEY>', 'insist on this signer: a did:key or public key')
  .option('--audience <TEXT>', 'insist that an attestation was made for this audience')
  .option('--nonce <TEXT>', 'insist that it answers this challenge')
  .option('--proof <FILE>', 'a ledger proof that must be about this very record or checkpoint')
  .option(...JSON_FLAG)
  .action(verify);

await runProgram(program);
