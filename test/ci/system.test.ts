// `sovereign system`, on one throwaway machine whose state each test takes over from the one before.
import fs from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { DID, SEED } from '../support/keystore.ts';
import { smallBake } from '../support/small-bake.ts';
import { type Machine, type Person, PRODUCT, type Shell, startMachine } from './system/machine.ts';

const PROGRAM = '/opt/sovereign-suite';
const POLICY = { kind: 'sovereign-suite.team-policy/1', permissions: [{ action: 'deny', command: 'touch forbidden' }] };
const OTHER_SEED = '4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb';
const PASSPHRASE = 'a passphrase for this test';

let machine: Machine;
let root: Shell;
/** Has a group of their own, a history, a bake and a client. */
let first: Person;
/** Shares their group. */
let second: Person;

const folderOf = ({ uid }: Person) => `/var/lib/sovereign-suite/${uid}`;
const heldBy = (person: Person) => `${folderOf(person)}/home`;
const can = (shell: Shell, script: string) => shell.run(script).status === 0;
const pidOf = (person: Person) => root.ok(`cat ${folderOf(person)}/service.pid`);
const copiesOf = (seed: string) =>
  root.run(`grep -rlF ${seed} /home /etc/sovereign-suite /var/lib/sovereign-suite`).stdout.split('\n').filter(Boolean);

/** Every file that the machine has gained or changed, apart from caches and the user database's own backups. */
function snapshot(): string {
  const files = `find /mnt/layers/{etc,opt,var,usr/local}/up /home ! -type d ! -type s ! -name '*-' ! -name '.pwd.lock' ! -name '*.pid' ! -name '*.log' ! -path '*/derived/*' ! -path '*/exports/*' ! -path '*/public/*'`;
  return root.ok(`{ ${files} -printf '%p %u %l\\n'; ${files} -type f ! -path '*/opt/up/*' -exec cksum {} +; } | sort`);
}

function interrupted(program: string, interrupt: object, args: string): string {
  const [node, copy] = program === PROGRAM ? [`${PROGRAM}/bin/node`, `${PROGRAM}/package`] : ['node', PRODUCT];
  const command = args.startsWith('move') ? 'swordsman' : 'sovereign';
  return `INTERRUPT='${JSON.stringify(interrupt)}' ${node} --import ${PRODUCT}/test/ci/system/interrupt.mjs ${copy}/dist/${command}/main.js ${args}`;
}

/** Runs the hook as a client would, and returns what it printed. */
function hook(person: Person, command: string, flags = '--system'): string {
  const event = {
    hook_event_name: 'PreToolUse',
    session_id: 's',
    cwd: person.home,
    tool_name: 'Bash',
    tool_input: { command },
  };
  const { stdout, stderr } = person.run(`sovereign hook --client claude-code ${flags}`, {
    input: JSON.stringify(event),
  });
  return stdout + stderr;
}

const commandsOf = (person: Person): string[] =>
  person.json('sovereign calls --json').calls.map((call: { arguments: { command: string } }) => call.arguments.command);

beforeAll(async () => {
  machine = await startMachine();
  root = machine.root;
  first = machine.addPerson('first');
  second = machine.addPerson('second', 'users');
  fs.cpSync(await smallBake(), machine.file('/home/first/bake'), { recursive: true });
  fs.writeFileSync(machine.file('/mnt/policy.json'), JSON.stringify(POLICY));
  root.ok('chown -R first: /home/first; echo "for root only" > /mnt/secret; chmod 600 /mnt/secret');
  first.ok('sovereign key init --seed -', { input: SEED });
  first.ok('sovereign setup --client claude-code --hook --bake ~/bake');
  hook(first, 'echo before', '');
  // The seed is also at the end of a link, in a hard link to that, and in a draft.
  first.ok(`cd .agentprivacy; mkdir -p exports public/a; echo 1 > exports/old.json; echo 2 > public/a/old.json; cd swordsman
    mv identity.json ~/seed.json; ln -s ~/seed.json identity.json; ln ~/seed.json ~/hard.json; cp ~/seed.json ~/seed.json.draft`);
});

afterAll(() => machine?.stop());

