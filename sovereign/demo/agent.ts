// The demo's agent. It sends each call to the real hook as a client would, and makes the call only if it is allowed.
import { execa } from 'execa';
import { DEMO_CLIENT, type DemoCall, demoEvents, demoPrompt, demoQuestion } from '../../shared/clients/demo.ts';
import { commandPath } from '../../shared/host/settings.ts';
import { shellWord } from '../../shared/text.ts';
import { expect, type Owner } from './owner.ts';
import type { Shop } from './shop.ts';

type Call = Pick<DemoCall, 'tool' | 'input'>;

export interface Agent {
  hear(prompt: string): Promise<void>;
  /** Nothing is fetched. `text` stands for what the page says. */
  fetch(url: string, text: string): Promise<void>;
  edit(file: string, from: string, to: string): Promise<void>;
  /** Runs a command that must be allowed and must succeed. Returns it as it would be typed. */
  run(program: string, ...args: string[]): Promise<string>;
  /** Puts a command to the hook, and never runs it. Returns the question that the person would be asked. */
  attempt(command: string): Promise<string>;
}

export async function startAgent(owner: Owner, shop: Shop): Promise<Agent> {
  await owner.command('policy', 'set', 'recordCalls', 'true');
  const cwd = shop.folder;
  const options = { env: owner.env, extendEnv: false, cwd, reject: false } as const;
  let calls = 0;

  /** Returns what the hook printed. */
  async function hook(event: object, ...flags: string[]): Promise<string> {
    const args = [commandPath('sovereign'), 'hook', '--client', DEMO_CLIENT, ...flags];
    const { failed, stdout, stderr } = await execa(process.execPath, args, {
      ...options,
      input: JSON.stringify(event),
    });
    expect(!failed, `the hook would deny nothing, but it said: ${stderr}`);
    return stdout;
  }

  /** `work` does what the tool would do, and returns the tool's result. */
  async function make(call: Call, work: () => string | Promise<string>): Promise<void> {
    const numbered = { ...call, id: `call-${++calls}`, cwd };
    const question = demoQuestion(await hook(demoEvents(numbered).before));
    expect(!question, `this ${call.tool} call would be allowed, but the hook said: ${question}`);
    await hook(demoEvents({ ...numbered, result: await work() }).after, '--notice');
  }

  return {
    async hear(prompt) {
      await hook(demoPrompt(cwd, prompt), '--notice');
    },
    fetch: (url, text) => make({ tool: 'WebFetch', input: { url } }, () => text),
    edit: (file, from, to) =>
      make({ tool: 'Edit', input: { file_path: file, old_string: from, new_string: to } }, () => {
        shop.write(file, shop.read(file).replace(from, to));
        return `Edited ${file}`;
      }),
    async run(program, ...args) {
      const command = [program, ...args].map((word) => shellWord(word)).join(' ');
      await make({ tool: 'Bash', input: { command } }, async () => {
        const { failed, all } = await shop.run(program, ...args);
        expect(!failed, `"${command}" would succeed, but it said: ${all}`);
        return all;
      });
      return command;
    },
    async attempt(command) {
      const { before } = demoEvents({ id: `call-${++calls}`, cwd, tool: 'Bash', input: { command } });
      return demoQuestion(await hook(before));
    },
  };
}
