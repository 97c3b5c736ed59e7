// The git hook that attests commits as they are pushed.
import fs from 'node:fs';
import path from 'node:path';
import { CodedError } from '../../shared/errors.ts';
import { commandPath } from '../../shared/host/settings.ts';
import { shellWord } from '../../shared/text.ts';
import type { Access } from '../changes/owner.ts';
import { gitLines, tryGit } from './git.ts';

export async function prePushFile(top: string): Promise<string> {
  const [file = ''] = await gitLines(top, ['rev-parse', '--git-path', 'hooks/pre-push']);
  return path.resolve(top, file);
}

/** Whether the user's other repositories run the same hooks, which they do if a global `core.hooksPath` is absolute. */
export async function sharesHooks(top: string): Promise<boolean> {
  const { output } = await tryGit(top, ['config', '--show-scope', '--type=path', 'core.hooksPath']);
  const [scope, folder = ''] = output.toString().split('\t');
  return (scope === 'global' || scope === 'system') && path.isAbsolute(folder);
}

/** Whether a hook is already there. A dangling link counts as one. */
export const hasPrePush = (file: string): boolean => fs.lstatSync(file, { throwIfNoEntry: false }) !== undefined;

/**
 * The hook's script. Git lists the pushed refs on its standard input. Pushing the notes runs the hook again, but no
 * branch is listed then, so it exits at once.
 */
function scriptFor({ via, passphraseFile }: Access): string {
  const flags = [
    ...(via ? ['--via', via] : []),
    ...(passphraseFile ? ['--passphrase-file', path.resolve(passphraseFile)] : []),
  ];
  const command = [process.execPath, commandPath('sovereign'), 'attest', '--push', '--yes', ...flags]
    .map(shellWord)
    .join(' ');
  return `#!/bin/sh
# Written by "sovereign attest --install-hook". It signs the commits that you push, and sends their notes. Delete it to stop.
tips=$(awk '$3 ~ /^refs\\/heads\\// && $2 !~ /^0+$/ { print $2 }')
[ -n "$tips" ] || exit 0
# Git runs this hook for a dry run too, and only its command line tells.
if ps -ww -o args= -p "$PPID" 2>/dev/null | grep -Eq ' (--dr[a-z-]*|-[a-z]*n[a-z]*)( |$)'; then exit 0; fi
# A passphrase is asked for in the terminal.
if [ -t 1 ]; then exec </dev/tty; fi
${command} --remote "$1" --tips $tips ||
  echo 'These commits go without their attestations. Run "sovereign attest --push RANGE" later.' >&2
`;
}

/** It never replaces a hook that is there. */
export function installPrePush(file: string, access: Access): void {
  const script = scriptFor(access);
  if (!hasPrePush(file)) {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, script, { flag: 'wx', mode: 0o755 });
  } else if (!fs.existsSync(file) || fs.readFileSync(file, 'utf8') !== script) {
    throw new CodedError(
      'hook_exists',
      `${file} is there already, and was left alone. Add this line to it: case "$(cat)" in *refs/heads/*) sovereign attest --push --yes --remote "$1" ;; esac`,
    );
  }
}