describe('before anything is installed', () => {
  test('a dry run shows the changes and makes none, and nothing is changed without a yes', () => {
    const before = snapshot();
    const { changes, notices } = first.sudo.json('sovereign system install --policy /mnt/policy.json --dry-run --json');
    for (const named of [
      PROGRAM,
      `sovereign-${first.uid}`,
      '/home/first/bake',
      'policy.json',
      '/etc/claude-code/',
      '.claude/settings.json',
    ])
      expect(changes.join('\n')).toContain(named);
    expect(notices.join('\n')).toMatch(/stored unencrypted.*key rotate/s);
    expect(first.sudo.run('sovereign system install').status).toBe(2);
    expect(snapshot()).toBe(before);
  });

  test('bad input is refused, with its cause', () => {
    const before = snapshot();
    const codeOf = (shell: Shell, flags: string) => shell.json(`sovereign system install --yes --json ${flags}`).code;
    expect(codeOf(first, '')).toBe('needs_sudo');
    expect(codeOf(root, '')).toBe('bad_usage');
    expect(codeOf(root, '--user root')).toBe('no_user');
    expect(codeOf(root, '--user absent')).toBe('no_user');
    expect(codeOf(first.sudo, '--policy /etc/passwd')).toBeTypeOf('string');
    expect(codeOf(first.sudo, '--bake /etc')).toMatch(/_bake$/);
    expect(codeOf(first.sudo, '--policy /mnt/secret')).toBe('bad_path');
    root.ok('mkdir /etc/claude-code; chown first /etc/claude-code');
    expect(codeOf(first.sudo, '')).toBe('bad_path');
    root.ok('rmdir /etc/claude-code');
    expect(first.run('sovereign system status').status).toBe(1);
    expect(snapshot()).toBe(before);
  });

  test('a Node that loads a library which a user can write is refused', () => {
    const library = root.ok(`realpath "$(ldd "$(command -v node)" | awk '/libm\\.so/ { print $3 }')"`);
    root.ok(`install -o first ${library} /mnt/library && mount --bind /mnt/library ${library}`);
    const answer = first.sudo.json('sovereign system install --yes --json');
    root.ok(`umount --lazy ${library}`);
    expect(answer).toMatchObject({ code: 'bad_node', error: expect.stringContaining('nodejs.org') });
  });

  test("a link in the keystore cannot bring in root's file, and the failure is rolled back", () => {
    first.ok('ln -s /mnt/secret .agentprivacy/exports/planted.json');
    const before = snapshot();
    const answer = first.sudo.json('sovereign system install --policy /mnt/policy.json --yes --json');
    expect(answer).toMatchObject({ code: 'bad_path', error: expect.stringMatching(/planted\.json.*rolled back/) });
    expect(snapshot()).toBe(before);
    expect(root.ok('ls /opt /var/lib /etc')).not.toContain('sovereign-suite');
    first.ok('rm .agentprivacy/exports/planted.json');
  });
});

describe('an install', () => {
  test('moves the key with its history, and leaves no other copy of the seed', () => {
    const ledger = first.ok('cat .agentprivacy/swordsman/ledger.jsonl');
    root.ok(`ln -s ${PRODUCT}/dist/swordsman/main.js /usr/local/bin/swordsman; echo another > /usr/local/bin/mage`);
    first.sudo.ok('umask 077; sovereign system install --policy /mnt/policy.json --yes');
    expect(copiesOf(SEED)).toEqual([`${heldBy(first)}/swordsman/identity.json`]);
    expect(root.ok(`cat ${heldBy(first)}/swordsman/ledger.jsonl`).startsWith(ledger)).toBe(true);
    expect(first.json('sovereign key status --json')).toMatchObject({ ok: true, did: DID });
    expect(hook(first, 'touch forbidden')).toContain('deny');
    expect(commandsOf(first)).toEqual(['echo before', 'touch forbidden']);
    expect(root.ok('cat /usr/local/bin/mage')).toBe('another');
  });

  test('has a program that only root can change, with no links, which ignores NODE_OPTIONS and loads libsql', () => {
    expect(root.ok(`find ${PROGRAM} ! -user root -o -perm /022 -o ! -perm -004 -o -type l -o -type f -links +1`)).toBe(
      '',
    );
    expect(can(first, 'NODE_OPTIONS=--require=/absent sovereign --version')).toBe(true);
    expect(can(first, `cd ${PROGRAM}/package && ../bin/node -e "new (require('libsql'))(':memory:')"`)).toBe(true);
  });

  test('has units that systemd accepts, whose commands work with the rights that they give', () => {
    const units = ['@UID.service', '-witness@UID.service', '-witness@UID.timer'].map(
      (unit) => `sovereign-suite${unit.replace('UID', String(first.uid))}`,
    );
    expect(root.run(`systemd-analyze verify ${units.join(' ')}`)).toMatchObject({ status: 0, stdout: '', stderr: '' });
    expect(root.ok(`systemctl is-enabled ${units[0]} ${units[2]}`)).toBe('enabled\nenabled');
    const setting = (unit: string, name: string) =>
      root.ok(`sed -n 's/^${name}=//p' /etc/systemd/system/${unit} | sed 's/%i/${first.uid}/'`);

    const capabilities = setting('sovereign-suite@.service', 'CapabilityBoundingSet')
      .toLowerCase()
      .replaceAll('cap_', '+')
      .replaceAll(' ', ',');
    const serve = `unshare --net setpriv --no-new-privs --bounding-set=-all,${capabilities} ${setting('sovereign-suite@.service', 'ExecStart')}`;
    const untilItAnswers = 'for _ in {1..50}; do sovereign system status >/dev/null && break; done';
    const pid = root.ok(`sovereign system stop >/dev/null; ${serve} &>/dev/null & echo $!; ${untilItAnswers}`);
    expect(commandsOf(first)).toHaveLength(2);
    // The pid file is gone, so nothing proves which process this is.
    expect(root.json('sovereign system stop --json').code).toBe('socket_in_use');
    root.ok(`kill -9 ${pid}; sovereign system start`);

    const [user, variable, push] = ['User', 'Environment', 'ExecStart'].map((name) =>
      setting('sovereign-suite-witness@.service', name),
    );
    const asKeyHolder = `cd /; setpriv --reuid=${user} --regid=${user} --clear-groups env -i ${variable}`;
    root.ok(
      `install -d -o ${user} /mnt/witness; ${asKeyHolder} ${PROGRAM}/bin/sovereign witness add disk /mnt/witness`,
    );
    expect(root.json(`${asKeyHolder} ${push} --json`)).toMatchObject({ ok: true, witnesses: [{ name: 'disk' }] });
  });

  test('is rolled back from whichever step is interrupted, and the passphrase stays', () => {
    second.ok('sovereign key init --seed - --encrypt', { input: `${OTHER_SEED}\n${PASSPHRASE}\n` });
    const identity = second.ok('cat .agentprivacy/swordsman/identity.json');
    const install = 'system install --client codex --yes';
    const before = snapshot();
    expect(second.sudo.json(`sovereign ${install} --json`, { input: 'wrong\n' }).code).toBe('bad_passphrase');
    const late = second.sudo.run(interrupted(PROGRAM, { signal: 'SIGINT', step: 'Put the hook' }, install), {
      input: PASSPHRASE,
    });
    expect(late.stderr).toContain('rolled back');
    expect(second.ok('cat .agentprivacy/swordsman/identity.json')).toBe(identity);
    expect(snapshot()).toBe(before);

    // Without a passphrase, each try is much cheaper.
    const third = machine.addPerson('third', 'users');
    third.ok('sovereign key init');
    const clean = snapshot();
    const { changes } = third.sudo.json(`sovereign ${install} --dry-run --json`);
    const steps: string[] = changes.slice(
      0,
      changes.findIndex((change: string) => change.startsWith('Turn recording on')),
    );
    expect(steps.length).toBeGreaterThan(7);
    for (const step of steps) {
      const { status, stderr } = third.sudo.run(
        interrupted(PROGRAM, { signal: 'SIGINT', step: step.split("'")[0] }, install),
      );
      expect([step, status, stderr]).toEqual([step, 1, expect.stringContaining('rolled back')]);
      expect(snapshot(), step).toBe(clean);
    }
    expect(can(first, 'sovereign system status')).toBe(true);
  }, 300_000);

  test('is finished by a second run after a kill, with the seed decrypted', () => {
    const install = 'system install --client codex --yes';
    second.sudo.run(interrupted(PROGRAM, { signal: 'SIGKILL', step: 'Start the service' }, install), {
      input: PASSPHRASE,
    });
    expect(can(root, 'sovereign system status')).toBe(false);
    second.sudo.ok(`sovereign ${install}`);
    expect(can(root, 'sovereign system status')).toBe(true);
    expect(copiesOf(OTHER_SEED)).toEqual([`${heldBy(second)}/swordsman/identity.json`]);
    expect(can(second, 'test -e .agentprivacy/swordsman')).toBe(false);
  });

  test('lets each person read their own exports, store and bake, and nothing of anyone else', () => {
    const outsider = machine.addPerson('outsider', 'users');
    for (const person of [first, second]) {
      // The service makes an export with this mode.
      const keyHolder = `sovereign-${person.uid}`;
      root.ok(
        `setpriv --reuid=${keyHolder} --regid=${keyHolder} --clear-groups sh -c 'umask 027; echo 3 > ${heldBy(person)}/exports/new.json'`,
      );
      expect(person.ok(`cat ${heldBy(person)}/exports/new.json`)).toBe('3');
      for (const script of [
        'ls swordsman',
        'touch x',
        'touch exports/x',
        'touch public/x',
        'echo > exports/new.json',
        'touch ../tools/x',
      ])
        expect(can(person, `cd ${heldBy(person)} && ${script}`), script).toBe(false);
    }
    expect(first.ok(`cd ${heldBy(first)}; cat exports/old.json public/a/old.json`)).toBe('1\n2');
    expect(first.ok(`diff -r bake ${folderOf(first)}/bake; find ${folderOf(first)}/bake -writable`)).toBe('');
    for (const [other, person] of [
      [second, first],
      [first, second],
      [outsider, second],
    ] as const)
      expect(other.run(`cd ${folderOf(person)}; find home bake tools/socket owner/socket -readable`).stdout).toBe('');
    hook(second, 'echo second');
    expect(commandsOf(second)).toEqual(['echo second']);
    expect(commandsOf(first)).not.toContain('echo second');
  });

  test("is upgraded in place, which restarts everyone's service and repairs the program and the record", () => {
    const pids = [first, second].map(pidOf);
    root.ok(`chmod o+w ${PROGRAM}/package/dist; chmod g+rx ${heldBy(second)}/swordsman`);
    const problems = (person: Person): string[] =>
      person
        .json('sovereign system status --json')
        .services[0].checks.flatMap((check: { status: string; detail: string }) =>
          check.status === 'problem' ? check.detail : [],
        );
    expect(problems(second)).toEqual([
      expect.stringContaining('package/dist'),
      expect.stringContaining('home/swordsman'),
    ]);
    root.ok(`chmod 700 ${heldBy(second)}/swordsman`);

    const failed = first.sudo.run(
      interrupted(PRODUCT, { signal: 'SIGTERM', step: 'Start the service' }, 'system install --yes'),
    );
    expect(failed.stderr).toContain('rolled back');
    expect(problems(first)).toEqual([expect.stringContaining('package/dist')]);

    root.ok(`echo damaged > /etc/sovereign-suite/users/${first.uid}.json`);
    first.sudo.ok('/mnt/bin/sovereign system install --yes');
    expect([problems(first), problems(second)]).toEqual([[], []]);
    for (const pid of [first, second].map(pidOf)) expect(pids).not.toContain(pid);
    expect(root.ok('ls -d /opt/sovereign-suite*')).toBe(PROGRAM);
    expect(commandsOf(first)).toHaveLength(2);
  });

  test('has a start that replaces a service that hangs, and signals no other process', () => {
    const hung = pidOf(first);
    root.ok(`kill -STOP ${hung}`);
    const stranger = root.ok('setsid sleep 600 &>/dev/null & echo $!');
    root.ok(`kill -9 ${pidOf(second)}; echo ${stranger} > ${folderOf(second)}/service.pid`);
    expect(root.json('sovereign system start --json').services.map(({ state }: { state: string }) => state)).toEqual([
      'running',
      'running',
    ]);
    expect([can(root, `kill -0 ${hung}`), can(root, `kill -0 ${stranger}`)]).toEqual([false, true]);
  });

  test('never has two keystores that can sign, wherever a move is killed', () => {
    const live = () =>
      root
        .run(`ls ${heldBy(second)}/swordsman/identity.json ${second.home}/.agentprivacy/swordsman/identity.json`)
        .stdout.split('\n')
        .filter(Boolean);
    const ledger = root.ok(
      `sovereign system stop --user second >/dev/null; cat ${heldBy(second)}/swordsman/ledger.jsonl`,
    );
    const counts = [1, 2, 3, 4].map((rename) => {
      const way = rename % 2 ? 'out' : 'in';
      expect(root.run(interrupted(PROGRAM, { signal: 'SIGKILL', rename }, `move ${second.uid} ${way}`)).stdout).toBe(
        '',
      );
      const count = live().length;
      expect(root.json(`swordsman move ${second.uid} ${way}`).outcome).toBe('moved');
      return count;
    });
    expect(counts).toEqual([1, 1, 1, 0]);
    root.ok(`swordsman move ${second.uid} tidy`);
    expect(copiesOf(OTHER_SEED)).toEqual([`${heldBy(second)}/swordsman/identity.json`]);
    expect(root.ok(`cat ${heldBy(second)}/swordsman/ledger.jsonl`)).toBe(ledger);
  });
});

describe('an uninstall', () => {
  test("deletes nothing if the key cannot be handed back, and follows no link into root's folder", () => {
    first.ok('mv .agentprivacy aside; ln -s /mnt/root .agentprivacy');
    expect(first.sudo.json('sovereign system uninstall --yes --json').error).toContain('rolled back');
    expect(root.ok('ls -A /mnt/root')).toBe('');
    first.ok(
      'rm .agentprivacy; mv aside .agentprivacy; mkdir -p .agentprivacy/swordsman; echo {} > .agentprivacy/swordsman/identity.json',
    );
    expect(first.sudo.json('sovereign system uninstall --yes --json').code).toBe('identity_exists');
    first.ok('rm -r .agentprivacy/swordsman');
    expect(first.json('sovereign key status --json')).toMatchObject({ ok: true, did: DID });
  });

  test('hands back the key, the history and the hook, and removes the rest with the last person', () => {
    first.sudo.ok('sovereign system uninstall --yes');
    expect(copiesOf(SEED)).toEqual(['/home/first/.agentprivacy/swordsman/identity.json']);
    expect(commandsOf(first)).toEqual(['echo before', 'touch forbidden']);
    expect(first.ok('cat .agentprivacy/exports/{old,new}.json; find . ! -user first')).toBe('1\n3');
    expect(first.ok('cat .claude/settings.json .claude.json')).toContain(`${PRODUCT}/dist/sovereign/main.js`);

    // The last uninstall is killed twice while it clears up. The runs that follow keep one key, and the restored hook.
    second.ok('mkdir elsewhere .codex');
    const uninstall = 'system uninstall --user second --yes';
    const killedAt = (step: string, flags = '') =>
      expect(root.run(interrupted(PROGRAM, { signal: 'SIGKILL', step }, `${uninstall} ${flags}`)).status).not.toBe(0);
    killedAt('Delete /var/lib', '--home /home/second/elsewhere');
    expect(root.json(`sovereign ${uninstall} --home /home/second/other --json`).code).toBe('identity_exists');
    killedAt('Remove the system user');
    root.ok(`sovereign ${uninstall}`);
    expect(second.ok('cat .codex/hooks.json')).toContain(`${PRODUCT}/dist/sovereign/main.js`);
    expect(copiesOf(OTHER_SEED)).toEqual(['/home/second/elsewhere/swordsman/identity.json']);
    expect(
      snapshot()
        .split('\n')
        .filter((line) => line.includes('sovereign')),
    ).toEqual([]);
    expect(root.ok('ls /opt /var/lib /etc; cat /etc/passwd /etc/group; ps -e -o args')).not.toMatch(
      /sovereign-(suite|\d)/,
    );
    expect(root.ok('readlink /usr/local/bin/swordsman')).toBe(`${PRODUCT}/dist/swordsman/main.js`);
  });
});
